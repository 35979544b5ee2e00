"""The words of a column's name, however they are joined."""

import re
from functools import lru_cache

_WORDS = """
    id no nr nbr num number code key name type category class label target outcome result status
    first last middle full given family sur fore surname contact owner manager host
    address addr line street home work office business postal billing shipping mailing ip
    phone telephone tel cell mobile fax email mail ssn iban passport primary secondary emergency
    patient subject participant respondent person customer cust client user member student
    employee emp player driver donor household account visitor guest passenger child worker
    store shop branch dept department station site plant product item school hospital machine
    device vehicle vendor supplier company team zip postcode zone region district county state
    country city town location route brand order invoice policy claim ticket receipt transaction
    booking contract loan case serial job date datetime timestamp time year quarter qtr month week
    weekday day hour minute birth birthday created updated start end ship due hire dep arr
    departure arrival duration length total count price sale sales revenue salary cost amount
    quantity unit age sex gender churn of per each by has is at
"""
"""Those that names are judged by, and those that often stand beside them."""
_KNOWN = frozenset(_WORDS.split())
_ENDING = re.compile(
    r"(.{3,}?)(number|address(?:line)?|email|(?:first|last|sur)name|timestamp"
    r"|(?<=.{4})(?:code|id|(?<![io])date))"  # not update or candidate
)
"""What is a word of its own after any other."""
_ENDS_IN_ID = re.compile(
    r"(pa|ca|[lr]o|qu|flu|ac|val|sol|lip|pept|[bdg]r|am|hum|cov|grav|[ou]rb|rig|orch|cand|ox|arot)id$"
)
"""Ordinary words, such as unpaid, thyroid, invalid, hybrid and morbid."""


def words_of(name: str) -> list[str]:
    """In lower case: OrderDate, order_date, `Order date` and ORDERDATE have the same."""
    runs = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    return [word for run in runs for word in _parted(run)]


def _parted(run: str) -> tuple[str, ...]:
    if len(run) > 60:
        return (run,)
    if known := _known_words(run):
        return known
    found = None if _ENDS_IN_ID.search(run) else _ENDING.fullmatch(run)
    return (found[1], *_known_words(found[2])) if found else (run,)


@lru_cache(10_000)
def _known_words(run: str) -> tuple[str, ...]:
    """None unless they make up all of it, so that `valid` holds no id."""
    if run in _KNOWN:
        return (run,)
    for end in range(len(run) - 2, 1, -1):
        if run[:end] in _KNOWN and (rest := _known_words(run[end:])):
            return (run[:end], *rest)
    return ()
