"""What a PEFT adapter changes in one embedding matrix, whether it is saved or in memory."""

import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from wordtrace.errors import WordtraceError
from wordtrace.ingest.checkpoints.places import ADAPTER_CONFIG
from wordtrace.ingest.checkpoints.states import unwrapped
from wordtrace.ingest.checkpoints.weights import Layer, WeightSet, find_module

# A key is a module's name, then the part that the adapter stores for it.
KEY = re.compile(
    r"(?:base_model\.model\.)?(?P<module>.+?)\.(?P<part>"
    r"(?:base_layer|original_module|modules_to_save|token_adapter|trainable_tokens_|lora_).*"
    r"|[^.]+)"
)
WHOLE = (
    "modules_to_save.weight",
    "weight",
    "base_layer.weight",
    "token_adapter.base_layer.weight",
    "original_module.weight",
)
TOKENS = ("token_adapter.trainable_tokens_delta", "trainable_tokens_delta")
EMBEDDING = ("lora_embedding_A", "lora_embedding_B")
LINEAR = ("lora_A.weight", "lora_B.weight")
# These ways to start an adapter also subtract from the base model's weights.
CHANGES_BASE = ("pissa", "olora", "corda", "loftq", "lora_ga")


class Adaptation:
    """An adapter's tensors for one module. False if there are none.

    `parts` gives the key of each tensor by peft's name for it, and `load` the tensor for a key.
    `config` is as in adapter_config.json.
    """

    def __init__(
        self,
        parts: dict[str, str],
        load: Callable[[str], np.ndarray],
        config: dict[str, Any],
        *,
        adapter: object,
        layer: str,
        module: str = "",
    ) -> None:
        self._parts, self._load, self._config = parts, load, config
        self._adapter, self._layer, self._module = adapter, layer, module
        if unknown := sorted(parts.keys() - {*WHOLE, *TOKENS, *EMBEDDING, *LINEAR}):
            raise self._refusal(f"it uses {unknown[0]!r}")

    def __bool__(self) -> bool:
        return bool(self._parts)

    @property
    def whole(self) -> str | None:
        """The tensor that takes the place of the base model's matrix."""
        return self._first(WHOLE)

    @property
    def has_tokens(self) -> bool:
        return self._first(TOKENS) is not None

    def set_tokens(self, ids: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Put in the rows of trainable tokens, which replace the old ones."""
        if not (key := self._first(TOKENS)):
            return values
        indices = self._config.get("trainable_token_indices") or self._config.get("token_indices")
        if isinstance(indices, dict):
            own = [value for name, value in indices.items() if self._module.endswith(name)]
            tied = indices.get(find_module(indices, "input", ADAPTER_CONFIG))
            indices = own[0] if own else tied
        rows = self._load(key)
        listed = isinstance(indices, list) and all(type(index) is int for index in indices)
        if not (listed and indices and rows.shape == (len(indices), values.shape[1])):
            raise self._refusal(f"its trainable tokens do not fit {ADAPTER_CONFIG}")
        _, here, there = np.intersect1d(ids, indices, return_indices=True)
        values = values.astype(np.float32, copy=False)
        values[here] = rows[there]
        return values

    def add_lora(self, ids: np.ndarray, values: np.ndarray, height: int) -> np.ndarray:
        """Add scale × B A in float32, where a small update is not lost to rounding."""
        names = EMBEDDING if self._first(EMBEDDING) else LINEAR
        if not self._first(names):
            return values
        if not all(name in self._parts for name in names):
            raise self._refusal("one of its two LoRA matrices is missing")
        start = str(self._config.get("init_lora_weights")).lower()
        if names is LINEAR and start.startswith(CHANGES_BASE) and not self.whole:
            raise self._refusal(f"init_lora_weights={start} also changes the base model")
        if self._config.get("alora_invocation_tokens"):
            raise self._refusal("an activated LoRA applies to only some positions")
        a, b = (self._load(self._parts[name]) for name in names)
        tall, wide = (a.T, b.T) if names is EMBEDDING else (b, a)
        if tall.shape != (height, len(wide)) or wide.shape[1] != values.shape[1]:
            raise self._refusal(
                f"it is made for a matrix of {len(tall)} × {wide.shape[1]}, and the base model's "
                f"is {height} × {values.shape[1]} (check `base:` in study.yml)"
            )
        scale, wide = self._scale(len(wide)), wide.astype(np.float64)
        values = values.astype(np.float32, copy=False)
        # In float64, a row's rounded result does not depend on which rows are read with it.
        with np.errstate(all="ignore"):
            for at in range(0, len(ids), 1024):
                values[at : at + 1024] += tall[ids[at : at + 1024]] @ wide * scale
        return values

    def _scale(self, rank: int) -> float:
        alpha = self._config.get("lora_alpha", 8)
        try:
            for pattern, value in dict(self._config.get("alpha_pattern") or {}).items():
                if re.fullmatch(rf"(.*\.)?({pattern})", self._module):
                    alpha = value
                    break
            return float(alpha) / (math.sqrt(rank) if self._config.get("use_rslora") else rank)
        except re.error, TypeError, ValueError, OverflowError:
            raise self._refusal(f"the alpha in {ADAPTER_CONFIG} makes no sense") from None

    def _first(self, parts: tuple[str, ...]) -> str | None:
        return next((self._parts[part] for part in parts if part in self._parts), None)

    def _refusal(self, why: str) -> WordtraceError:
        return WordtraceError(
            f"Cannot apply {self._adapter} to the {self._layer} embeddings: {why}. "
            "Merge it with peft's merge_and_unload(), and study the result."
        )


def saved_adaptation(
    adapter: WeightSet, config: dict[str, Any], layer: Layer, tensor: str | None = None
) -> Adaptation:
    """What an adapter's weight file holds for a layer, or for the module of a named tensor."""
    modules: dict[str, dict[str, str]] = {}
    for key in adapter.files:
        if (match := KEY.fullmatch(unwrapped(key))) and not key.endswith("bias"):
            modules.setdefault(match["module"], {})[match["part"]] = key
            # Other methods keep their weights in submodules with names of their own.
            if config.get("peft_type", "LORA") != "LORA":
                parent, _, child = match["module"].rpartition(".")
                if child not in ("decoder", "word_embeddings"):
                    modules.setdefault(parent, {})[f"{child}.{match['part']}"] = key
    if tensor is None:
        module = find_module(modules, layer, adapter) or ""
    else:  # A base model may be saved without the prefix that its modules have once loaded.
        wanted = f".{tensor.removesuffix('.weight')}"
        module = next((name for name in modules if f".{name}".endswith(wanted)), "")
    return Adaptation(
        modules.get(module, {}) if module else {},
        lambda key: adapter.tensor(key).rows(),
        config,
        adapter=adapter,
        layer=layer,
        module=module,
    )
