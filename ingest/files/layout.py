"""Where a table of rated pairs has its header, its first pair and its words."""

import re
from collections.abc import Sequence
from itertools import permutations, takewhile
from pathlib import Path
from statistics import median_high

from wordtrace.errors import WordtraceError
from wordtrace.ingest.files import headers
from wordtrace.ingest.files.columns import Table, column_types
from wordtrace.ingest.files.table import DELIMITERS, Row, is_missing, number, split_line
from wordtrace.ingest.files.text import line_error

_TAGS = {"n", "v", "a", "j", "noun", "verb", "adj", "adjective", "adv", "adverb"}
_YEAR = re.compile(r"(19|20)\d\d")


def is_rated(cells: list[str]) -> bool:
    return sum(map(bool, cells)) > 2 and any(number(cell) is not None for cell in cells)


def pair_table(path: Path, rows: list[Row], names: Sequence[str]) -> Table:
    """The rows less titles and footnotes. `names` are the columns that study.yml mentions."""
    rated = [row for row in rows if not row.comment and is_rated(row.cells)]
    texts, numbers = column_types(rated, 2)
    if not numbers:
        raise WordtraceError(f"{path} has no row with two words and a rating.")
    width = median_high(len(row.cells) for row in rated)
    lead = list(takewhile(lambda row: not _is_pair(row, texts, numbers), rows))
    aligned = (_align(row, width, numbers) for row in reversed(lead))
    header = next((row for row in aligned if _is_header(row, texts, numbers, names)), None)
    end = header.line if header and not header.comment else lead[-1].line + 1 if lead else 0
    skipped = [row for row in lead if row.line < end and not row.comment]
    for row in skipped if not header or header.comment else ():
        if not _is_caption(row, width):
            raise line_error(
                path,
                row.line,
                f"{row} is not two words and a rating. Fix the line. If it is a header, give its "
                'rating column\'s name with `score:` in study.yml. Start a title with "# ".',
            )
    repeats = [row.cells for row in lead if header and row.line == header.line]
    body = [r for r in rows if r.line >= end and not r.comment and r.cells not in repeats]
    while body and len(body[-1].cells) == 1 < body[-1][0].count(" ") and _is_caption(body[-1], 0):
        skipped.append(body.pop())
    if not body:
        raise WordtraceError(f"{path} has no row with two words and a rating.")
    notes = [f"line {row.line} is skipped as a title or note: {row}" for row in skipped]
    if header and not _named_words(header, texts):
        notes.append(f"line {header.line} is read as the header: {header}")
    return Table(path, header, body, texts, numbers, notes)


def word_columns(table: Table) -> tuple[int, int]:
    """Those that the header names, or the first two of text that are not IDs or tags."""
    if table.header and (named := _named_words(table.header, table.texts)):
        return named
    distinct = {c: {row[c].lower() for row in table.rows} - {""} for c in table.texts}
    left = list(table.texts)
    for column, cells in distinct.items():
        is_code = column == 0 and all(cell[-1].isdigit() for cell in cells)
        is_spare = is_code or headers.is_label(table.title(column)) or cells <= _TAGS
        if is_spare and (len(left) > 2 or (cells <= _TAGS and len(table.rows) > 4)):
            left.remove(column)
    # In `class, word, word` and `word, tag, relation`, the first two are not the words.
    is_class = len(left) > 2 and all(
        len(distinct[left[0]]) * 4 < len(distinct[c]) for c in left[1:3]
    )
    if len(left) < 2 or is_class or (len(table.texts) == 3 and left == table.texts[::2]):
        raise WordtraceError(
            f"{table.path}: it is not clear which are the two columns of words. "
            "Give their names or numbers in study.yml, as in `words: [2, 3]`."
        )
    return left[0], left[1]


def _is_pair(row: Row, texts: list[int], numbers: list[int]) -> bool:
    cells = [row[column] for column in numbers if not is_missing(row[column])]
    numbered_raters = len(cells) > 1 and cells == [str(n + 1) for n in range(len(cells))]
    if row.comment or not is_rated(row.cells) or (numbered_raters and _named_words(row, texts)):
        return False
    return bool(cells) and all(number(cell) is not None for cell in cells)


def _align(row: Row, width: int, numbers: list[int]) -> Row:
    """A possible header, without a comment sign, and past the row names that R leaves unnamed."""
    cells = row.cells
    if cells[0].startswith("#") and not (cells[0] == "#" and len(cells) == width):
        cells = [*filter(None, [cells[0].lstrip("# ")]), *cells[1:]]
    if len(cells) == width - 1 and numbers[0] == 0 and headers.are_words(row[0], row[1]):
        cells = ["", *cells]
    return Row(row.line, cells, row.comment)


def _is_header(row: Row, texts: list[int], numbers: list[int], names: Sequence[str]) -> bool:
    """A header has to show that it is one: `love,sex,high` may be a pair with a bad rating."""
    titles = [row[c] for c in numbers if row[c][:1].isalpha() and not is_missing(row[c])]
    if row.comment and len(row.cells) > max(texts + numbers) + 1:
        return False
    if _named_words(row, texts):
        return bool(titles) or (is_rated(row.cells) and not row.comment)
    is_named = any(
        name.lower() in map(str.lower, row.cells) for name in names if not name.isdigit()
    )
    is_shown = is_named or len(set(titles)) > 1 or any(map(headers.is_score, titles))
    return is_shown and not row.comment and len(row.filled) > 2


def _named_words(row: Row, texts: list[int]) -> tuple[int, int] | None:
    columns = [c for c in texts[:12] if not headers.is_label(row[c])]
    found = [(a, b) for a, b in permutations(columns, 2) if headers.are_words(row[a], row[b])]
    return min(found, key=lambda pair: headers.terms(row[pair[0]])[:1] != ["word"], default=None)


def _is_caption(row: Row, width: int) -> bool:
    """Whether a row is text, and not a pair with a bad rating or the wrong delimiter."""
    cells = row.filled
    if len(cells) == 1:
        splits = (split_line(" ".join(cells[0].splitlines()), d) for d in DELIMITERS)
        return not any(is_rated(split) and _has_rating(split[2:3]) for split in splits)
    is_prose = len(cells) > width + 1 or any(len(cell.split()) > 2 for cell in cells)
    return is_prose and not _has_rating(cells)


def _has_rating(cells: list[str]) -> bool:
    return any(number(cell) is not None and not _YEAR.fullmatch(cell) for cell in cells)
