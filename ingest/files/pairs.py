"""Benchmarks of word pairs with human ratings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from wordtrace.errors import WordtraceError
from wordtrace.ingest.files.layout import pair_table, word_columns
from wordtrace.ingest.files.scores import read_scores
from wordtrace.ingest.files.table import Row
from wordtrace.ingest.files.text import line_error

_LEMMA = re.compile(r".+-[nvjar]")
_SENTENCE = re.compile(r"(\S+\s+){5}|.*\s[^\WA-Z]{2,} ?[.!?]\W?$|.*[。！？]$")


class RatedPair(NamedTuple):
    word_a: str
    word_b: str
    score: float


@dataclass(frozen=True)
class PairBenchmark:
    """`raters` has a rating or None for each pair. `notes` tells what was skipped or changed."""

    pairs: list[RatedPair]
    score_column: str
    raters: dict[str, list[float | None]]
    notes: list[str]


def read_pairs(
    path: Path, rows: list[Row], score: str | None, words: Sequence[str]
) -> PairBenchmark:
    table = pair_table(path, rows, [*words, *filter(None, [score])])
    a, b = [table.column("words", name) for name in words] or word_columns(table)
    notes = table.notes
    if any(
        sum(bool(_SENTENCE.match(r[c])) for r in table.rows) * 2 > len(table.rows) for c in (a, b)
    ):
        raise WordtraceError(
            f"{path}: {table.name(a)} and {table.name(b)} hold sentences, not words. For one word "
            "in two sentences, name the columns with `word:` and `sentences:` in study.yml."
        )
    if len(table.texts) > 1 and sorted([a, b]) != table.texts[:2] and not words:
        notes.append(f"the words are in {table.name(a)} and {table.name(b)}")
    kept = []
    for row in table.rows:
        if row[a] and row[b] and "\n" not in row[a] + row[b]:
            kept.append(row)
        elif len(row.cells) > min(a, b, 1) or not row[0].isdecimal():  # More than a row's number.
            raise line_error(path, row.line, f"{row} is not two words and a rating. Fix the line.")
    scores = read_scores(replace(table, rows=kept), (a, b), score)
    pairs = [RatedPair(row[a], row[b], x) for row, x in zip(kept, scores.values, strict=True)]
    if all(_LEMMA.fullmatch(word) for pair in pairs for word in pair[:2]):
        pairs = [RatedPair(first[:-2], second[:-2], x) for first, second, x in pairs]
        notes.append("the part-of-speech suffix of every word (such as -n) is dropped")
    return PairBenchmark(pairs, scores.name, scores.raters, notes)
