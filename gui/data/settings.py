"""The forms of the Data page. Each shows only what matters for this kind of data."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from engine.data.decoding.image_files import tables_near
from engine.kinds import kind_of
from engine.project import edits
from engine.project.data import BUILT_IN_TITLES, Data, ImageReading, Split
from engine.project.schema import FOLDERS, NAMES, TableReading
from engine.project.training import Augmentation
from engine.tasks import TASKS
from gui.state.data import DataState
from gui.widgets.basics import STRETCH, ask_to_open, button, column, holder, label, row, rule
from gui.widgets.form import Form


class DataSettings(QWidget):
    def __init__(self, data: DataState) -> None:
        super().__init__()
        self.data, self.project = data, data.project
        self.task, self.table = (
            Form(Data, chosen=["labels", "target", "positive"]),
            Form(TableReading, chosen=["sheet"]),
        )
        self.images, self.split, self.augmentation = (
            Form(ImageReading),
            Form(Split, chosen=["group"]),
            Form(Augmentation),
        )
        self.task.edited.connect(self._edit_task)
        for form, name in ((self.table, "table"), (self.images, "images"), (self.split, "split")):
            form.edited.connect(
                lambda value, name=name: self.project.edit(partial(edits.set_data, **{name: value}))
            )
        self.augmentation.edited.connect(
            lambda value: self.project.edit(partial(edits.set_training, augmentation=value))
        )
        self.test = button("", self._choose_test, "link")
        self.drawings = button(
            "Stop training on the taught drawings",
            partial(self.project.edit, partial(edits.set_data, drawings="")),
            "link",
        )
        guess = button(
            "Guess the columns again",
            data.guess_again,
            "link",
            "Guesses are kept when the file changes. Your own choices stay.",
        )
        titles = {
            self.task: "Task",
            self.table: "Reading the table",
            self.images: "Images",
            self.split: "Split",
            self.augmentation: "Augmentation",
        }
        layouts = {
            form: column(rule(), label(title, "heading"), form, spacing=10)
            for form, title in titles.items()
        }
        layouts[self.table].addLayout(row(guess, STRETCH))
        for link in (self.test, self.drawings):
            layouts[self.split].addLayout(row(link, STRETCH))
        self.sections = {form: holder(layout) for form, layout in layouts.items()}
        self.setLayout(column(*self.sections.values(), spacing=10))

    def refresh(self) -> None:
        document, summary = self.project.document, self.data.summary
        data, signature = document.data, summary.signature if summary else document.signature
        source = Path(data.source)
        is_table = (
            bool(summary.columns)
            if summary
            else data.source not in BUILT_IN_TITLES and source.is_file()
        )
        columns = (
            [(each.name, each.name) for each in summary.columns]
            if summary
            else [(each, each) for each in [data.target] if each]
        )
        classes = (
            list(zip(signature.classes, summary.original_labels, strict=True)) if summary else []
        )
        labels = summary.source_schema.labels if summary and summary.source_schema else None
        own = {name for each in TASKS.values() for name in each.settings}
        wanted = {name: name in signature.task.settings for name in own} | {
            "labels": bool(labels) or (not summary and source.is_dir()),
            "target": is_table,
            "positive": bool(classes) and signature.task.has_positive,
            "threshold": signature.task.has_threshold,
        }
        # A guess is shown as if it had been chosen, so that it can be confirmed at a glance.
        guessed = (
            data.changed(
                labels=data.labels or labels or None,
                target=data.target or summary.target,
                task=data.task or signature.task_name,
            )
            if summary
            else data
        )
        self.task.show_values(
            guessed,
            [name for name in wanted if not wanted[name]],
            {"labels": _ways_to_label(source), "target": columns, "positive": classes},
            {"threshold": "the cheapest" if data.costs else ""},
        )
        sheets = summary.sheets if summary else tuple(filter(None, [data.table.sheet]))
        self.table.show_values(
            data.table, [] if sheets else ["sheet"], {"sheet": [(each, each) for each in sheets]}
        )
        self.images.show_values(data.images)
        schema = summary and summary.source_schema
        grouped = data.split.group is None and schema and schema.group
        self.split.show_values(
            data.split,
            [] if is_table else ["group"],
            {"group": [("None", ""), *columns]},
            {"group": grouped or ""},
        )
        self.augmentation.show_values(document.training.augmentation)
        self.test.setText(
            f"Stop testing on {Path(data.test_source).name[:24]}".replace("&", "&&")
            if data.test_source
            else "Use separate test data…"
        )
        self.drawings.setVisible(bool(data.drawings))
        groups = kind_of(signature).settings if summary or not is_table else ()
        for form, shown in (
            (self.table, is_table),
            (self.images, "data.images" in groups),
            (self.augmentation, "training.augmentation" in groups),
        ):
            self.sections[form].setVisible(shown)

    def _edit_task(self, edited: Data) -> None:
        """Only what the user changed is stored, so that the rest is guessed anew."""
        assert self.task.settings is not None
        changes = {
            name: value for name, value in edited if value != getattr(self.task.settings, name)
        }
        self.project.edit(partial(edits.choose_for_data, **changes))
        self.refresh()

    def _choose_test(self) -> None:
        data = self.project.document.data
        path = (
            None
            if data.test_source
            else ask_to_open(self, "Choose test data", None if Path(data.source).is_dir() else "")
        )
        self.project.edit(partial(edits.set_data, test_source=str(path or "")))


def _ways_to_label(folder: Path) -> list[tuple[str, str]]:
    tables = [(name, name) for name in tables_near(folder)]
    return [("Folders", FOLDERS), ("File names", NAMES), *tables]
