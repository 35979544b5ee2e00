"""Knowing a subject again in another file."""

import re

import numpy as np

from engine.base.lazy import pd
from engine.data.decoding.cells import category, spelling

_JOINTS = re.compile(r"[\s_.,:;/\\|#'’\u2010-\u2015-]+(?=\w)")
"""Not a closing sign, which tells A- from A."""


def subject_keys(names: np.ndarray) -> np.ndarray:
    """A number for each. P-01 is p_01, and 007 is 7."""
    codes, distinct = pd.factorize(names, use_na_sentinel=False)
    plain = np.array([*map(_plain, distinct)], object)
    return np.asarray(pd.util.hash_array(plain).view(np.int64)[codes])


def _plain(name: str | float) -> str:
    text = spelling(category(name))
    if re.fullmatch(r"-?\d+(\.\d+)?", text):  # 1.2 is not 12
        return text.lstrip("0") or "0"
    return _JOINTS.sub("", text)
