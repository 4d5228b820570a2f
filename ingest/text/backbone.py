"""Loading a checkpoint, or a LoRA adapter on its base, as a transformer without its head."""

import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from wordtrace.base.extras import require
from wordtrace.errors import NotFoundError, WordtraceError

_LOADING = threading.Lock()  # transformers changes global state while it loads
_LOCAL = {"local_files_only": True, "trust_remote_code": False}
_PEFT_PREFIX = "base_model.model."


def load_backbone(folder: Path, base: Path | None = None) -> Any:
    """The model in float32 and in evaluation mode, on a GPU if there is one."""
    torch = require("torch", "torch")
    transformers = require("transformers", "torch")
    with _LOADING, _quiet(transformers.logging):
        try:
            if (folder / "adapter_config.json").is_file():
                model = _adapted(transformers, folder, base)
            else:
                model = _load(transformers.AutoModel, folder, _config(transformers, folder))
        except WordtraceError:
            raise
        except Exception as error:  # the libraries share no base class for a bad file
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            raise WordtraceError(f"{folder} cannot be loaded as a model: {cause}") from error
    return model.base_model.to("cuda" if torch.cuda.is_available() else "cpu").eval()


def _config(transformers: Any, folder: Path) -> Any:
    """The checkpoint's configuration, or the one that it shares with its siblings."""
    home = next((f for f in (folder, folder.parent) if (f / "config.json").is_file()), None)
    if home is None:
        raise NotFoundError(
            f"{folder} has no config.json, which hidden layers need. "
            "Add it, or set `layer: input` in study.yml."
        )
    config = transformers.AutoConfig.from_pretrained(home, **_LOCAL)
    if config.is_encoder_decoder:
        raise WordtraceError(
            f"{folder} is an encoder-decoder model. Hidden layers are read from causal and masked "
            "models only: set `layer: input` in study.yml."
        )
    return config


def _load(auto_class: Any, folder: Path, config: Any) -> Any:
    model, report = auto_class.from_pretrained(
        folder,
        config=config,
        dtype="float32",
        output_loading_info=True,
        ignore_mismatched_sizes=True,
        **_LOCAL,
    )
    random = [*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])]
    if needed := _in_backbone(model, random):
        raise WordtraceError(
            f"{folder} lacks weights that hidden layers need, or has them in another shape than "
            f"config.json says: {needed[0]} ({len(needed)} in all). "
            "Use whole checkpoints, or set `layer: input` in study.yml."
        )
    return model


def _adapted(transformers: Any, folder: Path, base: Path | None) -> Any:
    peft = require("peft", "torch")
    if base is None:
        raise WordtraceError(f"{folder} is an adapter. Name its model with `base:` in study.yml.")
    if not any(folder.glob("adapter_model.*")):
        raise NotFoundError(f"{folder} has no adapter_model.safetensors or adapter_model.bin.")
    settings = peft.PeftConfig.from_pretrained(str(folder))
    if not isinstance(settings, peft.LoraConfig):
        raise WordtraceError(f"{folder} is not a LoRA adapter, the only kind that can be read.")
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
    model = _load(auto_class, base, config)

    embeddings = model.get_input_embeddings()
    name = next(name for name, module in model.named_modules() if module is embeddings)
    for key, saved in weights.items():
        if key.startswith(f"{_PEFT_PREFIX}{name}.") and key.endswith(".weight") and saved.ndim == 2:
            model.resize_token_embeddings(len(saved), mean_resizing=False)

    report = peft.set_peft_model_state_dict(peft.PeftModel(model, settings), weights)
    unmatched = [*report.unexpected_keys, *(key for key in report.missing_keys if "lora_" in key)]
    if unmatched := _in_backbone(model, (key.removeprefix(_PEFT_PREFIX) for key in unmatched)):
        raise WordtraceError(
            f"The adapter {folder} does not fit the model {base}: only one of them has "
            f"{unmatched[0]}. Check `base:` in study.yml."
        )
    return model


def _in_backbone(model: Any, keys: Iterable[str]) -> list[str]:
    """Those of the weights that hidden states depend on."""
    prefix = "" if model.base_model is model else f"{model.base_model_prefix}."
    return sorted(key for key in keys if key.startswith(prefix) and "pooler." not in key)


@contextmanager
def _quiet(logging: Any) -> Iterator[None]:
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    with warnings.catch_warnings(action="ignore"):
        logging.set_verbosity(logging.CRITICAL)
        logging.disable_progress_bar()
        try:
            yield
        finally:
            logging.set_verbosity(verbosity)
            if had_bars:
                logging.enable_progress_bar()
