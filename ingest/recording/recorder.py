"""Records the tracked words' embeddings from a running training loop, with no checkpoints."""

import hashlib
import logging
import math
import os
import sys
from collections.abc import Callable, Container, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from wordtrace.base.folder import Folder
from wordtrace.errors import WordtraceError
from wordtrace.ingest.fetch import Fetch, Outcome, Request, fetch
from wordtrace.ingest.files.words import is_whole_word
from wordtrace.ingest.lineage import Lineage
from wordtrace.ingest.plan import record_of
from wordtrace.ingest.recording.arrays import array_rows, as_matrix, is_keyed, word_list
from wordtrace.ingest.run import Failures, tracked_words
from wordtrace.ingest.sources import sources_of
from wordtrace.ingest.sources.base import Checkpoint, Fetched, Source, Wanted
from wordtrace.ingest.sources.recording import Recording
from wordtrace.ingest.sources.tokenized import spell, token_ids, word_rows
from wordtrace.ingest.store.catalog import Traits, digest
from wordtrace.ingest.store.rows import WordRows
from wordtrace.ingest.store.runs import Record, Runs
from wordtrace.ingest.surprisal.job import Scores
from wordtrace.ingest.text.contextual import read_layers
from wordtrace.ingest.text.running import backbone
from wordtrace.study.loading import load_study

log = logging.getLogger("wordtrace")

STEPS_PER_DOUBLING = 4


class Taken(NamedTuple):
    rows: list[Fetched]  # For each entry of the study that records the run.
    surprisals: WordRows | None


