"""The form in which a study is planned."""

from functools import partial
from math import prod
from typing import NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from engine.base.settings import Settings, choices_of, label_of
from engine.kinds import kind_of
from engine.layers.base import count
from engine.project.graph import Graph
from engine.project.paths import parse_values
from engine.studies.plan import Plan
from gui.state.notice import Notice
from gui.state.workspace import Workspace
from gui.widgets.basics import STRETCH, Choice, button, column, holder, label, refill, row, scrolled
from gui.widgets.form import Form

WHY = "Trains the network on the canvas many times, to tell a real gain from luck."
HOW = "Give values such as 32, 64, or for a search a range such as 0.001:0.1."
SEARCH_TRIALS = 20


class Variable(NamedTuple):
    title: str
    path: str
    proposal: str
    """Values that are worth a try."""


class StudySetup(QWidget):
    planned = Signal(object)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace, self.plan = workspace, Plan(folds=5)
        self.varied: dict[str, str] = {}
        """The values as typed, by the paths that change together, joined by +."""
        self.form, self.listed, self.values = Form(Plan), column(spacing=4), QLineEdit()
        self.part, self.setting = Choice("Part to vary"), Choice("Setting to vary")
        self.setting.setPlaceholderText("Setting")
        self.values.setPlaceholderText("Values")
        self.values.setAccessibleName("Values to try")
        self.together = button(
            "Change it together with the last one",
            partial(self.add, together=True),
            "link",
            "Such as several layers that are on or off as one",
        )
        self.start_button = button("", self.start, "primary")
        content = column(
            column(label("New study", "heading"), label(WHY, "note", wrap=True), spacing=2),
            self.form,
            label("What to vary", "heading"),
            self.listed,
            self.part,
            self.setting,
            row(self.values, button("Add", self.add)),
            self.together,
            label(HOW, "note", wrap=True),
            STRETCH,
        )
        self.setLayout(column(scrolled(content), self.start_button))
        self.form.edited.connect(self._set_plan)
        self.part.chosen.connect(self._start_over)
        self.setting.chosen.connect(self._propose)
        self.values.returnPressed.connect(self.add)
        workspace.project.replaced.connect(self.varied.clear)

    def refresh(self) -> None:
        self.form.show_values(self.plan, [] if self.plan.search else ["minutes"])
        parts, variable = variables(self.workspace.project.graph), self.setting.current
        part = self.part.currentText() if self.part.currentText() in parts else "Training"
        self.part.offer([(name, name) for name in parts], part)
        self.setting.offer([(each.title, each) for each in parts[part]], variable)
        titles = {each.path: f"{name}: {each.title}" for name in parts for each in parts[name]}
        refill(self.listed, [self._line(paths, titles) for paths in self.varied])
        self.together.setVisible(bool(self.varied and self.setting.current))
        plan = self.plan
        candidates = plan.search or prod(len(parse_values(each)) for each in self.varied.values())
        self.start_button.setText(
            f"Start {count(candidates * (plan.folds or 1) * plan.repeats, 'run')}"
        )

    def add(self, together: bool = False) -> None:
        variable, text = self.setting.current, self.values.text().strip()
        if not isinstance(variable, Variable) or not (text or together):
            self.workspace.tell(Notice("Pick a setting, and give the values to try.", "advice"))
            return
        paths = [variable.path]
        if together:
            last, text = self.varied.popitem()
            paths = list(dict.fromkeys([*last.split("+"), *paths]))
        self.varied["+".join(paths)] = text
        if ":" in text:
            self.plan = self.plan.changed(search=self.plan.search or SEARCH_TRIALS)
        self._start_over()

    def start(self) -> None:
        if self.setting.current and self.values.text().strip():  # filled in, but not added
            self.add()
        ranges = {paths: text.split(":") for paths, text in self.varied.items() if ":" in text}
        vary = {paths: parse_values(text) for paths, text in self.varied.items() if ":" not in text}
        try:
            self.planned.emit(self.plan.changed(vary=vary, ranges=ranges))
        except ValueError:
            self.workspace.tell(Notice("A range is two numbers, such as 0.001:0.1.", "advice"))

    def _line(self, paths: str, titles: dict[str, str]) -> QWidget:
        names = "\n".join(titles.get(path, path) for path in paths.split("+"))
        words = column(
            label(names, "note", wrap=True), label(self.varied[paths], wrap=True), spacing=0
        )
        line = row(words, button("Remove", partial(self._remove, paths), "link"))
        line.setStretch(0, 1)
        return holder(line)

    def _start_over(self) -> None:
        self.setting.setCurrentIndex(-1)
        self.values.clear()
        self.refresh()

    def _propose(self, variable: Variable) -> None:
        self.values.setText(variable.proposal)
        self.together.setVisible(bool(self.varied))

    def _set_plan(self, plan: Plan) -> None:
        self.plan = plan
        self.refresh()

    def _remove(self, paths: str) -> None:
        del self.varied[paths]
        self.refresh()


def variables(graph: Graph) -> dict[str, list[Variable]]:
    """What a study can vary, by the part that it belongs to, named as in the forms."""
    document = graph.document
    training, data, signature = document.training, document.data, document.signature
    parts = {"Training": _of("training", training, "metrics", "start_from", *training.irrelevant())}
    for node in document.nodes:
        switch = Variable("On or off", f"{node.id}.enabled", "on, off")
        parts[graph.label(node.id)] = [switch, *_of(node.id, node.layer)]
    used = {f"data.{name}" for name in ("scale", *signature.task.settings)}
    parts["Data"] = [each for each in _of("data", data) if each.path in used]
    for path in kind_of(signature).settings:
        owner, name = path.split(".")
        title = "Data" if owner == "data" else label_of(name)
        parts[title] = parts.get(title, []) + _of(path, getattr(getattr(document, owner), name))
    return parts


def _of(owner: str, settings: Settings, *left_out: str) -> list[Variable]:
    return [
        Variable(field.title or label_of(name), f"{owner}.{name}", _proposal(settings, name))
        for name, field in settings.described_fields().items()
        if name not in left_out
    ]


def _proposal(settings: Settings, name: str) -> str:
    now = getattr(settings, name)
    if name == "patience":
        return f"none, {now or 5}"
    if isinstance(now, bool):
        return "on, off"
    if isinstance(now, int | float):
        return f"{now:g}, {2 * now if now >= 1 else now / 2:g}" if now else ""
    others = choices_of(type(settings).model_fields[name].annotation)
    return ", ".join([*dict.fromkeys([now, *others])][:3]) if isinstance(now, str) else ""
