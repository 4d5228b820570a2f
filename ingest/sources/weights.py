"""A transformer's input or output embeddings, read from its weight files."""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any

from wordtrace.errors import NotFoundError, UnreachableError, WordtraceError
from wordtrace.ingest.checkpoints import hub, suites
from wordtrace.ingest.checkpoints.places import ADAPTER_CONFIG, Place
from wordtrace.ingest.checkpoints.revisions import Revision, list_revisions, open_place, version_of
from wordtrace.ingest.checkpoints.rows import adapter_base, read_rows
from wordtrace.ingest.checkpoints.traits import log_of, trainer_state, traits_of
from wordtrace.ingest.sources.base import BASE, Checkpoint, Fetched, Reader, Wanted
from wordtrace.ingest.sources.step_tokenizers import StepTokenizer, stretches, tokenizer_at
from wordtrace.ingest.sources.tokenized import Tokenized, spell, token_ids, word_rows
from wordtrace.ingest.sources.whole import WholeModel
from wordtrace.ingest.store import format1
from wordtrace.ingest.store.catalog import digest
from wordtrace.ingest.store.runs import READER, Record, StoredRun
from wordtrace.ingest.surprisal.text import SampledText
from wordtrace.study.loading import brace_choices, fill_braces
from wordtrace.study.models import Model
from wordtrace.study.section import Spelling

VOCABULARIES = ("tokenizer.json", "vocab.txt", "vocab.json")


def read_weights(
    place: Place,
    tokenizer: StepTokenizer,
    spelling: Spelling,
    options: dict[str, Any],
    wanted: Wanted,
) -> Fetched:
    words = spell(tokenizer(), list(wanted), spelling)
    rows = read_rows(place, token_ids(words), **options)
    return Fetched([word_rows(words, rows.ids, rows.values)], rows.notes)


