"""Arrays with a row for each word of a list, and gensim's KeyedVectors."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from wordtrace.base.words import normalize
from wordtrace.errors import WordtraceError
from wordtrace.ingest.files.vectors import token_forms
from wordtrace.study.section import Spelling


def is_keyed(given: Any) -> bool:
    return hasattr(given, "index_to_key") and hasattr(given, "vectors")


def word_list(given: Any) -> list[str]:
    """The word of each row, from a list, KeyedVectors, or a mapping from words to rows."""
    if isinstance(given, Mapping):
        if sorted(given.values(), key=str) != sorted(range(len(given)), key=str):
            raise WordtraceError("A mapping of words must give each its own row, from 0 up.")
        given = sorted(given, key=given.__getitem__)
    return [normalize(str(word)) for word in (given.index_to_key if is_keyed(given) else given)]


def array_rows(words: list[str], wanted: list[str], spelling: Spelling) -> dict[str, list[int]]:
    """The row of each wanted word, found as in a file of vectors. Of two, the first counts."""
    rows = {word: row for row, word in reversed(list(enumerate(words)))}
    found = {word: [rows[f] for f in token_forms(word, spelling) if f in rows] for word in wanted}
    return {word: each[:1] for word, each in found.items() if each}


def as_matrix(given: Any, height: int) -> np.ndarray | None:
    """None for what belongs to torch. `height` is the number of words, or 0 with a tokenizer."""
    is_torch = any(kind.__module__.startswith("torch") for kind in type(given).__mro__)
    if is_torch:
        return None
    try:
        matrix = np.asarray(given.vectors if is_keyed(given) else given)
    except ValueError:
        matrix = np.empty(0)
    if matrix.ndim != 2 or not matrix.size or matrix.dtype.kind in "OUSc":
        raise WordtraceError(
            "Can't record this. Pass a matrix of numbers with a row for each word."
        )
    if height and len(matrix) != height:
        raise WordtraceError(f"The array has {len(matrix):,} rows, for {height:,} words.")
    return matrix
