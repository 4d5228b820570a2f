"""`wordtrace status`: what is stored, missing, suspect or stale, and what ingest would fetch."""

from collections import Counter, defaultdict

from wordtrace.base.columns import columns
from wordtrace.base.folder import Folder
from wordtrace.errors import WordtraceError
from wordtrace.ingest.describe import curves_of, manifest_tables
from wordtrace.ingest.downloads import estimate, to_run
from wordtrace.ingest.fetch import fetch, to_read
from wordtrace.ingest.plan import Plan, undone
from wordtrace.ingest.run import Failures, tracked_words
from wordtrace.ingest.sources import sources_of
from wordtrace.ingest.sources.base import Checkpoint, Source
from wordtrace.ingest.store.catalog import Store
from wordtrace.ingest.store.manifest import is_current
from wordtrace.ingest.surprisal.curves import surprisal_curves
from wordtrace.ingest.tracked import Tracked
from wordtrace.ingest.verdicts import Curve
from wordtrace.results.summary import left_out, some
from wordtrace.study.loading import load_study
from wordtrace.warehouse.catalog import snapshots
from wordtrace.warehouse.freshness import why_stale


def status(folder: Folder = ".") -> str:
    """It asks each source for its list of steps, and reads no weights."""
    study = load_study(folder)
    store, sources = Store(study.root), sources_of(study)
    tracked = tracked_words(study, sources, Failures(), training=False)
    table: list[tuple[object, ...]] = [("model", "ok", "missing", "suspect", "to fetch")]
    remarks: list[str] = []
    runs: list[list[Checkpoint]] = []  # The checkpoints that ingest would have to run.
    stored_curves: dict[str, Curve] = {}
    surveys = [_survey(source, tracked, table, remarks, runs, stored_curves) for source in sources]
    curves = {model: curve for survey in surveys for model, curve in (survey or {}).items()}
    for curve in surprisal_curves(stored_curves):
        if due := curve.due():
            runs.append([checkpoint for _, checkpoint in due])
            remarks.append(f"{curve.model}: ingest would score {len(due):,} steps for surprisal.")
        elif curve.model in curves:
            remarks += (f"{curve.model}: {note}" for note in curve.notes())
    if amount := estimate(runs):
        remarks.append(f"Running the models would download {amount}.")

    if snapshots(study.root).current() and (
        None in surveys
        or runs
        or not is_current(store, manifest_tables(study, tracked, curves, []))
    ):
        state = "The results are stale: the study or its sources have changed. `wordtrace run`."
    else:
        state = why_stale(study.root) or "The results are up to date."
    size = sum(path.stat().st_size for path in store.rows_folder.glob("*.parquet"))
    stored = f"{len(tracked.roles):,} tracked words; {size / 1e6:,.1f} MB of rows stored."
    return "\n".join([*columns(table), "", *remarks, stored, state])


def _survey(
    source: Source,
    tracked: Tracked,
    table: list[tuple[object, ...]],
    remarks: list[str],
    runs: list[list[Checkpoint]],
    stored_curves: dict[str, Curve],
) -> dict[str, Curve] | None:
    """A source's models, if an ingest would find nothing to read and none of them unusable."""
    name, to_fetch = source.title, defaultdict(list)
    try:
        if source.pending:
            raise WordtraceError(f"ingest would {source.pending}.")
        plan = Plan(source, tracked)
        while not plan.is_done:
            work = undone(plan, retrying=False)
            runs += to_run(work)
            for owner, job in work:
                if not (words := set(to_read(job))):
                    owner.take(job, fetch(job))
                    continue
                step = job.checkpoint.step
                owner.waiting.add((step, job.other_file))
                if not job.other_file:
                    count = len(words & tracked.roles.keys()) or len(words)
                    to_fetch[count].append(step if owner is plan else 0)
            plan.settle()
        stored_curves |= (curves := curves_of(plan))
    except WordtraceError as error:
        table += [(model, "-", "-", "-", "?") for model in source.layers]
        remarks.append(f"{name}: {error}")
        return None
    waiting = sum(map(len, to_fetch.values()))
    for model, curve in curves.items():
        counts = Counter(verdict.status for verdict in curve.verdicts.values())
        table.append((model, counts["ok"], counts["missing"], counts["suspect"], waiting))
        alike = defaultdict(list)
        for step, verdict in curve.verdicts.items():
            if verdict.reason:
                alike[verdict.status, verdict.reason].append(step)
        remarks += (left_out(model, *why, steps) for why, steps in alike.items())
    for count, steps in to_fetch.items():
        remarks.append(f"{name}: ingest would fetch {count:,} words at step {some(sorted(steps))}.")
    notes = [*source.notes, *(note for curve in curves.values() for note in curve.notes)]
    remarks += (f"{name}: {note}" for note in dict.fromkeys(notes))
    usable = (any(v.status == "ok" for v in curve.verdicts.values()) for curve in curves.values())
    return curves if all(usable) and not waiting else None
