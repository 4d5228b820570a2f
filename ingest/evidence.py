"""What stored rows say about two checkpoints: whether they are the same, and how far apart."""

import math

import numpy as np

from wordtrace.ingest.store.catalog import Store
from wordtrace.ingest.store.runs import Record

MOST_WORDS = 512
# Of a vector's length. An adapted row and a hidden state depend that much on their batch.
ROUNDING, HIDDEN_ROUNDING = 1e-6, 1e-4


def differs(a: np.ndarray, b: np.ndarray, computed: bool) -> np.ndarray:
    """For each pair of rows, whether they are two vectors."""
    if a.shape != b.shape:
        return np.ones(len(a), bool)
    unequal = ((a != b) & ~(np.isnan(a) & np.isnan(b))).any(1)
    a, b = a[unequal].astype(np.float64), b[unequal]
    with np.errstate(all="ignore"):
        share = np.linalg.norm(a - b, axis=1) / np.linalg.norm(a, axis=1)
    unequal[unequal] = ~(share <= (HIDDEN_ROUNDING if computed else ROUNDING))
    return unequal


class Evidence:
    def __init__(self, store: Store, computed: bool) -> None:
        self._store, self._computed = store, computed
        self._likeness: dict[tuple[str, str], float] = {}

    def _shared(
        self, a: Record, b: Record, most: int | None = None
    ) -> tuple[list[str], np.ndarray, np.ndarray]:
        one, other = self._store.rows(a.key), self._store.rows(b.key)
        words = sorted(set(one.words).intersection(other.words))
        words = words[:: 1 + len(words) // most] if most else words
        return words, one.take(words)[0], other.take(words)[0]

    def misread(self, old: Record, new: Record) -> list[str] | None:
        """The words that differ between two readings of one checkpoint, or None if they are two."""
        if old.key == new.key:
            return []
        if old.logged and new.logged and old.logged != new.logged:
            return None
        words, a, b = self._shared(old, new)
        differing = [words[i] for i in np.flatnonzero(differs(a, b, self._computed))]
        if not words:
            return [] if old.sample and old.sample == new.sample else None
        read_alike = (old.reader, old.recipe) == (new.reader, new.recipe)
        if differing and (read_alike or 2 * len(differing) >= len(words)):
            return None
        return differing

    def likeness(self, a: Record, b: Record) -> float:
        """The mean cosine of each word with itself, around the mean word. NaN if there is none.

        It is near 0 for two initializations, and near 1 for nearby steps of one run.
        """
        if (a.key, b.key) not in self._likeness:
            _, one, other = self._shared(a, b, MOST_WORDS)
            self._likeness[a.key, b.key] = _mean_cosine(one, other)
        return self._likeness[a.key, b.key]

    def distance(self, a: Record, b: Record) -> float:
        likeness = self.likeness(a, b)
        return math.nan if math.isnan(likeness) else math.sqrt(max(round(1 - likeness, 14), 0))

    def is_unsound(self, record: Record, others: list[Record]) -> bool:
        """Whether its rows are not finite, or are those of another step."""
        summary = self._store.summary(record.key)
        contents = (self._store.summary(o.key).content for o in others if o.step != record.step)
        return not summary.finite or (bool(summary.content) and summary.content in contents)


def _mean_cosine(a: np.ndarray, b: np.ndarray) -> float:
    if len(a) and a.shape != b.shape:
        return 0.0
    if len(a) < 2:
        return math.nan
    with np.errstate(all="ignore"):
        a, b = (m - m.mean(0, dtype=np.float64) for m in (a, b))
        return float(((a * b).sum(1) / np.sqrt((a * a).sum(1) * (b * b).sum(1))).mean())
