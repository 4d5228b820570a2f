"""Sorts the checkpoints at a source into stored runs, and says which run the source shows.

A checkpoint that the store knows stays in its run, wherever it is now. A new one extends a run,
fills a gap in it, or begins a run that shares whatever steps it was resumed from.
"""

import math
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace

from wordtrace.ingest.descent import CLOSE, LOOK_BACK, UNRELATED, Descent
from wordtrace.ingest.evidence import Evidence
from wordtrace.ingest.sources.base import BASE, Checkpoint, Source
from wordtrace.ingest.store.catalog import digest
from wordtrace.ingest.store.runs import Record, StoredRun


class Lineage:
    """For one layer of a source. `found` has those of the `listed` checkpoints that were read."""

    def __init__(
        self,
        source: Source,
        layer: str,
        listed: Mapping[int, Checkpoint],
        found: Mapping[int, Record],
    ) -> None:
        self.source, self.layer, self.listed, self.found = source, layer, listed, found
        self.runs, self.evidence = source.runs, Evidence(source.store, source.computed)
        self.numbered = all(checkpoint.numbered for checkpoint in listed.values())
        self.own = source.own_runs(layer, listed)
        self.fresh: dict[int, StoredRun] = {}  # The run that each new step went into.

    def held(self, run: StoredRun) -> set[int]:
        """The steps of a run that are at the source."""
        return {
            step
            for step, record in run.steps.items()
            if (step in self.found and self.found[step].key == record.key)
            or (step in self.listed and self.listed[step].version == record.version)
        }

    def settle(self) -> StoredRun | None:
        if not self.found:
            for run in self.own:
                if not run.recipes and self.source.is_at(run):
                    self._give_place(run)
            return self.own[0] if self.own else None
        if not self.numbered and (beside := self._run_beside()):
            return beside
        self.own = [run for run in self.own if run.numbered == self.numbered]
        unknown = self._unknown()
        for run in self.own:
            self._recognize(run, unknown)
        if self._unknown():
            self._adopt()
        for step in self._unknown():
            self._place(self.found[step])
        run = self._current()
        if self.source.together or (self.fresh and self._is_trained_apart(run)):
            run = self._with_all_found(run)
        for each in self.own:
            self._refresh(self._give_place(each))
        if run is not max(self.own, key=lambda run: run.rank):
            self.runs.raise_to_top(run)
        return self._seen(run)

    def _unknown(self) -> list[int]:
        known = (run.steps.values() for run in self.own)
        keys = {(record.step, record.key) for records in known for record in records}
        return [step for step in sorted(self.found) if (step, self.found[step].key) not in keys]

    def _seen(self, run: StoredRun) -> StoredRun:
        run.listed = {str(step): checkpoint.version for step, checkpoint in self.listed.items()}
        return self._give_place(run)

    def _give_place(self, run: StoredRun) -> StoredRun:
        run.places = list(dict.fromkeys([*run.places, *self.source.places]))
        run.recipes = list(dict.fromkeys([*run.recipes, self.source.recipe]))
        run.layer = self.layer
        return run

    def _refresh(self, run: StoredRun) -> None:
        for step in self.held(run) & self.found.keys():
            old, new = run.steps[step], self.found[step]
            kept = replace(new, other=new.other or old.other, sample=new.sample or old.sample)
            run.steps[step] = kept if old.version == new.version else new

    def _recognize(self, run: StoredRun, steps: list[int]) -> None:
        """Find the steps that were saved anew, or read in another way, with the same vectors."""
        misread: dict[tuple[int, str], set[str]] = {}
        for step in run.steps.keys() & steps:
            old, new = run.steps[step], self.found[step]
            if (words := self.evidence.misread(old, new)) is not None:
                misread.setdefault((old.reader, old.recipe), set()).update(words)
                run.steps[step] = new
        for step, record in run.steps.items():
            if others := misread.get((record.reader, record.recipe)):
                run.steps[step] = replace(record, misread=sorted({*record.misread, *others}))

    def _run_beside(self) -> StoredRun | None:
        """The run whose final model, saved without a step, is all that is left in its folder."""
        run, lone = next((run for run in self.own if run.numbered), None), self.found[0]
        if run is None or self.source.alone:
            return None
        if (run.listed or {}).get("0") == lone.version:
            return run
        steps, after = run.records, replace(lone, step=max(run.steps) + 1)
        repeats = (self.evidence.distance(record, lone) == 0 for record in reversed(steps))
        descent = Descent(self.evidence, lambda step: {}, (), together=False, start=run.start)
        return self._seen(run) if any(repeats) or descent.extends(steps, after) else None

    def _adopt(self) -> None:
        """Take in the runs that these checkpoints were stored as, by another path or settings."""
        source, unknown = self.source, self._unknown()
        others = [
            run
            for run in self.runs.all
            if run.layer in (self.layer, None)
            and run.numbered == self.numbered
            and (len(run.steps) == 1 or not source.alone)
            and not any(run is own for own in self.own)
        ]
        matches: list[tuple[StoredRun, StoredRun]] = []
        for run in sorted(others, key=lambda run: run.entry != source.entry.name):
            if self._is_elsewhere(run, unknown) or (not matches and self._goes_on(run, unknown)):
                self._recognize(copy := deepcopy(run), list(self.found))
                matches.append((run, copy))
                if not (unknown := sorted(set(unknown) - self.held(copy))):
                    break
        for run, copy in reversed(matches):  # So that the newest ends on top.
            if run.entry == source.entry.name or source.is_at(run) or self._is_dropped(run):
                if not any(record.misread for record in copy.records):
                    run.steps = copy.steps
                    self.own.insert(0, self._seen_here(run))
                    continue
            else:  # What the other source still holds is that one's to show.
                held = self.held(copy)
                copy.steps = {s: r for s, r in copy.steps.items() if s in held or source.is_gone(r)}
            self._begin(copy.records, copy)

    def _is_dropped(self, run: StoredRun) -> bool:
        """Whether the entry that stored it has left the study, as a renamed one has."""
        settings = self.source.study.settings
        names = [entry.name for entry in settings.models] + [v.name for v in settings.vectors]
        return run.entry.removesuffix(BASE) not in names

    def _seen_here(self, run: StoredRun) -> StoredRun:
        self.runs.raise_to_top(self._give_place(run))
        return run

    def _is_elsewhere(self, run: StoredRun, unknown: list[int]) -> bool:
        shared = sorted(run.steps.keys() & unknown)
        if shared and self.found.keys() != {0}:
            shared = [step for step in shared if step]  # Many runs start from the same weights.
        if any(run.steps[step].key == self.found[step].key for step in shared):
            return True
        if not shared:
            return False
        related = run.entry == self.source.entry.name or self.source.is_at(run)
        # Where it was read in another way. Another run may have overwritten either end.
        ends = ((run.steps[step], self.found[step]) for step in {shared[0], shared[-1]})
        return any(
            (related or old.reader != new.reader) and self.evidence.misread(old, new) is not None
            for old, new in ends
        )

    def _goes_on(self, run: StoredRun, unknown: list[int]) -> bool:
        """Whether these checkpoints follow a run of which none is left to know it by."""
        first = self.found[next((step for step in unknown if step), 0)]
        if self.own or self.source.recipe not in run.recipes or first.step <= max(run.steps):
            return False
        descent = self._descent(run)
        if descent.log_says(run.records[-1], first):
            return True
        moved = run.entry == self.source.entry.name and self.source.has_left(run)
        return moved and descent.extends(run.records, first, doubting=True)

    def _descent(self, run: StoredRun) -> Descent:
        together = self.source.together or self._is_trained_apart(run)
        return Descent(self.evidence, self.source.log, self.held(run), together, run.start)

    def _is_trained_apart(self, run: StoredRun) -> bool:
        last = run.records[-2:]
        return self.source.separate and (len(last) < 2 or self.evidence.likeness(*last) < CLOSE)

    def _leading(self) -> list[StoredRun]:
        """The runs of which no other has all that is in place, and more. The newest first."""
        held = {run.id: self.held(run) for run in self.own}
        runs = [run for run in self.own if not any(held[run.id] < more for more in held.values())]
        return sorted(runs, key=lambda run: -run.rank)

    def _place(self, new: Record) -> None:
        newest = max(self.own, key=lambda run: run.rank, default=None)
        rivals = [run for run in self._leading() if run is not newest and self.held(run)]
        if newest and not self.fresh and not self.held(newest) and not self.source.together:
            rivals = [newest, *rivals]
        elif newest and any(run is newest for run in self._leading()):
            rivals = [newest, *(r for r in rivals if self.held(r) != self.held(newest))]
        offers = [(run, kept) for run in rivals if (kept := self._shared_with(run, new))]
        if len(offers) > 1:
            offers.sort(key=lambda offer: self._gap(offer[1], new))
        run, kept = offers[0] if offers else (None, [])
        if run is None or len(kept) < len(run.steps):
            run = self._begin([*kept, new], run)
        run.steps[new.step] = new
        self.fresh[new.step] = run

    def _gap(self, steps: list[Record], new: Record) -> float:
        nearest = min(steps, key=lambda record: abs(record.step - new.step))
        distance = self.evidence.distance(nearest, new)
        return math.inf if math.isnan(distance) else distance

    def _shared_with(self, run: StoredRun, new: Record) -> list[Record]:
        """The steps of a run that belong on one curve with a new checkpoint."""
        steps = run.records
        before = [record for record in steps if record.step < new.step]
        after = steps[len(before) :]
        if before and self.fresh.get(before[-1].step) is run and new.step not in run.steps:
            return steps if self._came_together(before[-1], new) else []
        descent = self._descent(run)
        if not after:
            superseded = any(other.rank > run.rank for other in self.own)
            if superseded and self.evidence.likeness(steps[-1], new) < UNRELATED:
                return []
            if self._is_trained_apart(run) or descent.extends(steps, new):
                return steps
        elif after[0].step == new.step:
            mended = any(record.step in descent.in_place for record in after[1:])
            if mended and self.evidence.is_unsound(after[0], steps):
                return steps
        elif after[0].step in descent.in_place:
            was_there = run.listed is None or run.listed.get(str(new.step)) == new.version
            older = self.listed[new.step].written < self.listed[after[0].step].written - 1
            if descent.fills(before, new, after, was_there=was_there, older=older):
                return steps
        ends = range(min(len(before), len(steps) - 1), 0, -1)
        for tried, end in enumerate(ends):
            worth_a_look = tried < LOOK_BACK or steps[end - 1].step in descent.in_place
            if worth_a_look and descent.resumes(steps[:end], new, steps[end]):
                return steps[:end]
        return []

    def _came_together(self, last: Record, new: Record) -> bool:
        """Checkpoints that appear at once are one run, unless the later is left from another."""
        descent = Descent(self.evidence, self.source.log, (), self.source.together)
        if descent.together or self.source.separate:
            return True
        if (said := descent.log_says(last, new)) is not None:
            return said
        older = self.listed[new.step].written < self.listed[last.step].written - 1
        return not (older and last.step and self.evidence.likeness(last, new) < UNRELATED)

    def _begin(self, steps: list[Record], parent: StoredRun | None) -> StoredRun:
        name = digest(self.source.entry.name, self.layer, [record.key for record in steps])[:8]
        run = StoredRun(name, self.layer, {record.step: record for record in steps})
        if parent:
            run.start, run.listed = parent.start, parent.listed
        self.own.insert(0, self._seen_here(self.runs.add(run)))
        return run

    def _current(self) -> StoredRun:
        """The run that was written to last, or else one that has come back, or else the same."""
        if self.fresh:
            return self.fresh[max(self.fresh, key=lambda step: (self.listed[step].written, step))]
        newest, leading = max(self.own, key=lambda run: run.rank), self._leading()
        if any(run is newest for run in leading):
            return newest
        was = newest.listed or {}
        back = {s for s, found in self.listed.items() if was.get(str(s)) != found.version}
        return next((run for run in leading if back & self.held(run)), newest)

    def _with_all_found(self, run: StoredRun) -> StoredRun:
        if not (rest := self.found.keys() - self.held(run)):
            return run
        if rest & run.steps.keys():
            run = self._begin([run.steps[step] for step in self.held(run)], run)
        run.steps |= {step: self.found[step] for step in rest}
        return run
