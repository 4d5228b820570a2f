"""Benchmarks of one word in two sentences, with a rating of how alike its two meanings are."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

from wordtrace.base.words import normalize
from wordtrace.errors import WordtraceError
from wordtrace.ingest.files import headers
from wordtrace.ingest.files.columns import Table
from wordtrace.ingest.files.scores import read_scores
from wordtrace.ingest.files.table import DELIMITERS, Row, split_line
from wordtrace.ingest.files.text import line_error, quoted
from wordtrace.ingest.files.word_tables import HEAD_ROWS, word_column, word_table

Span = tuple[int, int]

_SENTENCE = {"sentence", "sent", "context"}
# Scripts that put no space around a word, and Korean, which joins particles to it.
_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")


class Use(NamedTuple):
    """A word in a sentence, which a hidden layer tracks under `name`."""

    word: str
    sentence: str
    span: Span

    @property
    def name(self) -> str:
        return normalize(f"{self.word}#{self.sentence}")


class ContextPair(NamedTuple):
    """`sentence_a[slice(*span_a)]` is the word, perhaps in another case."""

    word: str
    sentence_a: str
    sentence_b: str
    span_a: Span
    span_b: Span
    score: float

    @property
    def uses(self) -> tuple[Use, Use]:
        word = normalize(self.word)
        return Use(word, self.sentence_a, self.span_a), Use(word, self.sentence_b, self.span_b)


@dataclass(frozen=True)
class ContextBenchmark:
    pairs: list[ContextPair]
    score_column: str
    raters: dict[str, list[float | None]]
    notes: list[str]

    @property
    def uses(self) -> dict[str, Use]:
        return {use.name: use for pair in self.pairs for use in pair.uses}


def has_context_header(lines: list[str]) -> bool:
    """Whether a header names two sentences and one word, and not two words."""
    head = [line for line in lines if line.strip(DELIMITERS)][:HEAD_ROWS]
    return any(
        _sentence_columns(cells)
        and any(map(headers.is_word, cells))
        and sum(headers.terms(cell)[:1] == ["word"] for cell in cells if cell[-1:] in "12") < 2
        for line in head
        for cells in (split_line(line, delimiter)[:100] for delimiter in DELIMITERS)
    )


def read_in_context(
    path: Path, lines: list[str], word: str | None, sentences: Sequence[str], score: str | None
) -> ContextBenchmark:
    lines = [line.replace("\xa0", " ") for line in lines]  # A tokenizer would tell them apart.
    table = word_table(path, lines, [word, score, *sentences])
    columns = [table.column("sentences", name) for name in sentences]
    columns = columns or _sentence_columns(table.header.cells if table.header else [])
    if len(set(columns)) != 2:
        raise WordtraceError(
            f"{path}: it is not clear which are the two columns of sentences. "
            "Give their names or numbers in study.yml, as in `sentences: [2, 3]`."
        )
    a, b = columns
    table = replace(table, texts=[c for c in table.texts if c not in columns])
    # RAW-C has the dictionary form under `word`, and the form in its sentences under `string`.
    written = [c for c in table.texts if table.title(c).lower() == "string" and word is None]
    key = written[0] if written else word_column(table, "word", word)
    spans = [(_span(table, row, key, a), _span(table, row, key, b)) for row in table.rows]
    scores = read_scores(table, (key, a, b), score)
    pairs = [
        ContextPair(row[key], row[a], row[b], *both, value)
        for row, both, value in zip(table.rows, spans, scores.values, strict=True)
    ]
    return ContextBenchmark(pairs, scores.name, scores.raters, table.notes)


def _sentence_columns(names: list[str]) -> list[int]:
    columns = [c for c, name in enumerate(names) if not _SENTENCE.isdisjoint(headers.terms(name))]
    found = (p for p in permutations(columns[:12], 2) if headers.are_words(*(names[c] for c in p)))
    return list(next(found, ()))


def _span(table: Table, row: Row, key: int, column: int) -> Span:
    word, sentence = row[key], row[column]
    if not word or not sentence:
        raise line_error(table.path, row.line, f"{row} is not a word and two sentences.")
    spans = [
        match.span()
        for match in re.finditer(re.escape(word), sentence, re.IGNORECASE)
        if not _joins(sentence[: match.start()][-1:], word[0])
        and not _joins(sentence[match.end() :][:1], word[-1])
    ]
    if len(spans) == 1:
        return spans[0]
    cause = f"{quoted(word)} is {len(spans)} times in" if spans else f"{quoted(word)} is not in"
    fix = (
        "Reword the sentence, so that it is clear which one was rated."
        if spans
        else "Write it as the sentences do, or name such a column with `word:` in study.yml."
    )
    raise line_error(table.path, row.line, f"{cause} {quoted(sentence)}. {fix}")


def _joins(neighbor: str, edge: str) -> bool:
    """Whether the character beside a match makes it part of a longer word."""
    return bool(neighbor) and all(
        unicodedata.category(c)[0] in "LMN" and not unicodedata.name(c, "").startswith(_UNSPACED)
        for c in (neighbor, edge)
    )
