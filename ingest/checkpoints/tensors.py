"""Rows of a matrix that lies in a file, fetched in as few bytes and requests as pays."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from wordtrace.errors import WordtraceError
from wordtrace.ingest.checkpoints.ranged import LONGEST_RANGE, RangedFile

# One more request costs about as much time as this many more bytes.
LONGEST_GAP = 12 << 10

DTYPES: dict[str, np.dtype[Any]] = {
    "F32": np.dtype("<f4"),
    "F16": np.dtype("<f2"),
    "BF16": np.dtype("<u2"),  # The upper half of a float32. ml_dtypes takes a second to import.
}


def _numbers(stored: np.ndarray) -> np.ndarray:
    return (stored.astype(np.uint32) << 16).view(np.float32) if stored.dtype == "<u2" else stored


@dataclass(frozen=True)
class Tensor:
    """`start` and `stop` bound its bytes in the file. `strides` counts elements."""

    file: RangedFile
    name: str
    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    start: int
    stop: int

    def rows(self, ids: np.ndarray | None = None) -> np.ndarray:
        """These rows (sorted, unique, inside the matrix) or all, with bfloat16 widened."""
        stored = self._check()
        (height, width), (down, across) = self.shape, self.strides
        ids = np.arange(height) if ids is None else ids
        values = np.empty((len(ids), width), np.float16 if self.dtype == "F16" else np.float32)
        if across == 1 or width == 1:
            self._fill(values, ids, width, down, stored, slice(None))
        else:  # Saved transposed: every stored row holds one value of each row that is wanted.
            self._fill(values.T, np.arange(width), height, across, stored, ids)
        return values

    def array(self) -> np.ndarray:
        """All of it, whatever its shape, in float32."""
        stored = self._stored_type()
        if 0 in self.shape:
            return np.empty(self.shape, np.float32)
        size = self._extent(stored)
        if math.prod(self.shape) * stored.itemsize > size:
            raise self._strided()
        starts = range(0, size, LONGEST_RANGE)
        data = b"".join(
            self.file.read(self.start + at, min(LONGEST_RANGE, size - at)) for at in starts
        )
        strides = [stride * stored.itemsize for stride in self.strides]
        values = _numbers(np.ndarray(self.shape, stored, data, strides=strides))
        return values.astype(np.float32, order="C")

    def _fill(
        self,
        out: np.ndarray,
        ids: np.ndarray,
        width: int,
        stride: int,
        stored: np.dtype[Any],
        columns: slice | np.ndarray,
    ) -> None:
        row_bytes, step = width * stored.itemsize, stride * stored.itemsize

        def fetch(bounds: tuple[int, int]) -> None:
            wanted = ids[slice(*bounds)]
            first, count = int(wanted[0]), int(wanted[-1] - wanted[0]) + 1
            data = self.file.read(self.start + first * step, (count - 1) * step + row_bytes)
            block = np.ndarray((count, width), stored, data, strides=(step, stored.itemsize))
            out[slice(*bounds)] = _numbers(block[wanted - first][:, columns])

        list(self.file.map(fetch, plan_ranges(ids, step, row_bytes)))

    def _check(self) -> np.dtype[Any]:
        if len(self.shape) != 2 or 0 in self.shape:
            raise WordtraceError(
                f"{self.name} in {self.file.name} is not a matrix: "
                f"its shape is {list(self.shape)[:8]}."
            )
        stored = self._stored_type()
        self._extent(stored)
        (height, width), (down, across) = self.shape, self.strides
        by_rows = (across == 1 or width == 1) and (down >= width or height == 1)
        by_columns = down == 1 and across >= height
        if not (by_rows or by_columns) or max(self.strides) > self.file.size:
            raise self._strided()
        return stored

    def _stored_type(self) -> np.dtype[Any]:
        if self.dtype not in DTYPES:
            raise WordtraceError(
                f"{self.name} in {self.file.name} holds {self.dtype} values. "
                "Save it as float32, float16 or bfloat16."
            )
        return DTYPES[self.dtype]

    def _extent(self, stored: np.dtype[Any]) -> int:
        """How many bytes lie from its first value to the end of its last."""
        last = sum((n - 1) * stride for n, stride in zip(self.shape, self.strides, strict=True))
        extent = (last + 1) * stored.itemsize
        if self.start + extent > min(self.stop, self.file.size):
            raise self.file.damaged(f"{self.name} is larger than the bytes that hold it")
        return extent

    def _strided(self) -> WordtraceError:
        return WordtraceError(
            f"{self.name} in {self.file.name} is a strided view. Save it with .contiguous()."
        )


def plan_ranges(ids: np.ndarray, step: int, row_bytes: int) -> list[tuple[int, int]]:
    """Cut sorted row numbers into runs, one per request, and return each run's bounds in `ids`."""
    starts = ids.astype(np.int64) * step
    far = np.diff(starts) - row_bytes > LONGEST_GAP
    long = np.diff(starts // LONGEST_RANGE) > 0
    cuts = (np.flatnonzero(far | long) + 1).tolist()
    return list(pairwise([0, *cuts, len(ids)])) if len(ids) else []


def refuse_pointer(file: RangedFile, first_bytes: bytes) -> None:
    if first_bytes.startswith(b"version "):
        raise WordtraceError(f"{file.name} is a Git LFS pointer. Fetch it with `git lfs pull`.")


def are_counts(values: object) -> bool:
    """Whether something from a file's header is a short list of sizes or offsets."""
    return (
        isinstance(values, list | tuple)
        and len(values) <= 12
        and all(type(value) is int and 0 <= value < 2**63 for value in values)
    )
