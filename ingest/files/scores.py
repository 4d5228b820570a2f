"""Which numeric column of a benchmark is its score, and which hold one rater each."""

from pathlib import Path
from statistics import fmean

from wordtrace.base.words import normalize
from wordtrace.errors import WordtraceError
from wordtrace.ingest.files import headers
from wordtrace.ingest.files.layout import Layout
from wordtrace.ingest.files.table import SAMPLE_ROWS, number

# A mean is rounded, to one decimal at worst, and a few rows may have been corrected.
_ROUNDING = 0.0501
_MOST = 0.9


def score_column(path: Path, layout: Layout, score: str | int | None) -> int:
    if score is not None:
        return _chosen(path, layout, score)
    columns = layout.numbers
    titles = {c: layout.title(c) for c in columns}
    named = [c for c, t in titles.items() if headers.is_score(t) and not headers.is_rater(t)]
    usual = [c for c in columns if c < layout.width or titles[c]]
    # A column called the score that holds no numbers is reported, not replaced by another.
    unreadable = [c for c in range(layout.width) if headers.is_score(layout.title(c))]
    for candidates in (named or unreadable, usual):
        if len(candidates) == 1:
            return candidates[0]
    plain = [c for c in columns if not headers.is_spread(titles[c])]
    means = [c for c in {*plain[:1], *plain[-1:]} if _is_mean(layout, c, plain)]
    if len(means) == 1:
        return means[0]
    if _is_trimmed_mean(layout):
        return columns[0]
    if not columns:
        raise WordtraceError(
            f"{path}: its only numbers look like row numbers. If they are ratings, name their "
            "column with `score:` in study.yml. Unrated pairs go under `pairs:`."
        )
    raise WordtraceError(
        f"{path}: more than one column could be the score: {_listed(layout, columns)}. "
        "Choose one with `score:` in study.yml, by its name or its number."
    )


def rater_columns(layout: Layout, score: int) -> list[int]:
    """Named columns that are called raters, or whose mean is the score."""
    titles = {c: layout.title(c) for c in layout.numbers if c != score and layout.header}
    called = [c for c, title in titles.items() if headers.is_rater(title)]
    others = [c for c, t in titles.items() if not headers.is_spread(t) and not headers.is_score(t)]
    numbered = [c for c in others if titles[c].isdecimal()]
    if len(called) > 1:
        return called
    return next((group for group in (numbered, others) if _is_mean(layout, score, group)), [])


def _chosen(path: Path, layout: Layout, score: str | int) -> int:
    columns = range(max(len(row.cells) for row in layout.rows))
    text = normalize(str(score))
    found = []
    if isinstance(score, str):
        found = [c for c in columns if layout.title(c) == text]
        found = found or [c for c in columns if layout.title(c).lower() == text.lower()]
    found = found or [c for c in columns if str(c + 1) == text]
    if len(found) == 1 and found[0] not in layout.words:
        return found[0]
    raise WordtraceError(
        f"{path}: `score: {score}` in study.yml does not name one column of ratings. "
        f"The columns with numbers are: {_listed(layout, layout.numbers) or 'none'}."
    )


def _listed(layout: Layout, columns: list[int]) -> str:
    names = [f"{c + 1} ({layout.title(c)})" if layout.title(c) else str(c + 1) for c in columns]
    return ", ".join(names[:20]) + (", …" if len(names) > 20 else "")


def _beside(layout: Layout, column: int, columns: list[int]) -> list[tuple[float, list[float]]]:
    """For a sample of rows: the column's value, and the values of the other columns."""
    sample = []
    for row in layout.rows[:SAMPLE_ROWS]:
        value = number(row[column])
        rest = [x for c in columns if c != column and (x := number(row[c])) is not None]
        if value is not None and rest:
            sample.append((value, rest))
    return sample


def _is_mean(layout: Layout, column: int, columns: list[int]) -> bool:
    sample = _beside(layout, column, columns)
    hits = sum(abs(value - fmean(rest)) <= _ROUNDING for value, rest in sample)
    return any(len(rest) > 1 for _, rest in sample) and hits >= _MOST * len(sample)


def _is_trimmed_mean(layout: Layout) -> bool:
    """The layout of Rare Words: no header, a mean without outliers, then the whole ratings."""
    if layout.header or len(layout.numbers) < 6:
        return False
    sample = _beside(layout, layout.numbers[0], layout.numbers)
    return (
        any(value % 1 for value, _ in sample)
        and not any(x % 1 for _, rest in sample for x in rest)
        and sum(min(rest) <= value <= max(rest) for value, rest in sample) >= _MOST * len(sample)
    )
