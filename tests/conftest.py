import os
import tempfile

# Before anything imports Convas or Qt. Workers started by tests inherit these.
os.environ["CONVAS_HOME"] = tempfile.mkdtemp(prefix="convas-tests-")
os.environ["QT_QPA_PLATFORM"] = "offscreen"

import shutil
import sys
from contextlib import nullcontext

import pytest

import engine.training  # noqa: F401 (it chooses the backend, so it comes before Keras)
from engine.project import edits
from engine.project.templates import template
from engine.system.backend_choice import chosen_backend
from tests import samples
from tests.helpers import convas, train


def pytest_unconfigure():
    shutil.rmtree(os.environ["CONVAS_HOME"], ignore_errors=True)


@pytest.fixture(scope="session")
def digits_file(tmp_path_factory):
    return samples.digits(tmp_path_factory.mktemp("data") / "digits.npz", 600)


@pytest.fixture(scope="session")
def people_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "people.csv"
    samples.people().to_csv(path, index=False)
    return path


@pytest.fixture(scope="session")
def _digit_project(tmp_path_factory, digits_file):
    path = tmp_path_factory.mktemp("trained") / "digits.convas"
    document = edits.set_data(template("digits"), source=str(digits_file))
    train(edits.set_training(document, epochs=6, batch_size=32), path)
    return path


@pytest.fixture(scope="session")
def _table_project(tmp_path_factory, people_file):
    path = tmp_path_factory.mktemp("trained") / "people.convas"
    convas("new", path, "--data", people_file, "--target", "bought")
    convas("train", path)
    return path


@pytest.fixture(scope="session")
def _known_project(tmp_path_factory):
    folder, frame = tmp_path_factory.mktemp("trained"), samples.known_effects()[0]
    for name, rows in (("all.csv", frame), ("few.csv", frame[:60])):
        rows.to_csv(folder / name, index=False, sep=";", decimal=",")
    convas("new", folder / "known", "--data", folder / "all.csv", "--target", "y")
    convas("train", folder / "known", "--epochs", 15)
    return folder / "known.convas"


def _own_copy(project, folder):
    """At the same depth, so that its relative paths still hold."""
    shutil.copytree(project.parent, folder, dirs_exist_ok=True)
    return folder / project.name


@pytest.fixture
def digit_project(_digit_project, tmp_path):
    """A trained convolutional network on 600 real digits."""
    return _own_copy(_digit_project, tmp_path)


@pytest.fixture
def table_project(_table_project, tmp_path):
    """A trained classifier on the generated table of people."""
    return _own_copy(_table_project, tmp_path)


@pytest.fixture
def known_project(_known_project, tmp_path):
    """A regression on known effects, written with decimal commas. `few.csv` has its first rows."""
    return _own_copy(_known_project, tmp_path)


@pytest.fixture
def open_window(qtbot, monkeypatch, tmp_path_factory, request):
    """Opens real windows, and fails the test if one leaves a worker behind."""
    from gui.app import start
    from gui.state.training import TrainingState
    from gui.window import Window

    monkeypatch.setenv("CONVAS_HOME", str(tmp_path_factory.mktemp("home")))
    # Loading Keras takes seconds. The journeys pay for it, as a user does; tests of one page do not.
    if request.path.parent.name != "journeys":
        monkeypatch.setattr(TrainingState, "warm_up", lambda self: None)

    def opened(path=None):
        window = start(path)
        window.resize(1440, 900)
        qtbot.wait(1)
        return window

    yield opened
    for window in list(Window.open_windows):
        workers = [window.workspace.helper.process, window.workspace.trainer.process]
        window.close()
        assert [each.processId() for each in workers] == [0, 0]


@pytest.fixture
def no_gradients():
    """So that NumPy takes a Keras model's outputs on PyTorch too."""
    with sys.modules["torch"].no_grad() if chosen_backend() == "torch" else nullcontext():
        yield


@pytest.fixture
def window(open_window):
    return open_window()
