"""Sources whose rows belong to a tokenizer's tokens."""

import threading
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache

import numpy as np

from wordtrace.errors import WordtraceError
from wordtrace.ingest.checkpoints.speller import Spelled, Speller
from wordtrace.ingest.sources.base import Source
from wordtrace.ingest.store.catalog import digest
from wordtrace.ingest.store.rows import WordRows
from wordtrace.ingest.store.runs import READER, StoredRun
from wordtrace.ingest.tracked import Role, Tracked
from wordtrace.study.section import Spelling

TokenIds = Mapping[str, Sequence[int]]

# A suite's models share a tokenizer, which takes a third of a second to load.
_LOADING, _speller = threading.RLock(), lru_cache(maxsize=4)(Speller)


@lru_cache(maxsize=4)
def _spell(tokenizer: str, words: tuple[str, ...], spelling: Spelling) -> TokenIds:
    return {word: one.ids for word, one in _speller(tokenizer).spell(words, spelling).items()}


def spell(tokenizer: str, words: Sequence[str], spelling: Spelling) -> TokenIds:
    with _LOADING:
        return _spell(tokenizer, tuple(words), spelling)


def token_ids(words: TokenIds) -> np.ndarray:
    return np.array(sorted({token for ids in words.values() for token in ids}), np.int64)


def word_rows(words: TokenIds, ids: np.ndarray, values: np.ndarray) -> list[WordRows]:
    """The one-token words' rows, and the others' means. Words past the matrix are left out."""
    row = {token: index for index, token in enumerate(ids.tolist())}
    single = {word: row[t[0]] for word, t in words.items() if len(t) == 1 and t[0] in row}
    several = {word: t for word, t in words.items() if len(t) > 1 and row.keys() >= set(t)}
    means = np.empty((len(several), values.shape[1]), np.float32)
    with np.errstate(invalid="ignore"):
        for mean, tokens in zip(means, several.values(), strict=True):
            mean[:] = values[[row[token] for token in tokens]].mean(0, dtype=np.float64)
    return [WordRows(list(single), values[list(single.values())]), WordRows(list(several), means)]


class Tokenized(Source):
    _spelled: dict[str, Spelled] | None = None

    @property
    @abstractmethod
    def tokenizer(self) -> str:
        """The run's tokenizer, as JSON."""

    @cached_property
    def speller(self) -> Speller:
        with _LOADING:
            return _speller(self.tokenizer)

    @cached_property
    def lexicon(self) -> str:
        """The name of the memo that keeps the tokenizer."""
        return self.keep_tokenizer(self.tokenizer)

    def keep_tokenizer(self, text: str) -> str:
        name = digest("lexicon", text)
        if not self.store.memo_file(name).exists():
            self.store.remember(name, text)
        return name

    def stored_tokenizer(self) -> str | None:
        run = self.last_run
        return self.store.recall(run.lexicon) if run and run.lexicon else None

    def describe(self, run: StoredRun, background: list[str]) -> None:
        super().describe(run, background)
        if not (self.is_base and run.lexicon):
            with suppress(WordtraceError):
                run.lexicon = self.lexicon

    def whole_words(self, limit: int | None) -> list[str]:
        memo = digest("whole words", READER, self.lexicon, limit)
        known = self.store.recall(memo)
        return known or self.store.remember(memo, self.speller.whole_words(limit))

    def spelled(self, tracked: Tracked) -> dict[str, Spelled]:
        if self._spelled is None:
            settings = self.study.settings
            self._spelled = {
                word: spelled
                for word, spelled in self.speller.spell(tracked.words, settings.spelling).items()
                if len(spelled.ids) == 1
                or tracked.roles[word] != Role.VOCABULARY
                or settings.subwords == "mean"
            }
        return self._spelled

    def words(self, tracked: Tracked) -> list[str]:
        return list(self.spelled(tracked))

    def tokens(self, tracked: Tracked) -> dict[str, list[str]]:
        return {word: list(spelled.tokens) for word, spelled in self.spelled(tracked).items()}
