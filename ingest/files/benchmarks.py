"""Read a benchmark: rated pairs, words in context or analogies, whichever the file holds."""

from collections.abc import Sequence
from pathlib import Path

from wordtrace.errors import WordtraceError
from wordtrace.ingest.files import analogies, headers
from wordtrace.ingest.files.analogies import AnalogyBenchmark, Question
from wordtrace.ingest.files.in_context import ContextBenchmark, has_context_header, read_in_context
from wordtrace.ingest.files.layout import is_rated
from wordtrace.ingest.files.pairs import PairBenchmark, read_pairs
from wordtrace.ingest.files.table import Row, number, split_rows
from wordtrace.ingest.files.text import check_size, is_comment, line_error, quoted, read_lines
from wordtrace.study.settings import BenchmarkKind

__all__ = ["BUILT_IN", "AnalogyBenchmark", "ContextBenchmark", "PairBenchmark", "read_benchmark"]

BUILT_IN: dict[str, Path] = {"wordsim353": Path(__file__).parent / "data" / "wordsim353.tsv"}


def read_benchmark(
    path: Path,
    *,
    kind: BenchmarkKind | None = None,
    score: str | int | None = None,
    score_file: Path | None = None,
    words: Sequence[str] = (),
    word: str | None = None,
    sentences: Sequence[str] = (),
    encoding: str | None = None,
    sheet: str | None = None,
) -> PairBenchmark | ContextBenchmark | AnalogyBenchmark:
    """Read a benchmark's file, or a folder of question files. The keywords are its settings."""
    score = None if score is None else str(score)
    if kind is None and (word or sentences or words or score_file):
        kind = "in-context" if word or sentences else "pairs"
    if kind in (None, "analogies") and path.is_dir():
        return _read_folder(path, encoding, kind)
    lines = _lines(path, encoding, sheet)
    if kind == "in-context" or (kind is None and has_context_header(lines)):
        return read_in_context(path, lines, word, sentences, score)
    if kind == "analogies" or (not kind and not score and analogies.is_clear(path, lines)):
        return AnalogyBenchmark(analogies.read_questions(path, lines))
    if score_file:
        return read_pairs(path, *_with_scores(path, lines, score_file, encoding), words)
    rows = split_rows(path, lines, is_rated)
    if not rows or (not score and any(analogies.named_columns(row) for row in rows[:3])):
        raise _no_ratings(path, lines)
    return read_pairs(path, rows, score, words)


def _lines(path: Path, encoding: str | None, sheet: str | None = None) -> list[str]:
    lines = read_lines(path, encoding, sheet)
    check_size(path, lines)
    return lines


def _with_scores(
    path: Path, lines: list[str], score_file: Path, encoding: str | None
) -> tuple[list[Row], str]:
    """The pairs with their scores as one more column, and that column's number."""
    rows = [row for row in split_rows(path, lines, lambda cells: len(cells) > 1) if not row.comment]
    texts = enumerate((line.strip() for line in _lines(score_file, encoding)), 1)
    scores = [(line, text) for line, text in texts if text and not is_comment(text)]
    if scores and headers.is_score(scores[0][1]):
        scores = scores[1:]
    for line, text in scores:
        if number(text) is None:
            raise line_error(score_file, line, f"{quoted(text)} is not a rating. Keep one a line.")
    has_header = bool(rows) and headers.are_words(rows[0][0], rows[0][1])
    if not scores or len(rows) - has_header != len(scores):
        raise WordtraceError(
            f"{path} has {len(rows) - has_header:,} pairs, but {score_file} has {len(scores):,} "
            "scores. They must match line by line."
        )
    width = max(len(row.cells) for row in rows)
    added = ["score"] * has_header + [text for _, text in scores]
    return [
        Row(row.line, [*(row[c] for c in range(width)), text])
        for row, text in zip(rows, added, strict=True)
    ], str(width + 1)


def _no_ratings(path: Path, lines: list[str]) -> WordtraceError:
    if all(number(line.strip()) is not None for line in lines if line.strip()) and lines:
        return WordtraceError(
            f"{path} holds numbers and no words. If they rate the pairs of another file, "
            "give that file as `path:` and this one as `score_file:` in study.yml."
        )
    rows = split_rows(path, lines or [""], lambda cells: len(cells) > 1)
    if sum(len(row.cells) > 3 for row in rows) * 2 > len(rows) > 1:
        return WordtraceError(
            f"{path} has four or more words a line, and no ratings. If every line is a true "
            "analogy, with no wrong choices among them, set `kind: analogies` in study.yml. "
            "Unrated pairs go under `pairs:`."
        )
    return WordtraceError(
        f"{path} has no row with two words and a numeric rating. If the ratings are in a second "
        "file, name it with `score_file:` in study.yml. Only if all its pairs show one relation, "
        "as in BATS, set `kind: analogies`. Unrated pairs go under `pairs:`."
    )


def _read_folder(folder: Path, encoding: str | None, kind: str | None) -> AnalogyBenchmark:
    files = [
        file
        for file in sorted(folder.rglob("*"))
        if file.suffix.lower() in (".txt", ".tsv", ".csv")
        and file.stem.lower() not in ("readme", "license", "licence")
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
    ]
    questions: list[Question] = []
    clear = kind == "analogies"
    for file in files:
        lines = _lines(file, encoding)
        clear = clear or analogies.is_clear(file, lines)
        questions += analogies.read_questions(file, lines)
        analogies.check_count(folder, len(questions))
    if not questions:
        raise WordtraceError(f"{folder} is a folder with no .txt, .tsv or .csv file of analogies.")
    if not clear:
        raise _no_ratings(folder, [])
    return AnalogyBenchmark(questions)
