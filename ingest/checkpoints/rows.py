"""The input or output embeddings of chosen tokens, from a checkpoint or an adapter."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from wordtrace.errors import NotFoundError, WordtraceError
from wordtrace.ingest.checkpoints import hub
from wordtrace.ingest.checkpoints.lora import saved_adaptation
from wordtrace.ingest.checkpoints.places import ADAPTER_CONFIG, ADAPTER_WEIGHTS, WEIGHTS, Place
from wordtrace.ingest.checkpoints.revisions import open_place
from wordtrace.ingest.checkpoints.tying import choose_matrix
from wordtrace.ingest.checkpoints.weights import Layer, WeightSet, model_weights, open_weights
from wordtrace.ingest.store.rows import MAX_WIDTH

TIED = "Input and output embeddings are tied."
HEADLESS_TASKS = ("SEQ_CLS", "TOKEN_CLS", "QUESTION_ANS", "FEATURE_EXTRACTION")


class TokenRows(NamedTuple):
    ids: np.ndarray
    values: np.ndarray
    #: The weight file that the rows came from.
    file: str
    notes: tuple[str, ...]


def read_rows(
    place: Place,
    ids: np.ndarray,
    *,
    layer: Layer,
    tensor: str | None = None,
    alternative: bool = False,
    base: Place | None = None,
) -> TokenRows:
    """Read the rows with these sorted, unique ids, leaving out any that the matrix lacks.

    `alternative` reads the checkpoint's other weight file. `base` is the model under an adapter.
    """
    ids = np.asarray(ids, dtype=np.int64)
    weights = model_weights(place, alternative)
    # On the hub, where each look counts against a limit, only a lack of weights prompts this one.
    if (place.folder and not place.file) or not weights:
        config = place.read_json(ADAPTER_CONFIG)
        if config is not None and (adapter := open_weights(place, ADAPTER_WEIGHTS, alternative)):
            if not weights and base:
                weights = model_weights(base)
            return _adapted(adapter, config, weights, base, ids, layer, tensor)
    if not weights:
        raise place.lacks("other weight file" if alternative else "weights")
    name, tied = choose_matrix(weights, layer, tensor)
    ids, values, _ = _read(weights, name, ids)
    return TokenRows(ids, values, weights.files[name], (TIED,) if tied else ())


def adapter_base(place: Place, root: Path) -> Place | None:
    """The model that an adapter names as its base. None for a checkpoint that is no adapter."""
    config = place.read_json(ADAPTER_CONFIG) or {}
    source, revision = config.get("base_model_name_or_path"), config.get("revision")
    if not source or not isinstance(source, str):
        return None
    # A relative path starts where the training script ran: often a folder above the adapter.
    roots = [root, *(place.folder.parents if place.folder else ())]
    try:
        start = next((folder for folder in roots if (folder / source).is_dir()), None)
    except OSError:
        start = None
    try:
        if start and any((start / source / name).is_file() for name in WEIGHTS):
            return Place((start / source).absolute())
        pinned = revision if isinstance(revision, str) and not start else None
        return open_place(source, start or root, pinned)
    except NotFoundError:
        shown = Path(source).name if Path(source).is_absolute() else source
        raise NotFoundError(
            f"The adapter {place} was trained on {shown!r}, which cannot be found. "
            "Say where that model is with `base:` in study.yml. "
            f"{hub.ACCESS_HINT if hub.REPO.fullmatch(source) else ''}".strip()
        ) from None


def _adapted(
    adapter: WeightSet,
    config: dict[str, Any],
    weights: WeightSet | None,
    base: Place | None,
    ids: np.ndarray,
    layer: Layer,
    tensor: str | None,
) -> TokenRows:
    """Rows as the adapted model uses them: a LoRA on one of two tied layers leaves the other."""
    if layer == "output" and not tensor and config.get("task_type") in HEADLESS_TASKS:
        raise WordtraceError(
            f"{adapter.place} has no output embeddings: it is a {config['task_type']} adapter, "
            "without a head for tokens. Set `layer: input` in study.yml."
        )
    change = saved_adaptation(adapter, config, layer, tensor)
    if change.whole:
        source, name, tied = adapter, change.whole, False
    elif weights:
        source, (name, tied) = weights, choose_matrix(weights, layer, tensor)
    elif base and base.repo and hub.offline():
        raise base.lacks("weights")
    else:
        found = f"{base} has no full weights" if base else "it names no base model"
        raise WordtraceError(
            f"{adapter.place} is an adapter, and {found}. "
            "Name the model that it was trained on with `base:` in study.yml."
        )
    ids, values, height = _read(source, name, ids)
    adapted = change.add_lora(ids, change.set_tokens(ids, values), height)
    changed = bool(change)
    if tied and layer == "output" and not change:  # Trainable tokens follow the tie.
        inputs = saved_adaptation(adapter, config, "input")
        adapted, changed = inputs.set_tokens(ids, values), inputs.has_tokens

    kind = "LoRA" if config.get("peft_type", "LORA") == "LORA" else "PEFT"
    if changed:
        notes = [f"The {kind} adapter's {layer} embeddings are applied to the base model's."]
    else:
        notes = [f"The {kind} adapter changes no {layer} embeddings: they are the base model's."]
    if tied:
        notes.append("The base model's input and output embeddings are tied.")
    return TokenRows(ids, adapted, adapter.name, tuple(notes))


def _read(weights: WeightSet, name: str, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """The ids inside the matrix, their rows, and the matrix's height."""
    matrix = weights.tensor(name)
    height, width = matrix.shape if len(matrix.shape) == 2 else (0, 0)
    if width > MAX_WIDTH:
        raise WordtraceError(
            f"{name} in {weights} has {width:,} dimensions, over the limit of {MAX_WIDTH:,}."
        )
    ids = ids[(ids >= 0) & (ids < height)]
    return ids, matrix.rows(ids), height