class Embeddings(Tokenized):
    entry: Model
    _listing: list[Revision] | WordtraceError | None = None
    _tuned: Embeddings | None = None  # The run whose base this is.

    @cached_property
    def recipe(self) -> str:
        return digest(self.study.settings.spelling, self.entry.tensor)

    def _is_local(self, name: str) -> bool:
        """Whether a name is a path, or once was one. The hub must not be asked for it then."""
        memo = digest("path", os.path.normpath(name))
        if self.study.path(name).exists():
            return self.store.remember(memo, True)
        return bool(self.store.recall(memo))

    @cached_property
    def _on_disk(self) -> bool:
        if any(self._is_local(fill_braces(self.label, c)) for c in brace_choices(self.label)[:1]):
            return True
        local = (run for run in self.runs.all if not run.records[0].commit)
        former = format1.place(
            digest(self.former_identity, next(iter(self.layers.values()))),
            self.former_recipe,
            False,
        )
        return any(former in run.places for run in local)

    @property
    def _pin(self) -> str | None:
        head = self.entry.steps == "final" and not self._on_disk
        return self.entry.revision or ("main" if head else None)

    @cached_property
    def places(self) -> list[str]:
        return [f"{place}@{self._pin}" if self._pin else place for place in super().places]

    @property
    def alone(self) -> bool:  # type: ignore[override]
        return bool(self._pin) or suites.step_in(self.study.path(self.label).name) is not None

    @property
    def together(self) -> bool:
        return self.one_run or not self._on_disk

    def admits(self, record: Record) -> bool:
        pattern = self.entry.pattern
        return not pattern or self.alone or suites.step_in(record.name, pattern) == record.step

    def runs_at_place(self, layer: str, listed: Mapping[int, Checkpoint]) -> list[StoredRun]:
        stages = {suites.stage(checkpoint.name) for checkpoint in listed.values()} - {None}
        return [
            run
            for run in super().runs_at_place(layer, listed)
            if not stages
            or not stages.isdisjoint(suites.stage(r.name) for r in run.records)
            or all(suites.stage(record.name) is None for record in run.records)
        ]

    def unit(self, records: list[Record]) -> str:
        return "words" if suites.counts_words(records[-1].name) else "step"

    def log(self, step: int) -> Mapping[int, str]:
        place = next(revision.place for revision in self.revisions if revision.step == step)
        return log_of(trainer_state(place))

    def _list(self) -> list[Revision]:
        entry, root, choices = self.entry, self.study.root, brace_choices(self.label)
        if len(choices) == 1 or self.study.path(self.label).exists():
            return list_revisions(
                self.label,
                root,
                final=entry.steps == "final" and not self._on_disk,
                pattern=entry.pattern,
                revision=entry.revision,
                local=self._on_disk,
            )
        names = [fill_braces(self.label, choice) for choice in choices]
        if self._on_disk and self.last_run:
            names = [name for name in names if self.study.path(name).exists()] or names
        each = [
            replace(list_revisions(name, root, final=True, local=self._on_disk)[-1], name=name)
            for name in names
        ]
        if len({r.step for r in each if r.numbered}) < len(each):
            raise WordtraceError(
                f'The names in "{self.label}" do not give a step each. If they are separate '
                "models, put the same braces in `name`."
            )
        return sorted(each, key=lambda revision: revision.step)

    @property
    def revisions(self) -> list[Revision]:
        """Listed once, even if that fails."""
        if self._listing is None:
            try:
                self._listing = self._list()
            except WordtraceError as error:
                self._listing = error
        if isinstance(self._listing, WordtraceError):
            raise self._listing
        return self._listing

    @property
    def _chosen(self) -> list[Revision]:
        steps = self.entry.steps
        chosen = [r for r in self.revisions if not isinstance(steps, list) or r.step in steps]
        return chosen or self.revisions

    @property
    def other_paths(self) -> list[str]:
        base = [self.base.label] if self.base else []
        return [*base, *filter(None, [self.entry.tokenizer]), *self.entry.contexts.text]

    @cached_property
    def base(self) -> Embeddings | None:
        """The model that this run started from: an entry of the study, or a source."""
        if (name := self.entry.base) is None:
            return None
        entries = self.study.settings.models
        named = next((m for m in entries if m.name == name and m.name != self.entry.name), None)
        source = named.checkpoints if named and named.checkpoints else name
        changes: dict[str, Any] = dict.fromkeys(("base", "pattern", "revision"))
        changes["steps"] = "final"
        if named:
            changes |= named.model_dump(include={"pattern", "revision"}) | {"steps": named.steps}
        entry = self.entry.model_copy(update=changes | {"name": self.entry.name + BASE})
        base = type(self)(self.study, entry, source, self.runs)
        base.is_base, base._tuned = True, self
        return base

    @cached_property
    def _adapted(self) -> Place | None:
        """The checkpoint that this run's LoRA adapters change, if they are adapters."""
        place = self._chosen[-1].place
        if self.base:
            return self.base._chosen[-1].place if place.read(ADAPTER_CONFIG) else None
        config = (place.folder and place.read_json(ADAPTER_CONFIG)) or {}
        name = str(config.get("base_model_name_or_path"))
        memo = digest("adapted", name)
        folders = (self.study.root, *(place.folder.parents if place.folder else ()))
        if config and self.store.recall(memo) and not any((f / name).is_dir() for f in folders):
            raise NotFoundError(f"Its adapters' base, the folder {name}, is gone.")
        start = adapter_base(place, self.study.root)
        if config and start and start.folder:
            self.store.remember(memo, True)
        return start

    @cached_property
    def tokenizer(self) -> str:
        try:
            return self._find_tokenizer()
        except (NotFoundError, UnreachableError) as error:
            former = self.store.recall(digest("tokenizer", self.former_identity, self.entry.base))
            if text := self.stored_tokenizer() or (former and former["text"]):
                return text
            raise type(error)(f"{error}{self.stored_otherwise()}") from None

    def _find_tokenizer(self) -> str:
        if self._tuned:
            try:
                return self._own_tokenizer() or self._tuned.tokenizer
            except WordtraceError as error:
                if isinstance(error, UnreachableError) or not self.entry.tokenizer:
                    raise
                return self._tuned.tokenizer
        if name := self.entry.tokenizer:
            text = self._tokenizer_at(open_place(name, self.study.root, local=self._is_local(name)))
        elif not (text := self._own_tokenizer()):
            start = self.base._chosen[-1].place if self.base else self._adapted
            if start and (text := self._tokenizer_at(start)):
                lender = self.entry.base or "its base model"
                self.notes.append(f"It has no tokenizer of its own, and borrows {lender}'s.")
        if not text:
            raise NotFoundError(
                f"{self.entry.tokenizer or self.label} has no tokenizer. Name one with "
                "`tokenizer:`, or the model that the run started from with `base:`."
            )
        return text

    def _own_tokenizer(self) -> str | None:
        ends = dict.fromkeys([self._chosen[-1].place, self.revisions[0].place])
        return next(filter(None, map(self._tokenizer_at, ends)), None)

    def _tokenizer_at(self, place: Place) -> str | None:
        if place.folder:
            return tokenizer_at(place)
        memo = digest("tokenizer at", READER, place.repo, place.commit)
        if (name := self.store.recall(memo)) is not None:
            return self.store.recall(name) if name else None
        text = tokenizer_at(place)
        self.store.remember(memo, self.keep_tokenizer(text) if text else "")
        return text

    def _tokenizer_places(self) -> dict[int, Place]:
        """Where the tokenizer is for each step at which it may not be the run's."""
        if self.entry.tokenizer and not self.is_base:
            return {}
        if self._on_disk:
            return {} if self.is_base else {r.step: r.place for r in self.revisions}
        chosen = self._chosen

        @cache
        def mark(index: int) -> str:
            place = chosen[index].place
            memo = digest("vocabulary at", place.repo, place.commit)
            if (known := self.store.recall(memo)) is not None or hub.offline():
                return known or ""
            tags = (hub.etag(place.repo, place.commit, name) for name in VOCABULARIES)
            return self.store.remember(memo, next(filter(None, tags), ""))

        ends = stretches(len(chosen), mark)
        return {
            revision.step: chosen[end].place
            for revision, end in zip(chosen, ends, strict=True)
            if end < len(chosen) - 1 and mark(end) not in ("", mark(len(chosen) - 1))
        }

    @cached_property
    def _models(self) -> dict[int, WholeModel]:
        start, own = self._adapted, self._tokenizer_places()
        shared = digest(start and version_of(start), self.lexicon)
        models = {}
        for revision in self.revisions:
            at, name = own.get(revision.step), (revision.name, revision.step)
            tokenizer = StepTokenizer(at, self.tokenizer)
            name_if_local = None if revision.commit else name
            version = digest(revision.version, name_if_local, shared, at and at.commit)
            models[revision.step] = WholeModel(
                revision.place, start, tokenizer, version, self.store.scratch
            )
        return models

    @cached_property
    def unscorable(self) -> str | None:
        try:
            last = self._models[self._chosen[-1].step]
            if (why := self.store.recall(memo := digest("head", last.version))) is None:
                why = self.store.remember(memo, last.lacks_head() or "")
        except WordtraceError:  # Scoring it will name the cause.
            return None
        return why or None

    def scored_on(self, versions: list[str], words: list[str]) -> SampledText | None:
        return self.text

    @property
    def _to_score(self) -> SampledText | None:
        return None if not self.text or self.unscorable else self.text

    def readers(self, model: WholeModel) -> tuple[Reader, Reader | None]:
        options = {"layer": self.entry.layer, "tensor": self.entry.tensor, "base": model.base}
        read = partial(read_weights, model.place, model.tokenizer, self.study.settings.spelling)
        return partial(read, options), partial(read, options | {"alternative": True})

    def checkpoints(self) -> list[Checkpoint]:
        checkpoints = []
        for revision in self.revisions:
            place, model = revision.place, self._models[revision.step]
            reader, other = self.readers(model)
            checkpoint = Checkpoint(
                name=revision.name,
                step=revision.step,
                version=model.version,
                reader=reader,
                inspect=partial(traits_of, place),
                other_reader=other,
                numbered=revision.numbered,
                path=place.folder and place.folder / place.file,
                written=revision.written,
                commit=revision.commit,
                tokens_seen=revision.tokens_seen,
                scorer=partial(model.surprisals, self._to_score) if self._to_score else None,
                download_size=partial(model.download_size, self.entry.hidden_layers),
            )
            checkpoints.append(checkpoint)
        return checkpoints

    @property
    def former_identity(self) -> list[Any]:
        entry = self.entry
        kind = "HiddenLayers" if self.computed else "Weights"
        return self._identity(kind, entry.tensor, entry.tokenizer, entry.pattern, entry.revision)
