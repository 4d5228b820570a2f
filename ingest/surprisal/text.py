"""The tracked words' contexts and counts in the study's text. They are stored, and outlive it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from wordtrace.ingest.store.catalog import Store, digest
from wordtrace.ingest.store.rows import WordRows
from wordtrace.ingest.text.contexts import Context
from wordtrace.ingest.text.surprisal_contexts import Sample, sample_contexts
from wordtrace.study.loading import Study

# Raised whenever a fix changes a word's contexts or its surprisal. Checkpoints are scored again.
SCORER = 1


@dataclass(frozen=True)
class SampledText:
    """Small enough to go with every job. The contexts are read from the store."""

    root: Path
    recipe: str
    words: list[str]  # The tracked words that have a context.

    def score(self, model: Any, tokenizer: str, words: Sequence[str]) -> WordRows:
        from wordtrace.ingest.text.surprisal import word_surprisals

        lines, places = Store(self.root).recall(digest("surprisal contexts", self.recipe))
        contexts = {w: [Context(lines[n], *span) for n, *span in places[w]] for w in words}
        found = word_surprisals(model, tokenizer, contexts)
        return WordRows(list(words), np.column_stack(found).astype(np.float32))


def sample_text(
    study: Study, words: list[str], versions: Callable[[list[str]], list[str]]
) -> SampledText | None:
    """It reads the text only for words that it has not looked for. `versions` digests files."""
    if (setting := study.settings.surprisal) is None:
        return None
    store, paths = Store(study.root), [study.path(name) for name in setting.text]
    encoding = setting.encoding or study.settings.encoding
    recipe = digest(SCORER, versions(setting.text), setting.per_word, encoding)
    if set(words).difference(census(store, recipe)) and all(map(Path.is_file, paths)):
        sample = sample_contexts(words, paths, per_word=setting.per_word, encoding=encoding)
        _keep(store, recipe, sample)
    return stored_text(store, recipe, words)


def stored_text(store: Store, recipe: str, words: list[str]) -> SampledText:
    known = census(store, recipe)
    return SampledText(store.root, recipe, [w for w in words if w in known and known[w][1]])


def census(store: Store, recipe: str) -> Mapping[str, Sequence[int]]:
    """For each word that was looked for: how often it occurs, and how many contexts it has."""
    return store.recall(digest("surprisal census", recipe)) or {}


def _keep(store: Store, recipe: str, sample: Sample) -> None:
    with store.writing(recipe):  # Every process of a training run comes here.
        known: Any = store.recall(digest("surprisal contexts", recipe)) or [[], {}]
        lines, places = known
        numbers = {line: number for number, line in enumerate(lines)}
        for word, found in sample.contexts.items():
            places[word] = [[numbers.setdefault(line, len(numbers)), *at] for line, *at in found]
        store.remember(digest("surprisal contexts", recipe), [list(numbers), places])
        counted = {word: [sample.counts[word], len(places[word])] for word in sample.contexts}
        store.remember(digest("surprisal census", recipe), {**census(store, recipe), **counted})
