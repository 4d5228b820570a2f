"""Embedding rows out of a torch model that is in memory."""

from collections.abc import Iterator
from typing import Any, cast

import numpy as np

from wordtrace.errors import WordtraceError
from wordtrace.ingest.checkpoints.lora import Adaptation
from wordtrace.ingest.checkpoints.weights import Layer, find_module


def live_rows(model: Any, layer: str, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ids that are inside the embedding matrix, and their rows as its adapters leave them."""
    import torch

    with torch.no_grad():
        module = model if isinstance(model, torch.Tensor) else _module(model, cast(Layer, layer))
        changes = list(_changes(module, layer))
        weight = _matrix(module)
        held = ids[ids < len(weight)]
        values = _array(weight[torch.as_tensor(held, device=weight.device)])
        for change in changes:
            values = change.add_lora(held, change.set_tokens(held, values), len(weight))
        return held, values


def _module(model: Any, layer: Layer) -> Any:
    """The layer's module in a model, or the module itself if it can be that layer."""
    import torch

    for wrapped in ("module", "_orig_mod", "module"):  # As DDP and torch.compile wrap a model.
        if isinstance(getattr(model, wrapped, None), torch.nn.Module):
            model = getattr(model, wrapped)
    if not isinstance(model, torch.nn.Module):
        raise _no_matrix()
    if getter := getattr(model, f"get_{layer}_embeddings", None):
        module = getter()
    elif hasattr(model, "weight"):
        inner = _innermost(model)
        other = torch.nn.Linear if layer == "input" else torch.nn.Embedding
        if isinstance(inner, other):
            raise WordtraceError(
                f"The Recorder was given an nn.{other.__name__}, and study.yml asks for "
                f"`layer: {layer}`. Pass the whole model, or that layer's module or weight."
            )
        module = model
    else:
        modules = {
            n: m for n, m in model.named_modules(remove_duplicate=False) if hasattr(m, "weight")
        }
        name = find_module(modules, layer, "The model")
        module = modules[name] if name else None
        inputs = find_module(modules, "input", "The model")
        if module is not None and inputs and 2 * len(module.weight) <= len(modules[inputs].weight):
            module = None  # Its rows are classes, not tokens.
    if module is None:
        raise WordtraceError(
            f"The model has no {layer} embeddings that wordtrace can find. Pass their module or "
            "weight to the Recorder, or change `layer:` in study.yml."
        )
    return module


def _innermost(module: Any) -> Any:
    """The plain layer under peft's wrappers, or the copy that is trained in its place."""
    while True:
        own = getattr(module, "_modules", {})
        copies = [
            own["modules_to_save"][n]
            for n in _active(module)
            if n in own.get("modules_to_save", ())
        ]
        inner = [*copies, *map(own.get, ("token_adapter", "base_layer", "original_module"))]
        if (found := next((one for one in inner if one is not None), None)) is None:
            return module
        module = found


def _active(module: Any) -> list[str]:
    """The adapters that are switched on and not yet merged into the weights."""
    if not hasattr(module, "active_adapters") or getattr(module, "disable_adapters", False):
        return []
    return [n for n in module.active_adapters if n not in getattr(module, "merged_adapters", ())]


def _changes(module: Any, layer: str) -> Iterator[Adaptation]:
    """Each active adapter's tensors, under the names that they have when peft saves them."""
    if hasattr(module, "token_adapter"):
        module = module.token_adapter
    if not hasattr(module, "base_layer"):
        return
    yield from _changes(module.base_layer, layer)
    tensors = dict(module.named_parameters(remove_duplicate=False))
    for adapter in _active(module):
        parts = {
            f"{key}.".replace(f".{adapter}.", ".")[:-1]: key
            for key in tensors
            if key.split(".")[1:2] == [adapter] and not key.endswith("bias")
        }
        config: dict[str, Any] = {
            "token_indices": getattr(module, "token_indices", {}).get(adapter)
        }
        if adapter in getattr(module, "lora_alpha", ()):
            config["lora_alpha"] = module.scaling[adapter] * module.r[adapter]
            variant = type(getattr(module, "lora_variant", {}).get(adapter)).__name__
            config["alora_invocation_tokens"] = variant.startswith("ALora")
        yield Adaptation(
            parts,
            lambda key: _array(_whole(tensors[key])),
            config,
            adapter=f"the adapter {adapter!r}",
            layer=layer,
        )


def _matrix(module: Any) -> Any:
    import torch

    plain = _innermost(module)
    weight = plain if isinstance(plain, torch.Tensor) else getattr(plain, "weight", None)
    if weight is None or weight.ndim != 2 or not weight.numel():
        raise _no_matrix()
    if not weight.is_floating_point():
        raise WordtraceError("The embedding matrix is quantized, and cannot be recorded.")
    return _whole(weight)


def _whole(tensor: Any) -> Any:
    return tensor.full_tensor() if hasattr(tensor, "full_tensor") else tensor


def _array(tensor: Any) -> np.ndarray:
    return tensor.detach().float().cpu().numpy()


def _no_matrix() -> WordtraceError:
    return WordtraceError(
        "Can't find the whole embedding matrix. Pass a transformers model, an embedding "
        "module or its weight. Under DeepSpeed ZeRO-3 or FSDP 1, gather it first."
    )
