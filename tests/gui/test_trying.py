import numpy as np

from engine.inference.model import Model
from engine.project import edits
from engine.runs.runs import Runs
from tests import mouse, samples
from tests.helpers import convas


def test_the_canvas_says_how_to_get_feature_maps(open_window, digit_project, qtbot):
    window = open_window()
    assert not window.build.no_maps.isVisible()
    mouse.draw(window, samples.SEVEN)
    assert window.build.no_maps.notice.text.startswith("Train this network")
    window.files.open(digit_project)
    mouse.settle(qtbot, window)
    assert not window.build.no_maps.isVisible()
    mouse.pick(window.build.trying.choices[0], "Built-in digits")
    mouse.settle(qtbot, window)
    assert window.build.no_maps.notice.text.startswith("Choose one of your runs")


def test_a_forecast_is_tried_on_a_sample_and_on_pasted_numbers(open_window, tmp_path, qtbot):
    values = np.sin(np.arange(200) / 5).round(3)
    (source := tmp_path / "wave.csv").write_text("\n".join(["level", *map(str, values)]), "utf-8")
    project = tmp_path / "wave.convas"
    convas("new", project, "--data", source, "--task", "forecast", "--set", "data.window=4")
    convas("train", project, "--epochs", "1")
    window = open_window(project)
    mouse.settle(qtbot, window)
    series, answer = window.build.trying.trials["series"], window.build.trying.answers[0]
    mouse.press(series, "Sample")
    assert [len(each.x) for each in series.plot.series] == [4, 1]

    series.numbers.setPlainText("0.1, 0.2\n0.3\t-4e-1")
    given = np.array([[[0.1], [0.2], [0.3], [-0.4]]], np.float32)
    (expected,) = Model(Runs.of(project).with_model().model_file).predict({"series": given})
    assert answer.long.text() == f"{expected['value']:,.5g}"
    for text, told in (("1 2 3", "takes 4 numbers, not 3"), ("1 2 3 <b>", "“<b>” is no number")):
        series.numbers.setPlainText(text)
        assert told in answer.sure.text() and not answer.long.text()


def test_maps_appear_on_layers_that_are_scrolled_into_view(open_window, digit_project):
    window = open_window(digit_project)
    canvas = window.build.canvas
    canvas.zoom(3)
    window.project.edit(lambda each: edits.update(each, ["maxpooling2d_2"], offset=(0, 900)))
    canvas.verticalScrollBar().setValue(canvas.verticalScrollBar().minimum())
    mouse.draw(window, samples.SEVEN)
    card = canvas.drawing.cards["maxpooling2d_2"]
    assert not card.maps
    canvas.centerOn(card)
    assert card.maps


def test_a_denoiser_is_given_a_noisy_sample(window, qtbot):
    images, lit = window.build.trying.trials["images"], []
    for name in ("digits", "denoiser"):
        window.files.new(name)
        mouse.settle(qtbot, window)
        images.show_sample()
        lit.append((images.pad.image > 0).mean())
    assert lit[0] < 0.45 < lit[1]
