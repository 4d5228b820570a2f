"""Contextual vectors: the hidden layers of a transformer's checkpoints."""

from functools import cached_property, partial

from wordtrace.ingest.sources.base import Reader
from wordtrace.ingest.sources.passages import InPassages
from wordtrace.ingest.sources.weights import Embeddings
from wordtrace.ingest.sources.whole import WholeModel
from wordtrace.ingest.store.catalog import digest


class HiddenLayers(InPassages, Embeddings):
    @cached_property
    def former_recipe(self) -> str:
        contexts = self.entry.contexts
        text = self.former_text_versions(contexts.text)
        return digest(contexts.model_dump(), text, self.study.settings.senses)

    def readers(self, model: WholeModel) -> tuple[Reader, Reader | None]:
        layers = [int(layer) for layer in self.layers.values()]
        return partial(model.hidden_layers, layers, self._to_score), None
