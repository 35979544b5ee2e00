"""Classes in the names of files, as in cat.12.jpg."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from engine.data.decoding.images import is_image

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
    names = [*map(_words_in, files)]
    patterns = {len(words) for words in names}
    places = {size: _varying([words for words in names if len(words) == size]) for size in patterns}
    # Beside cat_1 and dog_1, cat_2_flipped is a cat too.
    leading = {words[0] for words in names if words and not places[len(words)]}
    classes = [
        words[0 if words[0] in leading else places[len(words)]] if words else "" for words in names
    ]
    counts = Counter(map(str.casefold, classes))
    return [each if counts[each.casefold()] > 1 else "" for each in classes]


def are_convincing(classes: Sequence[str]) -> bool:
    """A few words that most files share. With a number, one may as well be a patient or a film."""
    worded = [each.casefold() for each in classes if each and not re.search(r"\d", each)]
    distinct = {*worded}
    few = 2 <= len(distinct) <= len(worded) / 3
    return few and len(worded) >= 0.8 * len(classes) and not distinct <= _SET_WORDS


def follow_one_pattern(files: Iterable[str]) -> bool:
    """IM-01-0001 and person1_virus_2 do not, so their words need not mean the same thing."""
    patterns = Counter(len(words) for words in map(_words_in, files) if words)
    return max(patterns.values(), default=0) >= 0.8 * patterns.total()


def _varying(names: list[list[str]]) -> int:
    """The first place where the words differ: that of happy in subject01.happy."""
    for place, words in enumerate(zip(*names, strict=True)):
        if sum(times > 1 for times in Counter(map(str.casefold, words)).values()) > 1:
            return place
    return 0


def _words_in(file: str) -> list[str]:
    """The words between its numbers. A name that a device gave has none."""
    path = PurePosixPath(file)
    stem = path.stem if is_image(file) else path.name
    stem = _HASH.sub("0", unicodedata.normalize("NFC", stem))
    words = [_TAIL.sub("", each, count=1) for each in _WORDS.findall(stem)]
    if (words and _DEVICE_WORDS.fullmatch(words[0])) or _DEVICE_NAME.match(stem):
        return []
    numbered = _NUMBERED_CLASS.fullmatch(stem)
    return [numbered[1]] if numbered else words[:1] + [w for w in words[1:] if w.lower() != "copy"]
