"""Decides which checkpoints a model has: those at its source, and those that outlived it."""

from dataclasses import dataclass, field, replace

from wordtrace.errors import NotFoundError, UnreachableError
from wordtrace.ingest.fetch import Fetch
from wordtrace.ingest.sources.base import Checkpoint, Source, Wanted
from wordtrace.ingest.store.catalog import Record, digest
from wordtrace.ingest.tracked import Tracked
from wordtrace.study.models import LogSteps, Model
from wordtrace.study.steps import log_spaced


@dataclass(frozen=True)
class Step:
    records: dict[str, Record]  # By series, in the order of the source's layers.
    checkpoint: Checkpoint | None  # None once it is gone from the source.

    @property
    def record(self) -> Record:
        return next(iter(self.records.values()))


@dataclass
class Plan:
    source: Source
    wanted: Wanted
    steps: dict[int, Step]
    missing: dict[int, str]
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.wanted_digest = digest(list(self.wanted))

    def job(self, step: int, *, other_file: bool = False) -> Fetch:
        records, checkpoint = self.steps[step].records, self.steps[step].checkpoint
        reader = None
        if checkpoint:
            reader = checkpoint.other_reader if other_file else checkpoint.reader
        if other_file:
            records = {s: replace(r, key=f"{r.key}-other") for s, r in records.items()}
        root = self.source.study.root
        keep = checkpoint is not None and not other_file
        return Fetch(root, records, reader, self.wanted, self.wanted_digest, keep)


def step_of(source: Source, checkpoint: Checkpoint) -> Step:
    head = _steps_setting(source) == "final" and checkpoint.commit is not None
    records = {
        source.series(layer): Record(
            checkpoint.name,
            checkpoint.step,
            source.key(checkpoint, layer),
            source.recipe,
            checkpoint.commit,
            checkpoint.tokens_seen,
            head,
        )
        for layer in source.layers.values()
    }
    return Step(records, checkpoint)


def plan(source: Source, tracked: Tracked) -> Plan:
    wanted = source.wanted(tracked)
    steps, missing, notes = _survey(source)
    setting = _steps_setting(source)
    if source.base and setting != "final":
        if list(steps) == [0]:
            steps = {1: steps[0]}
            notes.append("Its one checkpoint has no step number, and is shown as step 1.")
        if 0 not in steps:
            start, _, base_notes = _survey(source.base)
            steps[0] = start[_choose(sorted(start), _steps_setting(source.base))[-1]]
            missing.pop(0, None)
            notes += [f"Step 0 is the base model, {source.base.label}.", *base_notes]
    chosen = _choose(sorted(steps), setting)
    if isinstance(setting, list):
        missing = {
            step: missing.get(step, f"{source.label} has no step {step}")
            for step in setting
            if step not in steps
        }
    elif setting != "all":
        missing = {}
    return Plan(source, wanted, {step: steps[step] for step in chosen}, missing, notes)


def _steps_setting(source: Source) -> str | list[int] | LogSteps:
    return source.entry.steps if isinstance(source.entry, Model) else "all"


def _survey(source: Source) -> tuple[dict[int, Step], dict[int, str], list[str]]:
    """A source's usable steps, the reasons for its unusable ones, and notes."""
    notes = []
    try:
        listed = {c.step: step_of(source, c) for c in source.checkpoints()}
    except (NotFoundError, UnreachableError) as error:
        if not _stored(source):
            raise
        listed = {}
        notes.append(f"Its source can't be read now, so what is stored is used. {error}")
    if any(step.record.head for step in listed.values()):
        return listed, {}, notes
    names = {step.record.name for step in listed.values()}
    stored = _stored(source)
    gone = {n: s for n, s in stored.items() if n not in listed and s.record.name not in names}
    missing = {
        number: "it was deleted from its source, and stored under other settings"
        for number, step in gone.items()
        if step.record.recipe != source.recipe
    }
    steps = listed | {number: step for number, step in gone.items() if number not in missing}
    if not steps:
        raise NotFoundError(f"{source.label} has no checkpoints, and none is stored.")
    return steps, missing, notes


def _stored(source: Source) -> dict[int, Step]:
    final = _steps_setting(source) == "final"
    by_step: dict[int, dict[str, Record]] = {}
    for layer in source.layers.values():
        for record in source.store.records(source.series(layer)):
            if record.head == (final and record.commit is not None):
                by_step.setdefault(record.step, {})[source.series(layer)] = record
    complete = len(set(source.layers.values()))
    return {n: Step(records, None) for n, records in by_step.items() if len(records) == complete}


def superseded(plan: Plan) -> dict[int, str]:
    """Deleted steps that are older than the rewriting of an earlier step: another run's."""
    found, latest = {}, None
    for number, step in sorted(plan.steps.items()):
        record = plan.source.store.record(next(iter(step.records)), step.record)
        if record is None:
            continue
        if latest and step.checkpoint is None and record.stored_at < latest.stored_at:
            found[number] = f"it is from an earlier run: step {latest.step} was rewritten since"
        elif record.rewritten and (latest is None or record.stored_at > latest.stored_at):
            latest = record
    return found


def _choose(steps: list[int], setting: str | list[int] | LogSteps) -> list[int]:
    if isinstance(setting, list):
        if chosen := [step for step in steps if step in setting]:
            return chosen
        raise NotFoundError(
            f"none of its `steps` exists. It has {len(steps)}, from {steps[0]} to {steps[-1]}."
        )
    if isinstance(setting, LogSteps):
        return log_spaced(steps, setting.log)
    return steps[-1:] if setting == "final" else steps
