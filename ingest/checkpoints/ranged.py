"""Files that are read by byte range, and a seekable stream over them."""

import io
import os
import threading
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from wordtrace.errors import WordtraceError

LONGEST_RANGE = 2 << 20
FIRST_READ_AHEAD = 32 << 10
MOST_READ_AHEAD = 16 << 20


class RangedFile(ABC):
    """A file of known size. Threads may share it."""

    name: str
    size: int

    def read(self, start: int, length: int) -> bytes:
        """Return exactly these bytes."""
        if not 0 <= start <= start + length <= self.size:
            raise self.damaged("it points past its own end")
        return self._read(start, length) if length else b""

    def map[T, R](self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Apply a function that reads this file to each item, at once where that pays."""
        return map(function, items)

    def damaged(self, why: str) -> WordtraceError:
        return WordtraceError(f"{self.name} is damaged: {why}. Save or download it again.")

    @abstractmethod
    def _read(self, start: int, length: int) -> bytes: ...


class LocalFile(RangedFile):
    """Holds the file open, so that all reads see one version even if it is replaced."""

    def __init__(self, path: Path, name: str) -> None:
        self.name, self._seeking = name, threading.Lock()
        try:
            self._file = path.open("rb", buffering=0)
        except OSError as error:
            raise unreadable(name, error) from None
        weakref.finalize(self, self._file.close)
        self.size = os.fstat(self._file.fileno()).st_size

    def _read(self, start: int, length: int) -> bytes:
        try:
            with self._seeking:
                self._file.seek(start)
                data = self._file.read(length)
        except OSError as error:
            raise unreadable(self.name, error) from None
        if len(data) < length:
            raise self.damaged("it shrank while it was being read")
        return data


class FilePart(RangedFile):
    """A file that lies inside another."""

    def __init__(self, whole: RangedFile, start: int, size: int) -> None:
        self.name, self.size = whole.name, size
        self._whole, self._start = whole, start

    def _read(self, start: int, length: int) -> bytes:
        return self._whole.read(self._start + start, length)


def unreadable(path: object, error: OSError) -> WordtraceError:
    return WordtraceError(f"Cannot read {path}: {error.strerror}.")


class Stream(io.BufferedIOBase):
    """A file object whose read-ahead doubles for as long as the reads are sequential."""

    def __init__(self, file: RangedFile, longest_read: int | None = None) -> None:
        self.name = file.name
        self._file = file
        self._longest_read = longest_read or file.size
        self._position = self._start = 0
        self._window = b""
        self._ahead = FIRST_READ_AHEAD

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + (0, self._position, self._file.size)[whence]
        if position < 0:
            raise OSError("negative seek position")
        self._position = position
        return position

    def read(self, size: int | None = -1) -> bytes:
        left = max(self._file.size - self._position, 0)
        size = left if size is None or size < 0 else min(size, left)
        if size > self._longest_read:
            raise self._file.damaged(f"it has a record of over {self._longest_read >> 20} MB")
        data = self._take(size)
        if len(data) < size:
            self._fill(size - len(data))
            data += self._take(size - len(data))
        return data

    read1 = read

    def peek(self, size: int = 0) -> bytes:
        """Return some of the next bytes without moving on. This makes `readline` fast."""
        data = self.read(min(1024, self._longest_read))
        self._position -= len(data)
        return data

    def _take(self, size: int) -> bytes:
        at = self._position - self._start
        data = self._window[at : at + size] if at >= 0 else b""
        self._position += len(data)
        return data

    def _fill(self, needed: int) -> None:
        file, position = self._file, self._position
        sequential = bool(self._window) and position == self._start + len(self._window)
        self._ahead = min(2 * self._ahead, MOST_READ_AHEAD) if sequential else FIRST_READ_AHEAD
        # A zip's directory is read backwards from the end, so a window there reaches back.
        start = max(min(position, file.size - FIRST_READ_AHEAD), 0)
        stop = min(position + max(needed, self._ahead), file.size)
        parts = file.map(
            lambda at: file.read(at, min(LONGEST_RANGE, stop - at)),
            range(start, stop, LONGEST_RANGE),
        )
        self._start, self._window = start, b"".join(parts)
