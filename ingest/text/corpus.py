"""The user's text files as a stream of words, in flat memory."""

import gzip
import unicodedata
import zlib
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence, Sized
from itertools import count
from pathlib import Path

import numpy as np
import regex

from wordtrace.base.progress import bar
from wordtrace.errors import NotFoundError, WordtraceError

BLOCK_CHARACTERS = 1 << 20
LINE_END = "\n"

# Unlike in `re`, \w here includes combining marks and joiners. An inner apostrophe stays: don't.
_TOKEN = regex.compile(r"\w+(?:['’]\w+)*|\n")
_LAST_GAP = regex.compile(r"[^\w'’]", regex.REVERSE)


def blocks(paths: Sequence[Path], encoding: str | None = None) -> Iterator[str]:
    """The files' text in NFC, in pieces that split no word. Each file ends with a line end."""
    for path in paths:
        rest = ""
        for piece in _read(path, encoding):
            gap = _LAST_GAP.search(piece)
            cut = gap.start() if gap else len(piece)
            yield unicodedata.normalize("NFC", rest + piece[:cut])
            rest = piece[cut:]
        yield unicodedata.normalize("NFC", rest) + LINE_END


def token_blocks(
    paths: Sequence[Path], *, lowercase: bool = True, encoding: str | None = None
) -> Iterator[list[str]]:
    """The words of each block, with a `LINE_END` token wherever a line ends."""
    for block in blocks(paths, encoding):
        # By default it lets go of the GIL for each word, which takes longer than finding it.
        yield _TOKEN.findall(block.lower() if lowercase else block, concurrent=False)


def sentences(
    paths: Sequence[Path], longest: int, *, lowercase: bool = True, encoding: str | None = None
) -> Iterator[list[str]]:
    """The words of each line that has any. A longer line comes in parts of `longest` words."""
    line: list[str] = []
    for tokens in token_blocks(paths, lowercase=lowercase, encoding=encoding):
        for token in tokens:
            if token != LINE_END:
                line.append(token)
            if line and (token == LINE_END or len(line) == longest):
                yield line
                line = []


class Tally:
    """Numbers a text's words as they first come, and counts them. `LINE_END` is number 0."""

    def __init__(self, paths: Sequence[Path], lowercase: bool, encoding: str | None) -> None:
        self._paths = paths
        self._tokens = token_blocks(paths, lowercase=lowercase, encoding=encoding)
        self.numbers = defaultdict(count(1).__next__, {LINE_END: 0})
        self._counts = np.zeros(0, np.int64)

    def read(self) -> Iterator[np.ndarray]:
        """Each block's tokens as numbers."""
        with bar("Reading the text", unit=" words", unit_scale=True) as progress:
            for tokens in self._tokens:
                numbers = np.fromiter(map(self.numbers.__getitem__, tokens), np.int32, len(tokens))
                if len(self._counts) < len(self.numbers):
                    self._counts = np.pad(self._counts, (0, len(self.numbers)))
                np.add.at(self._counts, numbers, 1)
                progress.update(len(tokens))
                yield numbers

    def most_frequent(self, limit: int) -> dict[str, int]:
        """The counts of the most frequent words, in that order. Ties keep the text's order."""
        deque(self.read(), maxlen=0)
        words, counts = list(self.numbers)[1:], self._counts[1 : len(self.numbers)]
        if not words:
            raise WordtraceError(
                f"{named(self._paths)}: no words found. Check `text:` in study.yml."
            )
        return {words[i]: int(counts[i]) for i in np.argsort(-counts, kind="stable")[:limit]}


def frequent_words(
    paths: Sequence[Path], limit: int, *, lowercase: bool = True, encoding: str | None = None
) -> dict[str, int]:
    return Tally(paths, lowercase, encoding).most_frequent(limit)


def batched[Item: Sized](items: Iterable[Item], limit: int) -> Iterator[list[Item]]:
    """Runs of items whose lengths add up to `limit` at most. A longer item comes alone."""
    batch: list[Item] = []
    size = 0
    for item in items:
        if batch and size + len(item) > limit:
            yield batch
            batch, size = [], 0
        batch.append(item)
        size += len(item)
    if batch:
        yield batch


def named(paths: Sequence[Path]) -> str:
    """The files, as the subject of a message."""
    more = f" and {len(paths) - 3} more files" if len(paths) > 3 else ""
    return ", ".join(map(str, paths[:3])) + more or "The text"


def _read(path: Path, encoding: str | None) -> Iterator[str]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=encoding or "utf-8-sig") as file:
            while piece := file.read(BLOCK_CHARACTERS):
                yield piece
    except FileNotFoundError as error:
        raise NotFoundError(f"{path} does not exist. Check `text:` in study.yml.") from error
    except UnicodeError as error:
        raise WordtraceError(
            f"{path} is not {encoding or 'UTF-8'} text. Save it as UTF-8, "
            "or name its encoding with `encoding:` in study.yml."
        ) from error
    except LookupError as error:
        raise WordtraceError(
            f'"{encoding}" is not a text encoding. Check `encoding:` in study.yml.'
        ) from error
    except (OSError, EOFError, zlib.error) as error:
        raise WordtraceError(
            f"{path} cannot be read: {error}. Check `text:` in study.yml."
        ) from error
