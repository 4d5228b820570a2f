"""What ingest asks of every source."""

import hashlib
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from wordtrace.errors import NotFoundError, WordtraceError
from wordtrace.ingest.store import format1
from wordtrace.ingest.store.catalog import Store, Traits, digest
from wordtrace.ingest.store.rows import WordRows
from wordtrace.ingest.store.runs import Record, Runs, StoredRun
from wordtrace.ingest.surprisal.job import Scorer
from wordtrace.ingest.surprisal.text import SampledText
from wordtrace.ingest.tracked import Tracked
from wordtrace.study.loading import Study
from wordtrace.study.models import LogSteps, Model, Vectors

# Each word, with whatever its reader needs to find it: its sentences, or nothing.
Wanted = Mapping[str, Any]

BASE = " (base)"  # After an entry's name, for the source of its step 0.

YEARS = range(1400, 2101)
ROTATION_WORDS = 3_000  # The most frequent ones, on which a rotation is fitted and tested.
# A study of few words gets some that are spread over the vocabulary, to show what chance gives.
FEW_WORDS, SPREAD_WORDS, SPREAD_OVER = 50, 64, 20_000


@dataclass(frozen=True)
class Fetched:
    layers: list[list[WordRows]]  # For each layer, its words in one matrix or several.
    notes: tuple[str, ...] = ()
    tokens: dict[str, str] = field(default_factory=dict)


# A top-level function, or a partial of one, so that a cluster can run it.
Reader = Callable[[Wanted], Fetched]


@dataclass(frozen=True)
class Checkpoint:
    name: str
    step: int
    version: str  # Changes whenever its vectors may have. It says nothing of what they are.
    reader: Reader
    inspect: Callable[[], Traits] = Traits
    other_reader: Reader | None = None  # Reads the checkpoint's other weight file.
    numbered: bool = True
    path: Path | None = None
    written: float = 0
    commit: str | None = None
    tokens_seen: int | None = None
    scorer: Scorer | None = None  # Gives its surprisals.
    download_size: Callable[[], int] = int  # The bytes that it takes to run it.


def stamp(path: Path, written: str) -> str:
    """Changes whenever the file does. `written` is the path as study.yml has it."""
    if not path.is_file():
        raise NotFoundError(f'There is no file "{written}" (looked for {path}).')
    stat = path.stat()
    return digest(stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino)


