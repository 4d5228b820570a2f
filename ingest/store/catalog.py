"""What the store holds, whatever study.yml says today. Only pruning deletes from it."""

import hashlib
import json
import shutil
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from wordtrace.base.atomic import PARTIAL, read_json, write_json
from wordtrace.base.folder import PRIVATE
from wordtrace.errors import NotFoundError, UnreachableError
from wordtrace.ingest.store.layout import Layout
from wordtrace.ingest.store.rows import StoredRows


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:24]


@dataclass(frozen=True)
class Summary:
    """What the rows under one key come to, for one list of tracked words."""

    wanted: str = ""  # A digest of that list.
    content: str = ""
    finite: bool = True
    width: int = 0
    files: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    zero: list[str] = field(default_factory=list)
    # The rest holds for any list.
    unknown: list[str] = field(default_factory=list)  # The source was asked for these in vain.
    tokens: dict[str, str] = field(default_factory=dict)  # Where a file spells a word otherwise.
    notes: list[str] = field(default_factory=list)
    checked: str = ""  # The version of the checkpoint that the rows were last compared with.


class Traits(NamedTuple):
    """What tells a checkpoint from others, apart from the tracked words' rows."""

    sample: str | None = None  # A digest of a few bytes from all over its weights.
    logged: tuple[int, str] | None = None  # The last entry of its trainer's log: step and digest.
    tokens_seen: int | None = None


@dataclass(frozen=True)
class Sighting:
    """What one version of a checkpoint was found to hold. It only spares reading it again."""

    wanted: str
    keys: list[str]  # One for each layer, or none if it could not be read.
    traits: Traits
    problem: str | None = None
    lasting: bool = True  # Reading this version again would end the same way.


class Store(Layout):
    def rows(self, key: str) -> StoredRows:
        return StoredRows(self.rows_folder, key)

    def summary_file(self, key: str) -> Path:
        return self.folder / "summaries" / f"{key}.json"

    def summary(self, key: str) -> Summary:
        fields = read_json(self.summary_file(key)) or {}
        fields.pop("problem", None)
        if fields.pop("fetched", False):  # Format 1.
            fields["unknown"] = fields["absent"]
        summary = Summary(**fields)
        if all((self.rows_folder / name).exists() for name in summary.files):
            return summary
        return Summary(tokens=summary.tokens, notes=summary.notes)

    def write_summary(self, key: str, summary: Summary) -> None:
        write_json(self.summary_file(key), vars(summary))

    def sighting(self, name: str) -> Sighting | None:
        fields = read_json(self.folder / "sightings" / f"{name}.json")
        return Sighting(**fields | {"traits": Traits(*fields["traits"])}) if fields else None

    def write_sighting(self, name: str, sighting: Sighting) -> None:
        write_json(self.folder / "sightings" / f"{name}.json", vars(sighting))

    def writing(self, key: str) -> AbstractContextManager[Any]:
        """A lock, since two entries of a study may hold the same checkpoint."""
        from filelock import FileLock

        return FileLock(self.root / PRIVATE / "row-locks" / key[:2])

    def memo_file(self, name: str) -> Path:
        return self.folder / "memos" / f"{name}.json"

    def recall(self, name: str) -> Any:
        return read_json(self.memo_file(name))

    def remember[T](self, name: str, value: T) -> T:
        if self.recall(name) != value:
            write_json(self.memo_file(name), value)
        return value

    def outliving[T](self, name: str, read: Callable[[], T]) -> T:
        """What `read` gives or, once its source is gone, what it last gave."""
        try:
            return self.remember(name, read())
        except NotFoundError, UnreachableError:
            if (value := self.recall(name)) is None:
                raise
            return value

    def sweep(self) -> None:
        """Remove what a killed run left half-written. A training loop may be writing now."""
        shutil.rmtree(self.scratch, ignore_errors=True)
        folders = (self.rows_folder, *self.surprisals.glob("*"))
        for path in (path for folder in folders for path in folder.glob(f".*{PARTIAL}")):
            try:
                if path.stat().st_mtime < time.time() - 3600:
                    path.unlink()
            except FileNotFoundError:
                continue
