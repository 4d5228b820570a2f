"""The kinds of place that a model's vectors come from."""

from wordtrace.ingest.sources.base import Source
from wordtrace.ingest.sources.hidden import HiddenLayers
from wordtrace.ingest.sources.recording import RecordedLayers, Recording, Stored
from wordtrace.ingest.sources.tables import Tables
from wordtrace.ingest.sources.trained import PpmiVectors, Word2vecRun
from wordtrace.ingest.sources.vector_files import StaticVectors, VectorFolder
from wordtrace.ingest.sources.weights import Embeddings
from wordtrace.ingest.store.layout import Layout
from wordtrace.ingest.store.runs import Runs
from wordtrace.study.loading import Study


def sources_of(study: Study) -> list[Source]:
    """One for each entry. They share one view of the stored runs."""
    sources: list[Source] = []
    runs = Runs(Layout(study.root))
    for model in study.settings.models:
        if model.word2vec:
            sources.append(Word2vecRun(study, model, model.word2vec, runs))
        elif model.vector_files:
            sources.append(VectorFolder(study, model, model.vector_files, runs))
        elif model.recording:
            recorded = RecordedLayers if model.hidden_layers else Recording
            sources.append(recorded(study, model, model.recording, runs))
        elif model.tables:
            sources.append(Tables(study, model, model.tables, runs))
        elif model.stored:
            sources.append(Stored(study, model, model.stored, runs))
        elif model.checkpoints:
            kind = HiddenLayers if model.hidden_layers else Embeddings
            sources.append(kind(study, model, model.checkpoints, runs))
    for vectors in study.settings.vectors:
        if vectors.ppmi:
            sources.append(PpmiVectors(study, vectors, vectors.ppmi, runs))
        elif vectors.path:
            sources.append(StaticVectors(study, vectors, vectors.path, runs))
    return sources
