"""One checkpoint's embeddings, as long-format Parquet sorted by word and dim.

Vectors that float16 holds exactly go into one file. The others, such as a float32 model's rows
and the means of several tokens, go into a float32 file beside it. Each file lists its words in
its footer, so a matrix is its `value` column, reshaped.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from wordtrace.base.atomic import FORMAT_VERSION, check_format, replacing
from wordtrace.errors import WordtraceError

MAX_WIDTH = 65_536
_VALUES_PER_GROUP = 2**20
_DTYPES = ("float16", "float32")


class WordRows(NamedTuple):
    words: list[str]
    values: np.ndarray


@lru_cache(maxsize=64)
def _index(footer: bytes) -> dict[str, int]:
    return {word: row for row, word in enumerate(json.loads(footer))}


@lru_cache(maxsize=256)
def _positions(footer: bytes, words: tuple[str, ...]) -> np.ndarray:
    index = _index(footer)
    positions = np.array([index.get(word, -1) for word in words], np.int64)
    positions.flags.writeable = False  # Every caller gets this one array.
    return positions


class Part:
    """One of a checkpoint's files."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._file = pq.ParquetFile(pa.OSFile(str(path)), pre_buffer=False)
        except pa.ArrowInvalid:
            message = f"{path} is damaged. Delete it, and `wordtrace ingest` fetches it again."
            raise WordtraceError(message) from None
        footer = self._file.metadata.metadata
        check_format(int(footer[b"wordtrace.format"]), path)
        self.width = int(footer[b"wordtrace.width"])
        self._footer: bytes = footer[b"wordtrace.words"]

    @property
    def words(self) -> list[str]:
        return list(_index(self._footer))

    def positions(self, words: Sequence[str]) -> np.ndarray:
        """Each word's row, or -1."""
        return _positions(self._footer, tuple(words))

    def _read(self, groups: Sequence[int]) -> np.ndarray:
        column = self._file.read_row_groups(groups, ["value"], use_threads=False).column(0)
        return column.to_numpy().reshape(-1, self.width)

    @cached_property
    def matrix(self) -> np.ndarray:
        matrix = self._read(range(self._file.num_row_groups))
        matrix.flags.writeable = False  # Measures share it.
        return matrix

    def take(self, rows: np.ndarray) -> np.ndarray:
        """Some rows, read from only the row groups that hold them."""
        if "matrix" in vars(self):  # It has been read whole.
            return self.matrix[rows]
        size = self._file.metadata.row_group(0).num_rows // self.width
        groups, slots = np.unique(rows // size, return_inverse=True)
        if len(groups) == self._file.num_row_groups:
            return self.matrix[rows]
        return self._read(groups.tolist())[slots * size + rows % size]

    def holding(self, lists: list[np.ndarray]) -> tuple[np.ndarray, ...]:
        """A matrix with at least these rows, then each list's places in it. -1 stays -1."""
        if 4 * sum(map(len, lists)) * self.width >= self._file.metadata.num_rows or not lists:
            return self.matrix, *lists
        rows = np.unique(np.concatenate(lists))
        rows = rows[rows >= 0]
        return self.take(rows), *(np.where(r < 0, -1, np.searchsorted(rows, r)) for r in lists)


@dataclass(frozen=True)
class StoredRows:
    """The rows under one key. They only gain words."""

    folder: Path
    key: str

    def _path(self, dtype: str) -> Path:
        return self.folder / f"{self.key}.{dtype}.parquet"

    @property
    def files(self) -> list[Path]:
        return [path for path in map(self._path, _DTYPES) if path.exists()]

    @cached_property
    def parts(self) -> list[Part]:
        return [Part(path) for path in self.files]

    @property
    def words(self) -> list[str]:
        return [word for part in self.parts for word in part.words]

    def lacking(self, words: Sequence[str]) -> list[str]:
        found = np.zeros(len(words), bool)
        for part in self.parts:
            found |= part.positions(words) >= 0
        return [words[index] for index in np.flatnonzero(~found).tolist()]

    def take(self, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """A float32 row for each word, and whether the word is stored."""
        values = np.zeros((len(words), self.parts[0].width if self.parts else 0), np.float32)
        found = np.zeros(len(words), bool)
        for part in self.parts:
            rows = part.positions(words)
            if (here := rows >= 0).any():
                values[here] = part.take(rows[here])
                found |= here
        return values, found

    def gather(self, *lists: Sequence[str]) -> tuple[np.ndarray, ...]:
        """One matrix, then for each list its words' rows in it, or -1."""
        if not self.parts:
            raise WordtraceError(
                f"Stored rows are gone from {self.folder}. Run `wordtrace ingest`."
            )
        located = [(part, [part.positions(words) for words in lists]) for part in self.parts]
        used = [(part, rows) for part, rows in located if any((r >= 0).any() for r in rows)]
        pieces = [part.holding(rows) for part, rows in used or located[:1]]
        if len(pieces) == 1:
            return pieces[0]
        from wordtrace.udfs.vectors import stacked

        (half, *in_half), (single, *in_single) = pieces
        after = (np.where(rows < 0, -1, rows + len(half)) for rows in in_single)
        return stacked(half, single), *map(np.maximum, in_half, after, strict=True)

    def write(self, rows: WordRows) -> None:
        """Add the words that are not stored yet. A reader sees each file before or after."""
        new = set(self.lacking(rows.words))
        fresh = np.array([word in new for word in rows.words], bool)
        with np.errstate(over="ignore", invalid="ignore"):
            half = rows.values.astype(np.float16, copy=False)
        exact = np.ones(len(half), bool) if half is rows.values else (half == rows.values).all(1)
        stored = {part.path: part for part in self.parts}
        for values, chosen in ((half, fresh & exact), (rows.values, fresh & ~exact)):
            if chosen.any():
                path = self._path(values.dtype.name)
                words, matrix = [rows.words[i] for i in np.flatnonzero(chosen)], values[chosen]
                if part := stored.get(path):
                    words, matrix = part.words + words, np.concatenate([part.matrix, matrix])
                write_part(path, words, matrix)
        vars(self).pop("parts", None)


@lru_cache(maxsize=8)
def _grid(height: int, width: int) -> np.ndarray:
    """The row and the column of each value of a matrix."""
    return np.indices((height, width), np.int32).reshape(2, -1)


def write_part(path: Path, words: list[str], matrix: np.ndarray) -> None:
    order = sorted(range(len(words)), key=words.__getitem__)
    width, half = matrix.shape[1], matrix.dtype == np.float16
    schema = pa.schema(
        [
            pa.field("word", pa.dictionary(pa.int32(), pa.string()), nullable=False),
            pa.field("dim", pa.int32(), nullable=False),
            pa.field("value", pa.from_numpy_dtype(matrix.dtype), nullable=False),
        ]
    )
    size = max(1, _VALUES_PER_GROUP // width)
    with (
        replacing(path) as scratch,
        pq.ParquetWriter(
            scratch,
            schema,
            store_schema=False,
            use_dictionary=["word"],
            write_statistics=["word"],
            # DuckDB can't read float16 that is split into byte streams.
            column_encoding={"value": "PLAIN" if half else "BYTE_STREAM_SPLIT"},
            compression={"word": "zstd", "dim": "zstd", "value": "none" if half else "zstd"},
            write_batch_size=_VALUES_PER_GROUP,
            max_rows_per_page=_VALUES_PER_GROUP,
        ) as writer,
    ):
        for start in range(0, len(order), size):
            rows = order[start : start + size]
            slots, dim = _grid(len(rows), width)
            word = pa.DictionaryArray.from_arrays(slots, [words[row] for row in rows])
            writer.write_table(pa.table([word, dim, matrix[rows].ravel()], schema=schema))
        writer.add_key_value_metadata(
            {
                "wordtrace.format": str(FORMAT_VERSION),
                "wordtrace.width": str(width),
                "wordtrace.words": json.dumps([words[row] for row in order], separators=(",", ":")),
            }
        )
