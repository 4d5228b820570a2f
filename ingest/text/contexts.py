"""The passages in which a model reads each word: from the user's text, or from templates.

The word is never first, because a causal model's first position is an outlier.
"""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import regex

from wordtrace.errors import WordtraceError
from wordtrace.ingest.checkpoints.speller import UNSPACED, is_unspaced
from wordtrace.ingest.text import corpus

TEMPLATES = (
    "This is about {}.",
    "They were talking about {} for a while.",
    "The next word is {}.",
    "Here is something on the subject of {}.",
    "I was thinking of {} the other day.",
    "We looked up the meaning of {} yesterday.",
    "The text mentions {} several times.",
    "People often use the word {} in conversation.",
)
LEAD_IN = "The text says: "
UNITS_BEFORE, UNITS_AFTER, REACH_CHARACTERS = 32, 16, 300
_OVERLAP = 1_000

# Matches begin and end on units: words, and single other characters. In scripts without spaces
# each character is a unit. An apostrophe joins (don't), except in king's and in l'homme.
_LETTER = rf"[\w--{UNSPACED}]"
_APOSTROPHE = r"['’](?<!\b(?i:[cdjlmnst]|qu).)(?![sS]\b)"
_UNIT = regex.compile(rf"{_LETTER}+(?:{_APOSTROPHE}{_LETTER}+)*|\S\p{{M}}*", regex.V1)
_ALPHANUMERIC = regex.compile(r"[\p{L}\p{N}]")
_SLOT = regex.compile(r"\{(?:word)?\}")


class Context(NamedTuple):
    """A passage, with the word at `text[start:end]`."""

    text: str
    start: int
    end: int


def word_contexts(
    words: Iterable[str],
    *,
    text: Sequence[Path] = (),
    templates: Sequence[str] | None = None,
    per_word: int = 8,
    encoding: str | None = None,
) -> dict[str, list[Context]]:
    """Each word's first `per_word` different passages in `text`, or else the word in each template.

    Words that the text lacks are left out. Occurrences in another case, or at the start of a line,
    serve only for a word that has no others.
    """
    if not text:
        parts = [_split(template) for template in templates or TEMPLATES]
        return {word: [_context(before, word, after) for before, after in parts] for word in words}
    search = Search(words, per_word, cropped=True)
    for line, start, end in _lines(text, encoding):
        search.read(line, start, end)
        if not search.wanted:
            break
    return search.found()


def sentence_contexts(word: str, sentences: Iterable[str]) -> list[Context]:
    """One context for each sentence, which must hold the word in some case.

    The word is written as given, and after a space, so that it has the same tokens in each. Only
    the rest of the sentence can then tell its senses apart.
    """
    contexts = []
    for sentence in sentences:
        search = Search([word], 1, cropped=False)
        line = unicodedata.normalize("NFC", sentence)
        search.read(line, 0, len(line))
        if not (found := search.found()):
            raise WordtraceError(
                f'The sentence "{sentence}" lacks the whole word "{word}". Change it in study.yml.'
            )
        text, start, end = found[word][0]
        space = "" if text[start - 1] == " " or is_unspaced(word) else " "
        written = " ".join(unicodedata.normalize("NFC", word).split())
        contexts.append(_context(text[:start] + space, written, text[end:]))
    return contexts


class Search:
    """Collects the best occurrences of many words and phrases at once."""

    def __init__(self, words: Iterable[str], per_word: int, *, cropped: bool) -> None:
        self.per_word, self.cropped = per_word, cropped
        self.contexts: dict[str, list[Context]] = {word: [] for word in words}
        self.flaws = dict.fromkeys(self.contexts, (True, True))
        # First unit → number of units → lower-case spelling → the words that still need contexts.
        self.wanted: dict[str, dict[int, dict[str, set[str]]]] = {}
        for word in self.contexts:
            spelling = plain(word).lower()
            if units := _UNIT.findall(plain(word)):
                spellings = self.wanted.setdefault(units[0].lower(), {}).setdefault(len(units), {})
                spellings.setdefault(spelling, set()).add(word)

    def found(self) -> dict[str, list[Context]]:
        return {word: contexts for word, contexts in self.contexts.items() if contexts}

    def read(self, line: str, start: int, end: int) -> None:
        """Take the occurrences that begin in `line[start:end]`."""
        units = list(map(str.lower, _UNIT.findall(line.replace("’", "'"))))
        if self.wanted.keys().isdisjoint(units):
            return
        spans = [match.span() for match in _UNIT.finditer(line)]
        for first, unit in enumerate(units):
            if unit in self.wanted and start <= spans[first][0] < end:
                for length in list(self.wanted[unit]):
                    if first + length <= len(spans):
                        self._take(line, spans, first, length, unit)

    def _take(
        self, line: str, spans: list[tuple[int, int]], first: int, length: int, unit: str
    ) -> None:
        start, end = spans[first][0], spans[first + length - 1][1]
        written = plain(line[start:end])
        spellings = self.wanted[unit][length]
        if not (words := spellings.get(written.lower())):
            return
        left, right = 0, len(line)
        if self.cropped:
            last = min(first + length + UNITS_AFTER, len(spans)) - 1
            left = max(spans[max(first - UNITS_BEFORE, 0)][0], start - REACH_CHARACTERS)
            right = min(spans[last][1], end + REACH_CHARACTERS)
        before = line[left:start]
        opens = not _ALPHANUMERIC.search(before)
        context = _context(
            LEAD_IN + before.lstrip() if opens else before, line[start:end], line[end:right]
        )
        words -= {word for word in words if self._add(word, context, written, opens)}
        if not words:
            del spellings[written.lower()]
            if not spellings:
                del self.wanted[unit][length]
            if not self.wanted[unit]:
                del self.wanted[unit]

    def _add(self, word: str, context: Context, written: str, opens: bool) -> bool:
        """Keep the context unless the word has better ones. True once it needs no more."""
        flaws = (written != plain(word), opens)
        if flaws < self.flaws[word]:
            self.flaws[word], self.contexts[word] = flaws, []
        contexts = self.contexts[word]
        if flaws == self.flaws[word] and len(contexts) < self.per_word and context not in contexts:
            contexts.append(context)
        return len(contexts) == self.per_word and not any(self.flaws[word])


def _lines(paths: Sequence[Path], encoding: str | None) -> Iterator[tuple[str, int, int]]:
    """Lines, with the range to search in each. A very long one comes in overlapping parts."""
    rest, start = "", 0
    for block in corpus.blocks(paths, encoding):
        *lines, rest = (rest + block).split(corpus.LINE_END)
        for line in lines:
            yield line, start, len(line)
            start = 0
        if len(rest) > 2 * _OVERLAP:
            yield rest, start, len(rest) - _OVERLAP
            rest, start = rest[-2 * _OVERLAP :], _OVERLAP


def _split(template: str) -> list[str]:
    parts: list[str] = _SLOT.split(template)
    if len(parts) != 2:
        raise WordtraceError(
            f'The template "{template}" needs exactly one {{}} or {{word}} where the word goes. '
            "Change `templates:` in study.yml."
        )
    if not _ALPHANUMERIC.search(parts[0]):
        raise WordtraceError(
            f'The template "{template}" starts with the word, and a model\'s first position is an '
            "outlier. Put some words before it under `templates:` in study.yml."
        )
    return parts


def _context(before: str, word: str, after: str) -> Context:
    return Context(before + word + after, len(before), len(before) + len(word))


def plain(phrase: str) -> str:
    return " ".join(unicodedata.normalize("NFC", phrase).replace("’", "'").split())
