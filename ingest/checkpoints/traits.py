"""What a checkpoint's other tensors and its trainer's state say about it."""

import hashlib
from contextlib import suppress
from typing import Any

from wordtrace.errors import WordtraceError
from wordtrace.ingest.checkpoints.places import ADAPTER_WEIGHTS, WEIGHTS, Place
from wordtrace.ingest.checkpoints.weights import open_weights
from wordtrace.ingest.store.catalog import Traits, digest

LOCAL_TENSORS, HUB_TENSORS, SAMPLE_BYTES = 24, 6, 512


def traits_of(place: Place) -> Traits:
    state = trainer_state(place)
    seen = state.get("num_input_tokens_seen")
    return Traits(
        _sample(place),
        max(log_of(state).items(), default=None),
        seen if isinstance(seen, int) and 0 < seen < 2**63 else None,
    )


def trainer_state(place: Place) -> dict[str, Any]:
    """A folder's trainer_state.json. The weights serve without it, so a damaged one is passed over."""
    with suppress(WordtraceError):
        return (place.folder and place.read_json("trainer_state.json")) or {}
    return {}


def log_of(state: dict[str, Any]) -> dict[int, str]:
    """A digest of what was logged at each step, without the timings."""
    history = state.get("log_history")
    return {
        entry["step"]: digest(entry["loss"], entry.get("grad_norm"), entry.get("learning_rate"))
        for entry in (history if isinstance(history, list) else ())
        if isinstance(entry, dict) and isinstance(entry.get("step"), int) and "loss" in entry
    }


def _sample(place: Place) -> str:
    """A digest of the middles of some tensors, which is the same in any format of file."""
    sample = hashlib.sha256()
    if weights := open_weights(place, ADAPTER_WEIGHTS if _is_adapter(place) else WEIGHTS):
        names = sorted(weights.files)
        most = LOCAL_TENSORS if place.folder else HUB_TENSORS
        for name in names[:: -(1 + len(names) // most)]:
            tensor = weights.tensor(name)
            start = (tensor.start + tensor.stop) // 2
            sample.update(tensor.file.read(start, min(SAMPLE_BYTES, tensor.stop - start)))
    return sample.hexdigest()[:24]


def _is_adapter(place: Place) -> bool:
    return any(map(place.open, ADAPTER_WEIGHTS))
