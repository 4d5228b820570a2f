"""Embedding rows out of a torch model that is in memory."""

from typing import Any

import numpy as np

from wordtrace.errors import WordtraceError


def live_rows(model: Any, layer: str, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ids that are inside the embedding matrix, and their rows."""
    import torch

    while isinstance(getattr(model, "module", None), torch.nn.Module):  # As DDP wraps a model.
        model = model.module
    if getter := getattr(model, f"get_{layer}_embeddings", None):
        model = getter()
    with torch.no_grad():
        weight = _weight(model)
        held = ids[ids < len(weight)]
        rows = weight[torch.as_tensor(held, device=weight.device)]
        return held, rows.to("cpu", torch.float32).numpy()


def _weight(module: Any) -> Any:
    import torch

    def whole(tensor: Any) -> Any:
        return tensor.full_tensor() if hasattr(tensor, "full_tensor") else tensor

    weight = module if isinstance(module, torch.Tensor) else getattr(module, "weight", None)
    if weight is None or weight.ndim != 2 or not weight.numel():
        raise WordtraceError(
            "Can't find the whole embedding matrix. Pass a transformers model, an embedding "
            "module or its weight. Under DeepSpeed ZeRO-3 or FSDP 1, gather it first."
        )
    weight = whole(weight)
    if hasattr(module, "get_delta_weight") and not module.merged:  # A LoRA layer.
        adapted = {*module.lora_A, *module.lora_embedding_A}
        for adapter in adapted.intersection(module.active_adapters):
            weight = weight + whole(module.get_delta_weight(adapter))
    return weight
