"""What loading any transformers model takes: our file formats, no custom code, and plain errors."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import Any

from wordtrace.base.extras import require
from wordtrace.errors import NotFoundError, WordtraceError
from wordtrace.ingest.checkpoints.places import WEIGHTS, Place
from wordtrace.ingest.checkpoints.states import unwrapped
from wordtrace.ingest.checkpoints.tensors import DTYPES
from wordtrace.ingest.checkpoints.weights import WeightSet, model_weights

_LOADING = threading.Lock()  # transformers changes global state while it loads
_LOCAL = {"local_files_only": True, "trust_remote_code": False}


@contextmanager
def loading(name: object, *paths: Path | None) -> Iterator[Any]:
    """Yield transformers, to one thread at a time."""
    transformers = require("transformers", "torch")
    with _LOADING, _quiet(transformers.logging), _explained(name, *paths):
        yield transformers


def ready(model: Any, name: str) -> Any:
    """In evaluation mode, on a GPU if there is one, and under the name that messages give it."""
    model.name_or_path = model.base_model.name_or_path = name
    return model.to("cuda" if require("torch", "torch").cuda.is_available() else "cpu").eval()


def from_checkpoint(auto_class: Any, path: Path, config: Any) -> tuple[Any, list[str]]:
    """A model in float32, from any format that we read, and its weights that were left random."""
    options = {"config": config, "dtype": "float32", "ignore_mismatched_sizes": True, **_LOCAL}
    model, report = _pretrained(auto_class, path, output_loading_info=True, **options)
    return model, sorted([*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])])


def _pretrained(auto_class: Any, path: Path, **options: Any) -> Any:
    weights = model_weights(Place(path.parent, file=path.name) if path.is_file() else Place(path))
    if not weights or (weights.name in WEIGHTS and all(unwrapped(n) == n for n in weights.files)):
        return auto_class.from_pretrained(path.parent if path.is_file() else path, **options)
    torch = require("torch", "torch")
    with torch.device("meta"):
        model_class = type(auto_class.from_config(options["config"]))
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


def any_config(transformers: Any, folder: Path) -> Any:
    """The checkpoint's configuration, or the one that it shares with its siblings."""
    home = next((f for f in (folder, folder.parent) if (f / "config.json").is_file()), None)
    if home is None:
        raise no_config(folder.name)
    return transformers.AutoConfig.from_pretrained(home, **_LOCAL)


def no_config(model: object) -> WordtraceError:
    return NotFoundError(
        f"{model} has no config.json, which hidden layers need. "
        "Add it, or set `layer: input` in study.yml."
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
