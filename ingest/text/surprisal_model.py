"""Loading a checkpoint, or a LoRA adapter on its base, with the head that it was trained with."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from wordtrace.base.extras import require
from wordtrace.errors import WordtraceError
from wordtrace.ingest.text.backbone import _LOADING, _LOCAL, _adapted, _config, _quiet

LEAVE_OUT = "Use whole checkpoints of a language model, or take `surprisal:` out of study.yml."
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


def load_language_model(folder: Path, base: Path | None = None) -> Any:
    """The model in float32 and in evaluation mode, on a GPU if there is one.

    Its `base_model` is what `load_backbone` gives, so one load serves hidden layers too.
    """
    torch = require("torch", "torch")
    transformers = require("transformers", "torch")
    with _LOADING, _quiet(transformers.logging):
        try:
            if (folder / "adapter_config.json").is_file():
                model = _adapted_with_head(transformers, folder, base)
            else:
                model = _with_head(transformers, folder)
        except WordtraceError:
            raise
        except Exception as error:  # the libraries share no base class for a bad file
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            raise WordtraceError(f"{folder} cannot be loaded with its head: {cause}") from error
    return model.to("cuda" if torch.cuda.is_available() else "cpu").eval()


def _with_head(transformers: Any, folder: Path, dtype: str = "float32") -> Any:
    config = _config(transformers, folder)
    classes = config.architectures or []
    masked = type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING and not (
        getattr(config, "is_decoder", False) or getattr(config, "causal", False)
    )
    # Loaded as a causal model, a classifier with tied embeddings would lack no weight.
    if not masked and classes and not any(map(_LANGUAGE_MODEL.search, classes)):
        raise WordtraceError(f"{folder} is a {classes[0]}, which predicts no words. {LEAVE_OUT}")
    auto_class = transformers.AutoModelForMaskedLM if masked else transformers.AutoModelForCausalLM
    model, report = auto_class.from_pretrained(
        folder, config=config, dtype=dtype, output_loading_info=True, **_LOCAL
    )
    if missing := sorted(report["missing_keys"]):
        raise WordtraceError(
            f"{folder} lacks weights that surprisal needs: {missing[0]} ({len(missing)} in all). "
            + LEAVE_OUT
        )
    return model


def _adapted_with_head(transformers: Any, folder: Path, base: Path | None) -> Any:
    model = _adapted(transformers, folder, base)
    assert base is not None
    # This checks the base's head. Weights in their stored type are mapped, and not copied.
    plain = _with_head(transformers, base, "auto")
    peft = require("peft", "torch")
    task = peft.PeftConfig.from_pretrained(str(folder)).task_type
    if type(model) is not type(plain) or task not in (None, "CAUSAL_LM"):
        raise WordtraceError(
            f"The adapter {folder} was not trained with the language-modelling head of {base}. "
            + LEAVE_OUT
        )
    if model.config.vocab_size > plain.config.vocab_size and not plain.config.tie_word_embeddings:
        head = model.get_output_embeddings()
        name = next(name for name, module in model.named_modules() if module is head)
        saved = peft.load_peft_weights(str(folder), device="cpu")
        if not any(key.endswith((f"{name}.weight", f"{name}.base_layer.weight")) for key in saved):
            raise WordtraceError(
                f"The adapter {folder} adds tokens, but lacks their rows of {name}. {LEAVE_OUT}"
            )
    return model
