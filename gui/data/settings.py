"""The forms of the Data page. Each shows only what matters for this kind of data."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from engine.project import edits
from engine.project.data import BUILT_IN_TITLES, Data, ImageReading, Split, TableReading
from engine.project.training import Augmentation
from gui.state.data import DataState
from gui.widgets.basics import STRETCH, ask_to_open, button, column, holder, label, row, rule
from gui.widgets.form import Form


class DataSettings(QWidget):
    def __init__(self, data: DataState) -> None:
        super().__init__()
        self.data, self.project = data, data.project
        self.task, self.table = (
            Form(Data, chosen=["target", "positive"]),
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
        wanted = {
            "target": is_table,
            "positive": len(classes) == 2 or (bool(classes) and signature.task == "anomaly"),
            "threshold": len(classes) == 2 or signature.task == "anomaly",
            "window": signature.task == "forecast",
            "noise": signature.task == "denoising",
        }
        # A guess is shown as if it had been chosen, so that it can be confirmed at a glance.
        guessed = (
            data.changed(target=data.target or summary.target, task=data.task or signature.task)
            if summary
            else data
        )
        self.task.show_values(
            guessed,
            [name for name in wanted if not wanted[name]],
            {"target": columns, "positive": classes},
        )
        sheets = summary.sheets if summary else tuple(filter(None, [data.table.sheet]))
        self.table.show_values(
            data.table, [] if sheets else ["sheet"], {"sheet": [(each, each) for each in sheets]}
        )
        self.images.show_values(data.images)
        self.split.show_values(data.split, [] if is_table else ["group"], {"group": columns})
        self.augmentation.show_values(document.training.augmentation)
        self.test.setText(
            f"Stop testing on {Path(data.test_source).name[:24]}".replace("&", "&&")
            if data.test_source
            else "Use separate test data…"
        )
        self.drawings.setVisible(bool(data.drawings))
        are_images = signature.kind == "images" and (summary is not None or not is_table)
        for form, shown in (
            (self.table, is_table),
            (self.images, are_images),
            (self.augmentation, are_images),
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
