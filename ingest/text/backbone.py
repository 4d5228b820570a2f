"""Loading a checkpoint, or a LoRA adapter on its base, as a transformer without its head."""

import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import Any

from wordtrace.base.extras import require
from wordtrace.errors import NotFoundError, WordtraceError
from wordtrace.ingest.checkpoints.places import ADAPTER_CONFIG, WEIGHTS, Place
from wordtrace.ingest.checkpoints.states import unwrapped
from wordtrace.ingest.checkpoints.tensors import DTYPES
from wordtrace.ingest.checkpoints.weights import WeightSet, model_weights

_LOADING = threading.Lock()  # transformers changes global state while it loads
_LOCAL = {"local_files_only": True, "trust_remote_code": False}
_MORE_STATES = ("albert", "canine", "funnel")  # They may have more than their config counts.
_PEFT_PREFIX = "base_model.model."


def check_hidden_layers(place: Place, layers: Sequence[int], base: Place | None = None) -> None:
    """Refuse what a checkpoint's config rules out, before any of its weights are downloaded."""
    transformers = require("transformers", "torch")
    model = base if base and place.read(ADAPTER_CONFIG) is not None else place
    if (settings := model.config()) is None:
        if model is place and place.read(ADAPTER_CONFIG) is not None:
            raise _no_base(place)
        raise _no_config(model)
    kind = settings.get("model_type")
    if not isinstance(kind, str) or kind not in transformers.CONFIG_MAPPING:
        raise WordtraceError(
            f"{model} is of a type that transformers lacks ({kind}), and wordtrace runs no custom "
            "code. Upgrade transformers, or set `layer: input` in study.yml."
        )
    with _LOADING, _quiet(transformers.logging), _explained(model):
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
    torch = require("torch", "torch")
    transformers = require("transformers", "torch")
    name = name or folder.name
    with _LOADING, _quiet(transformers.logging), _explained(name, folder, base):
        if (folder / ADAPTER_CONFIG).is_file():
            model = _adapted(transformers, folder, base).base_model
        else:
            config = _any_config(transformers, folder)
            model = _load(transformers.AutoModel, folder, config, name).base_model
            if _is_encoder_decoder(model):
                model = model.get_encoder()
    if model.main_input_name != "input_ids":
        raise WordtraceError(f"{name} does not read text. Set `layer: input` in study.yml.")
    model.name_or_path = name
    return model.to("cuda" if torch.cuda.is_available() else "cpu").eval()


def from_checkpoint(auto_class: Any, path: Path, config: Any, **options: Any) -> tuple[Any, Any]:
    """A model in float32, and transformers' report on loading it, from any format that we read."""
    options |= {"config": config, "dtype": "float32", "output_loading_info": True, **_LOCAL}
    weights = model_weights(Place(path.parent, file=path.name) if path.is_file() else Place(path))
    if not weights or (weights.name in WEIGHTS and all(unwrapped(n) == n for n in weights.files)):
        return auto_class.from_pretrained(path.parent if path.is_file() else path, **options)
    torch = require("torch", "torch")
    with torch.device("meta"):
        model_class = type(auto_class.from_config(config))
    names = _own_names(weights, model_class.base_model_prefix)
    tensors = {name: weights.tensor(stored) for name, stored in names.items()}
    state = {n: torch.from_numpy(t.array()) for n, t in tensors.items() if t.dtype in DTYPES}
    return model_class.from_pretrained(None, state_dict=state, **options)


def _own_names(weights: WeightSet, backbone: str) -> dict[str, str]:
    """transformers' name for each stored weight, which lacks those of a trainer's own modules."""
    *path, _, _ = unwrapped(weights.find("input") or "..").split(".")
    names = {unwrapped(stored): stored for stored in weights.files}
    if backbone in path:
        outer = path[: len(path) - 1 - path[::-1].index(backbone)]
    else:
        levels = zip(*(name.split(".")[:-1] for name in names), strict=False)
        outer = [level[0] for level in takewhile(lambda level: len(set(level)) == 1, levels)]
    prefix = "".join(f"{part}." for part in outer)
    return {n.removeprefix(prefix): stored for n, stored in names.items() if n.startswith(prefix)}


def _any_config(transformers: Any, folder: Path) -> Any:
    """The checkpoint's configuration, or the one that it shares with its siblings."""
    home = next((f for f in (folder, folder.parent) if (f / "config.json").is_file()), None)
    if home is None:
        raise _no_config(folder.name)
    return transformers.AutoConfig.from_pretrained(home, **_LOCAL)


def _config(transformers: Any, folder: Path) -> Any:
    """The configuration of a causal or masked model."""
    config = _any_config(transformers, folder)
    if config.is_encoder_decoder:
        raise _no_decoders(folder.name)
    return config


def _is_encoder_decoder(model: Any) -> bool:
    """An encoder that was saved alone, as T5's often is, loads with a decoder too."""
    return hasattr(model, "encoder") and hasattr(model, "decoder")


def _load(auto_class: Any, folder: Path, config: Any, name: str) -> Any:
    model, report = from_checkpoint(auto_class, folder, config, ignore_mismatched_sizes=True)
    random = [*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])]
    if needed := _in_backbone(model, random):
        raise WordtraceError(
            f"{name} lacks weights that hidden layers need, or has them in another shape than "
            f"config.json says: {needed[0]} ({len(needed)} in all). "
            "Use whole checkpoints, or set `layer: input` in study.yml."
        )
    return model


def _adapted(transformers: Any, folder: Path, base: Path | None) -> Any:
    peft = require("peft", "torch")
    if base is None:
        raise _no_base(folder.name)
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


def _no_base(adapter: object) -> WordtraceError:
    return WordtraceError(f"{adapter} is an adapter. Name its model with `base:` in study.yml.")


def _no_config(model: object) -> WordtraceError:
    return NotFoundError(
        f"{model} has no config.json, which hidden layers need. "
        "Add it, or set `layer: input` in study.yml."
    )


def _no_decoders(model: object) -> WordtraceError:
    return WordtraceError(
        f"{model} is an encoder-decoder model. Only its encoder's layers can be read, and only "
        "from full weights: merge any adapter with peft's merge_and_unload()."
    )


@contextmanager
def _explained(name: object, *paths: Path | None) -> Iterator[None]:
    """Turn a library's error into one line, without this machine's paths."""
    try:
        yield
    except WordtraceError:
        raise
    except Exception as error:  # the libraries share no base class for a bad file
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        for path in filter(None, paths):
            cause = cause.replace(str(path), path.name).replace(str(path.parent), path.parent.name)
        raise WordtraceError(f"{name} cannot be loaded as a model: {cause}") from error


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
