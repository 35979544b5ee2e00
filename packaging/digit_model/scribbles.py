"""Generated drawings that are no digits. The kinds in SET_ASIDE are only ever used for scoring."""

from collections.abc import Callable

import numpy as np
from styles import Strokes, curve

Rng = np.random.Generator


def _turned(strokes: Strokes, rng: Rng) -> Strokes:
    angle = rng.uniform(0, 2 * np.pi)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    return [stroke @ turn for stroke in strokes]


def _around(radii: np.ndarray, angles: np.ndarray) -> np.ndarray:
    return np.stack([radii * np.cos(angles), radii * np.sin(angles)], axis=1)


def tangle(rng: Rng) -> Strokes:
    return [curve(rng.random((rng.integers(7, 25), 2)))]


def jagged(rng: Rng) -> Strokes:
    return [rng.random((rng.integers(7, 18), 2))]


def sticks(rng: Rng) -> Strokes:
    return [rng.random((2, 2)) for _ in range(rng.integers(3, 9))]


def arcs(rng: Rng) -> Strokes:
    return [
        curve(rng.random(2) + rng.random((4, 2)) * rng.uniform(0.3, 1.5))
        for _ in range(rng.integers(3, 7))
    ]


def zigzag(rng: Rng) -> Strokes:
    turns = rng.integers(6, 16)
    points = np.stack([np.linspace(0, rng.uniform(0.7, 4), turns), np.arange(turns) % 2], axis=1)
    return _turned([points + rng.normal(0, 0.08, points.shape)], rng)


def dash(rng: Rng) -> Strokes:
    return [
        curve(
            np.stack(
                [
                    np.linspace(0, 1, 4),
                    rng.normal(0, 0.06, 4) + np.linspace(0, rng.normal(0, 0.2), 4),
                ],
                axis=1,
            )
        )
    ]


def cross(rng: Rng) -> Strokes:
    return _turned(
        [
            np.array(line) + rng.normal(0, 0.1, (2, 2))
            for line in ([[-1, 0], [1, 0]], [[0, -1], [0, 1]])
        ],
        rng,
    )


def dots(rng: Rng) -> Strokes:
    return [rng.random(2) + rng.normal(0, 0.04, (2, 2)) for _ in range(rng.integers(2, 9))]


def spiral(rng: Rng) -> Strokes:
    angles = np.linspace(0, rng.uniform(2.2, 4) * 2 * np.pi, 90)
    return _turned([_around(angles + rng.uniform(0, 3), angles * rng.choice([-1, 1]))], rng)


def star(rng: Rng) -> Strokes:
    tips = rng.choice([5, 7])
    return _turned(
        [
            _around(
                rng.normal(1, 0.1, tips + 1), np.arange(tips + 1) * 2 * np.pi * (tips // 2) / tips
            )
        ],
        rng,
    )


def grid(rng: Rng) -> Strokes:
    rows, columns = (np.linspace(0.2, 0.8, rng.integers(2, 4)) for _ in range(2))
    lines = [[[0, y], [1, y]] for y in rows] + [[[x, 0], [x, 1]] for x in columns]
    return [np.array(line) + rng.normal(0, 0.04, (2, 2)) for line in lines]


def coil(rng: Rng) -> Strokes:
    angles = np.linspace(0, rng.integers(3, 6) * 2 * np.pi, 90)
    return [
        _around(np.ones(90), angles) * [1, rng.uniform(1, 2.5)]
        + np.outer(angles, [rng.uniform(0.15, 0.35), 0])
    ]


def wander(rng: Rng) -> Strokes:
    heading = np.cumsum(rng.normal(0, 0.8, rng.integers(60, 160)))
    return [np.cumsum(_around(np.ones(len(heading)), heading), axis=0)]


TRAINED_ON: list[Callable[[Rng], Strokes]] = [
    tangle,
    jagged,
    sticks,
    arcs,
    zigzag,
    dash,
    cross,
    dots,
]
SET_ASIDE: list[Callable[[Rng], Strokes]] = [spiral, star, grid, coil, wander]