def is_log_spaced(step: int) -> bool:
    """0 to 8, then four steps in each doubling: 10, 12, 14, 16, 20, 24, 28, 32, 40, …"""
    return step < 8 or step % (2 ** int(math.log2(step)) // STEPS_PER_DOUBLING) == 0


def _is_first_process() -> bool:
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank() == 0
    return os.environ.get("RANK", "0") == "0"


class Recorder:
    """Records into the models of study.yml that have `recording: NAME`.

    `words` says what the rows stand for: a fast transformers tokenizer, a `tokenizers.Tokenizer`,
    a list of words, or gensim's KeyedVectors. `tokenizer` is another name for it. `steps` is a
    collection of steps or a function of the step, and is log-spaced by default.
    """

    def __init__(
        self,
        study: Folder,
        name: str,
        words: Any = None,
        *,
        tokenizer: Any = None,
        steps: Container[int] | Callable[[int], bool] = is_log_spaced,
    ) -> None:
        self.is_due = steps if callable(steps) else steps.__contains__
        loaded = load_study(study)
        sources = sources_of(loaded)
        self._sources = [s for s in sources if isinstance(s, Recording) and s.label == name]
        if not self._sources:
            raise WordtraceError(
                f"study.yml has no model to record into. Under `models`, add: "
                f'- {{name: "{name}", recording: "{name}"}}'
            )
        self._tokenizer, self._words = _read_lexicon(tokenizer if words is None else words)
        self._whole = list(dict.fromkeys(filter(is_whole_word, self._words)))
        for source in self._sources:
            source.tokenizer, source.separate = self._tokenizer, not self._tokenizer
            if not self._tokenizer:
                source.whole_words = lambda limit: self._whole[:limit]  # type: ignore[method-assign]
        tracked = tracked_words(loaded, sources, Failures())
        if not self._tokenizer and any(source.computed for source in self._sources):
            raise WordtraceError("Hidden layers need a tokenizer, and not a list of words.")
        self._spelling, self._text = loaded.settings.spelling, tracked.text
        self._asked = {source: source.words(tracked) for source in self._sources}
        self._passages = {s: s.how(words, tracked) for s, words in self._asked.items()}
        self._tracked = Recording.words(self._sources[0], tracked)
        spare = (word for source in self._sources for word in Source.background(source, tracked))
        self._background = [word for word in dict.fromkeys(spare) if word not in tracked.roles]
        if not self._rows_of(self._words).keys() & self._tracked:
            what = "This tokenizer knows" if self._tokenizer else "These words are"
            raise WordtraceError(f"{what} none of the words that study.yml tracks.")
        # What this loop has recorded, for each model.
        self._recorded: dict[str, dict[int, tuple[Checkpoint, Record]]] = {}

    def _rows_of(self, words: list[str]) -> Any:
        wanted = [*self._tracked, *self._background]
        if self._tokenizer:
            return spell(self._tokenizer, wanted, self._spelling)
        return array_rows(words, wanted, self._spelling)

    def record(
        self, model: Any, step: int, *, tokens_seen: int | None = None, force: bool = False
    ) -> bool:
        """Call this at every step, in every process. Returns whether it recorded.

        `model` is a transformers model, an embedding module, its weight, an array with a row for
        each word, or KeyedVectors. `force` records whatever the schedule says, as is right for
        the last step, or for years.
        """
        if step != int(step) or step < 0:
            raise WordtraceError(f"A step is a whole number from 0 up, and not {step!r}.")
        # Every process reads, since gathering sharded weights takes them all. One writes.
        return (force or self.is_due(step)) and self.keep(self.take(model), int(step), tokens_seen)

    def take(self, model: Any) -> Taken:
        """A copy of all that the study records of this run."""
        model = getattr(model, "wv", model)
        words = word_list(model) if is_keyed(model) and not self._tokenizer else self._words
        located = self._rows_of(words)
        ids, taken = token_ids(located), []
        for source in self._sources:
            if (passages := self._passages[source]) is not None:
                layers = [int(layer) for layer in source.layers.values()]
                states = read_layers(backbone(model), self._tokenizer, passages, layers)
                taken.append(Fetched([[WordRows(list(passages), states[n])] for n in layers]))
                continue
            if (matrix := as_matrix(model, len(words))) is not None:
                held = ids[ids < len(matrix)]
                values = matrix[held].astype("f2" if matrix.dtype == "f2" else "f4")
            else:
                from wordtrace.ingest.recording.live import live_rows

                held, values = live_rows(model, str(*source.layers.values()), ids)
            tokens = {w: words[i] for w, (i, *_) in located.items() if words and words[i] != w}
            taken.append(Fetched([word_rows(located, held, values)], tokens=tokens))
        return Taken(taken, self._surprisals(model))

    def _surprisals(self, model: Any) -> WordRows | None:
        """A model that can't be scored still has its vectors recorded, and training goes on."""
        if self._text is None:
            return None
        try:
            if not self._tokenizer:
                raise WordtraceError("It needs a tokenizer, and not a list of words.")
            return self._text.score(model, self._tokenizer, self._text.words)
        except WordtraceError as error:
            log.warning("No surprisal is recorded. %s", error)
            self._text = None
            return None

    def keep(self, taken: Taken, step: int, tokens_seen: int | None) -> bool:
        """Store what `take` gave."""
        if not _is_first_process():
            return False
        runs = self._sources[0].runs if self._recorded else Runs(self._sources[0].store)
        surprisals = taken.surprisals
        samples = [_digest(m for layer in rows.layers for m in layer) for rows in taken.rows]
        version = digest(samples, step, _digest([surprisals] if surprisals else []))
        if self._text and surprisals:
            Scores(self._text, version).complete(lambda words: surprisals)
        for source, rows, sample in zip(self._sources, taken.rows, samples, strict=True):
            source.runs = runs
            reader, traits = partial(_from_memory, rows), partial(Traits, sample)
            self._add(
                source, Checkpoint("step", step, version, reader, traits, tokens_seen=tokens_seen)
            )
        runs.save()
        return True

    def _add(self, source: Recording, checkpoint: Checkpoint) -> None:
        recipes = [digest(source.recipe, layer) for layer in source.layers.values()]
        background = [] if source.computed else self._background
        words = self._asked[source]
        request = Request(source.study.root, recipes, words, background, source.computed)
        outcome, step = fetch(Fetch(request, checkpoint)), checkpoint.step
        if not (outcome.keys and outcome.summaries[0].files):
            raise WordtraceError(outcome.problem or "The matrix has a row for no tracked word.")
        for index, (model, layer) in enumerate(source.layers.items()):
            # A live model's rows are never a copy of another step's, so the audit gets no sample.
            record = replace(record_of(source, checkpoint, outcome, index, Outcome()), sample=None)
            earlier = self._recorded.get(model, {})
            went_back = step in earlier or (not source.separate and step < max(earlier, default=0))
            recorded = {s: both for s, both in earlier.items() if s < step or not went_back}
            recorded = self._recorded[model] = recorded | {step: (checkpoint, record)}
            listed = {s: checkpoint for s, (checkpoint, _) in recorded.items()}
            run = Lineage(source, layer, listed, {s: r for s, (_, r) in recorded.items()}).settle()
            assert run is not None
            source.describe(run, background)
            if self._words and len(recorded) == 1:
                run.lexicon, run.vocabulary = None, digest("vocabulary", self._whole)
                source.store.remember(run.vocabulary, self._whole)


def _digest(matrices: Iterable[WordRows]) -> str:
    contents = hashlib.sha256()
    for words, values in matrices:
        contents.update(digest(words).encode() + values.tobytes())
    return contents.hexdigest()


def _read_lexicon(given: Any) -> tuple[str, list[str]]:
    """A tokenizer as JSON, or else a list of words."""
    backend = getattr(given, "backend_tokenizer", given)
    if hasattr(backend, "to_str"):
        copy = type(backend).from_str(backend.to_str())
        copy.no_padding()
        copy.no_truncation()
        return copy.to_str(), []
    given = getattr(given, "wv", given)
    if is_keyed(given) or (isinstance(given, Iterable) and not isinstance(given, str | set)):
        return "", word_list(given)
    raise WordtraceError(
        "Recording needs `tokenizer`: a fast one, as AutoTokenizer gives, or in its place a list "
        "with the word of each row."
    )


def _from_memory(rows: Fetched, wanted: Wanted) -> Fetched:
    return rows
