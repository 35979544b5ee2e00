import numpy as np

from engine.importing.scaling import SCALING_CARD
from engine.project import edits
from tests import mouse
from tests.keras_models import pictures, teachable_machine


def test_the_guessed_scaling_is_told_and_the_tried_model_follows_a_change(window, tmp_path, qtbot):
    model, x = teachable_machine(tmp_path), pictures(1)
    slot = window.build.trying.slots[0]

    def assert_tried(run, given):
        qtbot.waitUntil(lambda: bool(slot.tried) and slot.tried.title == run, timeout=120_000)
        np.testing.assert_allclose(slot.tried.ask("image", x[0])[1], model(given)[0], atol=1e-4)

    window.files.take(tmp_path / "keras_model.h5")
    assert_tried("Run 0001", x / 127.5 - 1)
    assert "-1 to 1, as Teachable Machine" in window.banner.notice.text

    mouse.press(window.banner, "Use 0 to 1")
    assert_tried("Run 0002", x / 255)
    window.project.edit(lambda each: edits.configure(each, SCALING_CARD.id, offset=-0.5))
    assert_tried("Run 0003", x / 255 - 0.5)
    window.project.undo()
    assert_tried("Run 0004", x / 255)