class Source(ABC):
    """One entry of `models` or `vectors`."""

    computed = False  # Its vectors come from running the model.
    separate = False  # Its steps may have been trained apart.
    alone = False  # It names one checkpoint, and not the run that this may belong to.
    is_base = False
    text: SampledText | None = None  # The study's, for surprisal. Its plan sets this.

    def __init__(self, study: Study, entry: Model | Vectors, label: str, runs: Runs) -> None:
        self.study, self.store, self.runs = study, Store(study.root), runs
        self.entry, self.label = entry, label
        self.notes: list[str] = []
        self.is_static = isinstance(entry, Vectors)
        self.one_run = isinstance(entry, Model) and entry.one_run
        self.gives_vocabulary = str(study.settings.vocabulary).lstrip("0").isdecimal() or (
            study.settings.vocabulary == "all"
        )

    @abstractmethod
    def checkpoints(self) -> list[Checkpoint]:
        """What is at the source now, by step."""

    @abstractmethod
    def whole_words(self, limit: int | None) -> list[str]:
        """Its first whole words, or all of them."""

    @property
    def layers(self) -> dict[str, str]:
        """The models that this source feeds, each with its layer."""
        return self.entry.layers if isinstance(self.entry, Model) else {self.entry.name: "input"}

    @property
    def title(self) -> str:
        """For messages. An entry with a list of layers may share its name with another."""
        has_list = isinstance(self.entry, Model) and isinstance(self.entry.layer, list)
        return f"{self.entry.name}-L*" if has_list else self.entry.name

    @property
    def steps(self) -> str | list[int] | LogSteps:
        return self.entry.steps if isinstance(self.entry, Model) else "all"

    @property
    def align(self) -> str:
        setting = self.entry.align if isinstance(self.entry, Model) else "never"
        return "never" if setting == "auto" and not self.separate else setting

    @cached_property
    def recipe(self) -> str:
        """The settings that may change a word's vector."""
        return digest(self.study.settings.spelling)

    @property
    def together(self) -> bool:
        """Whether what it lists at one time is sure to be one run."""
        return self.one_run

    @property
    def base(self) -> Source | None:
        """The source whose final checkpoint is this one's step 0."""
        return None

    @property
    def shows_base(self) -> bool:
        return self.base is not None

    @property
    def pending(self) -> str | None:
        """Work that `prepare` has to do before there are checkpoints to list."""
        return None

    def prepare(self) -> None:  # noqa: B027 (few sources have anything to prepare)
        """Do the `pending` work."""

    def log(self, step: int) -> Mapping[int, str]:
        """A digest of what the trainer had logged at each step, by the time of this one."""
        return {}

    def unit(self, records: list[Record]) -> str:
        return "step"

    # The words.

    def words(self, tracked: Tracked) -> list[str]:
        """The tracked words that it is asked for."""
        return tracked.words

    def how(self, words: list[str], tracked: Tracked) -> Wanted | None:
        """What its readers need beside each word, if anything."""
        return None

    def tokens(self, tracked: Tracked) -> dict[str, list[str]]:
        """Each word's tokens, where a tokenizer decides them."""
        return {}

    def background(self, tracked: Tracked) -> list[str]:
        """Words that are stored without being shown."""
        try:
            if self.align != "never":
                return self.whole_words(ROTATION_WORDS)
            if self.computed or len(tracked.roles) >= FEW_WORDS:
                return []
            words = self.whole_words(SPREAD_OVER)
            return words[:: max(len(words) // SPREAD_WORDS, 1)][:SPREAD_WORDS]
        except WordtraceError:  # Reading the checkpoints will name the cause.
            return run.background if (run := self.last_run) else []

    def text_versions(self, names: list[str]) -> list[str]:
        """A digest of each text file's contents, or the last ones once the files are gone."""

        def contents(name: str) -> str:
            memo = digest("contents", stamp(path := self.study.path(name), name))
            if known := self.store.recall(memo):
                return known
            with path.open("rb") as file:
                return self.store.remember(memo, hashlib.file_digest(file, "sha256").hexdigest())

        try:
            return self.store.outliving(digest("texts", names), lambda: [*map(contents, names)])
        except NotFoundError:
            if former := self.former_text_versions(names):
                return former
            raise

    # Surprisal.

    @property
    def unscorable(self) -> str | None:
        """Why it gives no surprisal, as the end of a sentence, or None if it may."""
        return "holds only vectors"

    def scored_on(self, versions: list[str], words: list[str]) -> SampledText | None:
        """The text of the surprisal to show for these checkpoints."""
        return None

    # Its runs in the store.

    @cached_property
    def places(self) -> list[str]:
        """Names for where it is. One of them survives a move of the study, or of both."""
        path = self.study.path(self.label)
        return list(dict.fromkeys([os.path.normpath(self.label), self.relative(path)]))

    def relative(self, path: Path) -> str:
        path = Path(os.path.realpath(path))
        root = self.study.root
        return str(path.relative_to(root) if path.is_relative_to(root) else path)

    def admits(self, record: Record) -> bool:
        """Whether its `pattern` would choose this checkpoint."""
        return True

    def is_at(self, run: StoredRun) -> bool:
        former = (self._former_places(layer, run) for layer in self.layers.values())
        return not set(run.places).isdisjoint([*self.places, *(p for ps in former for p in ps)])

    def is_gone(self, record: Record) -> bool:
        """Whether a local checkpoint is no longer where it was last seen."""
        if record.path is None:
            return record.reader == 1 and not record.commit
        return not (self.study.root / record.path).exists()

    def has_left(self, run: StoredRun) -> bool:
        return all(map(self.is_gone, run.records))

    def runs_at_place(self, layer: str, listed: Mapping[int, Checkpoint]) -> list[StoredRun]:
        """The runs that have been where it is, under any settings. The newest first."""
        return [
            run
            for run in self.runs.all
            if (
                run.layer == layer and not set(run.places).isdisjoint(self.places)
                if run.recipes
                else not set(run.places).isdisjoint(self._former_places(layer, run))
            )
            and any(map(self.admits, run.steps.values()))
        ]

    def own_runs(self, layer: str, listed: Mapping[int, Checkpoint]) -> list[StoredRun]:
        runs = self.runs_at_place(layer, listed)
        return [run for run in runs if self.recipe in run.recipes or not run.recipes]

    @property
    def last_run(self) -> StoredRun | None:
        return next(iter(self.runs_at_place(next(iter(self.layers.values())), {})), None)

    def describe(self, run: StoredRun, background: list[str]) -> None:
        """Give a run what it takes to list and show it without this source."""
        if not (self.is_base and run.entry):
            run.entry, run.label = self.entry.name, self.shareable(self.label)
            run.background, run.separate = background, self.separate
            run.unit = self.unit(run.records)

    def stored_otherwise(self) -> str:
        """A sentence for when it is gone, and the store has something that may be it."""
        for run in self.runs.all:
            if self.is_at(run) or run.entry == self.entry.name:
                return (
                    " A run is stored under another path or other settings: "
                    f"`stored: {run.id}` in place of this source shows it."
                )
        return ""

    def shareable(self, text: str) -> str:
        """The text without the paths of this machine."""
        root, written = self.study.root, (self.label, *self.other_paths)
        for name in sorted(written, key=len, reverse=True):
            path = self.study.path(name).absolute()
            if Path(name).is_absolute():
                name = os.path.relpath(path, root) if path.is_relative_to(root) else path.name
            text = text.replace(str(path), name)
        return self.study.shareable(text)

    @property
    def other_paths(self) -> list[str]:
        return []

    # How format 1 named its checkpoints.

    @property
    def former_identity(self) -> list[Any]:
        return []

    @property
    def former_recipe(self) -> str:
        return ""

    def former_text_versions(self, names: list[str]) -> list[str]:
        return self.store.recall(digest("text", names)) or []

    def _identity(self, kind: str, *settings: Any) -> list[Any]:
        return [kind, os.path.normpath(self.label), self.study.settings.spelling, *settings]

    def _former_places(self, layer: str, run: StoredRun) -> list[str]:
        if run.recipes:
            return []
        head = self.steps == "final" and not self.is_static and bool(run.records[0].commit)
        return [format1.place(digest(self.former_identity, layer), self.former_recipe, head)]
