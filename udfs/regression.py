"""What predicts a number, by ordinary least squares on predictors that cover different words."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from wordtrace.udfs.arrays import Floats
from wordtrace.udfs.properties import coded
from wordtrace.udfs.special import stdtrit

MIN_SPARE_WORDS = 8  # Words beyond the number of coefficients: ten words for one predictor.
MIN_KEPT = 0.8  # The share of a predictor's words that holding others fixed must leave it.
_COLLINEAR = 1e-6  # Above the rounding of float32, in which columns may have been kept.


class Effect(NamedTuple):
    """One predictor's row. R² is adjusted. Labels have no single coefficient."""

    coefficient: float = np.nan
    coefficient_low: float = np.nan
    coefficient_high: float = np.nan
    r2_alone: float = np.nan
    r2_added: float = np.nan
    n_words: int = 0
    held_fixed: tuple[int, ...] = ()  # the places of the other predictors in its regression


def regress(outcome: ArrayLike, predictors: Sequence[ArrayLike]) -> list[Effect]:
    """Each predictor's effect with the others held fixed. See `properties` for the columns.

    Without gaps this is one multiple regression. With gaps, a predictor keeps its own words, and
    the others join its regression, the best covered first, while enough of those words remain.
    """
    y = np.asarray(outcome, float)
    columns = [coded(predictor, len(y)) for predictor in predictors]
    known = [np.isfinite(values) & np.isfinite(y) for values, _ in columns]
    effects = []
    for own, (values, is_label) in enumerate(columns):
        rows = known[own]
        fixed: list[int] = []
        for other in np.argsort([-np.sum(rows & has) for has in known], kind="stable").tolist():
            both = rows & known[other]
            if other != own and both.sum() >= MIN_KEPT * known[own].sum():
                size = 1 + sum(_size(columns[i], both) for i in (own, other, *fixed))
                if both.sum() - size >= MIN_SPARE_WORDS:
                    rows, fixed = both, [*fixed, other]
        effect = Effect()
        if rows.sum() - 1 - _size(columns[own], rows) >= MIN_SPARE_WORDS and np.ptp(y[rows]):
            others = [_design(columns[i][0][rows], columns[i][1]) for i in fixed]
            effect = _effect(y[rows], values[rows], is_label, others)
        effects.append(effect._replace(n_words=int(rows.sum()), held_fixed=tuple(sorted(fixed))))
    return effects


def _effect(y: Floats, values: Floats, is_label: bool, others: list[Floats]) -> Effect:
    n, y, own = len(y), y - y.mean(), _design(values, is_label)
    alone, without = _basis(own), _basis(np.hstack([np.empty((n, 0)), *others]))
    if not alone.size:
        return Effect()

    def unexplained(basis: Floats) -> float:
        residual = y - basis @ (basis.T @ y)
        return float(residual @ residual) / (n - 1 - basis.shape[1])

    variance = float(y.var(ddof=1))
    effect = Effect(r2_alone=1 - unexplained(alone) / variance)
    rest = own - without @ (without.T @ own)
    if not (added := _basis(rest)).size:
        return effect
    full = np.hstack([without, added])
    effect = effect._replace(r2_added=(unexplained(without) - unexplained(full)) / variance)
    if is_label:
        return effect
    x = rest[:, 0] * np.linalg.norm(values - values.mean())
    slope = float(x @ y / (x @ x))
    reach = float(stdtrit(n - 1 - full.shape[1], 0.975) * np.sqrt(unexplained(full) / (x @ x)))
    return effect._replace(
        coefficient=slope, coefficient_low=slope - reach, coefficient_high=slope + reach
    )


def _size(column: tuple[Floats, bool], rows: np.ndarray) -> int:
    """How many coefficients a predictor takes."""
    values, is_label = column
    return len(np.unique(values[rows])) - 1 if is_label else 1


def _design(values: Floats, is_label: bool) -> Floats:
    """Centred columns of unit length, one for each label. Constant ones are left out."""
    columns = values[:, None] == np.unique(values) if is_label else values[:, None]
    centered = columns - columns.mean(axis=0)
    lengths = np.linalg.norm(centered, axis=0)
    varied = lengths > 1e-12 * np.linalg.norm(columns, axis=0)
    return centered[:, varied] / lengths[varied]


def _basis(columns: Floats) -> Floats:
    """Orthonormal columns with the same span."""
    directions, strengths, _ = np.linalg.svd(columns, full_matrices=False)
    return directions[:, strengths > _COLLINEAR]
