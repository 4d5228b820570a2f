"""Tables with one word a row: word lists, norms and words in context."""

import re
from collections.abc import Sequence
from pathlib import Path

from wordtrace.errors import WordtraceError
from wordtrace.ingest.files import headers
from wordtrace.ingest.files.columns import Table, column_types
from wordtrace.ingest.files.table import Row, is_missing, number, split_rows
from wordtrace.ingest.files.text import check_size, first_few, line_error, quoted

HEAD_ROWS = 20
# Entries that stand for something other than the one word that a model has a vector for.
_NOT_WORDS = {
    "a sense in brackets": re.compile(r".[(\[].*[)\]]$"),
    "alternatives": re.compile(r"\w/\w"),
}


def word_table(path: Path, lines: list[str], names: Sequence[str | None]) -> Table:
    """The rows less titles. `names` are the columns that study.yml mentions."""
    check_size(path, lines)
    split = split_rows(path, lines, lambda cells: sum(map(bool, cells)) > 1)
    rows = [row for row in split if not row.comment or (row[0] == "#" and len(row.filled) > 1)]
    full = [row for row in rows if len(row.filled) > 1]
    if not full:
        raise WordtraceError(f"{path} is not a table: no line has two cells.")
    header = _header(full, {name.lower() for name in names if name and not name.isdigit()})
    start = (header or full[0]).line
    body = [r for r in rows if r.line >= start and not (header and r.cells == header.cells)]
    body = [row for row in body if not row.comment]
    if not body:
        raise WordtraceError(f"{path} has a header and no rows.")
    notes = [f"line {row.line} is skipped as a title: {row}" for row in rows if row.line < start]
    if header and all(len(r.cells) == len(header.cells) + 1 and r[0].isdecimal() for r in body):
        header = Row(header.line, ["", *header.cells])  # R leaves the row names unnamed.
    for row in body:
        if header and len(row.cells) > len(header.cells):
            fix = "Name every column, and put quotes around a cell that holds the delimiter."
            raise line_error(path, row.line, f"{row} has more cells than the header. {fix}")
    return Table(path, header, body, *column_types(body, 1), notes)


def word_column(table: Table, setting: str, value: str | None) -> int:
    """The one named in the setting or the header, or else the only one that could be."""
    if value is not None:
        return table.column(setting, value)
    titles = enumerate(table.header.cells if table.header else [])
    named = [c for c, title in titles if headers.is_word(title) and c not in table.numbers]
    exact = [c for c in named if table.title(c).lower() in ("word", "words")]
    unlabelled = [c for c in table.texts if not headers.is_label(table.title(c))]
    for candidates in (exact, named):
        if len(candidates) == 1:
            return candidates[0]
    if len(unlabelled) == 1:
        table.notes.append(f"the words are taken from {table.name(unlabelled[0])}")
        return unlabelled[0]
    if not table.texts:
        raise WordtraceError(f"{table.path} has no column of words.")
    raise WordtraceError(
        f"{table.path}: the words could be in the columns {table.numbered(table.texts)}. "
        f"Choose one with `{setting}:` in study.yml, by its name or its number."
    )


def column_words(table: Table, column: int) -> list[str]:
    """Each row's word, or nothing for a row that is left out. The table's notes count those."""
    words = [row[column] for row in table.rows]
    for row, word in zip(table.rows, words, strict=True):
        if "\n" in word or "\t" in word:
            raise line_error(table.path, row.line, f"{quoted(word)} is not one word or phrase.")
    if blank := words.count(""):
        table.notes.append(f"{blank:,} of its rows {'has' if blank == 1 else 'have'} no word")
    for cause, pattern in _NOT_WORDS.items():
        unfit = dict.fromkeys(word for word in words if pattern.search(word[:200]))
        table.notes.extend(left_out(list(unfit), cause))
        words = ["" if word in unfit else word for word in words]
    starred = {word: word.rstrip("* ") for word in words if word[-1:] == "*" and word[0].isalpha()}
    if starred:
        table.notes.append(f"the footnote mark is dropped from words like {quoted(min(starred))}")
    return [starred.get(word, word) for word in words]


def left_out(words: list[str], cause: str) -> list[str]:
    count = "1 word is" if len(words) == 1 else f"{len(words):,} words are"
    examples = first_few([quoted(word) for word in words[:4]], 3)
    return [f"{count} left out for having {cause} ({examples})"] if words else []


def _header(rows: list[Row], names: set[str]) -> Row | None:
    """A row that names a known column, or the text that stands right above the numbers."""
    _, numbers = column_types(rows[1:], 1)
    above = None
    for row in rows[: HEAD_ROWS if numbers else 3]:
        cells = [row[c] for c in numbers if not is_missing(row[c])]
        is_data = bool(cells) and all(number(cell) is not None for cell in cells)
        is_named = any(cell.lower() in names or headers.is_word(cell) for cell in row.cells)
        is_numbered = len(cells) > 1 and all(map(str.isdecimal, cells))  # Such as months.
        if is_data and (above or not is_named or not is_numbered):
            return above
        if is_named:
            return row
        above = row if cells else above
    return None
