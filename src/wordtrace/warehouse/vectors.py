"""One checkpoint's vectors, as measures and SQL functions see them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from wordtrace.ingest.store.layout import Layout
from wordtrace.ingest.store.rows import StoredRows

if TYPE_CHECKING:
    from wordtrace.udfs.rotation import Rotation

Words = tuple[str, ...]
Key = tuple[str, int]  # A model and a step.


class Readable(Protocol):
    def gather(self, *lists: Words) -> tuple[np.ndarray, ...]: ...

    def take(self, words: Words) -> tuple[np.ndarray, np.ndarray]: ...


@dataclass(frozen=True)
class Address:
    """Where a checkpoint's rows are, and which of them the study shows. A cluster is sent this."""

    folder: Path
    rows_key: str
    files: tuple[str, ...]
    shown: Words
    background: Words
    align: str

    def open(self) -> Readable:
        return StoredRows(self.folder, self.rows_key)


@dataclass(frozen=True)
class InMemory:
    """Vectors that come from a query, and not straight from the store."""

    shown: Words
    matrix: np.ndarray
    background: Words = ()
    align: str = "never"

    def open(self) -> Readable:
        return self

    def gather(self, *lists: Words) -> tuple[np.ndarray, ...]:
        row = {word: index for index, word in enumerate(self.shown)}
        return self.matrix, *(np.array([row.get(w, -1) for w in ws], np.int64) for ws in lists)

    def take(self, words: Words) -> tuple[np.ndarray, np.ndarray]:
        matrix, rows = self.gather(words)
        return matrix[rows], rows >= 0


def table_of(snapshot: Path, name: str) -> pa.Table:
    """A table of a manifest, or the published mart of the same name."""
    return pq.ParquetFile(snapshot / f"{name}.parquet").read()


@lru_cache(maxsize=2)
def addresses(layout: Layout, snapshot: Path) -> dict[Key, Address]:
    """The checkpoints that a manifest, or a published copy of its selection, shows."""

    def by_model(table: str) -> Mapping[str, Words]:
        words = defaultdict(list)
        if (snapshot / f"{table}.parquet").exists():
            columns = table_of(snapshot, table).to_pydict()
            for model, word in zip(columns["model"], columns["word"], strict=True):
                words[model].append(word)
        return defaultdict(tuple, {model: tuple(sorted(each)) for model, each in words.items()})

    shown, background = by_model("_words"), by_model("_background")
    align = {m["model"]: m.get("align", "never") for m in table_of(snapshot, "models").to_pylist()}
    files = defaultdict(list)
    for row in table_of(snapshot, "_files").to_pylist():
        files[row["model"], row["step"], row["rows_key"]].append(row["file"])
    return {
        (model, step): Address(
            layout.rows_folder, key, tuple(names), shown[model], background[model], align[model]
        )
        for (model, step, key), names in sorted(files.items())
    }


class CheckpointVectors:
    """What a measure is given: `model`, `step`, `words`, and `vectors` with a row for each word."""

    def __init__(self, key: Key, source: Address | InMemory, rows: Readable | None = None) -> None:
        self._key, self._source, self._rows = key, source, rows or source.open()
        self._memo: dict[Hashable, Any] = {}
        #: Whether `model` or `step` was read. If not, a result holds under any other name too.
        self.was_named = False

    @property
    def model(self) -> str:
        self.was_named = True
        return self._key[0]

    @property
    def step(self) -> int:
        self.was_named = True
        return self._key[1]

    @property
    def words(self) -> list[str]:
        """The tracked words that this checkpoint has, sorted."""
        shown = self._source.shown
        return [shown[index] for index in np.flatnonzero(self.locate(shown)[1] >= 0).tolist()]

    @cached_property
    def vectors(self) -> np.ndarray:
        """A float32 row for each of `words`. Other measures may share it, so it is read-only."""
        vectors = self.take(self.words)
        vectors.flags.writeable = False
        return vectors

    @property
    def background(self) -> Words:
        """Common words that are stored beside the tracked ones, for `take` and `locate`."""
        return self._source.background

    def take(self, words: Iterable[str]) -> np.ndarray:
        """A float32 row for each of these words. It is NaN where the checkpoint lacks the word."""
        values, found = self._rows.take(tuple(words))
        values[~found] = np.nan
        return values

    def locate(self, *lists: Iterable[str]) -> tuple[np.ndarray, ...]:
        """One matrix in its stored precision, then for each list its words' rows in it, or -1."""
        return self._rows.gather(*map(tuple, lists))

    def once[T](self, function: Callable[..., T], *arguments: Hashable) -> T:
        """`function(self, *arguments)`, kept for the other checkpoints that are held against it."""
        # A key that held the checkpoint itself would keep its matrix until a garbage collection.
        key = function, *(... if each is self else each for each in arguments)
        if key not in self._memo:
            self._memo[key] = function(self, *arguments)
        return self._memo[key]

    def shared_words(self, other: CheckpointVectors) -> list[str]:
        """The tracked and background words that the two models have in common."""
        own, others = ({*each._source.shown, *each.background} for each in (self, other))
        return sorted(own & others)

    def rotation_to(self, other: CheckpointVectors) -> Rotation | None:
        """How this space turns into another's frame, or None within a run that is never aligned."""
        if self is other or (self._key[0] == other._key[0] and self._source.align == "never"):
            return None
        return self.once(_fit_rotation, other)

    def in_frame_of(self, other: CheckpointVectors, words: Words) -> tuple[np.ndarray, ...]:
        """`locate(words)`, after aligning. Where that can't be decided, no word is found."""
        rotation = self.rotation_to(other)
        if rotation is None or rotation.status == "unrotated":
            return self.locate(words)
        vectors = self.take(words)
        if rotation.matrix is None:
            return vectors, np.full(len(words), -1)
        return vectors @ rotation.matrix, np.arange(len(words))


def _fit_rotation(own: CheckpointVectors, other: CheckpointVectors) -> Rotation:
    from wordtrace.udfs.rotation import fit_rotation

    words = own.shared_words(other)
    return fit_rotation(own.take(words), other.take(words), own._source.align == "always")
