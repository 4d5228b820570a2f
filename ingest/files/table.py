"""Delimited text as rows of trimmed cells, whichever delimiter the file has."""

import csv
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from wordtrace.base.words import normalize
from wordtrace.ingest.files.text import is_comment, line_error, quoted

MAX_COLUMNS = 2_000
SAMPLE_ROWS = 200
# A delimiter is less likely to occur inside a cell than those after it.
DELIMITERS = "\t;|,: "
_NUMBER = re.compile(r"[-+−]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
_MISSING = {"", "-", "–", "—", ".", "?", "na", "n/a", "#n/a", "nan", "null", "none"}
# Between tabs, a quote is part of the text unless it encloses its whole cell.
_PLAIN_QUOTE = re.compile(r'(?<![^\t\n])(?= *+"(?!(?:[^"\t]|"")*+"(?![^\t\n])))')


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    cells: list[str]
    comment: bool = False

    def __getitem__(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def __str__(self) -> str:
        return quoted(", ".join(self.filled))

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


def number(cell: str) -> float | None:
    """A finite number with a decimal point or comma, else None."""
    value = float(cell.replace(",", ".").replace("−", "-")) if _NUMBER.fullmatch(cell) else math.nan
    return value if math.isfinite(value) else None


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def split_rows(path: Path, lines: list[str], fits: Callable[[list[str]], bool]) -> list[Row]:
    """The rows that are not empty, split at the delimiter that makes most fit. None may."""
    if declared := re.fullmatch(r'"?sep=([\t;|, ])"?[\t;|, ]*', lines[0], re.IGNORECASE):
        return list(_rows(path, ["", *lines[1:]], declared[1]))
    sample = [*islice((x for x in lines if x.strip(DELIMITERS) and not is_comment(x)), SAMPLE_ROWS)]
    counts = {d: sum(fits(split_line(line, d)) for line in sample) for d in DELIMITERS}
    likely = [d for d in DELIMITERS if counts[d] * 2 > max(counts.values())]
    return list(_rows(path, lines, likely[0])) if likely else []


def split_line(line: str, delimiter: str) -> list[str]:
    return _cells(next(_reader([line], delimiter, strict=False)))


def _reader(lines: list[str], delimiter: str, strict: bool) -> Any:
    text = "\n".join(" ".join(line.split()) if delimiter == " " else line for line in lines)
    if delimiter != " ":
        text = re.sub(rf'"[ \xa0]++(?![^{delimiter}\n])', '"', text)
    if delimiter == "\t" and '"' in text:
        text = _PLAIN_QUOTE.sub("\u200b", text)  # Hides it from csv, until the cell is trimmed.
    ended = (line + "\n" for line in text.split("\n"))
    return csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _cells(fields: list[str]) -> list[str]:
    cells = [normalize(field) for field in fields]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _rows(path: Path, lines: list[str], delimiter: str) -> Iterator[Row]:
    # A quote in a comment must not open a cell.
    reader = _reader([x.replace('"', "") if is_comment(x) else x for x in lines], delimiter, True)
    line = 1
    unclosed = "a quote opens a cell here and does not close it. Close it or remove it."
    try:
        for fields in reader:
            if any(field.partition("\n")[2].count(delimiter) > 1 for field in fields):
                raise line_error(path, line, unclosed)
            if len(cells := _cells(fields)) > MAX_COLUMNS:
                raise line_error(path, line, f"over the limit of {MAX_COLUMNS:,} columns.")
            if cells:
                yield Row(line, cells, is_comment(lines[line - 1]) or is_comment(cells[0]))
            line = reader.line_num + 1
    except csv.Error:
        raise line_error(path, line, unclosed) from None
