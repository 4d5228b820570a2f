"""The places in the user's text at which each word's surprisal is taken, and the word's count.

The choice looks at no tokenizer and at no other word, so every model gets the same contexts, and
tracking more words changes none.
"""

import heapq
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import regex

from wordtrace.base.progress import bar
from wordtrace.errors import WordtraceError
from wordtrace.ingest.checkpoints.speller import UNSPACED
from wordtrace.ingest.text import corpus
from wordtrace.ingest.text.contexts import Context, Search, plain

LONGEST_LINE = 10_000  # Characters. A longer line counts as several.

# Seven words are at least seven tokens to a tokenizer. In a script without spaces a token often
# holds several characters, so three of those count as a word.
_SEVEN_WORDS = regex.compile(rf"(?>(?:[^\s]*?{UNSPACED}){{3}}\s*|\S+\s+){{7}}")
_LAST_SPACE = regex.compile(r"\s", regex.REVERSE)


class Sample(NamedTuple):
    contexts: dict[str, list[Context]]  # For every word, in the text's order. Some may have none.
    counts: dict[str, int]  # Anywhere in the text, also near the start of a line.


def sample_contexts(
    words: Iterable[str],
    paths: Sequence[Path],
    *,
    per_word: int = 32,
    seed: int = 0,
    encoding: str | None = None,
) -> Sample:
    """Up to `per_word` random occurrences of each word, from as many different lines as it has.

    Occurrences in another case serve only for a word that has no others.
    """
    sampler = _Sampler(words, per_word)
    draws = random.Random(seed)
    for number, line in enumerate(bar("Reading the text", iterable=_lines(paths, encoding))):
        sampler.offer(line, number, draws.random())
    if sampler.kept and not any(sampler.kept.values()):
        raise WordtraceError(
            f"{corpus.named(paths)}: no tracked word comes after seven others on a line. "
            "Surprisal needs running text, with a sentence or a paragraph on each line: "
            "check `text:` under `surprisal:` in study.yml."
        )
    return sampler.sample()


class _Occurrence(NamedTuple):
    """The greatest are kept. All words share a line's draw, so they tend to share lines too."""

    same_case: bool
    minus_repeat: int
    draw: float
    line_number: int
    context: Context


class _Sampler(Search):
    def __init__(self, words: Iterable[str], per_word: int) -> None:
        super().__init__(words, per_word, cropped=False)
        self.spellings = {word: plain(word) for word in self.contexts}
        self.kept: dict[str, list[_Occurrence]] = {word: [] for word in self.contexts}
        self.counts: Counter[tuple[str, bool]] = Counter()
        self.in_line: dict[tuple[str, bool], list[tuple[int, int]]] = defaultdict(list)

    def offer(self, line: str, number: int, draw: float) -> None:
        self.in_line.clear()
        self.read(line, 0, len(line))
        if not self.in_line or not (opening := _SEVEN_WORDS.match(line)):
            return
        earliest = opening.end()
        for (word, same_case), spans in self.in_line.items():
            heap = self.kept[word]
            if len(heap) == self.per_word and (same_case, 0, draw) < heap[0][:3]:
                continue
            spans = [span for span in spans if span[0] >= earliest]
            if len(spans) > 1:
                random.Random(f"{draw} {word}").shuffle(spans)
            for repeat, span in enumerate(spans):
                push = heapq.heappush if len(heap) < self.per_word else heapq.heappushpop
                push(heap, _Occurrence(same_case, -repeat, draw, number, Context(line, *span)))

    def _take(
        self, line: str, spans: list[tuple[int, int]], first: int, length: int, unit: str
    ) -> None:
        start, end = spans[first][0], spans[first + length - 1][1]
        written = plain(line[start:end])
        for word in self.wanted[unit][length].get(written.lower(), ()):
            key = word, written == self.spellings[word]
            self.counts[key] += 1
            self.in_line[key].append((start, end))

    def sample(self) -> Sample:
        sample = Sample({}, {})
        for word, heap in self.kept.items():
            best = [(o.line_number, o.context) for o in heap if o.same_case == max(heap).same_case]
            sample.contexts[word] = [context for _, context in sorted(best)]
            # `the` is also `The`, but `May` is not `may` unless the text has no `May`.
            same, other = self.counts[word, True], self.counts[word, False]
            sample.counts[word] = same if same and word != word.lower() else same + other
        return sample


def _lines(paths: Sequence[Path], encoding: str | None) -> Iterator[str]:
    """The lines that are not blank, without the space around them, and none too long."""
    rest = ""
    for block in corpus.blocks(paths, encoding):
        *lines, unfinished = (rest + block).split(corpus.LINE_END)
        *parts, rest = _parts(unfinished)
        whole = (part for line in lines for part in _parts(line))
        yield from filter(None, map(str.strip, [*whole, *parts]))


def _parts(line: str) -> Iterator[str]:
    start = 0
    while len(line) - start > LONGEST_LINE:
        space = _LAST_SPACE.search(line, start, start + LONGEST_LINE)
        end = space.end() if space else start + LONGEST_LINE
        yield line[start:end]
        start = end
    yield line[start:]
