"""What a trainer's nested state holds: the model's weights among their copies, and the step."""

import re
from collections.abc import Collection, Mapping
from typing import Any

MAX_NAME = 256
# Lightning's weight averaging puts the average under "state_dict", so the first key comes first.
MODEL_KEYS = (
    "current_model_state",
    "state_dict",
    "model_state_dict",
    "model_state",
    "model",
    "module",
)
# litgpt counts optimizer steps in step_count, and smaller batches in iter_num.
STEP_KEYS = ("global_step", "global_steps", "step_count", "iter_num", "step", "iteration")

# What compiling and distributing a model add to its names.
_WRAPPERS = re.compile(
    r"(?<![^.])(_orig_mod|module|_(forward|original|fsdp_wrapped|checkpoint_wrapped)_module)\."
)
_COPY = re.compile(
    r"(^|[._])(ema|swa|avg|averaged?|averaging|shadow|teacher|optim|optimizers?)([._]|$)", re.I
)


def flatten(state: object) -> dict[tuple[str, ...], object]:
    """What nested dicts hold, by the keys that lead to it."""
    if not isinstance(state, dict):
        return {(): state}
    flat: dict[tuple[str, ...], object] = {}
    # One dict may be under two keys, and is then named after the one that says more.
    keys = sorted(state, key=lambda key: key not in MODEL_KEYS)
    waiting: list[tuple[tuple[str, ...], dict[Any, Any]]] = [((), {k: state[k] for k in keys})]
    seen = {id(state)}
    for path, entries in waiting:
        for key, value in entries.items():
            if not isinstance(key, str) or len(".".join((*path, key))) > MAX_NAME:
                continue
            if not isinstance(value, dict):
                flat[*path, key] = value
            elif id(value) not in seen:
                seen.add(id(value))
                waiting.append(((*path, key), value))
    return flat


def weights(tensors: Collection[tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    """The model's names for its weights, each with the keys that lead to it."""
    names = {".".join(path): path for path in tensors}
    # torch's AveragedModel keeps a count beside its copy of the model.
    counts = [name for name in names if name.endswith("n_averaged")][:16]
    averaged = tuple(f"{name.removesuffix('n_averaged')}module." for name in counts)
    names = {n: path for n, path in names.items() if not is_copy(n) and not n.startswith(averaged)}
    for key in MODEL_KEYS:
        if inside := [path for path in names.values() if len(path) > 1 and path[0] == key]:
            return {".".join(path[1:]): path for path in inside}
    return names


def is_copy(name: str) -> bool:
    """Whether a tensor belongs to an optimizer, or to an average of the weights."""
    return bool(_COPY.search(re.split(r"\.\d+\.", name)[0]))


def unwrapped(name: str) -> str:
    return _WRAPPERS.sub("", name)


def step(entries: Mapping[tuple[str, ...], object]) -> int | None:
    counts = (entries.get((key,)) for key in STEP_KEYS)
    return next((n for n in counts if type(n) is int and 0 <= n < 2**63), None)
