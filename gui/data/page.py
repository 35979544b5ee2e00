from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from engine.data.summary import Summary
from engine.layers import show_shape
from engine.project import edits
from engine.project.data import BUILT_IN_TITLES, source_title
from engine.project.graph import trace
from engine.project.schema import INPUT
from engine.sources.suggest import has_pretrained_weights, suggest, suits_pretrained
from engine.worker.replies import Failed
from gui.canvas.faces import data_detail
from gui.data.preview import Preview
from gui.data.settings import DataSettings
from gui.state.data import DataState
from gui.state.notice import Notice
from gui.widgets.bars import Bars
from gui.widgets.basics import (
    STRETCH,
    Choice,
    ask_to_open,
    button,
    column,
    holder,
    label,
    refill,
    row,
    rule,
    scrolled,
)
from gui.widgets.callout import Callout

MOST_CLASSES_SHOWN = 20
NO_AUDIT = "Once the data is read, a suggested network and a check for problems appear here."
NO_LABELS = (
    "To tell classes apart, sort the images into a folder for each class, or put a CSV of their "
    "names and labels in their folder. Labels from, on the left, can also take their file names."
)
_ALARMING = (
    "lost_choice",
    "changed_columns",
    "codes",
    "encoding",
    "copies",
    "leak",
    "unreadable",
    "absurd",
    "two_labels",
    "imbalance",
    "small_classes",
    "no_validation",
)


