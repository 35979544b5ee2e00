"""Reading pen strokes: one drawing, or several characters side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

import numpy as np

from engine.data.decoding.strokes import Stroke, render
from engine.kinds.base import Predictor
from engine.tasks.base import Prediction


@dataclass(frozen=True)
class Character:
    box: tuple[float, float, float, float]
    """Left, top, right and bottom, in the strokes' own units."""
    image: np.ndarray
    prediction: Prediction
    probabilities: np.ndarray
    capital: bool
    """Surely a letter. Only the built-in model can tell."""


def read(model: Predictor, strokes: Sequence[Stroke]) -> list[Character]:
    """From left to right. Strokes stay one drawing unless they read better apart."""
    lines = [np.array(stroke, float) for stroke in strokes if len(stroke)]
    whole = _character(model, lines)
    spells = model.task.classifies and all(len(each) == 1 for each in model.interface.labels)
    groups = _side_by_side(lines) if spells else []
    # An R whose strokes do not meet would read apart as a 12.
    if len(groups) < 2 or whole.capital:
        return [whole]
    apart = [_character(model, group) for group in groups]
    left, top, right, bottom = whole.box
    heights = [each.box[3] - each.box[1] for each in apart]
    # An open 4 is also two strokes side by side, but one of them is short.
    like_a_number = min(heights) > 0.7 * (bottom - top) or right - left > 1.3 * (bottom - top)
    return apart if like_a_number or not whole.prediction["familiar"] else [whole]


def joined(characters: list[Character]) -> Prediction:
    if len(characters) == 1:
        return characters[0].prediction
    each = [character.prediction for character in characters]
    return {
        "label": "".join(one["label"] for one in each),
        "confidence": prod(one["confidence"] for one in each),
        "familiar": all(one["familiar"] for one in each),
        "probabilities": None,  # several characters are none of the classes
    }


def _character(model: Predictor, lines: list[np.ndarray]) -> Character:
    image = render([line.tolist() for line in lines])
    answers = model.run({"image": image[None]})
    prediction, box = model.task.predictions(answers)[0], _box(lines)
    if "familiar" in prediction and box[:2] == box[2:]:  # nothing, or a dot
        prediction["familiar"] = False
    probabilities = model.task.scores(answers)[0]
    return Character(
        box, image, prediction, probabilities, bool(np.any(answers.get("capital", False)))
    )


def _box(lines: list[np.ndarray]) -> tuple[float, float, float, float]:
    points = np.concatenate(lines) if lines else np.zeros((1, 2))
    return (*points.min(0).tolist(), *points.max(0).tolist())


def _side_by_side(lines: list[np.ndarray]) -> list[list[np.ndarray]]:
    """Strokes that share their stretch of the line belong together. So does a bar with its stem."""
    groups: list[list[np.ndarray]] = []
    for line in sorted(lines, key=lambda each: each[:, 0].min()):
        last = groups[-1] if groups else []
        nested = last and _overlap(last, [line]) > 0.5 * min(_width(last), _width([line]))
        if nested or (last and _touch(last, line)):
            groups[-1].append(line)
        else:
            groups.append([line])
    while len(groups) > 1 and _height(small := min(groups, key=_height)) < 0.45 * max(
        map(_height, groups)
    ):
        groups = [each for each in groups if each is not small]
        max(groups, key=lambda each: _overlap(each, small)).extend(small)
    return groups


def _touch(group: list[np.ndarray], line: np.ndarray) -> bool:
    def dense(points: np.ndarray) -> np.ndarray:
        along = np.append(0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1)))
        even = np.linspace(0, along[-1], 60)
        return np.interp(even, along, points[:, 0]) + 1j * np.interp(even, along, points[:, 1])

    gap = min(np.abs(dense(each)[:, None] - dense(line)).min() for each in group)
    return bool(gap < 0.08 * _height([*group, line]))


def _overlap(first: list[np.ndarray], second: list[np.ndarray]) -> float:
    """Negative for a gap."""
    a, b = _box(first), _box(second)
    return min(a[2], b[2]) - max(a[0], b[0])


def _width(lines: list[np.ndarray]) -> float:
    return _box(lines)[2] - _box(lines)[0]


def _height(lines: list[np.ndarray]) -> float:
    return _box(lines)[3] - _box(lines)[1]
