from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Literal

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QContextMenuEvent, QCursor
from PySide6.QtWidgets import QLabel, QMenu, QToolTip

from engine.base.spreadsheet import as_csv
from engine.base.storage import write_file
from gui.theme import font, theme
from gui.widgets.basics import ask_to_save, tooltip
from gui.widgets.pictures import save_picture

pg.setConfigOptions(antialias=True, imageAxisOrder="row-major", segmentedLineMode="on")
_MARKS = {"line": "━", "thin": "━", "dashed": "╍", "marked": "●", "dots": "●", "bars": "■"}


@dataclass(frozen=True)
class Series:
    name: str
    x: Sequence[float] | np.ndarray
    y: Sequence[float] | np.ndarray
    colour: str
    """One of the theme's names, or a colour itself."""
    style: Literal["line", "thin", "dashed", "marked", "dots", "bars"] = "line"
    width: float = 0.8
    """Of a bar, or in pixels of a dot."""
    x_names: Sequence[str] = ()
    """What each x stands for, where it is only a place."""

    @property
    def shade(self) -> str:
        return str(getattr(theme.colours, self.colour, self.colour))


class Plot(pg.PlotWidget):
    """Labelled axes, values on hover, and saving from its menu."""

    def __init__(self, across: str, up: str, height: int = 130) -> None:
        super().__init__(enableMenu=False)
        self.titles, self.series = (across, up), list[Series]()
        self.drawn: list[pg.GraphicsObject] = []
        self.setAccessibleName(f"{up} by {across}")
        self.setMinimumSize(120, height)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.showGrid(y=True, alpha=0.12)
        self.band = pg.LinearRegionItem(movable=False, pen=pg.mkPen(None))
        self.band.setZValue(-10)
        self.band.hide()
        self.addItem(self.band, ignoreBounds=True)
        self.marks: list[pg.InfiniteLine] = []
        self.scene().sigMouseMoved.connect(self._hover)
        for side in ("bottom", "left"):  # before they have labels, or 0.9 turns into 900
            self.getAxis(side).enableAutoSIPrefix(False)
        theme.changed.connect(self._restyle)
        self._restyle()

    def sizeHint(self) -> object:
        return self.minimumSize()

    def wheelEvent(self, event: QContextMenuEvent) -> None:
        event.ignore()

    def draw(self, series: Sequence[Series]) -> None:
        """Items are kept while only their values change, since making one is slow."""
        alike = [(s.colour, s.style) for s in series] == [(s.colour, s.style) for s in self.series]
        self.series = list(series)
        largest = max((np.abs(each.y).max(initial=0) for each in series), default=0)
        self.getAxis("left").setWidth(68 if largest >= 10_000 else 50)  # or digits cover the label
        if not alike or not self.drawn:
            for item in self.drawn:
                self.removeItem(item)
            self.drawn = [_item(each, self.devicePixelRatioF()) for each in series]
            for item in self.drawn:
                self.addItem(item)
        for item, each in zip(self.drawn, series, strict=True):
            x, y = np.asarray(each.x, float), np.asarray(each.y, float)
            if each.style == "bars":
                item.setOpts(x=x, height=y, width=each.width)
            else:
                item.setData(x, y)
            if each.style == "marked":
                item.setSymbolSize(11 if len(x) == 1 else 6 if len(x) <= 30 else 0)

    def highlight(self, span: tuple[float, float] | None) -> None:
        self.band.setVisible(span is not None)
        self.band.setRegion(span or (0, 0))

    def mark(self, places: Sequence[tuple[float, str]]) -> None:
        if [(line.value(), line.label.format) for line in self.marks] == list(places):
            return
        for line in self.marks:
            self.removeItem(line)
        pen, words = (
            pg.mkPen(
                theme.colours.muted, width=self.devicePixelRatioF(), style=Qt.PenStyle.DotLine
            ),
            {"position": 0.88, "color": theme.colours.muted},
        )
        self.marks = [
            pg.InfiniteLine(x, pen=pen, label=text, labelOpts=words) for x, text in places
        ]
        for line in self.marks:
            self.addItem(line, ignoreBounds=True)

    def name_axes(self, across: str, up: str) -> None:
        self.titles = (across, up)
        self.setAccessibleName(f"{up} by {across}")
        self._restyle()

    def name_ticks(self, names: Sequence[str], every: int = 1) -> None:
        """Without names, the ticks are numbers."""
        ticks = [(index, name[:12]) for index, name in enumerate(names)][::every]
        self.getAxis("bottom").setTicks([ticks] if ticks else None)

    def nearest(self, place: QPointF) -> tuple[Series, int] | None:
        """The point at that place in the scene, if one is near it."""
        view = self.getViewBox()
        point, (across, up) = view.mapSceneToView(place), view.viewPixelSize()
        least, found = 30.0, None
        for each in (each for each in self.series if len(each.x)):
            x = np.log10(each.x) if self.getAxis("bottom").logMode else np.asarray(each.x)
            gaps = np.hypot((x - point.x()) / across, (np.asarray(each.y) - point.y()) / up)
            if gaps[index := int(gaps.argmin())] < least:
                least, found = gaps[index], (each, index)
        return found

    def save(self, path: Path) -> None:
        if path.suffix.lower() == ".csv":
            rows = [
                (s.name, x, float(y))
                for s in self.series
                for x, y in zip(s.x_names or map(float, s.x), s.y, strict=True)
            ]
            write_file(path, as_csv([("Series", *self.titles), *rows]))
        else:
            save_picture(
                path,
                self.size(),
                theme.colours.panel,
                lambda painter, area: self.scene().render(painter, area, self.visibleRange()),
            )

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        def ask() -> None:
            if path := ask_to_save(
                self,
                "Save the plot",
                Path(f"{self.titles[1]}.png"),
                "PNG (*.png);;SVG (*.svg);;CSV (*.csv)",
            ):
                self.save(path)

        menu = QMenu(self)
        menu.addAction("Save as PNG, SVG or CSV…", ask)
        menu.popup(event.globalPos())

    def _restyle(self) -> None:
        colours = theme.colours
        self.setBackground(colours.panel)
        for side, title in zip(("bottom", "left"), self.titles, strict=True):
            axis = self.getAxis(side)
            axis.setPen(colours.border)
            axis.setTickPen(colours.muted)
            axis.setTextPen(colours.muted)
            axis.setStyle(tickFont=font(11), tickLength=0, maxTickLevel=0, maxTextLevel=0)
            axis.setLabel(escape(title), color=colours.muted, **{"font-size": "11px"})
        self.getAxis("left").setTickDensity(1.6)
        wash = QColor(colours.warning)
        wash.setAlpha(28)
        self.band.setBrush(wash)
        series, self.series = self.series, []
        self.draw(series)

    def _hover(self, place: QPointF) -> None:
        text = ""
        if found := self.nearest(place):
            each, index = found
            x = each.x_names[index] if each.x_names else f"{each.x[index]:.4g}"
            text = f"{each.name}: " if each.name else ""
            text += f"{self.titles[1]} {each.y[index]:.4g}, {self.titles[0].lower()} {x}"
        QToolTip.showText(QCursor.pos(), tooltip(text), self)


