"""Classes in the names of files, as in cat.12.jpg."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

_HASH = re.compile(
    r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}"
    r"|(?<![a-z\d])(?=[a-z\d]{6})[a-z\d]*(\d[a-z]+\d|[a-z]\d+[a-z])[a-z\d]*",
    re.IGNORECASE,
)
_NUMBERED_CLASS = re.compile(r"([^\W\d_]+\d+|\d{1,3})[_.-]\d+")
"""As in class2_17 and 2_17."""
_WORDS = re.compile(r"[^\W\d_]\D*")
_TAIL = re.compile(r"([\W_]+copy)?[ _.,#(\[-]*$", re.IGNORECASE)
_DEVICE_WORDS = re.compile(
    r"((fb|mv|c)_?)?img(_e)?|_?mg|dsc[nf]?|pxl|gopr|dji|imgp|imag|pict|win|wp|pano|vlcsnap|signal"
    r"|(whatsapp |chatgpt )?images?|photo|foto|pic(ture)?|bild|scan|frame|file|download|un(titled|named)"
    r"|screen ?shot.*|snapshot|bildschirmfoto.*|captur[ae].*|スクリーンショット|снимок экрана",
    re.IGNORECASE,
)
"""What cameras, phones and browsers call their files."""
_DEVICE_NAME = re.compile(r"P[\dA-C]\d{6}|SAM_\d{4}")
_SET_WORDS = {"train", "training", "val", "valid", "validation", "test", "testing"}


def classes_in(files: Iterable[str]) -> list[str]:
    """Each file's class. It is empty for a name that has none, or that shares it with no other."""
    classes = [_class_in(PurePosixPath(each).stem) for each in files]
    counts = Counter(map(str.casefold, classes))
    return [each if counts[each.casefold()] > 1 else "" for each in classes]


def are_convincing(classes: Sequence[str]) -> bool:
    """A few words that most files share. With a number, one may as well be a patient or a film."""
    worded = [each.casefold() for each in classes if each and not re.search(r"\d", each)]
    distinct = {*worded}
    few = 2 <= len(distinct) <= len(worded) / 3
    return few and len(worded) >= 0.8 * len(classes) and not distinct <= _SET_WORDS


def _class_in(stem: str) -> str:
    """Its first words, up to the number that follows them."""
    stem = _HASH.sub("0", unicodedata.normalize("NFC", stem))
    found = _WORDS.search(stem)
    words = _TAIL.sub("", found[0], count=1) if found else ""
    if _DEVICE_WORDS.fullmatch(words) or _DEVICE_NAME.match(stem):
        return ""
    numbered = _NUMBERED_CLASS.fullmatch(stem)
    return numbered[1] if numbered else words