class DataPage(QWidget):
    def __init__(self, data: DataState, use: Callable[[str], None]) -> None:
        super().__init__()
        self.data, self.project = data, data.project
        self.shown: Summary | None = None

        def ask(kinds: str | None) -> None:
            if path := ask_to_open(self, "Choose data", kinds):
                use(str(path))

        self.built_in, self.settings = Choice("Built-in data"), DataSettings(data)
        self.built_in.setPlaceholderText("Choose built-in data…")
        self.built_in.chosen.connect(use)
        own = row(button("A file…", partial(ask, "")), button("A folder…", partial(ask, None)))
        hint = label(
            "Or drop a table, a folder of photos, a zip or an .npz on the window.",
            "note",
            wrap=True,
        )
        left = scrolled(
            column(
                label("Source", "heading"),
                self.built_in,
                own,
                hint,
                self.settings,
                STRETCH,
                margin=14,
                spacing=10,
            )
        )
        self.title, self.detail, self.trouble, self.preview = (
            label(role="title"),
            label(role="note", wrap=True),
            Callout(),
            Preview(data),
        )
        self.space = QWidget()
        middle = column(
            column(self.title, self.detail, spacing=2),
            self.trouble,
            self.preview,
            self.space,
            margin=16,
            spacing=10,
        )
        middle.setStretch(2, 1)
        middle.setStretch(3, 1)
        self.suggestion, self.findings, self.classes = Callout(), column(), Bars("Classes", 22)
        self.renamed, self.new_name = Choice("Class to rename"), QLineEdit()
        self.new_name.setPlaceholderText("Rename it to…")
        self.new_name.setAccessibleName("The class's new name")
        self.new_name.editingFinished.connect(self._rename)
        self.class_section = holder(
            column(label("Classes", "heading"), self.classes, row(self.renamed, self.new_name))
        )
        self.audit = holder(
            column(
                label("Network", "heading"),
                self.suggestion,
                label("Before you train", "heading"),
                self.findings,
                self.class_section,
                spacing=10,
            )
        )
        self.no_audit = label(NO_AUDIT, "note", wrap=True)
        right = scrolled(column(self.audit, self.no_audit, STRETCH, margin=14))
        left.setFixedWidth(300)
        right.setFixedWidth(300)
        layout = row(left, rule(upright=True), middle, rule(upright=True), right, spacing=0)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        data.changed.connect(self.refresh)
        self.project.changed.connect(self.refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        if not self.isVisible():
            return
        source, summary, failure = (
            self.project.document.data.source,
            self.data.summary,
            self.data.failure,
        )
        self.built_in.offer(
            [
                (title + (" (downloads)" if name != "mnist-5k" else ""), name)
                for name, title in BUILT_IN_TITLES.items()
            ],
            source,
        )
        self.settings.setVisible(bool(source))
        self.settings.refresh()
        self.title.setText(source_title(source))
        self.trouble.say(self._trouble(failure) if failure else None)
        for shown, wanted in (
            (self.preview, summary),
            (self.audit, summary and summary.complete and not failure),
            (self.space, not summary),
        ):
            shown.setVisible(bool(wanted))
        self.no_audit.setVisible(self.audit.isHidden())
        if not summary:
            self.detail.setText(
                "Reading…"
                if self.data.reading
                else ""
                if source
                else "Choose data on the left, and it shows here."
            )
            return
        parts = "training {:,}, validation {:,}, test {:,}".format(*summary.sets)
        whole = f"{data_detail(summary.signature)} · {parts}"
        fitted = self.data.project.document.changed(signature=summary.signature)
        whole += f" · {show_shape(trace(fitted).shapes[INPUT])} values go into the network"
        self.detail.setText(
            "Reading…"
            if self.data.reading and summary.complete
            else whole
            if summary.complete
            else "The first rows. Reading the rest…"
        )
        self.preview.show_summary(summary)
        self._suggest(summary)
        if summary is not self.shown:
            self.shown = summary
            self._audit(summary)

    def _trouble(self, failure: Failed) -> Notice:
        if failure.kind != "unlabelled":
            return Notice(failure.message, "error", {"Try again": self.data.read})

        def choose(task: str) -> None:
            self.project.edit(partial(edits.choose_for_data, task=task))

        actions: dict[str, Callable[[], object]] = {
            "Look for labels again": self.data.read,
            "Learn to remove noise from them": partial(choose, "denoising"),
            "Learn to spot images unlike them": partial(choose, "anomaly"),
        }
        return Notice(NO_LABELS, "advice", actions, "These images have no labels. What is the aim?")

    def _suggest(self, summary: Summary) -> None:
        document, pretrained = self.project.document, suits_pretrained(summary)
        choices = {"Use the suggested network": False}
        if pretrained:
            choices = {"Use a pretrained network": True, "Use one from scratch": False}
        suggested = {title: suggest(document, summary, wanted) for title, wanted in choices.items()}
        others = [title for title, each in suggested.items() if each.nodes != document.nodes]
        text = "This is your own network."
        if len(others) < len(suggested):
            text = f"A network of {trace(document).parameters:,} parameters suits this data, "
            text += "and is on the canvas. Press Train."
        if (
            any(node.layer.kind == "Pretrained" for node in document.nodes)
            and not has_pretrained_weights()
        ):
            text += " That downloads a pretrained network, 21 MB, from huggingface.co."
        self.suggestion.say(
            Notice(
                text,
                "info",
                {title: partial(self.data.use_suggestion, choices[title]) for title in others},
            )
        )

    def _audit(self, summary: Summary) -> None:
        notices = [
            Notice(each.message, "advice" if each.kind in _ALARMING else "plain")
            for each in sorted(
                summary.findings, key=lambda f: (f.kind != "personal", f.kind not in _ALARMING)
            )
        ]
        refill(
            self.findings,
            [Callout(each) for each in notices[:30] or [Notice("Nothing looks wrong.", "good")]],
        )
        names, counts = summary.signature.classes, summary.class_counts
        self.class_section.setVisible(bool(names))
        self.classes.show_bars(
            [
                (name, n / max(counts), f"{n:,}")
                for name, n in zip(names[:MOST_CLASSES_SHOWN], counts, strict=False)
            ]
        )
        self.renamed.offer(
            list(zip(names, summary.original_labels, strict=True)),
            next(iter(summary.original_labels), None),
        )

    def _rename(self) -> None:
        if name := self.new_name.text().strip():
            self.new_name.clear()
            names = self.project.document.data.class_names | {self.renamed.current: name}
            self.project.edit(partial(edits.set_data, class_names=names))
