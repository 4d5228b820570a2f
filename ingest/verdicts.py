"""Turns a settled plan into a status for each step of each of its models."""

from dataclasses import dataclass, field, replace

from wordtrace.errors import NotFoundError, UnreachableError, WordtraceError
from wordtrace.ingest.audit import audit, audit_again
from wordtrace.ingest.coverage import costly
from wordtrace.ingest.plan import Plan
from wordtrace.ingest.store.catalog import Summary
from wordtrace.ingest.store.runs import Record

NO_WORDS = "it knows none of the tracked words, so no pair can be scored. See `spelling`."
FINAL = "final"


@dataclass(frozen=True)
class Verdict:
    status: str
    reason: str | None = None
    record: Record | None = None
    summary: Summary = field(default_factory=Summary)
    label: str | None = None


class Curve:
    """One model: the steps that it shows, and those that it leaves out."""

    def __init__(self, plan: Plan, layer: str) -> None:
        self.plan, self.layer, self.notes = plan, layer, list(plan.notes)
        self._missing: dict[int, str] = {}
        records = self._records()
        self.verdicts = self._judge({s: (r, self._summary(r)) for s, r in records.items()})
        self._note_other_runs()

    def require_a_step(self) -> None:
        if any(verdict.status == "ok" for verdict in self.verdicts.values()):
            return
        plan, known = self.plan, sorted({*self.plan.listed, *self.plan.steps(self.layer)})
        if not known:
            raise NotFoundError(f"{plan.source.label} has no checkpoints, and none is stored.")
        if not (chosen := [step for step in plan.chosen(self.layer) if step in self.verdicts]):
            raise NotFoundError(
                f"none of its `steps` exists. It has {len(known)}, from {known[0]} to {known[-1]}."
            )
        failed = any(outcome.failed for outcome in plan.outcomes.values())
        reasons = {verdict.reason for verdict in self.verdicts.values()}
        which = f"no step is usable. Step {chosen[-1]}: " if len(reasons) > 1 else ""
        kind = UnreachableError if failed else WordtraceError
        raise kind(f"{which}{self.verdicts[chosen[-1]].reason}")

    def _records(self) -> dict[int, Record]:
        plan, source, stored = self.plan, self.plan.source, self.plan.steps(self.layer)
        records = {}
        for step in plan.chosen(self.layer):
            outcome = plan.outcomes.get((step, False))
            if (step, False) in plan.waiting:
                continue
            if step not in stored:
                self._missing[step] = (outcome and outcome.problem) or NO_WORDS
                continue
            records[step] = stored[step]
            if outcome and outcome.problem and not outcome.failed:
                self.notes.append(f"Step {step} is shown as it was stored. {outcome.problem}")
        if isinstance(source.steps, list):
            for step in set(source.steps) - {*stored, *plan.listed}:
                self._missing[step] = f"{source.label} has no step {step}"
        if source.steps == "all":
            for step in plan.listed.keys() - stored.keys():
                if plan.listed[step].numbered and plan.is_foreign(step, self.layer):
                    self._missing[step] = "it is left from an earlier run in the same place"
        lone = not all(one.numbered for one in plan.listed.values())
        if lone and stored and all(record.numbered for record in stored.values()):
            self.notes.append("The model in its folder has no step number, and is left out.")
        return self._with_base(records)

    def _with_base(self, records: dict[int, Record]) -> dict[int, Record]:
        plan, source, run = self.plan, self.plan.source, self.plan.runs.get(self.layer)
        unwanted = isinstance(source.steps, list) and 0 not in source.steps
        if not (records and run and source.shows_base) or (0 in run.steps and run.numbered):
            return records
        if not run.numbered:
            records = {1: records[0]}
            self._missing.pop(1, None)
        if unwanted:
            return records
        if plan.base:
            self.notes += plan.base.notes
        if start := plan.base.last(self.layer) if plan.base else run.start:
            self._missing.pop(0, None)
            named = f", {source.base.label}" if source.base else ""
            self.notes.append(f"Step 0 is the base model{named}.")
            # A base model's own training is no part of this run.
            return {0: replace(start, numbered=True, tokens_seen=None), **records}
        if plan.base and not plan.base.waiting:
            problems = (outcome.problem for outcome in plan.base.outcomes.values())
            self._missing[0] = next(filter(None, problems), NO_WORDS)
        return records

    def _summary(self, record: Record) -> Summary:
        summary = self.plan.summary(record.key)
        misread = set(record.misread).intersection(self.plan.request.tracked)
        if misread:
            self.notes.append(
                f"Steps whose files are gone hold {len(misread):,} words, such as "
                f'"{min(misread)}", as they were read before. Those count as absent there.'
            )
        return replace(summary, absent=sorted({*summary.absent, *misread})) if misread else summary

    def _judge(self, steps: dict[int, tuple[Record, Summary]]) -> dict[int, Verdict]:
        plan, missing, words = self.plan, self._missing, self.plan.request.tracked
        missing |= {s: NO_WORDS for s, (_, one) in steps.items() if len(one.absent) == len(words)}
        for step in missing.keys() & steps.keys():
            if len(set(steps[step][1].absent) - set(steps[step][1].unknown)) == len(words) > 0:
                missing[step] = "its source was gone before any of these words was tracked"
        steps = {step: both for step, both in steps.items() if step not in missing}
        width = steps[max(steps)][1].width if steps else 0
        for step, (_, summary) in steps.items():
            if summary.width != width:
                missing[step] = (
                    f"its vectors have {summary.width} dimensions, and the last step's {width}"
                )
        steps = {step: both for step, both in steps.items() if step not in missing}
        suspects = audit(steps)
        better = {
            step: (replace(record, key=record.other, sample=None), other)
            for step, (record, summary) in steps.items()
            if step in suspects
            and record.other
            and (other := plan.summary(record.other)).files
            and other.finite
            and other.content != summary.content
        }
        if better:
            suspects = audit_again(steps, suspects, better)
        steps |= better
        sound = {step: summary for step, (_, summary) in steps.items() if step not in suspects}
        missing |= costly(sound, plan.tracked, list(plan.source.study.settings.pairs), words)
        verdicts = {
            step: Verdict(
                "suspect" if step in suspects else "ok",
                suspects.get(step, "read from its other weight file" if step in better else None),
                record,
                summary,
                None if record.numbered and not plan.source.is_static else FINAL,
            )
            for step, (record, summary) in steps.items()
        }
        verdicts |= {step: Verdict("missing", reason) for step, reason in missing.items()}
        return dict(sorted(verdicts.items()))

    def _note_other_runs(self) -> None:
        source, shown = self.plan.source, self.plan.runs.get(self.layer)
        if shown is None or source.one_run or source.is_static:
            return
        here = source.runs_at_place(self.layer, self.plan.listed)
        named = [run for run in source.runs.all if run.entry == source.entry.name]
        moved = [run for run in named if run.layer == self.layer and source.has_left(run)]
        for where, runs in (("in the same place", here), ("under this name", moved)):
            for run in runs:
                if not run.is_part_of(shown) and (steps := run.steps.keys() - shown.steps.keys()):
                    others = f"{len(steps)} other step{'s' * (len(steps) > 1)}"
                    self.notes.append(
                        f"An earlier run {where} has {others}, up to {max(steps)}. "
                        f"To show it, add a model with `stored: {run.id}`."
                    )
                    return
