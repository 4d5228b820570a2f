"""A checkpoint's tokenizer, as AutoTokenizer would load it, in one self-contained JSON text."""

import hashlib
import json
import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from tokenizers import AddedToken, Tokenizer

from wordtrace.errors import WordtraceError
from wordtrace.ingest.checkpoints import hub, tokenizer_classes, vocabularies
from wordtrace.ingest.checkpoints.places import Place

FLAGS = ("single_word", "lstrip", "rstrip", "normalized", "special")
CONVERT = (
    "Write a tokenizer.json with AutoTokenizer.from_pretrained(MODEL).save_pretrained(FOLDER), "
    "and name that folder with `tokenizer:` in study.yml."
)

# Each look at the hub counts against a limit, so a repository's steps that have one vocabulary
# share its settings.
_hub_settings: dict[tuple[str, str, bytes], str] = {}
_ASKING, _BUILDING = threading.Lock(), threading.Lock()


def find_tokenizer(places: Sequence[Place]) -> tuple[str, Place] | None:
    """The tokenizer of the first place that has one, itself or at the top of its run's folder."""
    for place in places:
        for home in place.with_run():
            try:
                if files := _vocabulary_files(home):
                    settings = _shared_settings(home, place, files)
                    with _BUILDING:
                        return _build(files, settings), place
            except WordtraceError:
                raise
            except Exception as error:  # The tokenizers library raises nothing narrower.
                raise WordtraceError(
                    f"The tokenizer of {home} cannot be read: {error}. {CONVERT}"
                ) from None
    if hub.offline() and (remote := next((place for place in places if place.repo), None)):
        raise remote.lacks("tokenizer")
    return None


def _vocabulary_files(place: Place) -> tuple[tuple[str, bytes], ...]:
    """The names and contents of the files of the first layout that is whole."""
    for layout in vocabularies.LAYOUTS:
        files = []
        for name in layout:
            if (data := place.read(name)) is None:
                break
            files.append((name, data))
        else:
            return tuple(files)
    return ()


def _shared_settings(home: Place, model: Place, files: tuple[tuple[str, bytes], ...]) -> str:
    if not home.repo or hub.offline():
        return _settings(home, model)
    key = (hub.endpoint(), home.repo, hashlib.sha256(files[0][1]).digest())
    with _ASKING:
        if key not in _hub_settings:
            _hub_settings[key] = _settings(home, model)
        return _hub_settings[key]


def _settings(home: Place, model: Place) -> str:
    """tokenizer_config.json, with what older files and the model's config add to it, as JSON."""
    settings = home.read_json("tokenizer_config.json") or {}
    if "added_tokens_decoder" not in settings:
        settings |= home.read_json("special_tokens_map.json") or {}
        added = home.read_json("added_tokens.json") or {}
        settings["added_tokens_decoder"] = {i: {"content": text} for text, i in added.items()}
    config = model.config() or {}
    settings["tokenizer_class"] = settings.get("tokenizer_class") or config.get("tokenizer_class")
    return json.dumps(settings | {"model_type": config.get("model_type")})


@lru_cache(maxsize=4)
def _build(files: tuple[tuple[str, bytes], ...], settings_json: str) -> str:
    settings = json.loads(settings_json)
    tokenizer, family = vocabularies.load(dict(files), settings)
    special = tokenizer_classes.special_tokens(family, settings)
    _add_tokens(tokenizer, settings, special)
    tokenizer_classes.configure(tokenizer, family, settings, special)
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer.to_str()


def _add_tokens(tokenizer: Tokenizer, settings: dict[str, Any], special: dict[str, str]) -> None:
    """Add the tokens that the settings list by id, and then the special ones that they name."""
    extra = settings.get("extra_special_tokens") or settings.get("additional_special_tokens") or []
    extra = extra.values() if isinstance(extra, dict) else extra
    names = [*special.values(), *map(tokenizer_classes.content, extra)]
    present = {token.content for token in tokenizer.get_added_tokens_decoder().values()}
    listed = {int(index): token for index, token in settings["added_tokens_decoder"].items()}
    listed = {
        index: {"special": token["content"] in names} | token
        for index, token in sorted(listed.items())
        if token.keys() != {"content"} or token["content"] not in present
    }
    new = {
        i: t["content"] for i, t in listed.items() if tokenizer.token_to_id(t["content"]) is None
    }
    tokenizer.add_tokens(
        [
            AddedToken(token["content"], **{flag: token[flag] for flag in FLAGS if flag in token})
            for token in listed.values()
        ]
    )
    for index, text in new.items():
        if tokenizer.token_to_id(text) != index:
            raise ValueError(f"the added token {text!r} cannot have the id {index}")
    present |= {token["content"] for token in listed.values()}
    tokenizer.add_special_tokens([name for name in names if name not in present])
