"""`wordtrace status`: what is stored, missing, suspect or stale, and what ingest would fetch."""

from collections import Counter, defaultdict
from dataclasses import replace

from wordtrace.base.atomic import read_json
from wordtrace.base.folder import Folder
from wordtrace.errors import WordtraceError
from wordtrace.ingest.describe import manifest_tables
from wordtrace.ingest.fetch import already_done, fetch
from wordtrace.ingest.plan import plan
from wordtrace.ingest.sources import sources_of
from wordtrace.ingest.sources.base import Source
from wordtrace.ingest.store.catalog import Store
from wordtrace.ingest.store.manifest import is_current
from wordtrace.ingest.tracked import Tracked, track
from wordtrace.ingest.verdicts import Run
from wordtrace.results.published import CATALOG, snapshots
from wordtrace.results.summary import columns, left_out, some
from wordtrace.study.loading import load_study
from wordtrace.warehouse.publish import build_id


def status(folder: Folder = ".") -> str:
    """It asks each source for its list of steps, and reads no weights."""
    study = load_study(folder)
    store, sources = Store(study.root), sources_of(study)
    first = sources[0]
    tracked = track(study, lambda limit: [] if first.pending else first.whole_words(limit))
    table: list[tuple[object, ...]] = [("model", "ok", "missing", "suspect", "to fetch")]
    remarks: list[str] = []
    runs = [_survey(source, tracked, table, remarks) for source in sources]
    settled = [run for run in runs if run and run.is_settled]

    manifest, published = store.manifests.current(), snapshots(study.root).current()
    if not manifest or not published:
        state = "There are no results yet: `wordtrace run` makes them."
    elif len(settled) < len(runs) or not is_current(
        store, manifest_tables(study, tracked, settled)
    ):
        state = "The results are stale: the study or its sources have changed. `wordtrace run`."
    elif read_json(published / CATALOG)["build"] != build_id(manifest):
        state = "The results are stale: they predate the last ingest or upgrade. `wordtrace build`."
    else:
        state = "The results are up to date."
    size = sum(path.stat().st_size for path in store.rows_folder.glob("*.parquet"))
    stored = f"{len(tracked.roles):,} tracked words; {size / 1e6:,.1f} MB of rows stored."
    return "\n".join([*columns(table), "", *remarks, stored, state])


def _survey(
    source: Source, tracked: Tracked, table: list[tuple[object, ...]], remarks: list[str]
) -> Run | None:
    name = source.entry.name
    try:
        if source.pending:
            raise WordtraceError(f"ingest would {source.pending}.")
        run = Run(plan(source, tracked))
    except WordtraceError as error:
        table += [(model, "-", "-", "-", "?") for model in source.layers]
        remarks.append(f"{name}: {error}")
        return None
    to_fetch: dict[int, list[int]] = defaultdict(list)
    for step in run.plan.steps:
        job = run.plan.job(step)
        outcome = already_done(job)
        if not outcome and source.store.summary(job.keys[0]).problem:
            outcome = already_done(replace(job, reader=None))
        lacking = [] if outcome else source.store.rows(job.keys[0]).lacking(list(job.wanted))
        if lacking and job.reader:
            to_fetch[len(lacking)].append(step)
        else:
            run.first[step] = outcome or fetch(replace(job, keep_records=False))
    for step in run.worth_other_file():
        if outcome := already_done(run.plan.job(step, other_file=True)):
            run.other[step] = outcome
    for layer, model in enumerate(source.layers):
        verdicts = run.verdicts(layer)
        counts = Counter(verdict.status for verdict in verdicts.values())
        waiting = len(run.plan.steps) - len(run.first)
        table.append((model, counts["ok"], counts["missing"], counts["suspect"], waiting))
        alike = defaultdict(list)
        for step, verdict in verdicts.items():
            if verdict.reason:
                alike[verdict.status, verdict.reason].append(step)
        remarks += (left_out(model, *why, steps) for why, steps in alike.items())
    for words, steps in to_fetch.items():
        remarks.append(f"{name}: ingest would fetch {words:,} words at step {some(steps)}.")
    remarks += (f"{name}: {note}" for note in (*source.notes, *run.plan.notes))
    return run
