"""Generated digits in styles that the real collections are short of.

Each style is strokes through a few points on a grid 10 high, with y down. A point that is written
twice is a corner; the pen curves through all others.
"""

import numpy as np
from scipy.interpolate import make_interp_spline

Strokes = list[np.ndarray]

STYLES = {
    "0": ["3,0 0,3 0,8 3,10 6,7 6,2 3,0", "4,0 1,2 0,7 3,10 6,6 5,1 1,1", "2,1 0,5 2,10 5,8 6,3 4,0 2,1 4,2",
          "2,0 0,4 1,9 4,10 6,5 4,0", "3,0 0,3 0,8 3,10 6,7 6,2 3,0 | 6,0 0,10"],
    "1": ["0,0 0,10", "2,0 0,10", "0,2 2,0 2,0 2,10", "0,5 4,0 4,0 4,10", "0,7 4,0 4,0 5,10",
          "0,4 2,3 4,0 4,0 3,10", "0,2 3,0 3,0 3,10 | 0,10 6,10", "0,4 3,0 3,0 3,10 | 1,10 5,10",
          "0,2 2,0 2,0 2,10 2,10 0,10 0,10 5,10"],
    "2": ["0,2 3,0 6,2 4,6 0,10 0,10 7,10", "1,2 3,0 5,2 4,7 1,10 0,8 2,7 5,9 8,10",
          "0,1 4,0 5,3 0,10 0,10 3,9 7,10", "2,3 1,1 4,0 6,3 3,8 0,10 0,10 2,8 5,10 7,9",
          "0,0 5,0 5,1 0,9 1,10 7,10"],
    "3": ["0,1 3,0 5,2 2,5 2,5 6,7 4,10 0,9", "0,0 6,0 6,0 2,4 2,4 6,6 4,10 0,9",
          "1,1 4,0 5,2 2,4 1,4 5,5 5,9 0,10", "0,2 3,0 6,2 3,5 3,5 6,8 3,10 0,8"],
    "4": ["5,0 0,7 0,7 8,7 | 5,0 5,10", "1,0 0,6 0,6 7,6 | 5,0 5,10", "3,0 0,7 0,7 7,7 | 5,4 4,10",
          "0,0 0,4 2,5 5,4 5,4 5,0 5,0 5,10", "5,10 5,0 5,0 0,6 0,6 7,6", "0,0 0,5 0,5 6,5 | 6,0 6,10",
          "4,0 1,4 0,7 3,7 8,6 | 6,3 4,10"],
    "5": ["6,0 1,0 1,0 0,4 0,4 4,4 6,7 3,10 0,9", "1,0 1,4 1,4 4,4 5,8 2,10 0,9 | 1,0 7,0",
          "7,0 2,1 1,4 5,6 4,10 0,9", "2,1 1,5 1,5 4,5 5,8 3,10 0,9 | 3,1 8,0",
          "6,0 0,0 0,0 0,5 0,5 5,5 6,8 4,10 0,10"],
    "6": ["5,0 1,4 0,8 3,10 6,7 3,5 0,7", "3,0 0,6 2,10 5,9 5,6 2,7 2,10", "6,1 3,0 0,4 1,9 4,10 6,7 4,4 0,6",
          "1,0 0,6 1,10 5,9 5,6 0,7", "6,0 2,4 0,8 2,10 4,8 2,6 0,7"],
    "7": ["0,0 7,0 7,0 2,10", "0,0 6,0 6,0 2,10 | 1,5 7,5", "0,3 0,0 0,0 6,0 6,0 5,10",
          "0,1 3,1 6,0 6,0 4,5 3,10 | 1,6 7,5", "0,2 1,0 1,0 6,0 6,0 3,10 | 2,5 7,5",
          "0,0 5,0 6,2 4,10", "0,1 1,0 3,1 6,0 6,0 3,10 | 2,5 6,5", "0,0 5,0 5,0 5,10 | 2,5 8,5"],
    "8": ["5,1 3,0 1,2 5,7 3,10 0,8 4,3 5,1", "3,0 1,2 3,4 5,2 3,0 | 3,4 0,7 3,10 6,7 3,4",
          "4,0 1,1 2,4 5,8 2,10 1,7 7,0", "3,5 0,2 3,0 6,2 3,5 0,8 3,10 6,8 3,5"],
    "9": ["6,1 3,0 0,3 2,5 6,2 6,2 5,10", "6,1 3,0 0,2 2,5 6,2 6,2 6,7 3,10 0,9",
          "6,2 3,0 0,2 3,5 6,3 6,0 6,0 6,10", "6,3 3,5 0,3 3,0 6,2 5,8 1,10",
          "5,0 1,1 1,4 5,2 5,2 5,8 2,10 0,8 1,7", "7,1 4,0 2,3 4,4 7,1 7,1 2,10"],
}  # fmt: skip


def generated_digit(label: str, rng: np.random.Generator) -> Strokes:
    style = STYLES[label][rng.integers(len(STYLES[label]))]
    strokes = []
    for text in style.split("|"):
        points = np.array([pair.split(",") for pair in text.split()], float)
        corners = np.flatnonzero((np.diff(points, axis=0) == 0).all(1)) + 1
        points += rng.normal(0, 0.33, points.shape)
        points[corners] = points[corners - 1]
        strokes.append(np.concatenate([curve(piece) for piece in np.split(points, corners)]))
    return varied(strokes, rng)


def curve(points: np.ndarray, between: int = 5) -> np.ndarray:
    along = np.append(0, np.cumsum(np.sqrt(np.linalg.norm(np.diff(points, axis=0), axis=1) + 1e-6)))
    spline = make_interp_spline(along, points, min(3, len(points) - 1))
    return np.asarray(spline(np.linspace(0, along[-1], between * len(points))))


def varied(strokes: Strokes, rng: np.random.Generator) -> Strokes:
    """Another width, slant and bend, and sometimes the shake of a mouse."""
    size = np.ptp(np.concatenate(strokes), axis=0).max() or 1
    stretch = np.array([[np.exp(rng.normal(0.05, 0.2)), 0], [rng.normal(-0.05, 0.14), 1]])
    waves, phases, shake = rng.normal(0, 3, (2, 2)), rng.uniform(0, 7, 2), rng.choice([0, 0, 0.008])
    return [
        each @ stretch + 0.04 * np.sin(each @ waves + phases) + rng.normal(0, shake, each.shape)
        for each in (stroke / size for stroke in strokes)
    ]
