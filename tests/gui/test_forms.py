from engine.data.interface import Interface, Port
from engine.project.schema import InputSchema, Schema
from tests import mouse


def test_a_study_says_what_is_missing_from_a_variation(window):
    results = window.go_to("Results")
    mouse.press(results, "Studies")
    mouse.press(results.setup, "Add")
    assert "Pick a setting" in window.banner.notice.text


def test_the_row_form_follows_a_column_whose_type_changed(window):
    form = window.build.trying.trials["table"]
    number = Port(name="deck", input="deck", type="number", dtype="float32", example="1")
    for column in (number, number.changed(type="category", dtype="object", choices=("1", "2"))):
        schema = Schema(task_name="regression", inputs={"input": InputSchema(kind="table")})
        interface = Interface.of(schema, (1,), [column])
        form.show_fields(interface)
    assert form.fields.editors["deck"].values == ["1", "2", ""]


def test_a_study_of_four_variants_is_set_up_without_typing(window):
    page, plans = window.go_to("Results"), []
    mouse.press(page, "Studies")
    setup = page.setup
    setup.planned.disconnect()
    setup.planned.connect(plans.append)
    for part, setting, action in (
        ("Conv2D (layer 3)", "On or off", "Add"),
        ("Dropout (layer 6)", "On or off", "Change it together with the last one"),
        ("Training", "Early stop", "Add"),
    ):
        mouse.pick(setup.part, part)
        mouse.pick(setup.setting, setting)
        mouse.press(setup, action)
    mouse.press(setup, "Start 20 runs")
    assert plans[0].vary == {
        "conv2d_2.enabled+dropout_1.enabled": [True, False],
        "training.patience": [None, 5],
    }
    mouse.pick(setup.setting, "Learning rate")
    mouse.type_into(setup.values, "0.1:")
    mouse.press(setup, "Start 100 runs")
    assert len(plans) == 1 and "A range is two numbers" in window.banner.notice.text


def test_help_goes_with_the_setting_that_it_explains(window):
    form = window.build.training_panel.form
    mouse.press(form, "More")
    mouse.type_into(form.editors["batch_size"], "64")
    assert form.help.isVisible()
    mouse.press(form, "Less")
    assert not form.help.isVisible()
