"""Describes an ingested study as the rows of the manifest's tables."""

from collections import Counter
from collections.abc import Mapping

from wordtrace.ingest.describe_tracked import add_tracked
from wordtrace.ingest.plan import Plan
from wordtrace.ingest.store.catalog import Store
from wordtrace.ingest.store.layout import LEFT_OUT
from wordtrace.ingest.store.manifest import SCHEMAS, Manifest
from wordtrace.ingest.store.tables import (
    CheckpointRow,
    FileRow,
    ModelRow,
    ModelWordRow,
    NormRow,
    WordTokensRow,
)
from wordtrace.ingest.surprisal.curves import SurprisalCurve, surprisal_curves
from wordtrace.ingest.surprisal.text import census
from wordtrace.ingest.tracked import Role, Tracked
from wordtrace.ingest.verdicts import Curve, Verdict
from wordtrace.study.analyses import LEARNING
from wordtrace.study.loading import Study
from wordtrace.study.models import Model
from wordtrace.study.settings import TEXT_NORM


def curves_of(plan: Plan) -> dict[str, Curve]:
    return {model: Curve(plan, layer) for model, layer in plan.source.layers.items()}


def manifest_tables(
    study: Study, tracked: Tracked, curves: Mapping[str, Curve], left_out: list[str]
) -> Manifest:
    """`left_out` says why each entry that failed did."""
    tables: Manifest = {name: [] for name in SCHEMAS}
    add_tracked(tables, study, tracked)
    (settings,) = tables["settings"]
    tables["settings"] = [
        settings._replace(baselines=[b for b in settings.baselines if b in curves])
    ]
    for model, curve in curves.items():
        _add_model(tables, model, curve)
    _add_surprisal(tables, tracked, surprisal_curves(curves))
    _note_bystanders(tables, tracked)
    tables["models"][0].notes.extend(LEFT_OUT + why for why in left_out)
    return tables


def _add_surprisal(tables: Manifest, tracked: Tracked, curves: list[SurprisalCurve]) -> None:
    notes = {row.model: row.notes for row in tables["models"]}
    texts = [tracked.text] if tracked.text else []
    for curve in curves:
        notes[curve.model] += map(curve.curve.plan.source.shareable, curve.notes())
        if curve.text and (files := list(curve.files())):
            tables["_surprisal_files"] += files
            texts.append(curve.text)
    if not texts:
        return
    (settings,) = tables["settings"]
    tables["settings"] = [settings._replace(analyses=sorted([*settings.analyses, LEARNING]))]
    counted = (census(Store(text.root), text.recipe) for text in texts)
    if counts := next(filter(None, counted), None):
        words = filter(counts.__contains__, tracked.words)
        tables["norms"] += (NormRow(TEXT_NORM, w, "count", counts[w][0], None, True) for w in words)


def _note_bystanders(tables: Manifest, tracked: Tracked) -> None:
    for index, row in enumerate(tables["benchmarks"]):
        if row.in_context:
            first = next(iter(tracked.in_context[row.benchmark].uses))
            taking_part = {each.model for each in tables["word_tokens"] if each.word == first}
            if others := [each.model for each in tables["models"] if each.model not in taking_part]:
                note = (
                    f"Models without vectors for its sentences are left out: {', '.join(others)}."
                )
                tables["benchmarks"][index] = row._replace(notes=[*row.notes, note])


def _add_model(tables: Manifest, model: str, curve: Curve) -> None:
    source = curve.plan.source
    entry = source.entry if isinstance(source.entry, Model) else None
    ok = {step: verdict for step, verdict in curve.verdicts.items() if verdict.status == "ok"}
    for step, verdict in curve.verdicts.items():
        record = verdict.record
        key, commit, seen = (
            (record.key, record.commit, record.tokens_seen) if record else [None] * 3
        )
        if entry and entry.tokens_per_step and not verdict.label:
            seen = entry.tokens_per_step * step
        reason = verdict.reason and source.shareable(verdict.reason)
        tables["checkpoints"].append(
            CheckpointRow(model, step, verdict.status, reason, commit, seen, key, verdict.label)
        )
        if step in ok:
            tables["_files"] += (FileRow(model, step, str(key), f) for f in verdict.summary.files)
    _add_words(tables, model, curve.plan, list(ok.values()))

    notes = [*source.notes, *curve.notes, *(n for v in ok.values() for n in v.summary.notes)]
    group = entry.group if entry else None
    if entry and group and isinstance(entry.layer, list):
        group = f"{group}-L{curve.layer}"
    row = ModelRow(
        model=model,
        position=len(tables["models"]) + 1,
        is_static=not entry,
        source=source.shareable(source.label),
        entry=source.entry.name,
        layer=curve.layer if entry else None,
        model_group=group,
        width=ok[max(ok)].summary.width,
        notes=list(dict.fromkeys(map(source.shareable, notes))),
        step_unit=source.unit(curve.plan.runs[curve.layer].records),
        align=source.align,
    )
    tables["models"].append(row)


def _add_words(tables: Manifest, model: str, plan: Plan, ok: list[Verdict]) -> None:
    summaries, words = [verdict.summary for verdict in ok], plan.request.tracked
    absences = Counter(word for summary in summaries for word in summary.absent)
    zeros = Counter(word for summary in summaries for word in summary.zero)
    held = {word for word in words if absences[word] < len(ok)}
    # Rows that the source may have had, had it not gone before the word was tracked.
    unasked = set().union(*(set(s.absent).difference(s.unknown) for s in summaries))
    tokenized, written = plan.source.tokens(plan.tracked), summaries[-1].tokens
    spelled = {
        word: tokenized.get(word) or [written.get(word, word)]
        for word in words
        if word in held or word in unasked
    }
    # A model takes part in a benchmark of sentences only if each step was asked for them all.
    sentences = (benchmark.uses.keys() for benchmark in plan.tracked.in_context.values())
    rated = {s for each in sentences if each & held and unasked.isdisjoint(each) for s in each}
    for name in plan.tracked.sentences.keys() - rated:
        spelled.pop(name, None)
    tables["word_tokens"] += (
        WordTokensRow(model, word, spelled[word], absences[word], zeros[word])
        if word in spelled
        else WordTokensRow(model, word, [], 0)
        for word, role in plan.tracked.roles.items()
        if word in spelled or word in rated or role in (Role.FOCUS, Role.EXTRA)
    )
    tables["_words"] += (ModelWordRow(model, word) for word in words if word in held)
    if (background := plan.request.background) and (last := ok[-1].record):
        lacking = set(plan.source.store.rows(last.key).lacking(background))
        tables["_background"] += (ModelWordRow(model, w) for w in background if w not in lacking)
