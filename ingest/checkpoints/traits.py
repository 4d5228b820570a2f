"""What a checkpoint's other tensors and its trainer's state say about it."""

import hashlib
from contextlib import suppress
from typing import Any

from wordtrace.errors import WordtraceError
from wordtrace.ingest.checkpoints.distributed import SplitTensor
from wordtrace.ingest.checkpoints.places import ADAPTER_WEIGHTS, Place
from wordtrace.ingest.checkpoints.tensors import Tensor
from wordtrace.ingest.checkpoints.weights import model_weights, open_weights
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
    """A folder's trainer_state.json. A damaged one is passed over, as the weights need none."""
    with suppress(WordtraceError):
        return (place.folder and not place.file and place.read_json("trainer_state.json")) or {}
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
    adapter = None if place.file else open_weights(place, ADAPTER_WEIGHTS)
    if weights := adapter or model_weights(place):
        names = sorted(weights.files)
        most = LOCAL_TENSORS if place.folder else HUB_TENSORS
        for name in names[:: -(1 + len(names) // most)]:
            sample.update(_middle(weights.tensor(name)))
    return sample.hexdigest()[:24]


def _middle(tensor: Tensor | SplitTensor) -> bytes:
    block = tensor if isinstance(tensor, Tensor) else tensor.blocks[0][1]
    start = (block.start + block.stop) // 2
    return block.file.read(start, min(SAMPLE_BYTES, block.stop - start))
