"""Which files of a folder hold weights, among all that trainers write."""

import re
from dataclasses import replace
from pathlib import Path

from wordtrace.errors import WordtraceError
from wordtrace.ingest.checkpoints.distributed import METADATA
from wordtrace.ingest.checkpoints.places import ADAPTER_CONFIG, ADAPTER_WEIGHTS, WEIGHTS, Place
from wordtrace.ingest.checkpoints.ranged import unreadable

TRANSFORMERS_FILE = re.compile(
    r".*\.safetensors|(pytorch|adapter)_model.*\.bin|.*\.index\.json|adapter_config\.json"
)
STATE_FILE = re.compile(r"[^.].*\.(pt|pth|ckpt|safetensors)|pytorch_model_fsdp\.bin")
# Lightning puts metrics in a name, as in avg_loss=0.3, and those do not count.
NOT_WEIGHTS = re.compile(
    r"(^|[-_.])(optim|optimizers?|scheduler|scaler|rng|dataloader|ema|swa|avg|averaged?)"
    r"(?!\w*=)[-_.\d]|\d-of-\d",
    re.IGNORECASE,
)
RANKED = ("mp_rank_", "consolidated.")
# Where a step's folder may keep its weights one level down.
SUBFOLDERS = ("", "model/", "checkpoint/", "pytorch_model_fsdp_0/")

_TO_TRANSFORMERS = "Convert it to transformers' format, with"
#: A file or subfolder that gives a format away, the format, and how to convert it.
UNSUPPORTED = (
    (
        r"(bf16_)?zero_pp_rank_\d+_mp_rank_\d+_model_states\.pt",
        "a DeepSpeed ZeRO-3 checkpoint",
        "Merge it with the zero_to_fp32.py that DeepSpeed saved beside it.",
    ),
    (
        r"layer_\d+-model_\d+-model_states\.pt",
        "a GPT-NeoX or DeepSpeed pipeline checkpoint",
        f"{_TO_TRANSFORMERS} GPT-NeoX's convert_neox_to_hf.py.",
    ),
    (
        r"mp_rank_0*[1-9]\d*_model_states\.pt",
        "a DeepSpeed checkpoint that is split over model-parallel ranks",
        f"{_TO_TRANSFORMERS} your trainer's script.",
    ),
    (
        r"mp_rank_\d+(_\d+)*|model_optim_rng\.pt",
        "a Megatron checkpoint",
        f"{_TO_TRANSFORMERS} Megatron Bridge or Megatron-LM's tools/checkpoint/convert.py.",
    ),
    (
        r"consolidated\.0*[1-9]\d*\.pth",
        "a Llama checkpoint that is split over ranks",
        f"{_TO_TRANSFORMERS} transformers' convert_llama_weights_to_hf.py.",
    ),
    (
        r"(?!mp_rank_00_model_states).*rank[-_]?0*[01](?!\d).*\.pth?",
        "a checkpoint with a file for each rank",
        "Save the full state dict, or use torch.distributed.checkpoint.",
    ),
)
# These often lie beside weights that can be read, and matter only where there are none.
OTHER_FORMATS = (
    (
        r".*\.gguf",
        "a GGUF file",
        "Load it with AutoModelForCausalLM.from_pretrained(FOLDER, gguf_file=NAME), "
        "and call save_pretrained().",
    ),
    (
        r".*\.msgpack|_CHECKPOINT_METADATA|manifest\.ocdbt",
        "a Flax or Orbax checkpoint",
        "Load it in JAX, and save the embeddings with safetensors or give them to the Recorder.",
    ),
    (
        r".*\.(h5|keras|ckpt.*\.index)|saved_model\.pb",
        "a TensorFlow or Keras checkpoint",
        "Load it there, and save the embeddings with safetensors or give them to the Recorder.",
    ),
    (r".*\.onnx", "an ONNX model", "Use the checkpoint that it was exported from."),
    (r".*\.nemo", "a NeMo archive", f"{_TO_TRANSFORMERS} NeMo's exporter."),
)


def weight_files(place: Place) -> list[Path]:
    """Every file that a local checkpoint's weights depend on. Empty if it has none."""
    if place.folder is None:
        return []
    names = _names(place)
    if place.file:
        found = [place.file]
    elif _is_transformers(names):
        found = [name for name in names if TRANSFORMERS_FILE.fullmatch(name)]
    else:
        found = state_files(place)
        if found and found[0].endswith(METADATA):
            inner = found[0].removesuffix(METADATA)
            found += [inner + name for name in _names(place, inner) if name.endswith(".distcp")]
    return [place.folder / name for name in found if (place.folder / name).is_file()]


def file_steps(place: Place) -> list[Place]:
    """A place for each file of a folder that is a checkpoint by itself."""
    if place.folder is None or _is_transformers(_names(place)):
        return []
    names = state_files(place)
    return [
        replace(place, file=name)
        for name in names
        if STATE_FILE.fullmatch(name) and "/" not in name
    ]


def state_files(place: Place) -> list[str]:
    """The files of a folder that a trainer's state may be read from. Refuses other formats."""
    for inner in SUBFOLDERS:
        names = _names(place, inner)
        if METADATA in names:
            return [inner + METADATA]
        _refuse(place, [name for name in names if not _is_optimizers(name)], UNSUPPORTED)
        found = [
            inner + name
            for name in names
            if STATE_FILE.fullmatch(name) and not NOT_WEIGHTS.search(name)
            if place.folder and (place.folder / inner / name).is_file()
        ]
        if found:
            return found
    _refuse(place, _names(place), OTHER_FORMATS)
    return []


def state_file(place: Place) -> str | None:
    """The one file to read a checkpoint from, where it has none of transformers' names."""
    if place.file:
        if place.file.startswith(RANKED):  # Only its siblings tell whether it is whole.
            state_files(place)
        _refuse(place, [place.file], UNSUPPORTED + OTHER_FORMATS)
        return place.file
    found = [] if _is_transformers(_names(place)) else state_files(place)
    if len(found) > 1:
        raise WordtraceError(
            f"{place} has several files that may hold the weights: {', '.join(found[:6])}. "
            "Keep one step in a folder, or put the step in each file's name."
        )
    return found[0] if found else None


def _refuse(place: Place, names: list[str], formats: tuple[tuple[str, str, str], ...]) -> None:
    for pattern, what, remedy in formats:
        if name := next((name for name in names if re.fullmatch(pattern, name)), None):
            raise WordtraceError(f"{place} holds {what} ({name}), which cannot be read. {remedy}")


def _is_optimizers(name: str) -> bool:
    return bool(NOT_WEIGHTS.search(name)) and name != "model_optim_rng.pt"


def _is_transformers(names: list[str]) -> bool:
    return not {*WEIGHTS, *ADAPTER_WEIGHTS, ADAPTER_CONFIG}.isdisjoint(names)


def _names(place: Place, inner: str = "") -> list[str]:
    try:
        if place.folder is None or not (place.folder / inner).is_dir():
            return []
        return sorted(path.name for path in (place.folder / inner).iterdir())
    except OSError as error:
        raise unreadable(place, error) from None
