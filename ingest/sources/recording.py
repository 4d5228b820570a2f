"""Runs that are only in the store: recorded by a training loop, or named by their id."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from wordtrace.errors import NotFoundError
from wordtrace.ingest.sources.base import YEARS, Checkpoint, Source
from wordtrace.ingest.sources.passages import InPassages
from wordtrace.ingest.sources.tokenized import Tokenized
from wordtrace.ingest.store.catalog import digest
from wordtrace.ingest.store.runs import Record, StoredRun
from wordtrace.ingest.store.surprisals import stored_recipes
from wordtrace.ingest.surprisal.text import SampledText, stored_text
from wordtrace.ingest.tracked import Tracked


class InStore(Tokenized):
    """It may have no tokenizer, as a run of vector files or of arrays has none."""

    def checkpoints(self) -> list[Checkpoint]:
        if self.last_run is None:
            raise self.nothing_stored()
        return []

    def nothing_stored(self) -> NotFoundError:
        return NotFoundError(f'No stored run is "{self.label}". `wordtrace store` lists them.')

    @cached_property
    def tokenizer(self) -> str:
        former = self.store.recall(digest("tokenizer", self.former_identity))
        run = self.last_run
        return self.stored_tokenizer() or (former if run and run.listed is None else None) or ""

    @cached_property
    def separate(self) -> bool:  # type: ignore[override]
        return bool(self.last_run and self.last_run.separate)

    def describe(self, run: StoredRun, background: list[str]) -> None:
        (Tokenized if self.tokenizer else Source).describe(self, run, background)

    def whole_words(self, limit: int | None) -> list[str]:
        if self.tokenizer:
            return super().whole_words(limit)
        if (run := self.last_run) is None:
            raise self.nothing_stored()
        known = run.vocabulary and self.store.recall(run.vocabulary)
        return (known or self.store.rows(run.records[-1].key).words)[:limit]

    def background(self, tracked: Tracked) -> list[str]:
        return self.last_run.background if self.last_run else []

    def words(self, tracked: Tracked) -> list[str]:
        return super().words(tracked) if self.tokenizer else tracked.words

    def tokens(self, tracked: Tracked) -> dict[str, list[str]]:
        return super().tokens(tracked) if self.tokenizer else {}

    @property
    def unscorable(self) -> str | None:
        return f"was {'recorded' if isinstance(self, Recording) else 'stored'} without it"

    def scored_on(self, versions: list[str], words: list[str]) -> SampledText | None:
        """It can't be scored again, so it shows what it has: for the study's text, if it can."""
        found = (stored_recipes(self.store, version) for version in reversed(versions))
        recipes = next(filter(None, found), None)
        if not recipes or (self.text and self.text.recipe in recipes):
            return self.text
        return stored_text(self.store, recipes[0], words)


class Recording(InStore):
    @cached_property
    def places(self) -> list[str]:
        return [f"recording: {self.label}"]

    @property
    def together(self) -> bool:
        return True

    def unit(self, records: list[Record]) -> str:
        return "year" if self.separate and all(r.step in YEARS for r in records) else "step"

    def nothing_stored(self) -> NotFoundError:
        return NotFoundError(
            f'Nothing is recorded as "{self.label}" with `spelling: '
            f"{self.study.settings.spelling}`. Train with wordtrace.TraceCallback or "
            "wordtrace.Recorder first."
        )

    @property
    def former_identity(self) -> list[Any]:
        return self._identity("Recording")


class RecordedLayers(InPassages, Recording):
    def nothing_stored(self) -> NotFoundError:
        return NotFoundError(
            f'No hidden layer is recorded as "{self.label}" with this `layer`, these `contexts` '
            "and these `senses`. Train with wordtrace.TraceCallback or wordtrace.Recorder first."
        )

    def tokens(self, tracked: Tracked) -> dict[str, list[str]]:
        return super().tokens(tracked) if self.tokenizer else {}


class Stored(InStore):
    @cached_property
    def layers(self) -> dict[str, str]:
        run = self.runs.get(self.label)
        return {self.entry.name: (run and run.layer) or "input"}

    @property
    def shows_base(self) -> bool:
        return bool(self.last_run and self.last_run.start)

    def is_at(self, run: StoredRun) -> bool:
        return False

    def runs_at_place(self, layer: str, listed: Mapping[int, Checkpoint]) -> list[StoredRun]:
        return [run] if (run := self.runs.get(self.label)) else []

    own_runs = runs_at_place

    def describe(self, run: StoredRun, background: list[str]) -> None:
        """Showing a run changes nothing in it."""

    def words(self, tracked: Tracked) -> list[str]:
        is_hidden = self.layers[self.entry.name].isdecimal()
        return [*super().words(tracked), *(tracked.uses if is_hidden else ())]

    def unit(self, records: list[Record]) -> str:
        return self.last_run.unit if self.last_run else "step"
