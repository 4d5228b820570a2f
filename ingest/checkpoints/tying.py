"""Which stored matrix a layer uses. One stands for both layers only where the evidence says so."""

import re
from typing import Any

import numpy as np

from wordtrace.errors import WordtraceError
from wordtrace.ingest.checkpoints import hub
from wordtrace.ingest.checkpoints.places import Place
from wordtrace.ingest.checkpoints.weights import VAGUE, Layer, WeightSet

PREDICTS_TOKENS = re.compile(
    r"LM(Head|Model|$)|ConditionalGeneration|(?<!Electra)ForPreTraining|DoubleHeads|MTModel"
    r"|GenerationDecoder|(Speech|Text)ToText"
)
TASK_HEAD = re.compile(
    r"(^|\.)(classifier|classification_head|score|qa_outputs)\.|^(head|output|cls)\.weight"
)
# What may have the shape of the embeddings by chance.
NO_EMBEDDINGS = re.compile(r"(layers?|h|blocks?)\.\d+\.|norm|(^|[._])(ln|pos|wpe)", re.IGNORECASE)

# Tying is part of an architecture, so for a note one config.json speaks for a whole repository.
_repo_configs: dict[tuple[str, str], dict[str, Any] | None] = {}


def choose_matrix(weights: WeightSet, layer: Layer, tensor: str | None) -> tuple[str, bool]:
    """The name of the matrix to read, and whether the two layers share it."""
    if tensor is not None:
        return weights.named(tensor), False
    own = _find(weights, layer)
    try:
        other = _find(weights, "output" if layer == "input" else "input")
    except WordtraceError:  # Of several, none is known to be the tied one.
        if own:
            return own, False
        raise
    if own and other:
        return own, weights.shares(own, other) or _stored_twice(weights, own, other)
    if own:
        return own, _serves_both(weights, own, _shared_config(weights.place))
    config = weights.place.config()
    if other and _serves_both(weights, other, config):
        return other, True
    if layer == "output" and not predicts_tokens(config):
        raise weights.unknown("has no output embeddings: it was saved without a head for tokens")
    raise weights.unknown(f"has no {layer} embeddings under a name that wordtrace knows")


def predicts_tokens(config: dict[str, Any] | None) -> bool:
    """False if the config names a class without a language-model head, such as a classifier."""
    classes = (config or {}).get("architectures")
    if not (classes and isinstance(classes, list)):
        return True
    return any(PREDICTS_TOKENS.search(str(name)) for name in classes)


def _find(weights: WeightSet, layer: Layer) -> str | None:
    name = weights.find(layer)
    vague = name and layer == "output" and name.split(".")[-2] in VAGUE
    if name and vague and (inputs := weights.find("input")):
        heights = [(*weights.shape(matrix), 0)[0] for matrix in (name, inputs)]
        return name if 2 * heights[0] > heights[1] else None  # Its rows are classes, not tokens.
    return name


def _serves_both(weights: WeightSet, name: str, config: dict[str, Any] | None) -> bool:
    """Whether the config ties the layers, and no other tensor could be the second of them."""
    if not (_says_tied(config) and predicts_tokens(config)):
        return False
    if not (config or {}).get("architectures") and any(map(TASK_HEAD.search, weights.files)):
        return False
    rivals = (
        other
        for other in weights.files
        if not other.startswith(name)
        and not other.endswith("bias")
        and not NO_EMBEDDINGS.search(other)
    )
    shape = sorted(weights.shape(name))
    return all(
        sorted(weights.shape(other)) != shape or _are_equal(weights, name, other)
        for other in rivals
    )


def _says_tied(config: dict[str, Any] | None) -> bool:
    """transformers 4 tied by default, and left the setting out then. Version 5 does neither."""
    if config is None:
        return False
    for section in (config, config.get("text_config")):
        if isinstance(section, dict) and "tie_word_embeddings" in section:
            return section["tie_word_embeddings"] is True
    version = str(config.get("transformers_version", ""))
    if version:
        return version.startswith(("2.", "3.", "4."))
    return "model_type" in config and "architectures" in config  # From before it gave its version.


def _stored_twice(weights: WeightSet, first: str, second: str) -> bool:
    """Whether two tensors are copies of a tied matrix. A single hub file is spared the requests."""
    if not (weights.place.folder or weights.name.endswith(".json")):
        return False
    return _says_tied(_shared_config(weights.place)) and _are_equal(weights, first, second)


def _are_equal(weights: WeightSet, first: str, second: str) -> bool:
    a, b = weights.tensor(first), weights.tensor(second)
    if (a.shape, a.dtype) != (b.shape, b.dtype):
        return False
    middle = np.array(a.shape[:1]) // 2
    return a.rows(middle).tobytes() == b.rows(middle).tobytes()


def _shared_config(place: Place) -> dict[str, Any] | None:
    if place.folder or hub.offline():
        return place.config()
    key = (hub.endpoint(), place.repo)
    if key not in _repo_configs:
        _repo_configs[key] = place.config()
    return _repo_configs[key]
