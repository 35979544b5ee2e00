"""The Data page shows what labels a folder's photos, and asks when nothing does."""

import pytest

from tests import mouse, samples


def choose(qtbot, window, source):
    window.files.use_data(str(source))
    mouse.settle(qtbot, window)
    return window.go_to("Data")


def test_the_guess_is_shown_and_can_be_overruled(window, qtbot, tmp_path):
    names = [f"{('dark', 'light')[n % 2]}.{n}.jpg" for n in range(24)]
    folder = samples.shades(tmp_path / "set", names)
    rows = [f"{name},{'abc'[n % 3]}" for n, name in enumerate(names)]
    (folder / "labels.csv").write_text("\n".join(["file,label", *rows]))
    labels = choose(qtbot, window, folder).settings.task.editors["labels"]
    assert labels.isVisible() and labels.currentText() == "labels.csv"
    assert window.project.document.signature.classes == ("a", "b", "c")

    (folder / "labels.csv").write_text("\n".join(["file,label", *rows[:21]]))
    qtbot.waitUntil(lambda: window.project.document.signature.samples == 21, timeout=mouse.PATIENCE)
    mouse.pick(labels, "File names")
    mouse.settle(qtbot, window)
    assert window.project.document.signature.classes == ("dark", "light")


@pytest.mark.parametrize("had_data", [False, True])
def test_photos_without_labels_ask_what_to_do(had_data, window, qtbot, tmp_path, people_file):
    if had_data:
        choose(qtbot, window, people_file)
    folder = samples.shades(tmp_path / "set", [f"IMG_{n}.jpg" for n in range(24)])
    page = choose(qtbot, window, folder)
    assert "no labels" in page.trouble.notice.title and not window.data.summary
    mouse.press(page, "Learn to remove noise from them")
    mouse.settle(qtbot, window)
    document = window.project.document
    assert document.data.task == document.signature.task_name == "denoising"
    assert page.trouble.isHidden() and document.nodes[-1].layer.kind == "Conv2D"
