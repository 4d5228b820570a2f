"""The stored runs. A run is a list of checkpoints that were trained one from another."""

from dataclasses import dataclass, field, replace
from typing import Any

from wordtrace.base.atomic import read_json, write_json
from wordtrace.ingest.store import format1
from wordtrace.ingest.store.layout import Layout

# Raised whenever a fix changes which vector a word gets. Sources are then read again.
READER = 2


@dataclass(frozen=True)
class Record:
    """One checkpoint of a run, as it was last seen."""

    name: str
    step: int
    key: str
    reader: int = READER
    recipe: str = ""
    numbered: bool = True  # If not, its step is unknown, and 0 is only a key.
    version: str = ""
    path: str | None = None  # From the study's folder, if it is a local file or folder.
    commit: str | None = None
    tokens_seen: int | None = None
    sample: str | None = None
    logged: list[Any] | None = None
    other: str | None = None  # The key of the rows in its other weight file.
    misread: list[str] = field(default_factory=list)  # Words that would be read otherwise today.

    @property
    def keys(self) -> list[str]:
        return [self.key, self.other] if self.other else [self.key]


@dataclass
class StoredRun:
    id: str
    layer: str | None  # None for a run of format 1 that no manifest describes.
    steps: dict[int, Record]
    places: list[str] = field(default_factory=list)  # Where it has been. They only help to find it.
    recipes: list[str] = field(default_factory=list)  # The settings that give these vectors.
    rank: int = 0  # Of the runs at one place, the highest is the current one.
    listed: dict[str, str] | None = None  # The version of each step that its place last held.
    start: Record | None = None  # Its base model.
    entry: str = ""
    label: str = ""
    lexicon: str | None = None  # The memo that holds its tokenizer.
    vocabulary: str | None = None  # The memo that holds the words of recorded arrays.
    background: list[str] = field(default_factory=list)
    separate: bool = False  # Its steps may have been trained apart.
    unit: str = "step"

    @property
    def records(self) -> list[Record]:
        return [self.steps[step] for step in sorted(self.steps)]

    @property
    def numbered(self) -> bool:
        return all(record.numbered for record in self.steps.values())

    @property
    def keys(self) -> set[str]:
        records = [*self.steps.values(), *([self.start] if self.start else [])]
        return {key for record in records for key in record.keys}

    def is_part_of(self, other: StoredRun) -> bool:
        return all(s in other.steps and other.steps[s].key == r.key for s, r in self.steps.items())


def _load(fields: dict[str, Any]) -> StoredRun:
    steps = {record["step"]: Record(**record) for record in fields["steps"]}
    start = fields.get("start")
    return replace(StoredRun(**fields), steps=steps, start=Record(**start) if start else None)


def _dump(run: StoredRun) -> dict[str, Any]:
    steps = [vars(record) for record in run.records]
    return vars(run) | {"steps": steps, "start": run.start and vars(run.start)}


class Runs:
    """Every run of a store. Changes stay in memory until `save`, which writes a file a run."""

    def __init__(self, layout: Layout) -> None:
        self._folder = layout.folder / "runs"
        # Format 1 is read where it lies. A run's own file, once it has one, takes its place.
        stored = {fields["id"]: fields for fields in format1.runs(layout)}
        stored |= {path.stem: read_json(path) for path in sorted(self._folder.glob("*.json"))}
        self._runs = {name: _load(fields) for name, fields in stored.items()}
        self._saved = {name: repr(run) for name, run in self._runs.items()}

    @property
    def all(self) -> list[StoredRun]:
        """The newest first."""
        return sorted((r for r in self._runs.values() if r.steps), key=lambda r: (-r.rank, r.id))

    def get(self, name: str) -> StoredRun | None:
        run = self._runs.get(name)
        return run if run and run.steps else None

    def add(self, run: StoredRun) -> StoredRun:
        while run.id in self._runs:
            run.id = f"{(int(run.id, 16) + 1) % 16**8:08x}"
        self._runs[run.id] = run
        self.raise_to_top(run)
        return run

    def raise_to_top(self, run: StoredRun) -> None:
        run.rank = 1 + max(other.rank for other in self._runs.values())

    def forget(self, run: StoredRun) -> None:
        self._runs[run.id] = StoredRun(run.id, None, {})

    def save(self) -> None:
        for name, run in self._runs.items():
            if self._saved.get(name) != (state := repr(run)):
                write_json(self._folder / f"{name}.json", _dump(run))
                self._saved[name] = state