class Legend(QLabel):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "note")
        self.setTextFormat(Qt.TextFormat.RichText)

    def name(self, series: Sequence[Series]) -> None:
        entries = (
            f'<span style="color: {s.shade}">{_MARKS[s.style]}</span>&nbsp;{escape(s.name)}'
            for s in series
            if s.name and len(s.x)
        )
        self.setText(" &nbsp;".join(entries))


def _item(series: Series, ratio: float) -> pg.GraphicsObject:
    """Pens count the screen's own pixels, of which `ratio` make one of the window's."""
    if series.style == "bars":
        return pg.BarGraphItem(
            x=[], height=[], width=series.width, brush=series.shade, pen=pg.mkPen(None)
        )
    if series.style == "dots":
        faded = QColor(series.shade)
        faded.setAlpha(130)
        return pg.ScatterPlotItem(size=max(series.width, 6), brush=faded, pen=pg.mkPen(None))
    dashed = series.style == "dashed"
    pen = pg.mkPen(
        series.shade,
        width=ratio * (1 if dashed or series.style == "thin" else 2),
        style=Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine,
    )
    item = pg.PlotDataItem(
        pen=pen,
        symbol="o" if series.style == "marked" else None,
        symbolBrush=series.shade,
        symbolPen=None,
    )
    if dashed:  # dashes start anew in each segment
        item.curve.setSegmentedLineMode("off")
    return item
