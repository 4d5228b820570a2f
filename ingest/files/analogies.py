"""Analogy questions of four words a line (Google, MSR) or two (BATS)."""

import re
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

from wordtrace.base.words import normalize
from wordtrace.errors import WordtraceError
from wordtrace.ingest.files import headers
from wordtrace.ingest.files.table import SAMPLE_ROWS, Row, number, split_rows
from wordtrace.ingest.files.text import is_comment, line_error, quoted

MAX_QUESTIONS = 2_000_000
_SECTION = re.compile(r'\s*"?:\s*(\w.*)')
_PLAIN = re.compile(r"[^\t;,]+")
_BATS_NAME = re.compile(r"(?<![A-Za-z0-9])((?i:bats)(?![a-z])|[IDEL](0\d|10)(?!\d))")
_SECTION_NAMES = ("section", "category", "relation", "type")
_NAMES = (
    ("word1", "word2", "word3", "word4"),
    ("word1", "word2", "word3", "target"),
    ("worda", "wordb", "wordc", "wordd"),
)


class Question(NamedTuple):
    """a is to b as c is to any of the answers."""

    section: str
    a: str
    b: str
    c: str
    answers: tuple[str, ...]


@dataclass(frozen=True)
class AnalogyBenchmark:
    questions: list[Question]


def is_clear(path: Path, lines: list[str]) -> bool:
    """Whether the file shows that it holds analogies, and not just words without ratings."""
    if any(_SECTION.match(line) for line in lines) or _is_clearly_bats(path, lines):
        return True
    rows = split_rows(path, lines[:SAMPLE_ROWS], _is_five_words)
    if not rows or not all(_is_five_words(row.cells) for row in rows[3:] if not row.comment):
        return False
    rows = [row for row in split_rows(path, lines, _is_five_words) if _is_five_words(row.cells)]
    return _section_column(rows) is not None


def named_columns(header: Row) -> list[int]:
    """The columns of a question's four words, if the header names them."""
    names = ["".join(re.findall(r"[^\W_]", cell.lower())) for cell in header.cells]
    found = (wanted for wanted in _NAMES if set(wanted) <= set(names))
    return [names.index(name) for name in next(found, ())]


def _is_five_words(cells: list[str]) -> bool:
    return len(cells) == 5 and all(
        _PLAIN.fullmatch(cell) and number(cell) is None for cell in cells
    )


def _section_column(rows: list[Row]) -> int | None:
    """Of five columns the first or last, if its few names are never a question's word."""
    found = []
    for column in (0, 4):
        names = {row[column] for row in rows}
        words = {row[c] for row in rows for c in range(5) if c != column}
        if len(names) * 2 <= len(rows) and names.isdisjoint(words):
            found.append(column)
    return found[0] if len(found) == 1 else None


def _is_clearly_bats(path: Path, lines: list[str]) -> bool:
    """Pairs with no header, under a BATS name or with `/` between answers."""
    rows = [re.split("[\t;,]", x.strip()) for x in lines if x.strip() and not is_comment(x)]
    pairs = [row for row in rows if len(row) == 2 and number(row[1]) is None]
    return (
        len(pairs) * 2 > len(rows)
        and not headers.are_words(*pairs[0])
        and bool(_BATS_NAME.search(path.stem) or any(len(_answers(b)) > 1 for _, b in pairs))
    )


def check_count(path: Path, count: int) -> None:
    if count > MAX_QUESTIONS:
        raise WordtraceError(f"{path} is over the limit of {MAX_QUESTIONS:,} analogy questions.")


def read_questions(path: Path, lines: list[str]) -> list[Question]:
    sections = {n: m[1] for n, line in enumerate(lines, 1) if (m := _SECTION.match(line))}
    body = ["" if n in sections else line for n, line in enumerate(lines, 1)]
    widths = (4,) if sections else (2, 4, 5, 6)
    table = split_rows(path, body, lambda cells: len(cells) in widths)
    rows = [row for row in table if not row.comment]
    if rows and not sections and (questions := _by_columns(path, rows)):
        return questions
    is_google = bool(sections) or sum(len(row.cells) >= 4 for row in rows) * 2 > len(rows)
    if rows and headers.are_words(rows[0][0], rows[0][1]) and not sections:
        rows = rows[1:]
    questions = _google(path, rows, sections) if is_google else _bats(path, rows)
    if not questions:
        raise WordtraceError(
            f"{path} has no analogy questions. It needs four words a line, "
            "or at least two lines with a word, a tab and its answer."
        )
    return questions


def _by_columns(path: Path, rows: list[Row]) -> list[Question]:
    """Questions under a header that names their words, or beside a column of sections."""
    section = None
    if columns := named_columns(rows[0]):
        labels = (c for c, name in enumerate(rows[0].cells) if name.lower() in _SECTION_NAMES)
        section, width, rows = next(labels, None), len(rows[0].cells), rows[1:]
    elif (section := _section_column([row for row in rows if len(row.cells) == 5])) is not None:
        columns, width = [c for c in range(5) if c != section], 5
    else:
        return []
    questions = []
    for row in rows:
        cells = [row[c] for c in columns] + row.cells[width:]
        a, b, c, answer = _words(path, Row(row.line, cells), 4)
        name = normalize(path.stem) if section is None else row[section]
        questions.append(Question(name or normalize(path.stem), a, b, c, (answer,)))
    return questions


def _words(path: Path, row: Row, count: int) -> list[str]:
    if len(row.cells) != count or not all(
        cell.strip("/ ") and "\n" not in cell for cell in row.cells
    ):
        raise line_error(
            path,
            row.line,
            f"{quoted(' '.join(row.cells))} is not {count} words. Fix the line, "
            'or start it with "# " if it is a title.',
        )
    return row.cells


def _google(path: Path, rows: list[Row], sections: dict[int, str]) -> list[Question]:
    starts = list(reversed(sections))
    section = normalize(path.stem)
    questions = []
    for row in rows:
        while starts and starts[-1] < row.line:
            section = normalize(sections[starts.pop()].rstrip('\t;, "'))
        a, b, c, answer = _words(path, row, 4)
        questions.append(Question(section, a, b, c, (answer,)))
    return questions


def _answers(cell: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(word for part in cell.split("/") if (word := normalize(part))))


def _bats(path: Path, rows: list[Row]) -> list[Question]:
    pairs = dict.fromkeys((a, _answers(b)) for a, b in (_words(path, row, 2) for row in rows))
    check_count(path, len(pairs) * (len(pairs) - 1))
    section = normalize(path.stem)
    return [
        Question(section, a, b[0], c, answers) for (a, b), (c, answers) in permutations(pairs, 2)
    ]
