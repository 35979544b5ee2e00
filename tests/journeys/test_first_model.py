"""From an empty canvas to an exported digit classifier, in the real window and the real worker."""

import psutil

from engine.project import edits
from gui.export.page import ONNX
from gui.gallery import EMPTY
from gui.state.models import IN_PROGRESS
from tests import mouse, samples
from tests.helpers import plain_onnx


def test_build_train_draw_export(window, qtbot, tmp_path):
    window.files.new(EMPTY)
    for name in ("Conv2D", "MaxPooling2D", "Flatten", "Dropout", "Dense"):
        mouse.drop_layer(window, name, window.project.document.last_wire())
    assert window.summary.text() == "63,050 parameters · no problems"
    mouse.type_into(window.build.training_panel.form.editors["epochs"], "3")

    window.project.edit(lambda document: edits.set_training(document, metrics=["f1"]))
    mouse.train(qtbot, window)
    qtbot.waitUntil(
        lambda: window.build.training_panel.scores.text().startswith("Validation: F1 0.9")
    )
    plots = window.build.training_panel.curves.plots
    qtbot.waitUntil(lambda: len(plots["accuracy"].series[2].x) == 3)
    assert plots["accuracy"].series[2].y[-1] > 0.9 and len(plots["loss"].series[1].x) > 3

    mouse.draw(window, samples.SEVEN)
    answer = window.build.trying.answers[0]
    assert (answer.best.text(), answer.by.text()) == ("7", "Run 0001")

    window.go_to("Export").save(ONNX, tmp_path / "digits.onnx")
    mouse.settle(qtbot, window)
    x, y = samples.starter(200)
    assert (
        plain_onnx(tmp_path / "digits.onnx")[0].run(None, {"image": x[..., None]})[0].argmax(1) == y
    ).mean() > 0.9


def test_a_run_survives_its_worker_and_can_be_steered(window, qtbot):
    training, trying = window.training, window.build.trying
    window.project.edit(lambda document: edits.set_training(document, epochs=500))
    mouse.press(window.header, "Train")
    qtbot.waitUntil(lambda: len(training.history.points) > 2, timeout=mouse.PATIENCE)
    mouse.draw(window, samples.SEVEN)
    qtbot.waitUntil(
        lambda: (
            trying.tried.source == IN_PROGRESS
            and bool(trying.trials["images"].maps.get("conv2d_1") is not None)
        ),
        timeout=mouse.PATIENCE,
    )
    mouse.type_into(window.build.training_panel.form.editors["learning_rate"], "0.05")
    mouse.press(window.header, "Pause")
    qtbot.waitUntil(lambda: training.phase == "paused", timeout=mouse.PATIENCE)
    reached = training.history.points[-1].epoch

    psutil.Process(window.workspace.trainer.process.processId()).kill()
    qtbot.waitUntil(lambda: not training.busy)
    assert "The worker stopped" in window.banner.notice.text
    mouse.press(window.banner, "Resume")
    qtbot.waitUntil(
        lambda: training.phase == "training" and training.history.points[-1].epoch > reached,
        timeout=mouse.PATIENCE,
    )
    assert training.history.rate_changes[0].learning_rate == 0.05
    with qtbot.waitSignal(training.finished, timeout=mouse.PATIENCE):
        mouse.press(window.header, "Stop and keep")
    mouse.settle(qtbot, window)
    assert training.run.record().status == "stopped" and trying.tried.title == "Run 0001"

    mouse.type_into(window.build.training_panel.form.editors["epochs"], "1")
    mouse.train(qtbot, window)
    assert training.run.id == "0002" and training.earlier.points[-1].epoch > reached


def test_the_window_warms_a_worker_up_by_itself(window, qtbot):
    assert "Loading Keras" in window.state.text()
    qtbot.waitUntil(lambda: window.training.probe is not None, timeout=mouse.PATIENCE)
    worker = window.workspace.trainer.process.processId()
    assert window.state.text().startswith("CPU") and not window.banner.notice
    window.project.edit(lambda document: edits.set_training(document, epochs=1))
    mouse.train(qtbot, window)
    assert window.workspace.trainer.process.processId() == worker
