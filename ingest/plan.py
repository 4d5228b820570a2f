"""Decides which checkpoints a model has: those at its source, and those that outlived it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from wordtrace.errors import NotFoundError, UnreachableError
from wordtrace.ingest.audit import doubtful
from wordtrace.ingest.fetch import Fetch, Outcome, Request, already_done, summarize
from wordtrace.ingest.lineage import Lineage
from wordtrace.ingest.sources.base import Checkpoint, Source, Wanted
from wordtrace.ingest.store.catalog import Summary, digest
from wordtrace.ingest.store.runs import Record, StoredRun
from wordtrace.ingest.tracked import Tracked
from wordtrace.study.steps import choose


class Plan:
    """One source's way through an ingest: fetch what is `due`, `settle`, and so on until none is.

    Which run a source holds shows only once some of it is read, and that decides what else to read.
    """

    def __init__(self, source: Source, tracked: Tracked, of: Plan | None = None) -> None:
        self.source, self.tracked, self._of = source, tracked, of
        self.notes: list[str] = []
        self.outcomes: dict[tuple[int, bool], Outcome] = {}  # By step, and whether the other file.
        self.waiting: set[tuple[int, bool]] = set()  # Due, and left unread.
        self.runs: dict[str, StoredRun] = {}  # By layer.
        self.base: Plan | None = None
        self._summaries: dict[str, Summary] = {}
        self._settled, self._changed = False, True
        source.text = tracked.text
        self.listed = self._list()
        if of:
            words, background = of.request.tracked, of.request.background
        else:
            words = source.words(tracked)
            background = [w for w in source.background(tracked) if w not in tracked.roles]
        recipes = [digest(source.recipe, layer) for layer in source.layers.values()]
        self.request: Request = Request(
            source.study.root, recipes, words, background, source.computed
        )

    def _list(self) -> dict[int, Checkpoint]:
        try:
            return {checkpoint.step: checkpoint for checkpoint in self.source.checkpoints()}
        except (NotFoundError, UnreachableError) as error:
            if not all(self.source.own_runs(layer, {}) for layer in self.source.layers.values()):
                raise type(error)(f"{error}{self.source.stored_otherwise()}") from None
            self.notes.append(f"Its source can't be read now, so what is stored is used. {error}")
            return {}

    def steps(self, layer: str) -> dict[int, Record]:
        """The stored steps of the run that this layer shows."""
        if (run := self.runs.get(layer)) is None:
            return {}
        own = self.source.own_runs(layer, self.listed) if self.source.one_run else []
        runs = [*(earlier for earlier in reversed(own) if earlier.numbered), run]
        return {s: r for each in runs for s, r in each.steps.items() if self.source.admits(r)}

    def is_foreign(self, step: int, layer: str) -> bool:
        """Whether the source holds another run's checkpoint at this step."""
        outcome = self.outcomes.get((step, False))
        if not (outcome and outcome.keys):
            return False
        run = self.runs.get(layer)
        record = run.steps.get(step) if run else None
        return record is None or record.key not in outcome.keys

    def chosen(self, layer: str) -> list[int]:
        """The steps that `steps` selects, among those that are stored or may yet be."""
        stored = self.steps(layer)
        unplaced = [
            step
            for step, checkpoint in self.listed.items()
            if (checkpoint.numbered or not stored) and not self.is_foreign(step, layer)
        ]
        return self._choose(sorted({*stored, *unplaced}))

    def _choose(self, steps: list[int]) -> list[int]:
        setting = self.source.steps
        if self._of:
            return choose(steps, setting)[-1:]
        if self.source.base and steps and steps[0] and setting != "final":
            return [step for step in choose([0, *steps], setting) if step]
        if self.source.base and steps == [0] and isinstance(setting, list):
            return steps
        return choose(steps, setting)

    def summary(self, key: str) -> Summary:
        if key not in self._summaries:
            self._summaries[key] = summarize(self.source.store, key, self.request)
        return self._summaries[key]

    def due(self) -> Iterator[tuple[Plan, Fetch]]:
        layers, done = list(self.source.layers.values()), self.outcomes.keys() | self.waiting
        if self._settled:
            steps = {step for layer in layers for step in self.chosen(layer)} & self.listed.keys()
        else:
            steps = set(self._choose(sorted(self.listed)) or sorted(self.listed)[-1:])
        wanted = {(step, False) for step in steps} - done
        if self._settled and not wanted and not self._of:
            records = self.steps(layers[0])
            shown = {s: records[s] for s in self.chosen(layers[0]) if s in records}
            unsure = doubtful({s: (r, self.summary(r.key)) for s, r in shown.items()})
            wanted = {(step, True) for step in unsure & self.listed.keys()} - done
        yield from ((self, self._job(*each)) for each in sorted(wanted))
        if self.base:
            yield from self.base.due()

    def _job(self, step: int, other_file: bool) -> Fetch:
        return Fetch(self.request, self.listed[step], other_file)

    def prepared(self, job: Fetch) -> Fetch:
        """A job that is not done yet, with what it takes to do it."""
        step = job.checkpoint.step
        earlier = [run.steps[step].key for run in self._earlier if step in run.steps]
        return replace(job, how=self._how, earlier=earlier)

    @cached_property
    def _how(self) -> Wanted | None:
        return self._of._how if self._of else self.source.how(self.request.words, self.tracked)

    @cached_property
    def _earlier(self) -> list[StoredRun]:
        source, layers = self.source, (*self.source.layers.values(), None)
        runs = (run for run in source.runs.all if run.layer in layers)
        return [run for run in runs if source.is_at(run) or run.entry == source.entry.name]

    def take(self, job: Fetch, outcome: Outcome) -> None:
        self.outcomes[job.checkpoint.step, job.other_file] = outcome
        self._summaries |= zip(outcome.keys, outcome.summaries, strict=True)
        self._changed = True

    def settle(self) -> None:
        """Sort what has been read into runs."""
        if self._changed:
            for index, layer in enumerate(self.source.layers.values()):
                found = self._found(index)
                if run := Lineage(self.source, layer, self.listed, found).settle():
                    self.runs[layer] = run
                    if found or run.listed is None:
                        self.source.describe(run, self.request.background)
            if not self._settled:
                self._find_base()
            self._changed, self._settled = False, True
        if self.base:
            if self.base.outcomes or self.base.waiting or not self.base.listed:
                self.base.settle()
            for layer, run in self.runs.items():
                if self.listed and (start := self.base.last(layer)):
                    run.start = start

    @property
    def is_done(self) -> bool:
        return self._settled and not any(self.due())

    def last(self, layer: str) -> Record | None:
        steps = self.steps(layer)
        return next((steps[step] for step in reversed(self.chosen(layer)) if step in steps), None)

    def _find_base(self) -> None:
        layer = next(iter(self.source.layers.values()))
        known: list[Checkpoint | Record] = [*self.listed.values(), *self.steps(layer).values()]
        if self.source.base is None or any(one.numbered and not one.step for one in known):
            return
        try:
            self.base = Plan(self.source.base, self.tracked, self)
        except (NotFoundError, UnreachableError) as error:
            if not (self.runs and all(run.start for run in self.runs.values())):
                raise
            self.notes.append(f"Its base can't be read now, so the stored one is used. {error}")

    def _found(self, layer: int) -> dict[int, Record]:
        found = {}
        for step, checkpoint in self.listed.items():
            outcome = self.outcomes.get((step, False))
            if outcome and outcome.keys and outcome.summaries[layer].files:
                other = self.outcomes.get((step, True)) or Outcome()
                found[step] = record_of(self.source, checkpoint, outcome, layer, other)
        return found


def record_of(
    source: Source, checkpoint: Checkpoint, outcome: Outcome, layer: int, other: Outcome
) -> Record:
    traits = outcome.traits
    return Record(
        name=checkpoint.name,
        step=checkpoint.step,
        key=outcome.keys[layer],
        recipe=source.recipe,
        numbered=checkpoint.numbered,
        version=checkpoint.version,
        path=source.relative(checkpoint.path) if checkpoint.path else None,
        commit=checkpoint.commit,
        tokens_seen=traits.tokens_seen or checkpoint.tokens_seen,
        sample=traits.sample or other.traits.sample,
        logged=list(traits.logged) if traits.logged else None,
        other=other.keys[layer] if other.keys else None,
    )


def undone(plan: Plan, *, retrying: bool = True) -> list[tuple[Plan, Fetch]]:
    """Take what the store already has of a plan's due jobs, and return the rest."""
    rest = []
    for owner, job in list(plan.due()):
        if outcome := already_done(job, retrying=retrying):
            owner.take(job, outcome)
            continue
        try:
            rest.append((owner, owner.prepared(job) if retrying else job))
        except NotFoundError as error:  # The text that the words' contexts come from.
            owner.take(job, Outcome(problem=str(error)))
    return rest
