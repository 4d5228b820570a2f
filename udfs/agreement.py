"""How well ranked lists agree, with 95% intervals over the choice of their items.

The Kendall distance is a U-statistic. Its jackknife variance follows from each item's own
disagreements, so an interval costs no more than the distance. It assumes independent items.
"""

import numpy as np

from wordtrace.udfs.arrays import Array, Floats
from wordtrace.udfs.kendall import disagreements, tie_sizes
from wordtrace.udfs.ranks import Ranking, rank_rows
from wordtrace.udfs.special import expit, logit, stdtr, stdtrit
from wordtrace.udfs.vectors import squared_norms

# With fewer items the variance is often 0 by luck, so the interval is the whole range.
MIN_ITEMS = 10


def rank_correlation(a: Ranking, b: Ranking) -> Floats:
    """Spearman's rho: the correlation of the ranks, tied items sharing the mean of theirs."""
    x, y = (side.rank + (tie_sizes(side) - side.rank.shape[1]) / 2 for side in (a, b))
    return np.einsum("ij,ij->i", x, y) / np.sqrt(squared_norms(x) * squared_norms(y))


def _jackknife(counts: Floats) -> tuple[Floats, Floats]:
    """A mean over pairs and its standard error, from each item's sum over its own pairs."""
    n = counts.shape[1]
    total = counts.sum(axis=1)
    spread = squared_norms(counts - total[:, None] / n)
    return total / (n * (n - 1)), 2 * np.sqrt(spread / (n * (n - 1))) / (n - 2)


def agreement(a: Array, b: Array) -> Floats:
    """The fields of `rank_agreement`. The interval is symmetric on the logit scale."""
    n = a.shape[1]
    x, y = rank_rows(a), rank_rows(b)
    distance, error = _jackknife(disagreements(x, y))
    reach = stdtrit(n - 1, 0.975) * error / (distance * (1 - distance))
    low, high = (
        np.where(error == 0, distance, expit(logit(distance) + side)) for side in (-reach, reach)
    )
    if n < MIN_ITEMS:
        low, high = 0 * distance, 0 * distance + 1
    return np.stack([np.full(len(a), n), distance, rank_correlation(x, y), low, high])


def difference(a: Array, b: Array, baseline: Array) -> Floats:
    """The fields of `distance_difference`: a paired t interval and its two-sided p-value."""
    n = a.shape[1]
    base = rank_rows(baseline)
    gap, error = _jackknife(disagreements(rank_rows(a), base) - disagreements(rank_rows(b), base))
    reach = stdtrit(n - 1, 0.975) * error
    p_value = np.where((gap == 0) & (error == 0), 1, 2 * stdtr(n - 1, -np.abs(gap / error)))
    if n < MIN_ITEMS:
        reach, p_value = 0 * gap + 2, 0 * gap + 1
    return np.stack([np.full(len(a), n), gap, *np.clip([gap - reach, gap + reach], -1, 1), p_value])
