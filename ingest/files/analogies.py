"""Analogy questions in the Google layout (four words a line) and the BATS layout (two)."""

import re
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

from wordtrace.base.words import normalize
from wordtrace.errors import WordtraceError
from wordtrace.ingest.files import headers
from wordtrace.ingest.files.table import Row, number, split_rows
from wordtrace.ingest.files.text import line_error, quoted
from wordtrace.ingest.files.words import is_comment

MAX_QUESTIONS = 2_000_000
_SECTION = re.compile(r'\s*"?:\s*(\w.*)')
_BATS_NAME = re.compile(r"(?<![A-Za-z0-9])((?i:bats)(?![a-z])|[IDEL](0\d|10)(?!\d))")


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


def has_sections(lines: list[str]) -> bool:
    return any(_SECTION.match(line) for line in lines)


def is_clearly_bats(path: Path, lines: list[str]) -> bool:
    """Tab-separated pairs with no header, under a BATS name or with `/` between answers."""
    rows = [line.strip().split("\t") for line in lines if line.strip() and not is_comment(line)]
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
    table = split_rows(path, body, lambda cells: len(cells) in ((4,) if sections else (2, 4)))
    rows = [row for row in table if not row.comment]
    is_google = bool(sections) or sum(len(row.cells) == 4 for row in rows) * 2 > len(rows)
    if rows and headers.are_words(rows[0][0], rows[0][1]) and not sections:
        rows = rows[1:]
    questions = _google(path, rows, sections) if is_google else _bats(path, rows)
    if not questions:
        raise WordtraceError(
            f"{path} has no analogy questions. It needs four words a line, "
            "or at least two lines with a word, a tab and its answer."
        )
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
