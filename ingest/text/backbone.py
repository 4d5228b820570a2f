"""Loading a checkpoint, or a LoRA adapter on its base, as a transformer without its head."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from wordtrace.base.extras import require
from wordtrace.errors import NotFoundError, WordtraceError
from wordtrace.ingest.checkpoints.places import ADAPTER_CONFIG, Place
from wordtrace.ingest.text.loading import any_config, from_checkpoint, loading, no_config, ready

_MORE_STATES = ("albert", "canine", "funnel")  # They may have more than their config counts.
_PEFT_PREFIX = "base_model.model."


def check_hidden_layers(place: Place, layers: Sequence[int], base: Place | None = None) -> None:
    """Refuse what a checkpoint's config rules out, before any of its weights are downloaded."""
    transformers = require("transformers", "torch")
    model = base if base and place.read(ADAPTER_CONFIG) is not None else place
    if (settings := model.config()) is None:
        if model is place and place.read(ADAPTER_CONFIG) is not None:
            raise no_base(place)
        raise no_config(model)
    kind = settings.get("model_type")
    if not isinstance(kind, str) or kind not in transformers.CONFIG_MAPPING:
        raise WordtraceError(
            f"{model} is of a type that transformers lacks ({kind}), and wordtrace runs no custom "
            "code. Upgrade transformers, or set `layer: input` in study.yml."
        )
    with loading(model):
        config = transformers.CONFIG_MAPPING[kind].from_dict(settings)
    if config.is_encoder_decoder and model is base:
        raise _no_decoders(model)
    depth = getattr(config, "num_hidden_layers", None)
    if isinstance(depth, int) and kind not in _MORE_STATES:
        for layer in layers:
            if not 0 <= layer <= depth:
                raise no_such_layer(model, layer, depth)


def no_such_layer(model: object, layer: int, depth: int) -> WordtraceError:
    return WordtraceError(
        f"{model} has layers 0 to {depth}, so no layer {layer}. Change `layer:` in study.yml."
    )


def load_backbone(folder: Path, base: Path | None = None, *, name: str | None = None) -> Any:
    """The model, or its encoder, in float32 and in evaluation mode, on a GPU if there is one.

    `folder` may be a trainer's single file. `name` is what messages call it.
    """
    require("torch", "torch")
    name = name or folder.name
    with loading(name, folder, base) as transformers:
        if (folder / ADAPTER_CONFIG).is_file():
            model = adapted(transformers, folder, base).base_model
        else:
            config = any_config(transformers, folder)
            model = _load(transformers.AutoModel, folder, config, name).base_model
            if _is_encoder_decoder(model):
                model = model.get_encoder()
    if model.main_input_name != "input_ids":
        raise WordtraceError(f"{name} does not read text. Set `layer: input` in study.yml.")
    return ready(model, name)


def _config(transformers: Any, folder: Path) -> Any:
    """The configuration of a causal or masked model."""
    config = any_config(transformers, folder)
    if config.is_encoder_decoder:
        raise _no_decoders(folder.name)
    return config


def _is_encoder_decoder(model: Any) -> bool:
    """An encoder that was saved alone, as T5's often is, loads with a decoder too."""
    return hasattr(model, "encoder") and hasattr(model, "decoder")


def _load(auto_class: Any, folder: Path, config: Any, name: str) -> Any:
    model, random = from_checkpoint(auto_class, folder, config)
    if needed := _in_backbone(model, random):
        raise WordtraceError(
            f"{name} lacks weights that hidden layers need, or has them in another shape than "
            f"config.json says: {needed[0]} ({len(needed)} in all). "
            "Use whole checkpoints, or set `layer: input` in study.yml."
        )
    return model


def adapted(transformers: Any, folder: Path, base: Path | None) -> Any:
    peft = require("peft", "torch")
    if base is None:
        raise no_base(folder.name)
    if not any(folder.glob("adapter_model.*")):
        raise NotFoundError(f"{folder.name} has no adapter_model.safetensors or adapter_model.bin.")
    settings = peft.PeftConfig.from_pretrained(str(folder))
    if not isinstance(settings, peft.LoraConfig):
        raise WordtraceError(
            f"{folder.name} is not a LoRA adapter, the only kind that can be read."
        )
    settings.task_type = None
    weights = peft.load_peft_weights(str(folder), device="cpu")

    # An adapter names its modules as they were in training: under a head, or without one.
    config = _config(transformers, base)
    prefix = transformers.MODEL_MAPPING[type(config)].base_model_prefix
    if not any(key.startswith(f"{_PEFT_PREFIX}{prefix}.") for key in weights):
        auto_class = transformers.AutoModel
    elif type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING:
        auto_class = transformers.AutoModelForMaskedLM
    else:
        auto_class = transformers.AutoModelForCausalLM
    model = _load(auto_class, base, config, base.name)

    embeddings = model.get_input_embeddings()
    name = next(name for name, module in model.named_modules() if module is embeddings)
    for key, saved in weights.items():
        if key.startswith(f"{_PEFT_PREFIX}{name}.") and key.endswith(".weight") and saved.ndim == 2:
            model.resize_token_embeddings(len(saved), mean_resizing=False)

    report = peft.set_peft_model_state_dict(peft.PeftModel(model, settings), weights)
    unmatched = [*report.unexpected_keys, *(key for key in report.missing_keys if "lora_" in key)]
    if unmatched := _in_backbone(model, (key.removeprefix(_PEFT_PREFIX) for key in unmatched)):
        raise WordtraceError(
            f"The adapter {folder.name} does not fit its base model: only one of them has "
            f"{unmatched[0]}. Check `base:` in study.yml."
        )
    return model


def _in_backbone(model: Any, keys: Iterable[str]) -> list[str]:
    """Those of the weights that hidden states depend on."""
    prefix = "" if model.base_model is model else f"{model.base_model_prefix}."
    unused = (f"{prefix}decoder.",) if _is_encoder_decoder(model.base_model) else ()
    needed = (key for key in keys if key.startswith(prefix) and not key.startswith(unused))
    return sorted(key for key in needed if "pooler." not in key)


def no_base(adapter: object) -> WordtraceError:
    return WordtraceError(f"{adapter} is an adapter. Name its model with `base:` in study.yml.")


def _no_decoders(model: object) -> WordtraceError:
    return WordtraceError(
        f"{model} is an encoder-decoder model. Only its encoder's layers can be read, and only "
        "from full weights: merge any adapter with peft's merge_and_unload()."
    )
