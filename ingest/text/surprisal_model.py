"""Loading a checkpoint, or a LoRA adapter on its base, with the head that it was trained with."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from wordtrace.base.extras import require
from wordtrace.errors import WordtraceError
from wordtrace.ingest.checkpoints.places import ADAPTER_CONFIG
from wordtrace.ingest.text.backbone import adapted, no_base
from wordtrace.ingest.text.loading import any_config, from_checkpoint, loading, ready

LEAVE_OUT = "Use a whole causal or masked model, or take `surprisal:` out of study.yml."
_LANGUAGE_MODEL = re.compile(r"LM|ConditionalGeneration|PreTraining|Decoder$")
_HEAD = re.compile(
    r"lm_head|embed_out|predictions\.|vocab_proj|output_proj|pred_layer|ff_out"
    r"|^(head|output|decoder)\.(weight|bias|dense)"
)


def lacks_head(config: Mapping[str, Any], tensors: Collection[str]) -> str | None:
    """Why a model gives no surprisal, as the end of a sentence, or None if it may.

    `config` is its config.json and `tensors` are its weights' names, so nothing large is fetched.
    """
    classes = config.get("architectures") or []
    if config.get("is_encoder_decoder"):
        return "is an encoder-decoder model"
    if len(tensors) <= 2:
        return "holds only embeddings"
    if any(map(_HEAD.search, tensors)):
        return None
    if classes and not any(map(_LANGUAGE_MODEL.search, classes)):
        return f"is a {classes[0]}, which has no language-modelling head"
    # A causal head may be the input matrix and nothing else. A masked one has weights of its own.
    tied = config.get("tie_word_embeddings", True)
    if not tied or any(name.endswith(("MaskedLM", "PreTraining")) for name in classes):
        return "was saved without its language-modelling head"
    return None


def load_language_model(folder: Path, base: Path | None = None, *, name: str | None = None) -> Any:
    """As `load_backbone`, with the head. Its `base_model` serves for hidden layers too."""
    require("torch", "torch")
    name = name or folder.name
    with loading(name, folder, base) as transformers:
        if (folder / ADAPTER_CONFIG).is_file():
            model = _adapted_with_head(transformers, folder, base, name)
        else:
            model = _with_head(transformers, folder, name)
    return ready(model, name)


def _with_head(transformers: Any, folder: Path, name: str) -> Any:
    config = any_config(transformers, folder)
    if config.is_encoder_decoder:
        raise WordtraceError(f"{name} is an encoder-decoder model. {LEAVE_OUT}")
    classes = config.architectures or []
    masked = type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING and not (
        getattr(config, "is_decoder", False) or getattr(config, "causal", False)
    )
    # Loaded as a causal model, a classifier with tied embeddings would lack no weight.
    if not masked and classes and not any(map(_LANGUAGE_MODEL.search, classes)):
        raise WordtraceError(f"{name} is a {classes[0]}, which predicts no words. {LEAVE_OUT}")
    auto_class = transformers.AutoModelForMaskedLM if masked else transformers.AutoModelForCausalLM
    model, random = from_checkpoint(auto_class, folder, config)
    if random:
        raise WordtraceError(
            f"{name} lacks weights that surprisal needs, or has them in another shape than "
            f"config.json says: {random[0]} ({len(random)} in all). {LEAVE_OUT}"
        )
    return model


def _adapted_with_head(transformers: Any, folder: Path, base: Path | None, name: str) -> Any:
    if base is None:
        raise no_base(name)
    # `adapted` checks only the backbone's weights, so the base is first loaded by itself.
    plain = _with_head(transformers, base, f"The base of {name}")
    kind, config = type(plain), plain.config
    del plain
    model, peft = adapted(transformers, folder, base), require("peft", "torch")
    task = peft.PeftConfig.from_pretrained(str(folder)).task_type
    if type(model) is not kind or task not in (None, "CAUSAL_LM"):
        raise WordtraceError(
            f"The adapter {name} was not trained with the language-modelling head of its base. "
            + LEAVE_OUT
        )
    if model.config.vocab_size > config.vocab_size and not config.tie_word_embeddings:
        head = next(n for n, part in model.named_modules() if part is model.get_output_embeddings())
        saved = peft.load_peft_weights(str(folder), device="cpu")
        if not any(key.endswith((f"{head}.weight", f"{head}.base_layer.weight")) for key in saved):
            raise WordtraceError(
                f"The adapter {name} adds tokens, but lacks their rows of {head}. {LEAVE_OUT}"
            )
    return model
