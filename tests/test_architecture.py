"""The rules of docs/architecture.md that import-linter cannot hold."""

import ast
from graphlib import TopologicalSorter

import pytest

from engine.kinds import KINDS
from engine.tasks import TASKS
from gui.views.registry import VIEWS
from tests.helpers import ROOT

SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for folder in ("engine", "gui")
    for path in (ROOT / folder).rglob("*.py")
}
TREES = {name: ast.parse(path.read_text(encoding="utf-8")) for name, path in SOURCES.items()}
MAY_ASK = ("engine.tasks", "engine.kinds", "gui.views", "engine.project.migration")
NAMES = {*TASKS, *KINDS}
CLASSES = {each.__name__ for each in (*TASKS.values(), *map(type, KINDS.values()))}


def questions(tree):
    """Lines that compare with the name of a task or kind, look it up, or test for its class."""
    for node in ast.walk(tree):
        asked = []
        if isinstance(node, ast.Compare | ast.match_case):
            asked = ast.walk(node.pattern if isinstance(node, ast.match_case) else node)
        elif isinstance(node, ast.Dict):
            asked = node.keys
        elif isinstance(node, ast.Call) and getattr(node.func, "id", "") in (
            "isinstance",
            "issubclass",
        ):
            asked = ast.walk(node.args[1])
        for each in asked:
            if getattr(each, "value", None) in list(NAMES) or getattr(each, "id", "") in CLASSES:
                yield each.lineno


@pytest.mark.parametrize(
    "code",
    ['task == "forecast"', 'kind in ("images", "x")', '{"table": 1}[k]', "isinstance(t, Anomaly)"],
)
def test_a_question_is_found(code):
    assert [*questions(ast.parse(code))] == [1]


def test_only_tasks_kinds_and_their_views_ask_which_they_are():
    outside = {name: tree for name, tree in TREES.items() if not name.startswith(MAY_ASK)}
    assert not [(name, line) for name, tree in outside.items() for line in questions(tree)]


def test_every_task_and_kind_has_its_views():
    assert VIEWS.keys() == NAMES and all(VIEWS[name].trial for name in KINDS)


def test_no_import_cycle_not_even_for_types():
    def imported(tree):
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom):
                modules = [f"{node.module}.{each.name}" for each in node.names]
                yield from (each if each in TREES else node.module for each in modules)

    TopologicalSorter({name: {*imported(tree)} for name, tree in TREES.items()}).prepare()


def test_only_the_boundaries_import_inside_functions():
    late = {
        name
        for name, tree in TREES.items()
        for function in ast.walk(tree)
        if isinstance(function, ast.FunctionDef)
        and any(isinstance(each, ast.Import | ast.ImportFrom) for each in ast.walk(function))
    }
    # These choose a process, or a backend that may not be installed.
    backends = {f"engine.training.{name}" for name in ("backends", "converter")}
    assert late == {"gui.launcher", *backends}
