from engine.runs.runs import Runs
from gui.results.one_run import RunView
from tests import mouse


def test_costs_pick_the_threshold_and_the_trees_join_later(open_window, table_project, qtbot):
    window, run = open_window(table_project), Runs.of(table_project).with_model()
    view = window.go_to("Results").view(RunView)
    assert "Boosted trees have not been tried" in view.overview.verdict.notice.text
    mouse.press(view, "Try boosted trees")

    mouse.press(view, "Threshold")
    threshold = view.views["Threshold"]
    for field, cost in zip(threshold.fields, ("1", "0"), strict=True):
        qtbot.keyClicks(field, cost)
    assert "above 0" in threshold.advice.text() and threshold.threshold == 0.5
    qtbot.keyClicks(threshold.fields[1], ",02")
    chosen = threshold.threshold
    assert chosen > 0.5 and threshold.advice.text().endswith("the least.")
    mouse.press(view, "Keep in the model")
    qtbot.waitUntil(lambda: not window.workspace.trainer.current, timeout=mouse.PATIENCE)
    mouse.settle(qtbot, window)

    scored, data = run.evaluation("validation").read(), window.project.document.data
    assert (scored.threshold, data.threshold, data.costs) == (chosen, None, (1, 0.02))
    assert "flags {flagged}, catches {caught} of {positives}".format(**scored.counts) in (
        threshold.counts.text()
    )
    mouse.press(view, "Overview")
    assert view.overview.scores.rows.table[0][-1] == "Baseline: trees"
