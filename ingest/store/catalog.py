"""What the store holds, whatever study.yml says today. Nothing in it is ever deleted."""

import hashlib
import json
import shutil
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from wordtrace.base.atomic import PARTIAL, read_json, write_json
from wordtrace.errors import NotFoundError, UnreachableError
from wordtrace.ingest.store.layout import Layout
from wordtrace.ingest.store.rows import StoredRows

T = TypeVar("T")


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:24]


@dataclass(frozen=True)
class Record:
    """One checkpoint of one source, as it was last seen there."""

    name: str
    step: int
    key: str
    recipe: str
    commit: str | None
    tokens_seen: int | None
    head: bool  # Read as a hub repository's `main`, and not as one of its steps.
    stored_at: int = 0
    rewritten: bool = False  # It took the place of different rows.


@dataclass(frozen=True)
class Summary:
    """What the rows under one key come to, for one list of wanted words."""

    wanted: str = ""
    fetched: bool = False  # The source was asked for every wanted word.
    content: str = ""
    finite: bool = True
    width: int = 0
    files: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    tokens: dict[str, str] = field(default_factory=dict)  # Where a file spells a word otherwise.
    notes: list[str] = field(default_factory=list)
    problem: str | None = None


class Store(Layout):
    def rows(self, key: str) -> StoredRows:
        return StoredRows(self.rows_folder, key)

    def summary(self, key: str) -> Summary:
        summary = Summary(**(read_json(self.folder / "summaries" / f"{key}.json") or {}))
        if all((self.rows_folder / name).exists() for name in summary.files):
            return summary
        return Summary(tokens=summary.tokens, notes=summary.notes)

    def write_summary(self, key: str, summary: Summary) -> None:
        write_json(self.folder / "summaries" / f"{key}.json", vars(summary))

    def _record_path(self, series: str, record: Record) -> Path:
        name = digest(record.name, record.step, record.head)
        return self.folder / "series" / series / f"{name}.json"

    def records(self, series: str) -> list[Record]:
        paths = (self.folder / "series" / series).glob("*.json")
        records = [Record(**read_json(path)) for path in paths]
        return sorted(records, key=lambda record: (record.step, record.stored_at))

    def record(self, series: str, like: Record) -> Record | None:
        fields = read_json(self._record_path(series, like))
        return Record(**fields) if fields else None

    def write_record(self, series: str, record: Record) -> None:
        write_json(self._record_path(series, record), asdict(record))

    def recall(self, name: str) -> Any:
        return read_json(self.folder / "memos" / f"{name}.json")

    def remember(self, name: str, value: T) -> T:
        if self.recall(name) != value:
            write_json(self.folder / "memos" / f"{name}.json", value)
        return value

    def outliving(self, name: str, read: Callable[[], T]) -> T:
        """What `read` gives or, once its source is gone, what it last gave."""
        try:
            return self.remember(name, read())
        except (NotFoundError, UnreachableError):
            if (value := self.recall(name)) is None:
                raise
            return value

    def sweep(self) -> None:
        """Remove what a killed run left half-written. A training loop may be writing now."""
        shutil.rmtree(self.scratch, ignore_errors=True)
        for path in self.rows_folder.glob(f".*{PARTIAL}"):
            try:
                if path.stat().st_mtime < time.time() - 3600:
                    path.unlink()
            except FileNotFoundError:
                continue
