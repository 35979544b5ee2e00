from engine.data.interface import Interface, ModelInput
from gui.results.study import StudyView
from tests import mouse


def test_a_study_says_what_is_missing_from_a_variation(window):
    results = window.go_to("Results")
    mouse.press(results, "Studies")
    mouse.press(results.views[StudyView], "Add")
    assert "Pick a setting" in window.banner.notice.text


def test_the_row_form_follows_a_column_whose_type_changed(window, monkeypatch, tmp_path):
    form = window.build.trying.form
    monkeypatch.setattr(window.workspace, "ask", lambda *_: None)
    number = ModelInput(name="deck", input="deck", type="number", dtype="float32", example="1")
    for column in (number, number.changed(type="category", dtype="object", choices=("1", "2"))):
        interface = Interface(kind="table", task="regression", shape=(1,), inputs=(column,))
        form.ask_about(tmp_path / "model.onnx", interface)
    assert form.editors["deck"].values == ["1", "2", ""]
