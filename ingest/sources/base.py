"""What ingest asks of every source."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from wordtrace.errors import NotFoundError
from wordtrace.ingest.store.catalog import Store, digest
from wordtrace.ingest.store.rows import Rows
from wordtrace.ingest.tracked import Tracked
from wordtrace.study.loading import Study
from wordtrace.study.models import Model, Vectors

# Each word, with whatever its reader needs to find it: token ids, sentences, or nothing.
Wanted = Mapping[str, Any]


@dataclass(frozen=True)
class Fetched:
    layers: list[list[Rows]]  # For each layer, its words in one matrix or several.
    notes: tuple[str, ...] = ()
    tokens: dict[str, str] = field(default_factory=dict)


# A top-level function, or a partial of one, so that a cluster can run it.
Reader = Callable[[Wanted], Fetched]


@dataclass(frozen=True)
class Checkpoint:
    name: str
    step: int
    version: str
    reader: Reader
    other_reader: Reader | None = None  # Reads the checkpoint's other weight file.
    commit: str | None = None
    tokens_seen: int | None = None


def fingerprint(path: Path, written: str) -> str:
    """Changes whenever the file does. `written` is the path as study.yml has it."""
    if not path.is_file():
        raise NotFoundError(f'There is no file "{written}" (looked for {path}).')
    stat = path.stat()
    return digest(stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)


class Source(ABC):
    """One entry of `models` or `vectors`."""

    def __init__(self, study: Study, entry: Model | Vectors, label: str) -> None:
        self.study = study
        self.store = Store(study.root)
        self.entry = entry
        self.label = label
        self.notes: list[str] = []

    @property
    def layers(self) -> dict[str, str]:
        """The models that this source feeds, each with its layer."""
        return self.entry.layers if isinstance(self.entry, Model) else {self.entry.name: "input"}

    @property
    def identity(self) -> list[Any]:
        """Tells this source's checkpoints from all others. A model's name has no part in it.

        Stores are keyed on it, and so on the names of the classes.
        """
        return [type(self).__name__, os.path.normpath(self.label), self.study.settings.spelling]

    def text_versions(self, names: list[str]) -> list[str]:
        """Each text file's fingerprint, or its last one once the files are gone."""
        return self.store.outliving(
            digest("text", names), lambda: [fingerprint(self.study.path(n), n) for n in names]
        )

    def series(self, layer: str) -> str:
        return digest(self.identity, layer)

    def key(self, checkpoint: Checkpoint, layer: str) -> str:
        # A commit tells what a checkpoint holds. Sizes and times can be equal for two files.
        name = None if checkpoint.commit else checkpoint.name
        return digest(self.series(layer), name, checkpoint.version, self.recipe)

    @cached_property
    def recipe(self) -> str:
        """Whatever else decides a word's vector. Rows of two recipes never share a curve."""
        return ""

    @property
    def base(self) -> "Source | None":
        """The source whose final checkpoint is this one's step 0."""
        return None

    @property
    def pending(self) -> str | None:
        """Work that `prepare` has to do before there are checkpoints to list."""
        return None

    def prepare(self) -> None:  # noqa: B027 (few sources have anything to prepare)
        """Do the `pending` work."""

    @abstractmethod
    def checkpoints(self) -> list[Checkpoint]:
        """What is at the source now, by step."""

    @abstractmethod
    def whole_words(self, limit: int | None) -> list[str]:
        """Its first whole words, or all of them."""

    def wanted(self, tracked: Tracked) -> Wanted:
        return dict.fromkeys(tracked.words)

    def tokens(self, tracked: Tracked) -> dict[str, list[str]]:
        """Each word's tokens, where a tokenizer decides them."""
        return {}
