"""The kinds of place that a model's vectors come from."""

from wordtrace.ingest.sources.base import Source
from wordtrace.ingest.sources.hidden import HiddenLayers
from wordtrace.ingest.sources.recording import Recording
from wordtrace.ingest.sources.trained import PpmiVectors, Word2vecRun
from wordtrace.ingest.sources.vector_files import VectorFile, VectorFolder
from wordtrace.ingest.sources.weights import Weights
from wordtrace.study.loading import Study


def sources_of(study: Study) -> list[Source]:
    sources: list[Source] = []
    for model in study.settings.models:
        if model.word2vec:
            sources.append(Word2vecRun(study, model, model.word2vec))
        elif model.vector_files:
            sources.append(VectorFolder(study, model, model.vector_files))
        elif model.recording:
            sources.append(Recording(study, model, model.recording))
        elif model.checkpoints:
            kind = HiddenLayers if model.hidden_layers else Weights
            sources.append(kind(study, model, model.checkpoints))
    for vectors in study.settings.vectors:
        if vectors.ppmi:
            sources.append(PpmiVectors(study, vectors, vectors.ppmi))
        elif vectors.path:
            sources.append(VectorFile(study, vectors, vectors.path))
    return sources
