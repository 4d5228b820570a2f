"""Delimited text as rows of trimmed cells, whichever delimiter the file has."""

import csv
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from wordtrace.base.words import normalize
from wordtrace.errors import WordtraceError
from wordtrace.ingest.files.text import line_error
from wordtrace.ingest.files.words import is_comment

MAX_ROWS = 1_000_000
MAX_LINE_CHARACTERS = 100_000
MAX_COLUMNS = 2_000
SAMPLE_ROWS = 200
# A delimiter is less likely to occur inside a cell than those after it.
DELIMITERS = "\t;|, "
_NUMBER = re.compile(r"[-+−]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
_MISSING = {"", "-", "–", "—", ".", "?", "na", "n/a", "#n/a", "nan", "null", "none"}


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    cells: list[str]
    comment: bool = False

    def __getitem__(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def number(cell: str) -> float | None:
    """A finite number with a decimal point or comma, else None."""
    if not _NUMBER.fullmatch(cell):
        return None
    value = float(cell.replace(",", ".").replace("−", "-"))
    return value if math.isfinite(value) else None


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def is_prose(cells: list[str]) -> bool:
    """Whether a row reads as a title or a footnote, and not as words with a rating."""
    return any(len(cell.split()) > 2 for cell in cells) and all(number(c) is None for c in cells)


def check_size(path: Path, lines: list[str]) -> None:
    if len(lines) > MAX_ROWS:
        raise WordtraceError(f"{path} is over the limit of {MAX_ROWS:,} lines for a benchmark.")
    for line, text in enumerate(lines, 1):
        if len(text) > MAX_LINE_CHARACTERS:
            raise line_error(path, line, f"over the limit of {MAX_LINE_CHARACTERS:,} characters.")


def split_rows(path: Path, lines: list[str], fits: Callable[[list[str]], bool]) -> list[Row]:
    """The rows that are not empty, split at the delimiter that makes most of them fit.

    The list is empty when no delimiter makes any row fit.
    """
    if declared := re.fullmatch(r'"?sep=([\t;|, ])"?[\t;|, ]*', lines[0], re.IGNORECASE):
        return list(_rows(path, ["", *lines[1:]], declared[1]))
    sample = list(
        islice((x for x in lines if x.strip(DELIMITERS) and not is_comment(x)), SAMPLE_ROWS)
    )
    counts = {d: sum(fits(split_line(line, d)) for line in sample) for d in DELIMITERS}
    best = max(counts.values())
    if not best:
        return []
    return list(_rows(path, lines, next(d for d in DELIMITERS if counts[d] * 2 > best)))


def split_line(line: str, delimiter: str) -> list[str]:
    return _cells(next(csv.reader([_tidy(line, delimiter)], **_dialect(delimiter))))


def _dialect(delimiter: str) -> dict:
    return {"delimiter": delimiter, "skipinitialspace": True}


def _tidy(line: str, delimiter: str) -> str:
    return " ".join(line.split()) if delimiter == " " else line


def _cells(fields: list[str]) -> list[str]:
    cells = [normalize(field) for field in fields]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _rows(path: Path, lines: list[str], delimiter: str) -> Iterator[Row]:
    # A quote in a comment must not open a cell.
    texts = (_tidy(x.replace('"', "") if is_comment(x) else x, delimiter) + "\n" for x in lines)
    reader = csv.reader(texts, **_dialect(delimiter))
    line = 1
    unclosed = "a quote opens here and is not closed. Close it or remove it."
    try:
        for fields in reader:
            if any(field.partition("\n")[2].count(delimiter) > 1 for field in fields):
                raise line_error(path, line, unclosed)
            cells = _cells(fields)
            if len(cells) > MAX_COLUMNS:
                raise line_error(path, line, f"over the limit of {MAX_COLUMNS:,} columns.")
            if cells:
                yield Row(line, cells, is_comment(lines[line - 1]) or is_comment(cells[0]))
            line = reader.line_num + 1
    except csv.Error:
        raise line_error(path, line, unclosed) from None
