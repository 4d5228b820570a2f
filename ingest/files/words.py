"""Files that list words, one on each line or in a column of a table."""

import re
import unicodedata
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from wordtrace.base.words import normalize
from wordtrace.errors import WordtraceError
from wordtrace.ingest.files import headers
from wordtrace.ingest.files.text import is_comment, line_error, quoted, read_lines
from wordtrace.ingest.files.word_tables import column_words, word_column, word_table

# Inside a word: hyphens, apostrophes, the underscore of a phrase and zero-width joiners.
_JOINERS = "-'’_\u200c\u200d"
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')
_RULE = re.compile(r"[-=_*~]{3,}")
_CAPTION = {"list", "words", "count", "freq", "frequency"}
_TRIMMINGS = {
    "a bullet or a number before it": re.compile(r"(?:[-*•–]|\d++[.):]?) ++(.+)"),
    "a number after it": re.compile(r"(.*?[^ :]):? ++\(?-?\d[\d.,]*+(?:e[-+]?\d+)?\)?"),
}


class WordList(NamedTuple):
    words: list[str]
    notes: list[str]


def is_whole_word(token: str) -> bool:
    """Whether a token is a word, rather than punctuation, a number or a marker such as </s>."""
    return token.isalpha() or (
        token[:1].isalpha()
        and token[-1] not in _JOINERS
        and all(c in _JOINERS or unicodedata.category(c)[0] in "LMN" for c in token)
    )


def read_word_list(
    path: Path, encoding: str | None = None, column: str | None = None, sheet: str | None = None
) -> WordList:
    """The distinct words or phrases of a file, in order, and notes on what else it held."""
    lines = read_lines(path, encoding, sheet)
    entries = {
        number: entry
        for number, line in enumerate(lines, 1)
        if (entry := _entry(line)) and not is_comment(line) and not _RULE.fullmatch(entry)
        if not (number == 1 and entry.strip('"').startswith("sep="))
    }
    if all(entry[0] in ",;" for entry in entries.values()):  # The first column is empty.
        entries = {n: _entry(entry.lstrip(",;")) or entry for n, entry in entries.items()}
    wide = [n for n, entry in entries.items() if _has_cells(entry, "\t,;|")]
    is_headed = column is not None and column.lower() in map(str.lower, list(entries.values())[:3])
    if len(wide) * 2 > len(entries) or (column is not None and not is_headed):
        words, notes = _from_table(path, lines, column)
    else:
        words, notes = _from_lines(path, entries, column)
    if not words:
        raise WordtraceError(f"{path} lists no words. Put one word or phrase on each line.")
    return WordList(list(dict.fromkeys(words)), notes)


def _entry(line: str) -> str:
    """A spreadsheet pads a row with separators."""
    word = normalize(line)
    return word if len(word) == 1 else normalize(word.rstrip(",;"))


def _has_cells(entry: str, delimiters: str) -> bool:
    return len(entry) > 1 and not _QUOTED.fullmatch(entry) and any(d in entry for d in delimiters)


def _from_table(path: Path, lines: list[str], name: str | None) -> WordList:
    table = word_table(path, lines, [name])
    column = word_column(table, "column", name)
    first = table.rows[0]
    if table.header is None and not table.numbers:
        table.notes.append(f"line {first.line} is read as words, not as a header: {first}")
    for row in table.rows:
        if len(row.cells) == 1 and column == 0 and len(row[0].split()) > 3:
            raise line_error(path, row.line, f'{row} is not a word. Start a note with "# ".')
    return WordList([word for word in column_words(table, column) if word], table.notes)


def _from_lines(path: Path, entries: dict[int, str], name: str | None) -> WordList:
    words = {n: _unquoted(entry) for n, entry in entries.items() if _unquoted(entry)}
    advice = "If it is a word, move it down"
    notes = [
        f"line {n} is skipped as a title or header: {quoted(words.pop(n))}. {advice}"
        for n in _titles(words, name)
    ]
    for n in words:
        if _has_cells(entries[n], '\t,;"' if path.suffix.lower() == ".csv" else "\t"):
            fix = "Keep one word or phrase a line."
            raise line_error(path, n, f"{quoted(entries[n])} is not one cell. {fix}")
    for what, pattern in _TRIMMINGS.items():
        found = {n: m[1] for n, word in words.items() if (m := pattern.fullmatch(word[:1000]))}
        plain = sorted(words.keys() - found.keys())
        if len(set(found.values())) * 2 <= max(len(words), 2):  # As in `route 66`, or `step 1`.
            notes += [f"{quoted(words[n])} is read as a phrase" for n in list(found)[:1]]
        elif plain in ([], [min(words)]) and all(words[n][0].isupper() for n in plain):
            notes += [f"line {n} is skipped as a title: {quoted(words[n])}" for n in plain]
            notes.append(f"every word has {what}, which is dropped")
            words = found
        else:
            cause = f"{quoted(words[plain[0]])} lacks {what}, which most lines have."
            raise line_error(path, plain[0], f'{cause} Make them alike, or start it with "# ".')
    if words and not notes and _stands_out(*words.values()):
        line, first = next(iter(words.items()))
        notes.append(f'line {line} is read as a word: {quoted(first)}. Start a title with "# "')
    return WordList(list(words.values()), notes)


def _unquoted(entry: str) -> str:
    cell = _QUOTED.fullmatch(entry)
    return normalize(cell[1].replace('""', '"')) if cell else entry


def _titles(words: dict[int, str], name: str | None) -> list[int]:
    """The first lines, as far as they show that they are no words."""
    lines, texts = list(words), list(words.values())
    gaps = [at for at, (a, b) in enumerate(pairwise(lines), 1) if b > a + 1]
    count = 0
    if gaps and gaps[0] <= 3 and len(gaps) * 2 <= len(lines):  # A block above an empty line.
        head, rest = texts[: gaps[0]], texts[gaps[0] :]
        count = len(head) * all(x[0].isupper() and _stands_out(x, *rest) for x in head)
    for at in range(min(4, len(lines) - 1)):
        text, rest = texts[at], texts[at + 1 :]
        is_header = headers.is_word(text) and text.lower() not in ("string", "target")
        if text.lower() == (name or "").lower() or (is_header and at <= count):
            return lines[: at + 1]
        count += at == count and _is_title(text, rest)
    return lines[:count]


def _is_title(text: str, rest: list[str]) -> bool:
    parts = text.lower().split()
    is_counted = text[-1].isdigit() and rest[0][-1].isdigit()  # As in `word 10`.
    if len(parts) > 1 and any(map(headers.is_word, parts)) and not is_counted:
        return text[0].isupper() or not _CAPTION.isdisjoint(parts)
    is_count = text == str(len(rest)) and not rest[0].isdigit()
    is_sentence = len(parts) > 3 and text[0].isupper() and _stands_out(text, *rest)
    return is_count or is_sentence or (text[0].isalpha() and text[-1] == ":")


def _stands_out(first: str, *rest: str) -> bool:
    """Whether a line is the only one with a capital, or has more words than any other."""
    if not rest:
        return False
    is_capital = first[0].isupper() and not any(word[0].isupper() for word in rest)
    return is_capital or len(first.split()) > max(len(word.split()) for word in rest)
