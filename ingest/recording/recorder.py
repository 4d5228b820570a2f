"""Records the tracked words' embeddings from a running training loop, with no checkpoints."""

import math
import os
import sys
import uuid
from collections.abc import Callable, Container
from functools import partial
from typing import Any

import numpy as np

from wordtrace.base.folder import Folder
from wordtrace.errors import WordtraceError
from wordtrace.ingest.fetch import Fetch, fetch
from wordtrace.ingest.plan import step_of
from wordtrace.ingest.recording.live import live_rows
from wordtrace.ingest.run import tracked_words
from wordtrace.ingest.sources import sources_of
from wordtrace.ingest.sources.base import Checkpoint, Fetched, Wanted
from wordtrace.ingest.sources.recording import Recording
from wordtrace.ingest.sources.tokenized import token_ids, word_rows
from wordtrace.ingest.store.catalog import digest
from wordtrace.study.loading import load_study

STEPS_PER_DOUBLING = 4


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

    `tokenizer` is a fast transformers tokenizer or a `tokenizers.Tokenizer`. `steps` is a
    collection of steps or a function of the step, and is log-spaced by default.
    """

    def __init__(
        self,
        study: Folder,
        name: str,
        tokenizer: Any,
        *,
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
        backend = getattr(tokenizer, "backend_tokenizer", tokenizer)
        if not hasattr(backend, "to_str"):
            raise WordtraceError("Recording needs `tokenizer`: a fast one, as AutoTokenizer gives.")
        copy = type(backend).from_str(backend.to_str())
        copy.no_padding()
        copy.no_truncation()
        for source in self._sources:
            source.tokenizer = copy.to_str()
        self._wanted = self._sources[0].wanted(tracked_words(loaded, sources))
        if not self._wanted:
            raise WordtraceError("This tokenizer knows none of the words that study.yml tracks.")

    def record(
        self, model: Any, step: int, *, tokens_seen: int | None = None, force: bool = False
    ) -> bool:
        """Call this at every step, in every process. Returns whether it recorded.

        `model` is a transformers model, an embedding module, or its weight. `force` records
        whatever the schedule says, as is right for the last step.
        """
        if not (force or self.is_due(step)):
            return False
        # Every process reads, since gathering sharded weights takes them all. One writes.
        ids = token_ids(self._wanted)
        rows = [live_rows(model, str(*source.layers.values()), ids) for source in self._sources]
        if not _is_first_process():
            return False
        for source, (held, values) in zip(self._sources, rows, strict=True):
            source.keep_tokenizer()
            reader = partial(_from_memory, held, values)
            checkpoint = Checkpoint(
                "step", int(step), uuid.uuid4().hex, reader, None, None, tokens_seen
            )
            records = step_of(source, checkpoint).records
            fetch(
                Fetch(source.study.root, records, reader, self._wanted, digest(list(self._wanted)))
            )
        return True


def _from_memory(ids: np.ndarray, values: np.ndarray, wanted: Wanted) -> Fetched:
    return Fetched([word_rows(wanted, ids, values)])
