"""A benchmark's scores, and its ratings by one rater each."""

from collections.abc import Collection
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from wordtrace.errors import WordtraceError
from wordtrace.ingest.files import headers
from wordtrace.ingest.files.columns import Table
from wordtrace.ingest.files.table import SAMPLE_ROWS, number
from wordtrace.ingest.files.text import line_error, quoted

# A mean is rounded, to one decimal at worst, and a few rows may have been corrected.
_ROUNDING = 0.0501
_MOST = 0.9
_FIX = "Fix the line, or name another column with `score:` in study.yml."


class Scores(NamedTuple):
    name: str
    values: list[float]
    raters: dict[str, list[float | None]]


def read_scores(table: Table, words: Collection[int], score: str | None) -> Scores:
    columns = [c for c in table.numbers if c not in words and not _is_index(table, c, min(words))]
    raters = [c for c in sorted(table.texts + columns) if headers.is_rater(table.title(c))]
    unnamed = [c for c in columns if raters and c > raters[-1] and not table.title(c)]
    if score is None and len(raters) > 1 and {*columns} <= {*raters, *unnamed}:
        if longer := sum(any(row[c] for c in unnamed) for row in table.rows):
            table.notes.append(
                f"the mean includes ratings with no header in {longer:,} of the rows"
            )
        ratings = _ratings(table, raters + unnamed)
        given = [[x for x in row if x is not None] for row in zip(*ratings.values(), strict=True)]
        means = [fmean(row) if row else None for row in given]
        return Scores("the raters' mean", _complete(table, raters[0], means), ratings)
    column = _score_column(table, columns) if score is None else table.column("score", score, words)
    values = _complete(table, column, table.values(column, "a rating", _FIX))
    if column == (
        len(table.header.cells) - 1 if table.header else _usual(table, columns, column)[-1]
    ):
        for row in table.rows:
            if number(row[column + 1]) is not None:
                fix = "Remove it, or write decimals with a point."
                raise line_error(table.path, row.line, f"{row} has an extra number. {fix}")
    named = [c for c in columns if table.header and c != column]
    others = [
        c for c in named if not (headers.is_spread(t := table.title(c)) or headers.is_score(t))
    ]
    raters = [c for c in raters if c in named]
    if len(raters) < 2:
        groups = ([c for c in others if table.title(c).isdecimal()], others)
        raters = next((group for group in groups if _is_mean(table, column, group)), [])
    return Scores(table.name(column), values, _ratings(table, raters))


def _is_index(table: Table, column: int, first_word: int) -> bool:
    """Whether the numbers may be those of rows or questions, with no name that says otherwise."""
    title, cells = table.title(column), [row[column] for row in table.rows if row[column]]
    if headers.is_score(title) or headers.is_id(title) or not all(map(str.isdecimal, cells)):
        return headers.is_id(title)
    steps = {float(b) - float(a) for a, b in pairwise(cells)}
    is_count = steps == {1} and len(cells) > 9
    is_question = steps <= {0, 1} and len(table.texts) > 3 and not title
    return column < first_word or headers.is_label(title) or is_count or is_question


def _usual(table: Table, columns: list[int], *more: int) -> list[int]:
    """The columns that have a name, or a cell in at least half of the rows."""
    filled = {c: sum(bool(row[c]) for row in table.rows) for c in columns}
    return sorted(
        {*more, *(c for c in columns if table.title(c) or filled[c] * 2 >= len(table.rows))}
    )


def _score_column(table: Table, columns: list[int]) -> int:
    titles = {c: table.title(c) for c in columns}
    named = [c for c, t in titles.items() if headers.is_score(t) and not headers.is_rater(t)]
    # A column called the score that holds no numbers is reported, not replaced by another.
    unreadable = [c for c in table.texts if headers.is_score(table.title(c))]
    plain = [c for c in columns if not headers.is_spread(titles[c])]
    means = [c for c in {*plain[:1], *plain[-1:]} if _is_mean(table, c, plain)]
    for candidates in (named or unreadable, _usual(table, columns), means):
        if len(candidates) == 1:
            return candidates[0]
    if not table.header and len(columns) > 5 and _is_trimmed_mean(table, columns):
        return columns[0]
    doubt = f"more than one column could be the score: {table.numbered(columns)}"
    raise WordtraceError(
        f"{table.path}: {doubt if columns else 'its only numbers look like row or group numbers'}. "
        "Choose the column of ratings with `score:` in study.yml, by its name or its number."
    )


def _ratings(table: Table, columns: list[int]) -> dict[str, list[float | None]]:
    ratings: dict[str, list[float | None]] = {}
    for c in columns:
        name = table.name(c) + (f" (column {c + 1})" if table.name(c) in ratings else "")
        ratings[name] = table.values(c, "a rating", _FIX)
    return ratings


def _complete(table: Table, column: int, values: list[float | None]) -> list[float]:
    if None in values:
        row = table.rows[values.index(None)]
        cause = f"{quoted(row[column])} is not a rating" if row[column] else "a rating is missing"
        raise line_error(table.path, row.line, f"{cause}. {_FIX}")
    return [value for value in values if value is not None]


def _beside(table: Table, column: int, columns: list[int]) -> list[tuple[float, list[float]]]:
    """For a sample of rows: the column's value, and the values of the other columns."""
    return [
        (value, rest)
        for row in table.rows[:SAMPLE_ROWS]
        if (value := number(row[column])) is not None
        and (rest := [x for c in columns if c != column and (x := number(row[c])) is not None])
    ]


def _is_mean(table: Table, column: int, columns: list[int]) -> bool:
    sample = _beside(table, column, columns)
    hits = sum(abs(value - fmean(rest)) <= _ROUNDING for value, rest in sample)
    return any(len(rest) > 1 for _, rest in sample) and hits >= _MOST * len(sample)


def _is_trimmed_mean(table: Table, columns: list[int]) -> bool:
    """The layout of Rare Words: a mean without outliers, then the whole ratings."""
    sample = _beside(table, columns[0], columns)
    hits = sum(min(rest) <= x <= max(rest) and not any(r % 1 for r in rest) for x, rest in sample)
    return any(value % 1 for value, _ in sample) and hits >= _MOST * len(sample)
