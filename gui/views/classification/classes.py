"""Scores by class, the confusion matrix, and the samples behind any of its cells."""

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from engine.kinds.base import GONE
from engine.project.data import SetName
from engine.results.tables import class_table
from engine.runs.run import Run
from engine.tasks import Task
from engine.tasks.metrics import Scored
from engine.worker import jobs, replies
from gui.state.worker import Handle
from gui.state.workspace import Workspace
from gui.theme import font, theme
from gui.views.base import ResultView
from gui.views.table.row_opener import RowOpener
from gui.widgets.basics import STRETCH, column, label, row
from gui.widgets.table import TableView
from gui.widgets.thumbnails import Thumbnails

MOST_SAMPLES, MOST_CLASSES = 200, 40
NAMES, TOP = 64, 34
HEADINGS = ("Predicted", "Sure", "True", "Sample")


class Confusion(QWidget):
    picked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.counts, self.labels = np.zeros((1, 1), int), ("",)
        self.cell: tuple[int, int] | None = None
        self.setAccessibleName("Confusion matrix")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def area(self, true: int, predicted: int) -> QRectF:
        width, height = (
            (self.width() - NAMES - 2) / len(self.labels),
            (self.height() - TOP - 2) / len(self.labels),
        )
        return QRectF(NAMES + predicted * width, TOP + true * height, width, height)

    def pick(self, cell: tuple[int, int] | None) -> None:
        self.cell = cell
        self.update()
        self.picked.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        hit = next(
            (
                cell
                for cell in np.ndindex(self.counts.shape)
                if self.area(*cell).contains(event.position())
            ),
            None,
        )
        self.pick(None if hit is None or hit == self.cell else (hit[0], hit[1]))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        moves = {
            Qt.Key.Key_Up: (-1, 0),
            Qt.Key.Key_Down: (1, 0),
            Qt.Key.Key_Left: (0, -1),
            Qt.Key.Key_Right: (0, 1),
        }
        if move := moves.get(Qt.Key(event.key())):
            true, predicted = (
                (np.add(self.cell, move) % len(self.labels)).tolist() if self.cell else (0, 0)
            )
            self.pick((true, predicted))
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, centred = theme.colours, Qt.AlignmentFlag.AlignCenter
        with QPainter(self) as painter:
            painter.setFont(font(11))
            painter.setPen(QColor(colours.muted))
            painter.drawText(QRectF(NAMES, 0, self.width() - NAMES, 16), centred, "Predicted")
            painter.drawText(QRectF(0, 16, NAMES - 6, 16), Qt.AlignmentFlag.AlignRight, "True")
            for index, name in enumerate(self.labels):
                cell, short = self.area(index, index), painter.fontMetrics().elidedText
                painter.drawText(
                    QRectF(cell.x(), 16, cell.width(), 16),
                    centred,
                    short(name, Qt.TextElideMode.ElideRight, int(cell.width())),
                )
                painter.drawText(
                    QRectF(0, cell.y(), NAMES - 6, cell.height()),
                    Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter,
                    short(name, Qt.TextElideMode.ElideRight, NAMES - 6),
                )
            for (true, predicted), times in np.ndenumerate(self.counts):
                shade = QColor(colours.accent if true == predicted else colours.second)
                shade.setAlphaF(0.12 + 0.5 * (times / max(self.counts[true].sum(), 1)) ** 0.5)
                painter.fillRect(
                    self.area(true, predicted).adjusted(1, 1, -1, -1),
                    shade if times else QColor(colours.canvas),
                )
                if times and len(self.labels) <= 16:
                    painter.setPen(QColor(colours.text))
                    painter.drawText(self.area(true, predicted), centred, str(times))
            if self.cell:
                painter.setPen(QPen(QColor(colours.text), 2))
                painter.drawRect(self.area(*self.cell))


class ClassesView(ResultView):
    title = "Classes"

    @staticmethod
    def suits(run: Run, task: Task) -> bool:
        return bool(task.labels)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.workspace, self.confusion, self.table = workspace, Confusion(), TableView("Classes")
        self.heading, self.images, self.rows = (
            label(role="heading"),
            Thumbnails("Samples", 56),
            TableView("Samples"),
        )
        self.rows.fill_width()
        self.confusion.picked.connect(self._ask_for_samples)
        self.asked: Handle[replies.Illustrated] | None = None
        self.opener = RowOpener(workspace, self.rows)
        layout = column(
            row(self.confusion, self.table, spacing=20),
            row(self.heading, STRETCH, self.opener),
            self.images,
            self.rows,
        )
        self.setLayout(layout)
        self.rows.hide()

    def show_run(self, run: Run, scored: Scored) -> None:
        self.run, self.scored = run, scored
        self.table.show_table(class_table(scored))
        self.confusion.setVisible(len(scored.labels) <= MOST_CLASSES)
        self.confusion.counts, self.confusion.labels = scored.confusion(), scored.labels  # type: ignore[assignment]
        side = min(max(64 * len(scored.labels), 150), 290)  # few classes leave the samples room
        self.confusion.setFixedSize(NAMES + side + 26, TOP + side)
        self.table.setFixedHeight(TOP + side)
        self.confusion.pick(None)

    def _ask_for_samples(self) -> None:
        scored, cell, names = self.scored, self.confusion.cell, self.scored.labels
        true, predicted = scored.true, scored.predicted
        probabilities = scored.task.scores(scored.answers) if scored.task.classifies else None
        sure = (
            scored.scores
            if probabilities is None
            else probabilities[np.arange(len(true)), predicted]
        )
        order = np.lexsort((-sure, true == predicted))
        order = (
            order[(true[order] == cell[0]) & (predicted[order] == cell[1])] if cell else order
        )[:MOST_SAMPLES]
        set_name: SetName = self.run.shown_set
        heading = f"{set_name.capitalize()} samples, the most confident mistakes first"
        if cell:
            outcome = "answered rightly" if cell[0] == cell[1] else f"taken for {names[cell[1]]}"
            heading = f"{names[cell[0]]}, {outcome}{'' if len(order) else ': none'}"
        self.heading.setText(heading)
        marks = [f"{'✓' if true[i] == predicted[i] else '✗'} {names[predicted[i]]}" for i in order]
        how_sure = [f"{sure[i]:.3g}" if probabilities is None else f"{sure[i]:.0%}" for i in order]
        listed = list(zip(marks, how_sure, (names[true[i]] for i in order), strict=True))
        job = jobs.Illustrate(
            **self.workspace.about(self.run), part=set_name, places=order.tolist()
        )
        # What is there is another run's, or another cell's, until the answer comes.
        self.images.show_images(np.zeros((0, 1, 1, 1), np.uint8))
        self.rows.show_table([HEADINGS])
        self.opener.offer(self.run, order.tolist())

        def show(result: replies.Illustrated | replies.Failed) -> None:
            pixels = result.pixels if isinstance(result, replies.Illustrated) else None
            self.images.setVisible(bool(pixels))
            self.rows.setVisible(not pixels)
            if pixels:
                captions = [
                    (f"{m}, {s}\ntruly {t}", "good" if "✓" in m[0] else "error")
                    for m, s, t in listed
                ]
                self.images.show_images(np.array(pixels.open()), captions=captions)
                return

            texts = (
                result.texts if isinstance(result, replies.Illustrated) else [GONE] * len(listed)
            )
            self.rows.show_table([HEADINGS, *((*a, b) for a, b in zip(listed, texts, strict=True))])

        self.asked = self.workspace.helper.submit(job, instead_of=self.asked).then(show, show)
