"""Small data for tests: a few of the starter's real digits, and generated tables, photos and series."""

import zlib

import numpy as np
import pandas as pd
from PIL import Image

from resources import RESOURCES

SEVEN = [[(0.25, 0.25), (0.5, 0.25), (0.72, 0.24), (0.58, 0.5), (0.42, 0.82)]]
TWO = [[(0, 2), (1, 0.5), (3, 0), (5, 1), (5.5, 3), (3, 7), (0, 10), (6.5, 10)]]
ZERO = [[(3 + 3 * np.sin(turn), 5 - 5 * np.cos(turn)) for turn in np.linspace(0, 6.3, 24)]]
CROSSED_SEVEN = [[(0, 0), (6, 0), (2, 10)], [(1.5, 5), (6.5, 5)]]


def starter(count):
    with np.load(RESOURCES / "data" / "mnist-5k.npz") as arrays:
        rows = np.random.default_rng(0).permutation(5000)[:count]
        return arrays["x"][rows], arrays["y"][rows]


def digits(path, count):
    x, y = starter(count)
    np.savez(path, x=x, y=y)
    return path


def people(rows=400):
    rng = np.random.default_rng(0)
    age, income = rng.integers(18, 80, rows), rng.normal(40, 12, rows).round(2)
    city = rng.choice(["Zürich", "São Paulo", "Oslo"], rows)
    buys = (age - 49) / 9 + (income - 40) / 8 + 2 * (city == "Oslo") + rng.normal(
        0, 0.5, rows
    ) > 0.6
    return pd.DataFrame({
        "customer_id": np.arange(1000, 1000 + rows),
        "joined": (np.datetime64("2020-01-01") + rng.integers(0, 900, rows)).astype(str),
        "age": age,
        "income": np.where(rng.random(rows) < 0.05, np.nan, income),
        "city": city,
        "remark": [f"note number {index}, in words" for index in range(rows)],
        "bought": np.where(buys, "yes", "no"),
    })  # fmt: skip


def known_effects(rows=1500):
    """A table, and what each column that matters adds to its `y`."""
    rng = np.random.default_rng(0)
    days = rng.integers(0, 1000, rows)
    frame = pd.DataFrame({
        "order_id": [f"A{index:05}" for index in range(rows)],
        "up": rng.normal(size=rows).round(3),
        "down": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(size=rows).round(3)),
        "noise": rng.normal(size=rows).round(3),
        "=plan": rng.choice(["basic", "gold"], rows, p=[0.7, 0.3]),
        "shop": [f"s{each}" for each in rng.integers(0, 60, rows)],
        "day": (np.datetime64("2020-01-01") + days).astype(str),
        "share": [f"{each / 10}%" for each in rng.integers(1, 12, rows)],
    })  # fmt: skip
    effects = pd.DataFrame({
        "up": 30 * frame.up,
        "down": -20 * frame.down.fillna(0),
        "=plan": 40 * ((frame["=plan"] == "gold") - 0.3),
        "day": (days - 500) / 20,
    })  # fmt: skip
    return frame.assign(y=(500 + effects.sum(axis=1)).round(2)), effects


def readings(start, stop):
    """Rows of one endless table. No two have the same `x`, so it tells which row a model was given."""
    rows = np.arange(start, stop)
    x, y, luck = np.random.default_rng(0).normal(size=(stop, 3))[rows].T
    x = x.round(1) + rows / 65536 * 0.1
    return pd.DataFrame({
        "x": x.round(7),
        "y": y.round(3),
        "colour": np.where(y + luck > 0, "red", "green"),
        "size": np.where(x + y + luck / 2 > 0.3, "large", "small"),
    })  # fmt: skip


def photos(folder, each=20, seed=0):
    """Reddish and bluish noise, in several sizes."""
    rng = np.random.default_rng(seed)
    for channel, name in ((0, "rød"), (2, "blå")):
        (folder / name).mkdir(parents=True)
        for index in range(each):
            pixels = rng.integers(0, 120, (*rng.integers(40, 130, 2), 3), np.uint8)
            pixels[..., channel] += 120
            Image.fromarray(pixels).save(folder / name / f"{index}.{'png' if index % 2 else 'JPG'}")
    return folder


def shades(folder, names):
    """Dark and light noise by turns, no two alike."""
    for index, name in enumerate(names):
        rng = np.random.default_rng(zlib.crc32(f"{folder.name}/{name}".encode()))
        pixels = rng.integers(0, 99, (32, 32, 3), np.uint8) + np.uint8(120 * (index % 2))
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / name)
    return folder


def waves(path, rows=80, steps=40):
    """The label first, then a slow or a fast wave."""
    rng = np.random.default_rng(0)
    fast = np.arange(rows) % 2
    values = np.sin(np.outer(0.15 + 0.3 * fast, np.arange(steps)) + rng.uniform(0, 6, (rows, 1)))
    np.savetxt(path, np.column_stack([fast + 1, values + rng.normal(0, 0.05, values.shape)]))
    return path


def seasons(path, days=400):
    rng = np.random.default_rng(0)
    sales = 100 + 30 * np.sin(np.arange(days) * 2 * np.pi / 7) + rng.normal(0, 3, days)
    dates = np.datetime64("2021-01-01") + np.arange(days)
    pd.DataFrame({"day": dates.astype(str), "sales": sales.round(1)}).to_csv(path, index=False)
    return path
