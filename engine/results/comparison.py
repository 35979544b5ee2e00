"""Whether the difference between two runs is more than noise."""

from math import comb, erfc, sqrt

import numpy as np

from engine.results.metrics import Scored


def verdict(first: Scored, second: Scored, names: tuple[str, str], same_data: bool) -> str:
    if not same_data or "score" in first.answers or first.interface.task == "denoising":
        return "These runs were not scored on the same samples in the same way, so they cannot be paired."
    if first.classifies:
        right = [each.predicted == each.true for each in (first, second)]
        wins, losses = int((right[0] & ~right[1]).sum()), int((right[1] & ~right[0]).sum())
        chance, ahead = mcnemar(wins, losses), wins > losses
        evidence = (
            f"{names[0]} alone is right on {wins:,} samples, and {names[1]} alone on {losses:,}"
        )
    else:
        errors = [np.abs(each.answers["prediction"] - each.true) for each in (first, second)]
        gap = errors[0] - errors[1]
        chance = erfc(abs(gap.mean()) / (gap.std() / sqrt(len(gap)) or np.inf) / sqrt(2))
        ahead, evidence = gap.mean() < 0, f"their mean errors differ by {abs(gap.mean()):.3g}"
    if chance >= 0.05:
        return f"The difference could well be noise: {evidence} (p = {chance:.2f})."
    return (
        f"{names[0 if ahead else 1]} is better by more than these samples' noise: {evidence} "
        f"(p = {chance:.2g}). Another seed could still change that; a study with repeats tells."
    )


def mcnemar(wins: int, losses: int) -> float:
    """The chance of so uneven a score between equals."""
    total = wins + losses
    if total > 1000:
        return erfc(max(abs(wins - losses) - 1, 0) / sqrt(2 * total))
    return min(1.0, 2 * sum(comb(total, k) for k in range(min(wins, losses) + 1)) / 2**total)
