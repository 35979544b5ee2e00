from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtGui import QGuiApplication, QIntValidator, QShowEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from engine.base.errors import InputError
from engine.export.usage import ports, snippet
from engine.kinds import kind_of
from engine.runs.run import Run
from engine.worker import jobs, replies
from gui.state.notice import Notice, Tone
from gui.state.workspace import Workspace
from gui.trying.bulk import predict_to_csv
from gui.widgets.basics import (
    STRETCH,
    Choice,
    ask_to_open,
    ask_to_save,
    button,
    column,
    holder,
    label,
    row,
    rule,
    scrolled,
)
from gui.widgets.callout import Callout
from gui.widgets.code import CodeView
from gui.widgets.table import TableView
from gui.widgets.tiles import Tiles


class Format(NamedTuple):
    title: str
    text: str
    ending: str
    form: jobs.ExportForm = "whole"


ONNX = Format(
    "ONNX model",
    "One file that needs only onnxruntime. It takes raw values, and prepares them as training did.",
    ".onnx",
)
BULK = "Run the model on many rows or images, and save its answers as a CSV."
OTHERS = (
    Format(
        "Bare network",
        "ONNX with float input and standard operators. OpenCV runs it, unless it is recurrent.",
        "-network.onnx",
        "network",
    ),
    Format(
        "8-bit ONNX",
        "Smaller. Its size, speed and score are measured beside the original's.",
        "-int8.onnx",
        "int8",
    ),
    Format("Keras model", "Loads in plain Keras, and takes prepared tensors.", ".keras"),
    Format(
        "Python script",
        "Trains the same design in plain Keras. A copy of the samples goes beside it.",
        ".py",
    ),
    Format("Notebook", "The same script, in cells.", ".ipynb"),
    Format("Report", "One HTML page with the diagram, data, curves and scores.", ".html"),
    Format("Model card", "The data, scores, inputs and limits, in Markdown.", ".md"),
)


class ExportPage(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace, self.project = workspace, workspace.project
        self.written: dict[Path, str] = {}
        """By run folder, the name that its ONNX model was saved under."""
        self.runs, self.proof, self.code = (
            Choice("Run to export"),
            Callout(),
            CodeView("Code that runs the model", wrap=True, fitted=True),
        )
        self.outdated = Callout()
        self.runs.setMinimumWidth(150)
        self.runs.chosen.connect(self._show_run)
        self.batch = QLineEdit()
        self.batch.setPlaceholderText("Any batch")
        self.batch.setAccessibleName("Fixed batch size of the bare network")
        self.batch.setValidator(QIntValidator(1, 4096, self))
        self.batch.setFixedWidth(90)
        self.export = button("Export ONNX…", partial(self.save, ONNX), "primary")
        copy = button(
            "Copy", lambda: QGuiApplication.clipboard().setText(self.code.toPlainText()), "link"
        )
        self.tiles, self.ports = Tiles(), TableView("Inputs and outputs", fitted=True)
        self.ports.fill_width()
        main = column(
            row(label(ONNX.title, "title"), STRETCH, self.runs, self.export),
            label(ONNX.text, "note", wrap=True),
            self.outdated,
            self.proof,
            self.tiles,
            row(label("Run it anywhere", "heading"), STRETCH, copy),
            self.code,
            self.ports,
            STRETCH,
            margin=20,
            spacing=10,
        )
        self.folder = button("A folder…", partial(self.predict, None))
        bulk = row(label(BULK, "note", wrap=True), button("A file…", self.predict), self.folder)
        bulk.setStretch(0, 1)
        others = column(label("Predictions", "title"), bulk, margin=20, spacing=10)
        others.addSpacing(8)
        others.addWidget(label("Other forms", "title"))
        for each in OTHERS:
            words = column(
                label(each.title, "heading"), label(each.text, "note", wrap=True), spacing=1
            )
            save = button("Save…", partial(self.save, each))
            save.setAccessibleName(f"Save the {each.title}")
            line = row(words, *([self.batch] if each.form == "network" else []), save, spacing=10)
            line.setStretch(0, 1)
            others.addWidget(rule())
            others.addLayout(line)
        others.addStretch(1)
        side = scrolled(others)
        side.setFixedWidth(500)
        self.content = holder(row(scrolled(main), rule(upright=True), side, spacing=0))
        self.empty = holder(
            row(
                STRETCH,
                label("Nothing to export yet. Press Train, and the model appears here.", "field"),
                STRETCH,
            )
        )
        self.setLayout(column(self.content, self.empty))
        for signal in (workspace.runs_changed, workspace.data_changed, self.project.changed):
            signal.connect(self.refresh)

    @property
    def run(self) -> Run | None:
        return self.runs.current if isinstance(self.runs.current, Run) else None

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        if not self.isVisible():
            return
        runs = [run for run in self.project.runs.all()[::-1] if run.weights.exists]
        self.content.setVisible(bool(runs))
        self.empty.setVisible(not runs)
        self.runs.offer_newest_first([(f"Run {run.id}", run) for run in runs])
        if self.run:
            self._show_run(self.run)

    def save(self, form: Format, path: Path | None = None) -> None:
        suggested = self.project.folder / f"{self.project.path.stem}{form.ending}"
        if self.run and (
            path := path
            or ask_to_save(
                self, f"Save the {form.title}", suggested, f"{form.title} (*{suggested.suffix})"
            )
        ):
            batch = (
                int(self.batch.text())
                if self.batch.hasAcceptableInput() and self.batch.text().isdecimal()
                else None
            )
            if form is ONNX:
                self.written[self.run.folder] = path.name
            self.workspace.tell(Notice(f"Writing {path.name}…"))
            job = jobs.Export(
                **self.workspace.about(self.run), path=path, form=form.form, batch=batch
            )
            self.workspace.helper.submit(job).then(self._saved)

    def predict(self, kinds: str | None = "") -> None:
        """Without kinds, it asks for a folder."""
        if (run := self.run) and (source := ask_to_open(self, "Choose what to predict", kinds)):
            self.workspace.helper.submit(jobs.Publish(**self.workspace.about(run))).then(
                lambda _: predict_to_csv(self, self.workspace, run, source)
            )

    def _saved(self, done: replies.Exported) -> None:
        facts = " ".join(f"{name}: {value}." for name, value in done.facts.items())
        tone: Tone = "advice" if done.outdated else "good"
        title = f"Wrote {done.path.name} from run {done.run}."
        self.workspace.tell(Notice(f"{facts} {done.outdated}".strip(), tone, title=title))
        self.refresh()

    def _show_run(self, run: Run) -> None:
        self.outdated.say(None)
        try:
            if text := self.workspace.outdated(run):
                self.outdated.say(Notice(text, "advice"))
            proof, interface = run.proof.read(), run.interface.read()
        except InputError:
            self.proof.say(
                Notice(
                    "This run is converted, and compared with Keras, when you export it.", "plain"
                )
            )
            self.tiles.show_tiles([])
            self.ports.show_table([()])
            self.code.show_code("  # Export it, and the code appears here.")
            return
        (compared, *figures) = proof.facts().items()
        title = "✓ It agrees with the trained network."
        self.proof.say(Notice(f"{' '.join(compared)}.", "good", title=title))
        self.tiles.show_tiles([(name, value, "") for name, value in figures])
        self.ports.show_table(ports(interface))
        self.folder.setVisible(kind_of(interface).takes_folders)
        name = self.written.get(run.folder, f"{self.project.path.stem}.onnx")
        self.code.show_code(snippet(interface, name).rstrip())
