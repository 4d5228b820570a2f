"""Contextual vectors: a transformer's hidden layers, over sentences that hold each word."""

import threading
from collections import Counter
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path

from tokenizers import Tokenizer

from wordtrace.ingest.checkpoints.places import Place
from wordtrace.ingest.sources.base import Fetched, Reader, Wanted
from wordtrace.ingest.sources.step_tokenizers import StepTokenizer
from wordtrace.ingest.sources.weights import Embeddings
from wordtrace.ingest.store.catalog import digest
from wordtrace.ingest.store.rows import WordRows
from wordtrace.ingest.store.runs import READER
from wordtrace.ingest.text.contexts import Context, sentence_contexts, word_contexts
from wordtrace.ingest.tracked import Tracked

# One checkpoint runs while the next one downloads, and no more are on disk.
_ON_DISK, _RUNNING = threading.BoundedSemaphore(2), threading.Lock()


def read_hidden(
    place: Place,
    base: Place | None,
    tokenizer: StepTokenizer,
    layers: list[int],
    scratch: Path,
    wanted: Wanted,
) -> Fetched:
    from wordtrace.ingest.text.backbone import check_hidden_layers
    from wordtrace.ingest.text.contextual import contextual_vectors

    if place.repo or (base and base.repo):
        check_hidden_layers(place, layers, base)
    with _ON_DISK, ExitStack() as copies:
        folder = copies.enter_context(place.local_copy(scratch=scratch))
        start = copies.enter_context(base.local_copy(scratch=scratch)) if base else None
        with _RUNNING:
            vectors = contextual_vectors(
                folder, tokenizer(), wanted, layers, base=start, name=str(place)
            )
    return Fetched([[WordRows(list(wanted), vectors[layer])] for layer in layers])


class HiddenLayers(Embeddings):
    computed = True

    @cached_property
    def recipe(self) -> str:
        contexts, settings = self.entry.contexts, self.study.settings
        text = self.text_versions(contexts.text)
        return digest(contexts.model_dump(exclude={"text"}), text, settings.senses)

    @cached_property
    def former_recipe(self) -> str:
        contexts = self.entry.contexts
        text = self.former_text_versions(contexts.text)
        return digest(contexts.model_dump(), text, self.study.settings.senses)

    def readers(
        self, place: Place, base: Place | None, tokenizer: StepTokenizer
    ) -> tuple[Reader, Reader | None]:
        layers = [int(layer) for layer in self.layers.values()]
        return partial(read_hidden, place, base, tokenizer, layers, self.store.scratch), None

    def words(self, tracked: Tracked) -> list[str]:
        return [*super().words(tracked), *tracked.senses]

    def how(self, words: list[str], tracked: Tracked) -> Wanted:
        words, contexts = [w for w in words if w not in tracked.senses], self.entry.contexts
        memo = digest("contexts", READER, self.recipe, words)
        found = self.store.recall(memo) if contexts.text else None
        if found is None:
            found = word_contexts(
                words,
                text=[self.study.path(name) for name in contexts.text],
                templates=contexts.templates,
                per_word=contexts.per_word,
                encoding=contexts.encoding or self.study.settings.encoding,
            )
            if contexts.text:
                self.store.remember(memo, found)
        known = {w: [Context(*context) for context in found[w]] for w in words if w in found}
        return known | self._senses(tracked)

    def _senses(self, tracked: Tracked) -> dict[str, list[Context]]:
        return {
            name: sentence_contexts(word, self.study.settings.senses[word][sense])
            for name, (word, sense) in tracked.senses.items()
        }

    def tokens(self, tracked: Tracked) -> dict[str, list[str]]:
        """A sense has the tokens that most of its sentences give it."""
        tokens = super().tokens(tracked)
        if senses := self._senses(tracked):
            tokenizer = Tokenizer.from_str(self.tokenizer)
            for name, contexts in senses.items():
                counts = Counter(_tokens_in(tokenizer, context) for context in contexts)
                tokens[name] = list(counts.most_common(1)[0][0])
        return tokens


def _tokens_in(tokenizer: Tokenizer, context: Context) -> tuple[str, ...]:
    encoding = tokenizer.encode(context.text)
    spans = zip(encoding.tokens, encoding.offsets, strict=True)
    return tuple(token for token, (a, b) in spans if a < context.end and b > context.start)
