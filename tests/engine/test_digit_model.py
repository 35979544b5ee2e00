"""The built-in model refuses capitals, and still reads the digits that are nearest to them."""

import pytest

from engine.inference.model import BUILT_IN, Model
from engine.kinds.images import writing

DIGITS = Model(BUILT_IN)
# Written for these tests: none is a style that the model is trained on.
CAPITALS = {
    "H": "10,10 12,92 | 62,8 60,90 | 11,52 61,49",
    "narrow H": "10,5 9,95 | 48,8 50,96 | 8,55 52,54",
    "leaning H": "25,5 10,95 | 75,8 62,92 | 12,56 74,50",
    "H with a short bar": "10,10 11,90 | 68,8 67,92 | 11,52 54,50",
    "H with a loose bar": "10,10 11,90 | 72,8 71,92 | 23,52 59,50",
    "A": "5,95 42,6 74,93 | 18,64 66,61",
    "C": "72,20 52,6 24,14 8,46 16,80 44,95 74,82",
    "E": "66,8 12,10 10,92 68,90 | 11,50 54,49",
    "F": "12,95 13,8 70,7 | 13,47 55,46",
    "J": "58,8 59,70 48,92 26,93 12,74 | 22,8 92,6",
    "K": "10,5 11,95 | 62,8 13,54 68,94",
    "K in two halves": "10,5 11,95 | 72,8 26,52 76,94",
    "L": "12,5 10,92 68,91",
    "M": "5,92 12,8 46,66 78,6 88,94",
    "N": "8,94 10,8 66,90 69,5",
    "P": "12,95 12,8 46,7 64,20 62,40 42,52 13,53",
    "R": "12,95 12,8 46,7 62,20 56,42 14,50 68,95",
    "R in two halves": "10,5 11,95 | 22,12 46,5 62,20 54,40 23,51 70,95",
    "T": "5,10 85,7 | 45,9 44,95",
    "U": "8,6 9,66 20,88 40,95 60,86 70,62 71,5",
    "V": "5,8 38,94 74,5",
    "W": "3,8 25,92 50,34 74,93 98,6",
    "X": "8,8 72,92 | 70,6 6,94",
    "Y": "5,6 38,48 72,5 | 38,48 37,96",
}
NUMBERS = [
    ("4", "14,6 8,56 74,55 | 56,8 55,96"),
    ("4", "10,5 11,48 58,47 | 59,5 58,96"),
    ("4", "32,5 6,64 76,62 | 52,36 50,96"),
    ("4", "52,96 53,5 6,66 76,65"),
    ("1", "30,5 28,95"),
    ("1", "8,40 42,5 41,95"),
    ("7", "6,8 68,7 30,95"),
    ("7", "6,8 66,7 30,95 | 22,52 72,51"),
    ("9", "62,16 40,5 14,16 12,38 34,48 60,32 62,16 56,95"),
    ("11", "10,5 9,95 | 48,6 47,94"),
    ("12", "10,5 9,95 | 34,22 52,6 74,14 76,38 34,93 84,92"),
    ("14", "5,5 4,95 | 44,6 38,56 98,55 | 82,8 81,96"),
    ("41", "14,6 8,56 70,55 | 54,8 53,96 | 102,5 100,95"),
    ("17", "5,5 4,95 | 30,8 88,7 54,95"),
]


def read(text):
    strokes = [
        [tuple(map(float, point.split(","))) for point in stroke.split()]
        for stroke in text.split("|")
    ]
    return writing.joined(writing.read(DIGITS, strokes))


@pytest.mark.parametrize("name", CAPITALS)
def test_a_capital_is_refused(name):
    assert not read(CAPITALS[name])["familiar"]


@pytest.mark.parametrize(("label", "strokes"), NUMBERS)
def test_digits_and_numbers_are_still_read(label, strokes):
    answer = read(strokes)
    assert (answer["label"], answer["familiar"]) == (label, True)
