"""A transformer's input or output embeddings, read from its weight files."""

from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from wordtrace.errors import NotFoundError, WordtraceError
from wordtrace.ingest.checkpoints.places import ADAPTER_CONFIG, Place
from wordtrace.ingest.checkpoints.revisions import Revision, list_revisions, open_place, version_of
from wordtrace.ingest.checkpoints.rows import adapter_base, read_rows
from wordtrace.ingest.checkpoints.tokenizer import find_tokenizer
from wordtrace.ingest.sources.base import Checkpoint, Fetched, Reader, Wanted
from wordtrace.ingest.sources.tokenized import Tokenized, token_ids, word_rows
from wordtrace.ingest.store.catalog import digest
from wordtrace.study.loading import brace_choices, fill_braces
from wordtrace.study.models import Model


def read_weights(place: Place, options: dict[str, Any], wanted: Wanted) -> Fetched:
    rows = read_rows(place, token_ids(wanted), **options)
    return Fetched([word_rows(wanted, rows.ids, rows.values)], rows.notes)


class Weights(Tokenized):
    entry: Model
    _listing: list[Revision] | WordtraceError | None = None

    @property
    def identity(self) -> list[Any]:
        entry = self.entry
        return [*super().identity, entry.tensor, entry.tokenizer, entry.pattern, entry.revision]

    def _list(self) -> list[Revision]:
        entry, root, choices = self.entry, self.study.root, brace_choices(self.label)
        if len(choices) == 1 or self.study.path(self.label).exists():
            final = entry.steps == "final"
            return list_revisions(
                self.label, root, final=final, pattern=entry.pattern, revision=entry.revision
            )
        names = [fill_braces(self.label, choice) for choice in choices]
        each = [replace(list_revisions(name, root, final=True)[-1], name=name) for name in names]
        if len({revision.step for revision in each}) < len(each):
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

    def _start(self, name: str) -> "Weights":
        """The model that this run started from: an entry of the study, or a source."""
        entries = self.study.settings.models
        named = next((m for m in entries if m.name == name and m.name != self.entry.name), None)
        source = named.checkpoints if named and named.checkpoints else name
        changes = {"base": None, "steps": "final", "pattern": None, "revision": None}
        if named:
            changes |= named.model_dump(include={"pattern", "revision"}) | {"steps": named.steps}
        return type(self)(self.study, self.entry.model_copy(update=changes), source)

    @cached_property
    def base(self) -> "Weights | None":
        if self.entry.base is None:
            return None
        base = self._start(self.entry.base)
        base.tokenizer = self.tokenizer  # The run's token ids name its rows at step 0 too.
        return base

    @cached_property
    def _adapted(self) -> Place | None:
        """The checkpoint that this run's LoRA adapters change, if they are adapters."""
        place = self.last.place
        if self.entry.base is None:
            return adapter_base(place, self.study.root)
        return self._start(self.entry.base).last.place if place.read(ADAPTER_CONFIG) else None

    @property
    def last(self) -> Revision:
        steps = self.entry.steps
        chosen = [r for r in self.revisions if not isinstance(steps, list) or r.step in steps]
        return (chosen or self.revisions)[-1]

    @cached_property
    def tokenizer(self) -> str:
        memo = digest("tokenizer", self.identity, self.entry.base)
        found = self.store.outliving(memo, partial(self._find_tokenizer, self.store.recall(memo)))
        if found["borrowed"]:
            self.notes.append(f"It has no tokenizer of its own, and borrows {found['borrowed']}'s.")
        return found["text"]

    def _find_tokenizer(self, known: dict[str, Any] | None) -> dict[str, Any]:
        root, commit, borrowed = self.study.root, None, None
        if self.entry.tokenizer:
            found = find_tokenizer([open_place(self.entry.tokenizer, root)])
        else:
            commit = self.last.commit
            if known and commit and known["commit"] == commit:
                return known
            found = find_tokenizer(list(dict.fromkeys([self.last.place, self.revisions[0].place])))
        if not found and not self.entry.tokenizer:
            start = self._start(self.entry.base).last.place if self.entry.base else self._adapted
            if start and (found := find_tokenizer([start])):
                borrowed = self.entry.base or "its base model"
        if not found:
            raise NotFoundError(
                f"{self.entry.tokenizer or self.label} has no tokenizer. Name one with "
                "`tokenizer:`, or the model that the run started from with `base:`."
            )
        return {"text": found[0], "commit": commit, "borrowed": borrowed}

    def readers(self, place: Place, base: Place | None) -> tuple[Reader, Reader | None]:
        options = {"layer": self.entry.layer, "tensor": self.entry.tensor, "base": base}
        other = partial(read_weights, place, options | {"alternative": True})
        return partial(read_weights, place, options), other

    def checkpoints(self) -> list[Checkpoint]:
        start = self._adapted
        return [
            Checkpoint(
                revision.name,
                revision.step,
                digest(revision.version, start and version_of(start)),
                *self.readers(revision.place, start),
                commit=revision.commit,
                tokens_seen=revision.tokens_seen,
            )
            for revision in self.revisions
        ]
