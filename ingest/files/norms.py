"""Norms: tables that give words a number or a label for each of some properties."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from wordtrace.errors import WordtraceError
from wordtrace.ingest.files import headers
from wordtrace.ingest.files.columns import Table
from wordtrace.ingest.files.table import is_missing, number
from wordtrace.ingest.files.text import first_few, line_error, quoted, read_lines
from wordtrace.ingest.files.word_tables import column_words, left_out, word_column, word_table

Value = float | str

_LOGARITHM = re.compile(r"(?<![a-z])(log(?!o)|lg|ln(?![a-z])|zipf)", re.IGNORECASE)
_NUMERAL = re.compile(r"[-+$€£]?\d[\d\s.,'’]*+[%$€£]?")
_TOTALS = {"total", "totals", "sum", "mean", "average"}
_FIX = "Fix the line, or leave the column out of `columns:` in study.yml."


@dataclass(frozen=True)
class WordNorms:
    """Each property's value by word, the property that holds counts, and what was left out."""

    properties: dict[str, dict[str, Value]]
    frequency: str | None
    notes: list[str]


def read_norms(
    path: Path,
    *,
    columns: Sequence[str] = (),
    word: str | None = None,
    frequency: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> WordNorms:
    table = word_table(path, read_lines(path, encoding, sheet), [word, frequency, *columns])
    if table.header is None and not (columns or frequency):
        raise WordtraceError(
            f"{path} has no header that names its columns. Add one, or say which column holds "
            "the words with `word:` and the properties with `columns:` in study.yml."
        )
    key = word_column(table, "word", word)
    table = _without_totals(table, key)
    counts = table.column("frequency", frequency, [key]) if frequency else None
    chosen = [table.column("columns", name, [key]) for name in columns] or _properties(table, key)
    words = column_words(table, key)
    found: dict[str, dict[str, Value]] = {}
    omitted: dict[str, list[str]] = {}
    for column in dict.fromkeys(chosen if counts is None else [*chosen, counts]):
        name = table.name(column)
        if name in found:
            raise WordtraceError(f"{path} has two columns named {quoted(name)}. Rename one.")
        values = _counts(table, column) if column == counts else _values(table, column)
        rows = ((w, value) for w, value in zip(words, values, strict=True) if w)
        found[name], omissions = by_word(rows)
        if not found[name]:
            raise WordtraceError(f"{path}: no word has one value for {quoted(name)}. {_FIX}")
        for omission in omissions:
            omitted.setdefault(omission, []).append(name)
    if not found:
        raise WordtraceError(f"{path} has no property of its words. Name one under `columns:`.")
    notes = [*table.notes, *(f"{first_few(names, 5)}: {what}" for what, names in omitted.items())]
    return WordNorms(found, None if counts is None else table.name(counts), notes)


def by_word(rows: Iterable[tuple[str, Value | None]]) -> tuple[dict[str, Value], list[str]]:
    """The words that have exactly one value, and notes that count the others."""
    given: dict[str, set[Value]] = {}
    for word, value in rows:
        given.setdefault(word, set()).update(() if value is None else [value])
    blank = [word for word, values in given.items() if not values]
    torn = [word for word, values in given.items() if len(values) > 1]
    notes = left_out(blank, "no value") + left_out(torn, "several different values")
    return {word: values.pop() for word, values in given.items() if len(values) == 1}, notes


def _properties(table: Table, key: int) -> list[int]:
    """Every named column but the words, IDs, constants, free text and the spread of a mean."""
    named = [c for c in sorted(table.texts + table.numbers) if c != key and table.title(c)]
    unused = [
        c
        for c in named
        if headers.is_id(table.title(c))
        or headers.terms(table.title(c))[-1:] in (["sd"], ["se"], ["std"], ["n"])
        or len({row[c] for row in table.rows}) == 1 < len(table.rows)
        or (c in table.texts and len({row[c] for row in table.rows}) > max(len(table.rows) / 2, 50))
    ]
    if unused:
        names = first_few([table.name(c) for c in unused], 5)
        table.notes.append(f"{names}: not read as a property, unless listed under `columns`")
    return [c for c in named if c not in unused]


def _without_totals(table: Table, key: int) -> Table:
    """A last row is a total if it is called one and a column adds up to it."""
    *rows, last = table.rows
    for column in table.numbers if last[key].lower().rstrip(":") in _TOTALS else ():
        total = number(last[column])
        values = [x for row in rows if (x := number(row[column])) is not None]
        sums = [sum(values), sum(values) / len(values)] if values and total else []
        if any(math.isclose(total or 0, x, abs_tol=0.0051) for x in sums):
            table.notes.append(f"line {last.line} is skipped as a row of totals: {last}")
            return replace(table, rows=rows)
    return table


def _values(table: Table, column: int) -> Sequence[Value | None]:
    cells = [row[column] for row in table.rows]
    labels = Counter(cell for cell in cells if not is_missing(cell) or cell.lower() == "none")
    numerals = sum(count for label, count in labels.items() if _NUMERAL.fullmatch(label))
    if column in table.numbers or numerals * 2 > labels.total():
        return table.values(column, "a plain number", _FIX)
    usual: dict[str, str] = {}
    ranked = sorted(labels, key=lambda label: (-labels[label], label != _label_key(label)))
    spelled = {label: usual.setdefault(_label_key(label), label) for label in ranked}
    if odd := [f"{quoted(x)} as {quoted(y)}" for x, y in spelled.items() if x != y]:
        table.notes.append(f"{table.name(column)}: reading {first_few(odd, 3)}")
    return [spelled.get(cell) for cell in cells]


def _label_key(label: str) -> str:
    """`Animal` and `animal.` are one label, but the codes `A` and `a` may be two."""
    return unicodedata.normalize("NFKC", label).casefold().rstrip(".") if label[1:] else label


def _counts(table: Table, column: int) -> list[float | None]:
    fix = "`frequency:` in study.yml needs counts or rates. List a logarithm under `columns:`."
    if _LOGARITHM.search(table.title(column)):
        raise WordtraceError(f"{table.path}: {table.name(column)} names a logarithm. {fix}")
    values = table.values(column, "a count", "Write it as a plain number.")
    for row, value in zip(table.rows, values, strict=True):
        if value is not None and value < 0:
            raise line_error(table.path, row.line, f"{quoted(row[column])} is negative. {fix}")
    return values
