"""A table's columns: what each holds, and which one a setting names."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from wordtrace.base.words import normalize
from wordtrace.errors import WordtraceError
from wordtrace.ingest.files.table import Row, is_missing, number
from wordtrace.ingest.files.text import first_few, line_error, quoted

_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[,.]\d{3}")


@dataclass(frozen=True)
class Table:
    path: Path
    header: Row | None
    rows: list[Row]
    texts: list[int]
    numbers: list[int]
    notes: list[str]

    def title(self, column: int) -> str:
        return self.header[column] if self.header else ""

    def name(self, column: int) -> str:
        return self.title(column) or f"column {column + 1}"

    def numbered(self, columns: Iterable[int]) -> str:
        return first_few([f"{c + 1} ({self.title(c)})".removesuffix(" ()") for c in columns])

    def column(self, setting: str, value: str, taken: Collection[int] = ()) -> int:
        """The column that a setting gives by its name, or else by its number from 1."""
        columns = range(max(len(row.cells) for row in [*self.rows, self.header or Row(0, [])]))
        found = (
            [c for c in columns if self.title(c) == normalize(value)]
            or [c for c in columns if self.title(c).lower() == normalize(value).lower()]
            or [c for c in columns if str(c + 1) == value]
        )
        if len(found) != 1 or found[0] in taken:
            free = self.numbered(c for c in columns if c not in taken)
            raise WordtraceError(
                f"{self.path}: `{setting}: {value}` in study.yml does not name one column that "
                f"it can use. The columns are {free}."
            )
        return found[0]

    def values(self, column: int, what: str, fix: str) -> list[float | None]:
        """A column's numbers, with None for a gap. `1,234` is refused where it may be 1234."""
        values = [number(row[column]) for row in self.rows]
        for row, value in zip(self.rows, values, strict=True):
            if value is None and not is_missing(row[column]):
                raise line_error(self.path, row.line, f"{quoted(row[column])} is not {what}. {fix}")
        for mark in ",.":
            marked = [row for row in self.rows if mark in row[column] and number(row[column])]
            rest = (row[column] for row in self.rows if mark not in row[column])
            is_grouped = marked and all(_THOUSANDS.fullmatch(row[column]) for row in marked)
            if is_grouped and any("." in cell or abs(number(cell) or 0) > 100 for cell in rest):
                cause = f"{quoted(marked[0][column])} may have decimals or thousands."
                fix = "Write numbers with a decimal point and no thousands separator."
                raise line_error(self.path, marked[0].line, f"{cause} {fix}")
        return values


def column_types(rows: list[Row], n_words: int) -> tuple[list[int], list[int]]:
    """The columns that mostly hold text, and those that mostly hold numbers."""
    texts: list[int] = []
    numbers: list[int] = []
    sample = rows[:: len(rows) // 2_000 + 1]
    for column in range(max((len(row.cells) for row in sample), default=0)):
        cells = [row[column] for row in sample if row[column]]
        count = sum(number(cell) is not None for cell in cells)
        # `null` and `nan` are words in the first text columns, and gaps in later ones.
        gaps = sum(map(is_missing, cells)) if len(texts) >= n_words else 0
        if len(cells) > gaps:
            (numbers if count * 2 > len(cells) - gaps else texts).append(column)
    return texts, numbers
