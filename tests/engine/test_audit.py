"""The audit names what would mislead, and stays quiet about the rest."""

import numpy as np
import pandas as pd
import pytest

from tests import samples
from tests.helpers import convas


def test_the_audit_finds_what_would_mislead(tmp_path):
    frame = samples.people(300).assign(same=1, bought=lambda f: np.where(f.age > 72, "yes", "no"))
    frame = (
        pd.concat([frame, frame[:30]])
        .drop(columns="age")
        .assign(receipt=lambda f: f.bought == "yes")
    )
    frame.iloc[5, frame.columns.get_loc("bought")] = None
    frame.iloc[50, frame.columns.get_loc("bought")] = "maybe"
    frame.to_csv(tmp_path / "a.csv", index=False)
    found = {
        each["kind"]: each["message"]
        for each in convas("data", tmp_path / "a.csv", "--target", "bought")["findings"]
    }
    assert found.keys() >= {
        "repeats",
        "leak",
        "imbalance",
        "small_classes",
        "constant",
        "no_target",
    }
    assert found["leak"].startswith("receipt")


def leaks(frame, path):
    frame.to_csv(path, index=False)
    findings = convas("data", path, "--target", "total")["findings"]
    return [each["message"] for each in findings if each["kind"] == "leak"]


@pytest.mark.parametrize("seed", range(8))
def test_columns_that_add_up_to_the_target_are_named(seed, tmp_path):
    rng = np.random.default_rng(seed)
    values = rng.uniform(0, 50, (300, 10)) + rng.uniform(0, 20, (300, 1))
    frame = pd.DataFrame(values.round(2), columns=list("abcdefghij"))
    terms = sorted(rng.choice(frame.columns, rng.integers(2, 6), replace=False))
    frame.loc[::7, terms[0]] = np.nan
    total = (frame[terms] * rng.choice([1, 1, -1, 1.19], len(terms))).sum(axis=1).round(2)
    [message] = leaks(frame.assign(total=total), tmp_path / "a.csv")
    assert f"from {', '.join(terms[:-1])} and {terms[-1]}." in message
    noisy = total + rng.normal(0, 0.1 * total.std(), 300)
    assert not leaks(frame.assign(total=noisy), tmp_path / "b.csv")
