"""Describes an ingested study as the rows of the manifest's tables."""

from collections import Counter

from wordtrace.ingest.describe_tracked import add_tracked
from wordtrace.ingest.store.manifest import SCHEMAS, Manifest
from wordtrace.ingest.store.tables import (
    CheckpointRow,
    FileRow,
    ModelRow,
    ModelWordRow,
    WordTokensRow,
)
from wordtrace.ingest.tracked import Role, Tracked
from wordtrace.ingest.verdicts import Run
from wordtrace.study.loading import Study
from wordtrace.study.models import Model


def manifest_tables(study: Study, tracked: Tracked, runs: list[Run]) -> Manifest:
    tables: Manifest = {name: [] for name in SCHEMAS}
    add_tracked(tables, study, tracked)
    for run in runs:
        for index, (model, layer) in enumerate(run.plan.source.layers.items()):
            _add_model(tables, tracked, run, index, model, layer)
    return tables


def _add_model(
    tables: Manifest, tracked: Tracked, run: Run, index: int, model: str, layer: str
) -> None:
    plan, source, verdicts = run.plan, run.plan.source, run.verdicts(index)
    entry = source.entry if isinstance(source.entry, Model) else None
    ok = {step: verdict for step, verdict in verdicts.items() if verdict.status == "ok"}
    for step, verdict in verdicts.items():
        record = plan.steps[step].record if step in plan.steps else None
        # A base model's own training is no part of this run.
        seen = (record.tokens_seen if record.step == step else None) if record else None
        if entry and entry.tokens_per_step:
            seen = entry.tokens_per_step * step
        commit = record.commit if record else None
        row = CheckpointRow(model, step, verdict.status, verdict.reason, commit, seen, verdict.key)
        tables["checkpoints"].append(row)
    tables["_files"] += (
        FileRow(model, step, str(verdict.key), file)
        for step, verdict in ok.items()
        for file in verdict.summary.files
    )

    absences = Counter(word for verdict in ok.values() for word in verdict.summary.absent)
    held = {word for word in plan.wanted if absences[word] < len(ok)}
    last, tokenized = ok[max(ok)].summary, source.tokens(tracked)
    # Rows that the source would have, had it not gone before the word was tracked.
    unasked = {w for v in ok.values() if not v.summary.fetched for w in v.summary.absent}
    spelled = {
        word: tokenized.get(word) or [last.tokens.get(word, word)]
        for word in plan.wanted
        if word in held or word in unasked
    }
    tables["word_tokens"] += (
        WordTokensRow(model, word, spelled.get(word, []), absences[word] if word in spelled else 0)
        for word, role in tracked.roles.items()
        if word in spelled or role in (Role.FOCUS, Role.EXTRA)
    )
    tables["_words"] += (ModelWordRow(model, word) for word in plan.wanted if word in held)

    notes = [*source.notes, *plan.notes, *(n for v in ok.values() for n in v.summary.notes)]
    group = entry.group if entry else None
    if entry and group and isinstance(entry.layer, list):
        group = f"{group}-L{layer}"
    position = len(tables["models"]) + 1
    described = (source.label, source.entry.name, layer if entry else None, group, last.width)
    tables["models"].append(
        ModelRow(model, position, not entry, *described, list(dict.fromkeys(notes)))
    )
