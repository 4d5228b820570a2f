"""A property of words is a column: numbers with NaN for gaps, or labels with None for gaps."""

import numpy as np
from numpy.typing import ArrayLike

from wordtrace.udfs.arrays import Array, Floats, Indices


def by_property(properties: Indices, words: Indices, values: Floats, labels: Array) -> list[Array]:
    """A column for each property, from entries that number their property and their word."""
    table = np.full((properties.max() + 1, words.max() + 1), None)
    table[properties, words] = np.where(labels.astype(bool), labels, values)
    return list(table)


def coded(column: ArrayLike, n_words: int) -> tuple[Floats, bool]:
    """The column as floats with NaN for gaps, and whether those stand for labels."""
    values = np.asarray(column)
    if values.shape != (n_words,):
        raise ValueError(f"A property needs one value for each of the {n_words} words.")
    if not any(isinstance(value, str) for value in values.tolist()):
        numbers = values.astype(float)
        return np.where(np.isfinite(numbers), numbers, np.nan), False
    known = np.array([isinstance(value, str) for value in np.asarray(column, object)])
    codes = np.full(n_words, np.nan)
    codes[known] = np.unique(values[known], return_inverse=True)[1]
    return codes, True
