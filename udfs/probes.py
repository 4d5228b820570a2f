"""How well unit vectors predict properties of their words, each word being left out in turn."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from wordtrace.udfs.arrays import Array, Floats, Indices
from wordtrace.udfs.properties import coded
from wordtrace.udfs.special import ndtri, stdtrit
from wordtrace.udfs.vectors import squared_norms, units

PENALTIES = np.logspace(-4, 4, 9)
SHUFFLES = 10
MIN_WORDS = 10
MAX_CLUSTERED = 4_000  # Clustering takes memory for every pair, so more words are sampled.


class Probe(NamedTuple):
    """One property's row. `score` is R² for numbers and accuracy for labels."""

    score: float = np.nan
    score_low: float = np.nan
    score_high: float = np.nan
    chance: float = np.nan
    beyond_frequency: float = np.nan
    purity: float = np.nan
    n_words: int = 0


def probe(
    vectors: Array, properties: Sequence[ArrayLike], log_frequency: ArrayLike | None = None
) -> list[Probe]:
    """Score each property, which has a value for each row of `vectors`: see `properties`.

    A word is left out of a property where either its value or its vector is missing or zero.
    """
    points = units(vectors, np.arange(len(vectors)))
    usable = np.isfinite(squared_norms(points))
    frequency = np.full(len(points), np.nan) if log_frequency is None else log_frequency
    frequency = np.asarray(frequency, float)
    columns = [coded(column, len(points)) for column in properties]
    groups: dict[tuple[bytes, bool], list[int]] = {}
    results = []
    for place, (values, is_label) in enumerate(columns):
        known = usable & np.isfinite(values)
        results.append(Probe(n_words=int(known.sum())))
        if _can_score(values[known], is_label):
            groups.setdefault((known.tobytes(), is_label), []).append(place)

    for (mask, is_label), places in groups.items():
        rows = np.frombuffer(mask, bool)
        targets = np.array([columns[place][0][rows] for place in places])
        found = _probe_alike(points[rows], targets, is_label, frequency[rows])
        for place, result in zip(places, found, strict=True):
            results[place] = result
    return results


def _can_score(values: Floats, is_label: bool) -> bool:
    """Whether there are enough words, their values differ, and some two share a label."""
    kinds = len(np.unique(values))
    return len(values) >= MIN_WORDS and kinds > 1 and not (is_label and kinds == len(values))


def _probe_alike(points: Floats, targets: Floats, is_label: bool, frequency: Floats) -> list[Probe]:
    """Properties of one kind over the same words, a row of `targets` for each."""
    n, losses_of = len(points), _mistakes if is_label else _ridge_losses
    random = np.random.default_rng(0)
    orders = [np.arange(n), *(random.permutation(n) for _ in range(SHUFFLES))]
    losses = losses_of(points, np.vstack([targets[:, order] for order in orders]))
    losses = losses.reshape(len(orders), len(targets), n)
    scores, chances = 1 - losses[0].mean(axis=1), 1 - losses[1:].mean(axis=(0, 2))

    gains = np.full(len(targets), np.nan)
    counted = np.isfinite(frequency)
    if able := [i for i, row in enumerate(targets) if _can_score(row[counted], is_label)]:
        shared = targets[able][:, counted]
        ours = losses[0, able] if counted.all() else losses_of(points[counted], shared)
        gains[able] = (losses_of(frequency[counted, None], shared) - ours).mean(axis=1)

    if is_label:
        ends, purities = [_wilson(score, n) for score in scores], _purities(points, targets)
    else:
        ends = [_r2_interval(*pair) for pair in zip(losses[0], targets, strict=True)]
        purities = [np.nan] * len(targets)
    return [
        Probe(float(score), low, high, float(chance), float(gain), purity, n)
        for score, (low, high), chance, gain, purity in zip(
            scores, ends, chances, gains, purities, strict=True
        )
    ]


def _ridge_losses(points: Floats, targets: Floats) -> Floats:
    """Squared leave-one-out errors over the target's variance, at each target's best penalty.

    A word's error is its residual over 1 − its leverage, so one decomposition serves every word,
    penalty and target. The intercept is not penalised.
    """
    n, x = len(points), points - points.mean(axis=0)
    y = (targets - targets.mean(axis=1, keepdims=True)) / targets.std(axis=1, keepdims=True)
    if x.shape[1] < n:
        strengths, directions = np.linalg.eigh(x.T @ x)
        components = x @ directions
    else:
        strengths, directions = np.linalg.eigh(x @ x.T)
        components = directions * np.sqrt(strengths.clip(0))
    weights = 1 / (strengths.clip(0) + PENALTIES[:, None])
    leverages, loadings = 1 / n + weights @ (components**2).T, y @ components
    best, least = np.empty_like(y), np.full(len(y), np.inf)
    for weight, leverage in zip(weights, leverages, strict=True):
        errors = (loadings * weight) @ components.T
        errors -= y
        errors /= 1 - leverage
        total = squared_norms(errors)
        better = total < least
        best[better], least[better] = errors[better], total[better]
    return best**2


def _mistakes(points: Floats, targets: Floats) -> Floats:
    """1 where the nearest class mean, taken without the word, is not the word's own, else 0."""
    from scipy.sparse import csr_array

    words, lengths = np.arange(len(points)), squared_norms(points)
    wrong = np.empty_like(targets)
    for row, target in zip(wrong, targets, strict=True):
        _, labels, sizes = np.unique(target, return_inverse=True, return_counts=True)
        means = csr_array((1 / sizes[labels], (labels, words))) @ points
        distances = lengths[:, None] - 2 * points @ means.T + squared_norms(means)
        # Without the word, the mean of its k words moves away by a factor of k / (k − 1).
        k = sizes[labels]
        own = distances[words, labels] * (k / np.maximum(k - 1, 1)) ** 2
        distances[words, labels] = np.where(k > 1, own, np.inf)
        row[:] = distances.round(12).argmin(axis=1) != labels
    return wrong


def _purities(points: Floats, targets: Floats) -> list[float]:
    """The share of words with their cluster's commonest label, in as many clusters as labels."""
    from scipy.cluster.hierarchy import fcluster, ward
    from scipy.spatial.distance import squareform

    rows = np.sort(np.random.default_rng(0).permutation(len(points))[:MAX_CLUSTERED])
    sample = points[rows]
    tree = ward(np.sqrt((2 - 2 * squareform(sample @ sample.T, checks=False)).clip(0)))
    purities = []
    for target in targets[:, rows]:
        kinds, labels = np.unique(target, return_inverse=True)
        clusters: Indices = fcluster(tree, len(kinds), "maxclust") - 1
        table = np.zeros((len(kinds), len(kinds)))
        np.add.at(table, (clusters, labels), 1)
        purities.append(float(table.max(axis=1).sum() / len(rows)))
    return purities


def _r2_interval(losses: Floats, target: Floats) -> tuple[float, float]:
    """95% over the choice of words, by the delta method on log(1 − R²), a ratio of two means."""
    n, spread = len(losses), (target - target.mean()) ** 2
    error = np.std(losses / losses.mean() - spread / spread.mean(), ddof=1) / np.sqrt(n)
    factor = np.exp(stdtrit(n - 1, 0.975) * error)
    return float(1 - losses.mean() * factor), float(1 - losses.mean() / factor)


def _wilson(share: float, n: int) -> tuple[float, float]:
    """Wilson's 95% interval of a share."""
    pull = ndtri(0.975) ** 2 / n
    middle, reach = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = np.clip([middle - reach, middle + reach] / (1 + pull), 0, 1)
    return float(min(low, share)), float(max(high, share))
