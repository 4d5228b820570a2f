"""A checkpoint as a model that runs, which hidden layers and surprisal need."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from wordtrace.base.extras import require
from wordtrace.errors import WordtraceError
from wordtrace.ingest.checkpoints.places import Place
from wordtrace.ingest.checkpoints.weights import model_weights
from wordtrace.ingest.sources.base import Fetched, Wanted
from wordtrace.ingest.sources.step_tokenizers import StepTokenizer
from wordtrace.ingest.store.rows import WordRows
from wordtrace.ingest.surprisal.job import Scores
from wordtrace.ingest.surprisal.text import SampledText
from wordtrace.ingest.text.backbone import check_hidden_layers, load_backbone
from wordtrace.ingest.text.contextual import read_layers
from wordtrace.ingest.text.surprisal_model import lacks_head, load_language_model

# One checkpoint runs while the next one downloads, and no more are on disk.
_ON_DISK, _RUNNING = threading.BoundedSemaphore(2), threading.Lock()


@dataclass(frozen=True)
class WholeModel:
    place: Place
    base: Place | None  # What it adapts, if it is an adapter.
    tokenizer: StepTokenizer
    version: str
    scratch: Path

    def check(self, layers: list[int]) -> None:
        """Refuse the layers that its config rules out, before anything is downloaded."""
        if layers and (self.place.repo or (self.base and self.base.repo)):
            check_hidden_layers(self.place, layers, self.base)

    def download_size(self, layers: list[int]) -> int:
        self.check(layers)
        return sum(place.download_size() for place in (self.place, self.base) if place)

    def lacks_head(self) -> str | None:
        """Why it gives no surprisal, as far as its config and its tensors' names tell."""
        place = self.base or self.place
        weights = model_weights(place)
        why = lacks_head(place.config() or {}, weights.files) if weights else None
        return why or ("has no config.json" if place.config() is None else None)

    def surprisals(self, text: SampledText, words: list[str]) -> WordRows:
        with self._on_disk() as (folder, base):
            model = load_language_model(folder, base, name=str(self.place))
            return text.score(model, self.tokenizer(), words)

    def hidden_layers(self, layers: list[int], text: SampledText | None, wanted: Wanted) -> Fetched:
        """With `text`, it also stores the surprisals that are lacking, while the model is there."""
        self.check(layers)
        with self._on_disk() as (folder, base):
            model = self._scored(text, folder, base) if text else None
            model = model or load_backbone(folder, base, name=str(self.place))
            vectors = read_layers(model, self.tokenizer(), wanted, layers)
        return Fetched([[WordRows(list(wanted), vectors[layer])] for layer in layers])

    def _scored(self, text: SampledText, folder: Path, base: Path | None) -> Any:
        """The backbone of the model that was loaded for its surprisals, if one was."""
        if not (scores := Scores(text, self.version)).lacking():
            return None
        try:
            model = load_language_model(folder, base, name=str(self.place))
        except WordtraceError as error:
            scores.give_up(error)
            return None
        scores.complete(partial(text.score, model, self.tokenizer()))
        return model.base_model

    @contextmanager
    def _on_disk(self) -> Iterator[tuple[Path, Path | None]]:
        require("torch", "torch")
        with _ON_DISK, ExitStack() as copies:
            folder = copies.enter_context(self.place.local_copy(self.scratch))
            base = copies.enter_context(self.base.local_copy(self.scratch)) if self.base else None
            with _RUNNING:
                yield folder, base
