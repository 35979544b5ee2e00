"""One cell's text as a number or a category."""

import re
import string
import unicodedata
from collections.abc import Collection, Iterable

import numpy as np

MISSING = {
    "", "?", "-", "--", ".", "na", "n/a", "n.a.", "nan", "nat", "null", "<na>", "\\n", "#n/a",
    "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "#nv", "inf", "-inf", "infinity",
}  # fmt: skip
NO_NUMBER = {"none", "unknown", "missing", "nil", "n/d", "n.d.", "tbd", "–", "—"}
"""Missing among numbers and dates, but values among categories."""
PLAIN_NUMBER = re.compile(r"[-+]?(0|[1-9]\d*|(0|[1-9]\d*)?\.\d+|\d+\.)([eE][-+]?\d+)?")

# Not NFKC, which would turn 10² into 102 and m² into m2.
_FULL_WIDTH = {ord(each) + 0xFEE0: each for each in string.ascii_letters + string.digits + "+-./%"}
_CODES = "USD|EUR|GBP|CHF|INR|JPY|CNY|RMB|AUD|CAD|NZD|BRL|MXN|SEK|NOK|DKK|PLN|ZAR|AED|PKR|NGN|IDR"
CURRENCY = re.compile(
    rf"[A-Z]{{0,2}}\$|[€£¥₹₩₽₺₫₪₦₱฿]|^({_CODES}|R[sp]\.?|(kr\.?|RM)(?= ))|(?<![A-Z])({_CODES})$"
)
_SAME_CURRENCY = {
    name: sign
    for sign, names in {
        "$": "USD US$ AUD A$ AU$ CAD C$ CA$ NZD NZ$ MXN", "€": "EUR", "£": "GBP", "₹": "INR Rs PKR",
        "¥": "JPY CNY RMB", "R$": "BRL", "kr": "kr SEK NOK DKK", "Rp": "Rp IDR", "₦": "NGN",
    }.items()
    for name in names.split()
}  # fmt: skip
_DECORATION = re.compile(rf"[\s'’%]|{CURRENCY.pattern}")
_NUMBERS = {
    "point": re.compile(r"[-+]?([1-9]\d{0,2}(,\d{2,3})*,\d{3}|\d*)(\.\d*)?([eE][-+]?\d+)?"),
    "comma": re.compile(r"[-+]?([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d*)?([eE][-+]?\d+)?"),
}
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(\d{{4}}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3(\d{{4}}|\d\d)"
    rf"|\d{{4}}((?:[-/]|-?M)(0\d|1[012])|[- ]?Q[1-4]|-?W[0-5]\d)$"
    rf"|((0?[1-9]|1[012])/|Q[1-4][- ])\d{{4}}$"
    rf"|\d\d{_MONTH}(\d\d){{1,2}}"
    rf"|{_DAY}\.?[ -]{_MONTH}[ -]\d{{2,4}}|{_MONTH} ({_DAY},? )?\d{{4}}|{_MONTH}-(\d\d){{1,2}}$)"
    rf"($|[ T,]+\d\d?:\d\d)",
    re.IGNORECASE,
)


PERSONAL = re.compile(
    r"[\w.+-]@[\w-]+\.\w"  # an email address
    r"|(?<![\w.+-])(\+\d{1,3}[ .-]?\(?\d[\d ()-]{7,}\d|\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4}"  # a phone number
    r"|\(?0[1-9]\d{1,3}\)?[ /-]\d{3,}[ -]?\d{3,}|0\d([ .]\d\d){4}"
    r"|\d{3}-\d\d-\d{4}|(\d{4}[ -]){3}\d{4}"  # a social security or card number
    r"|[A-Z]{2}\d\d( ?[A-Z\d]{4})( ?\d{4}){2,6}( ?\d{1,3})?)(?![\w-])"  # a bank account
)


def clean(text: str) -> str:
    """Tidy, and empty for a missing value."""
    text = tidy(text)
    return "" if text.lower() in MISSING else text


def tidy(text: str) -> str:
    """Without padding, quotes or invisible differences."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_FULL_WIDTH)
    text = " ".join(text.replace("\0", "").split())
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        text = text[1:-1].strip()
    return text


def category(value: str | float) -> str:
    """One spelling for each number, so that 1 and 1.0 are one category. 007 stays a code."""
    if isinstance(value, str):
        too_exact = len(value) > 15 and not re.fullmatch(
            r"-?\d\.\d+e[-+]\d+", value
        )  # as NumPy saves
        if too_exact or not PLAIN_NUMBER.fullmatch(value):
            return value
    return f"{float(value):.15g}" if np.isfinite(float(value)) else ""


def has_twin_codes(texts: Collection[str]) -> bool:
    """As 250.1 and 250.10 are. 1 and 1.0 are only two programs' ways to write a number."""
    fractions = {text for text in texts if re.fullmatch(r"\d+\.\d*[1-9]0*", text)}
    return len({text.rstrip("0") for text in fractions}) < len(fractions)


def has_twin_words(texts: Collection[str]) -> bool:
    """As hid and hId are, in several pairs. Yes and YES are only two ways to write a word."""
    odd = [t for t in texts if t not in (t.lower(), t.upper(), t.title(), t.capitalize())]
    return sum(text.lower() in texts and text[0].islower() for text in odd) > 1


def spelling(text: str) -> str:
    """What is left to compare when letter case and a closing period are no matter."""
    return text.casefold().removesuffix(".") if len(text) > 1 else text


def number(text: str, decimal: str) -> float:
    """NaN if the text is no number."""
    written, text = text, _DECORATION.sub("", text).replace("−", "-")
    if text == "-" and CURRENCY.search(written):  # a spreadsheet's accounting format
        return 0.0
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    elif text.endswith("-"):  # as accounting programs write it
        text = "-" + text[:-1]
    if not _NUMBERS[decimal].fullmatch(text):
        return np.nan
    thousands = "," if decimal == "point" else "."
    try:
        return float(text.replace(thousands, "").replace(",", "."))
    except ValueError:
        return np.nan


def currency(text: str) -> str:
    """One sign for all the ways to write it, or none."""
    found = CURRENCY.search(text)
    return _SAME_CURRENCY.get(found[0].rstrip("."), found[0]) if found else ""


def typed_number(text: str) -> float:
    """A number that a person typed, with either decimal mark."""
    return number(text, decimal_mark([text]) or "point")


def is_number(text: str) -> bool:
    return any(np.isfinite(number(text, decimal)) for decimal in _NUMBERS)


def is_date(text: str) -> bool:
    return bool(_DATE.match(text))


def is_filled(text: str) -> bool:
    """Among numbers and dates."""
    return bool(text) and text.lower() not in NO_NUMBER


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark that more of the cells can only be read with, or None if no cell tells."""
    votes = sum(
        int(np.isnan(number(text, "comma"))) - int(np.isnan(number(text, "point")))
        for text in texts
        if "," in text or "." in text
    )
    return "point" if votes > 0 else "comma" if votes < 0 else None


def natural_order(text: str) -> tuple[float, list[str | int]]:
    """Sorts -1 before 2 before 10, and class9 before class10."""
    parts = re.split(r"([0-9]{1,18})", text.casefold())
    value = float(text) if PLAIN_NUMBER.fullmatch(text) else np.inf
    return value, [int(part) if index % 2 else part for index, part in enumerate(parts)]
