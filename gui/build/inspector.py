"""The settings of the selected layer."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from engine.layers import Layer
from engine.project import edits
from gui.state.selection import Selection
from gui.widgets.basics import STRETCH, column, label, row
from gui.widgets.form import Form

HOW = (
    "Drag a layer from the left onto a wire, or start typing on the canvas. "
    "Select a layer to change it here."
)


class Inspector(QWidget):
    def __init__(self, selection: Selection) -> None:
        super().__init__()
        self.selection, self.project = selection, selection.project
        self.title, self.help = label(role="heading"), label(role="note", wrap=True)
        self.name, self.enabled = QLineEdit(), QCheckBox("On")
        self.name.setPlaceholderText("Name")
        self.name.setAccessibleName("Layer name")
        self.name.setMaxLength(200)
        self.name.setMaximumWidth(110)
        self.name.editingFinished.connect(self._rename)
        self.enabled.setToolTip("A layer that is off stays on the canvas, and passes its input on.")
        self.enabled.clicked.connect(selection.switch)
        self.forms: dict[type[Layer], Form] = {}
        self.shown: str | None = None
        self.box = column(
            row(self.title, STRETCH, self.name, self.enabled), self.help, margin=14, spacing=6
        )
        self.setLayout(self.box)
        selection.changed.connect(self.refresh)
        self.project.changed.connect(self.refresh)

    def refresh(self) -> None:
        chosen = [node for node in self.project.document.nodes if node.id in self.selection.ids]
        node = chosen[0] if len(chosen) == 1 else None
        if self.shown != (node and node.id):
            if focused := self.focusWidget():
                focused.clearFocus()  # what was typed belongs to the layer that it was typed for
            for form in self.forms.values():
                form.help.hide()
        self.shown = node.id if node else None
        self.name.setVisible(node is not None)
        self.enabled.setVisible(bool(chosen))
        self.enabled.setChecked(all(each.enabled for each in chosen))
        self.title.setText(
            node.layer.title if node else f"{len(chosen)} layers" if chosen else "Layer"
        )
        self.help.setText(
            node.layer.help()
            if node
            else "Copy, duplicate, move, delete or switch them together."
            if chosen
            else HOW
        )
        kind = type(node.layer) if node else None
        for other, form in self.forms.items():
            form.setVisible(other is kind)
        if node and kind:
            if kind not in self.forms:
                self.forms[kind] = Form(kind)
                self.forms[kind].edited.connect(self._configure)
                self.box.addWidget(self.forms[kind])
            self.forms[kind].show_values(node.layer)
            self.name.setText(node.name)

    def start_renaming(self) -> None:
        self.name.setFocus()
        self.name.selectAll()

    def _rename(self) -> None:
        if self.name.isModified():
            self.project.edit(
                partial(edits.update, ids=[self.shown or ""], name=self.name.text().strip())
            )

    def _configure(self, layer: Layer) -> None:
        self.project.edit(partial(edits.update, ids=[self.shown or ""], layer=layer))
