"""One layer opened up: all its maps and filters, and the arithmetic behind any one value."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import QDialog, QListWidget, QListWidgetItem, QWidget

from engine.base.settings import label_of
from engine.inference.inside import Arithmetic, can_explain, explain
from engine.layers import show_shape
from engine.onnx_tools.runner import Feed
from engine.project.schema import INPUT
from engine.runs.run import Run
from gui.state.models import Tried
from gui.widgets.basics import STRETCH, column, label, row
from gui.widgets.code import CodeView
from gui.widgets.pictures import as_glow, as_image

SIDE, MOST_MAPS = 224, 512


class Magnified(QWidget):
    hovered = Signal(int, int)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.image, self.cells = QImage(), list[tuple[int, int]]()
        self.setAccessibleName(name)
        self.setFixedSize(SIDE, SIDE)
        self.setMouseTracking(True)

    def show_pixels(self, pixels: np.ndarray, cells: Sequence[tuple[int, int]] = ()) -> None:
        self.image, self.cells = as_image(pixels), list(cells)
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.rect().contains(place := event.position().toPoint()):
            self.hovered.emit(
                place.y() * self.image.height() // SIDE, place.x() * self.image.width() // SIDE
            )

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawImage(self.rect(), self.image)
            painter.setPen(QPen(QColor("#ffb347"), 1.5))
            down, across = SIDE / max(self.image.height(), 1), SIDE / max(self.image.width(), 1)
            painter.drawRects([QRectF(x * across, y * down, across, down) for y, x in self.cells])


class LayerWindow(QDialog):
    def __init__(self, parent: QWidget, tried: Tried, maps: Feed, node_id: str) -> None:
        super().__init__(parent)
        assert tried.graph is not None
        self.step = step = tried.graph.steps[node_id]
        self.given, self.result_maps = _as_maps(maps[step.inputs[0]]), _as_maps(maps[node_id])
        self.weights = tried.source.weights.read() if isinstance(tried.source, Run) else {}
        self.explains = can_explain(step) and bool(self.weights)
        self.before, self.after, heat = (
            Magnified("Input"),
            Magnified("Output"),
            Magnified("What drove the answer"),
        )
        seen = np.broadcast_to(maps[INPUT] / (maps[INPUT].max() or 1), (*maps[INPUT].shape[:2], 3))
        heat.show_pixels(
            np.minimum(110 * seen + tried.opened.heat(maps[INPUT])[..., None] * [255, 140, 20], 255)
        )
        self.sums, self.channels = CodeView("Arithmetic", fitted=True), QListWidget()
        self._list_channels()
        pictures = [
            (self.before, "Its input"),
            (self.after, "Its output: point at a value"),
            (heat, "What drove the answer"),
        ]
        top = row(
            *(column(label(title, "note"), picture, spacing=4) for picture, title in pictures),
            STRETCH,
            spacing=16,
        )
        listed = (
            "Every map, with its filter in the corner"
            if self.explains and step.parameters
            else "Every map"
        )
        shapes = f"{show_shape(step.input_shape)} to {show_shape(step.shape)}"
        title = label(f"{tried.graph.label(node_id)}: {shapes}", "title")
        self.setLayout(
            column(title, top, self.sums, label(listed, "note"), self.channels, margin=18)
        )
        self.setWindowTitle("Inside the layer")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(760, 680)
        self.after.hovered.connect(self.point_at)
        self.channels.currentRowChanged.connect(self._show_strongest)
        self.channels.setCurrentRow(int(self.result_maps[..., :MOST_MAPS].std((0, 1)).argmax()))

    def point_at(self, y: int, x: int) -> None:
        channel = self.channels.currentRow()
        value = float(self.result_maps[y, x, channel])
        self.after.show_pixels(as_glow(self.result_maps[..., channel]), [(y, x)])
        same_channels = (
            not self.step.parameters and self.given.shape[2] == self.result_maps.shape[2]
        )
        cells, text = [], f"The value at row {y + 1}, column {x + 1} is {value:.4g}."
        if self.explains:
            sums = explain(self.step, self.given, self.weights, (y, x, channel))
            cells, text = (
                [(int(r), int(c)) for r in sums.rows for c in sums.columns],
                self._worked_out(sums, value),
            )
        self.before.show_pixels(
            as_glow(self.given[..., channel] if same_channels else self.given.mean(2)), cells
        )
        self.sums.show_code(text)

    def _worked_out(self, sums: Arithmetic, value: float) -> str:
        def lines(grid: np.ndarray) -> list[str]:
            return [
                " ".join("    ·  " if np.isnan(each) else f"{each:7.3f}" for each in line)
                for line in grid
            ]

        if sums.kernel is None:
            kind = "largest" if "Max" in self.step.layer.kind else "mean"
            return "\n".join([*lines(sums.values[..., 0]), "", f"The {kind} is {sums.total:.4f}"])
        shares = np.nansum(sums.values * sums.kernel, axis=(0, 1))
        lead, width = int(np.abs(shares).argmax()), 8 * sums.values.shape[1] - 1
        pairs = zip(lines(sums.values[..., lead]), lines(sums.kernel[..., lead]), strict=True)
        others = (
            f" {shares.sum() - shares[lead]:+.4f} by {len(shares) - 1} more channels"
            if len(shares) > 1
            else ""
        )
        ending = f"{shares[lead]:.4f}{others} {sums.bias:+.4f} bias = {sums.total:.4f}"
        ending += (
            f", and after {label_of(self.step.activation)} {value:.4f}"
            if self.step.activation != "linear"
            else ""
        )
        return "\n".join(
            [
                f"{f'input, channel {lead + 1}':{width}}     filter",
                *(f"{a}  ×  {b}" for a, b in pairs),
                "",
                ending,
            ]
        )

    def _show_strongest(self, channel: int) -> None:
        values = self.result_maps[..., channel]
        self.point_at(*map(int, np.unravel_index(values.argmax(), values.shape)))

    def _list_channels(self) -> None:
        self.channels.setAccessibleName("Feature maps")
        self.channels.setViewMode(QListWidget.ViewMode.IconMode)
        self.channels.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.channels.setMovement(QListWidget.Movement.Static)
        self.channels.setIconSize(QSize(56, 56))
        for channel in range(min(self.result_maps.shape[2], MOST_MAPS)):
            pixmap = QPixmap.fromImage(
                as_image(as_glow(self.result_maps[..., channel])).scaled(112, 112)
            )
            if self.explains and self.step.parameters:
                with QPainter(pixmap) as painter:
                    kernel = self.weights[f"{self.step.id}/0"][..., channel].mean(2)
                    painter.drawImage(
                        QRectF(76, 76, 36, 36), as_image(as_glow(kernel, signed=True))
                    )
            QListWidgetItem(QIcon(pixmap), str(channel + 1), self.channels)


def _as_maps(values: np.ndarray) -> np.ndarray:
    """A flat row of values is wrapped into a square."""
    if values.ndim != 1:
        return np.atleast_3d(values)
    side = int(np.ceil(len(values) ** 0.5))
    return np.pad(values, (0, -len(values) % side)).reshape(-1, side, 1)
