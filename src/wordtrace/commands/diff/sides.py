"""One side of a diff: a checkpoint's input embeddings, or a file of vectors."""

import json
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import numpy as np

from wordtrace.base.paths import typed_path
from wordtrace.base.progress import byte_counter
from wordtrace.errors import NotFoundError, WordtraceError
from wordtrace.ingest.checkpoints.places import ADAPTER_WEIGHTS, WEIGHTS, Place
from wordtrace.ingest.checkpoints.revisions import list_revisions, open_place
from wordtrace.ingest.checkpoints.rows import adapter_base, read_rows
from wordtrace.ingest.checkpoints.speller import Speller
from wordtrace.ingest.checkpoints.tokenizer import find_tokenizer
from wordtrace.ingest.files.vectors import list_words, read_vectors
from wordtrace.udfs.arrays import Array

CHECKPOINT_ENDINGS = (".pt", ".pth", ".ckpt", ".safetensors")
VECTOR_ENDINGS = (".txt", ".vec", ".bin", ".tsv", ".gz", ".bz2", ".xz", ".zip")


class FileSide:
    def __init__(self, path: Path, name: str) -> None:
        self.name, self._path = name, path

    def _open(self) -> BinaryIO:
        return self._path.open("rb")

    def whole_words(self) -> list[str]:
        return list_words(self._open, self.name, None)

    def word_vectors(self, words: list[str]) -> Array:
        """A row for each word, which is NaN if there is none."""
        with byte_counter(self.name) as progress:
            found = read_vectors(self._open, self.name, words, spelling="bare", progress=progress)
        position = {word: at for at, word in enumerate(found.words)}
        return _arranged(found.values, np.array([position.get(word, -1) for word in words]))


class ModelSide:
    def __init__(self, source: str, name: str, tensor: str | None, tokenizer: str | None) -> None:
        root, (self.place, last) = Path.cwd(), _places(source)
        if self.place.folder and self.place.folder.parent == typed_path(source):
            name = f"{name.rstrip('/')}/{self.place.folder.name}"
        self.name, self._tensor, self._base = name, tensor, adapter_base(self.place, root)
        found = find_tokenizer([*dict.fromkeys(filter(None, (self.place, last, self._base)))])
        if tokenizer and not found:
            found = find_tokenizer([open_place(tokenizer, root)])
            if not found:
                raise WordtraceError(f"{tokenizer} has no tokenizer.")
        #: The tokenizer as JSON, or an empty text.
        self.tokenizer = found[0] if found else ""

    @cached_property
    def _vocabulary(self) -> tuple[dict[str, int], set[str]]:
        """Read from the JSON, since a loaded tokenizer can take hundreds of megabytes."""
        description = json.loads(self.tokenizer)
        vocab = description["model"]["vocab"]
        if not isinstance(vocab, dict):  # A unigram model lists its tokens with their scores.
            vocab = {token: index for index, (token, _) in enumerate(vocab)}
        added = {token["content"]: token["id"] for token in description["added_tokens"]}
        return dict(sorted((vocab | added).items(), key=lambda item: item[1])), set(added)

    @property
    def ids(self) -> dict[str, int]:
        """Every token's id, in the order of the ids."""
        return self._vocabulary[0]

    @property
    def added(self) -> set[str]:
        return self._vocabulary[1]

    @cached_property
    def _speller(self) -> Speller:
        return Speller(self.tokenizer)

    def whole_words(self) -> list[str]:
        return self._speller.whole_words()

    def word_vectors(self, words: list[str]) -> Array:
        spelled = self._speller.spell(words, "running-text")
        return self.token_vectors([spelled[word].ids[0] for word in words])

    def token_vectors(self, ids: list[int]) -> Array:
        """A row for each id, which is NaN if the matrix ends before it."""
        wanted, position = np.unique(np.array(ids, np.int64), return_inverse=True)
        rows = read_rows(self.place, wanted, layer="input", tensor=self._tensor, base=self._base)
        return _arranged(rows.values, np.where(position < len(rows.ids), position, -1))


Side = FileSide | ModelSide


def open_side(source: str, name: str, tensor: str | None, tokenizer: str | None) -> Side:
    path = typed_path(source)
    if not path.exists() and path.suffix in (*CHECKPOINT_ENDINGS, *VECTOR_ENDINGS):
        raise NotFoundError(f"There is no file {source}.")
    if path.is_file() and path.name in WEIGHTS:
        return ModelSide(str(path.parent), name, tensor, tokenizer)
    if path.is_file() and path.suffix not in CHECKPOINT_ENDINGS:
        return FileSide(path, name)
    return ModelSide(source, name, tensor, tokenizer)


def short_names(a: str, b: str) -> tuple[str, str]:
    """The sides as they were typed. An absolute path is cut to the end that tells them apart."""
    paths = Path(a), Path(b)
    length = 1
    while paths[0] != paths[1] and paths[0].parts[-length:] == paths[1].parts[-length:]:
        length += 1
    first, second = (
        "/".join(path.parts[1:][-length:]) if path.is_absolute() else typed
        for path, typed in zip(paths, (a, b), strict=True)
    )
    return first, second


def _places(source: str) -> tuple[Place, Place]:
    """The final model, and the last step of its run, which may be where the tokenizer is."""
    path = typed_path(source)
    if path.is_file():
        return Place(path.parent, file=path.name), Place(path.parent)
    repo, _, revision = source.rpartition("@")
    if not repo or path.exists():
        repo, revision = source, ""
    last = list_revisions(repo, Path.cwd(), final=True, revision=revision or None)[0].place
    at_top = any((path / file).is_file() for file in (*WEIGHTS, *ADAPTER_WEIGHTS))
    return Place(path) if at_top and last.folder != path else last, last


def _arranged(values: Array, positions: Array) -> Array:
    """The rows at these positions, and NaN for -1. Rows that are in order are not copied."""
    if np.array_equal(positions, np.arange(len(values))):
        return values
    if not len(values):
        return np.full((len(positions), values.shape[1]), np.nan, values.dtype)
    arranged = values[positions]
    arranged[positions < 0] = np.nan
    return arranged
