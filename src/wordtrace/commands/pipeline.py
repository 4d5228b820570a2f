"""The steps of a run, as the command line and Python call them."""

import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from wordtrace.base.folder import REPORT, Folder, find_study, locked
from wordtrace.commands import last_ingest, last_run
from wordtrace.errors import WordtraceError
from wordtrace.warehouse import project
from wordtrace.warehouse.builder import Builder, Outcome
from wordtrace.warehouse.catalog import catalog_of, current_snapshot, snapshots

if TYPE_CHECKING:
    from wordtrace.ingest.run import Ingested

log = logging.getLogger("wordtrace")


def run(folder: Folder = ".", *, scheduler: str | None = None) -> None:
    """Ingest, build and report, then print the main numbers. It skips what is up to date."""
    root = find_study(folder)
    with Builder(root, scheduler) as builder:
        ingested, notes = None, last_ingest.recall(root)
        if notes is None:
            builder.warm_up()
            ingested = ingest(root, scheduler=scheduler)
        else:
            log.info("\n".join([*notes, "The store is up to date."]))
        outcome = _last_build(root)
        if outcome:
            log.info("The marts are up to date.")
        else:
            with ThreadPoolExecutor(1) as meanwhile:
                builder.warm_up()
                meanwhile.submit(_load_charting)
                outcome = _build(builder)
    if outcome.published:
        state = [last_run.report_inputs(root), last_run.report_outputs(root)]
        summary = last_run.recall(root, "report", state)
        _print(root, _report(root) if summary is None else summary)
    try:
        if ingested:
            ingested.check()
    except WordtraceError as error:
        raise type(error)("\n".join(filter(None, [str(error), outcome.error]))) from None
    if outcome.error:
        raise WordtraceError(outcome.error)


def ingest(folder: Folder = ".", *, scheduler: str | None = None) -> Ingested:
    from wordtrace.ingest.run import ingest_study
    from wordtrace.study.loading import load_study

    with locked(root := find_study(folder)):
        began, study = last_ingest.begin(root), load_study(root)
        ingested = ingest_study(study, scheduler)
        metrics = list(dict.fromkeys(study.settings.metrics))
        project.prepare(root, ingested.analyses, metrics)
        if ingested.is_whole and not any(model.recording for model in study.settings.models):
            last_ingest.remember(root, study.paths, began, ingested.notes)
    return ingested


def build(
    folder: Folder = ".", *, scheduler: str | None = None, full_refresh: bool = False
) -> None:
    """Build and publish the marts from what was last ingested."""
    with Builder(find_study(folder), scheduler, full_refresh=full_refresh) as builder:
        outcome = _build(builder)
    if outcome.error:
        raise WordtraceError(outcome.error)


def report(folder: Folder = ".") -> None:
    root = find_study(folder)
    _print(root, _report(root))


def _build(builder: Builder) -> Outcome:
    root = builder.root
    inputs, earlier = last_run.build_inputs(root), snapshots(root).current()
    earlier_build = earlier and catalog_of(earlier).get("build")
    outcome = builder.build()
    is_sure = outcome.repeatable and inputs == last_run.build_inputs(root)
    with suppress(OSError):  # The next run then builds again.
        state = [inputs, last_run.build_outputs(root)]
        last_run.remember(root, "build", state, outcome if is_sure else None)
    latest_build = outcome.published and catalog_of(current_snapshot(root))["build"]
    if earlier and earlier_build and latest_build and earlier_build != latest_build:
        _warn_of_coverage(root, earlier)
    return outcome


def _warn_of_coverage(root: Path, earlier: Path) -> None:
    import duckdb

    from wordtrace.results.published import connect
    from wordtrace.results.summary import coverage_changes

    # Other runs may have published since, and the earlier snapshot may be gone.
    with connect(root) as con, suppress(duckdb.IOException):
        for change in coverage_changes(con, earlier):
            log.warning(change)


def _last_build(root: Path) -> Outcome | None:
    """How the last build ended, if another is sure to end the same way."""
    state = [last_run.build_inputs(root), last_run.build_outputs(root)]
    outcome = last_run.recall(root, "build", state)
    return Outcome(*outcome) if outcome else None


def _report(root: Path) -> str:
    """Write the report, and return the main numbers."""
    from wordtrace.report import write_report
    from wordtrace.results.published import connect
    from wordtrace.results.summary import summary

    log.info("Writing the report.")
    inputs = last_run.report_inputs(root)
    write_report(root)
    with connect(root) as con:
        text = summary(con)
    last_run.remember(root, "report", [inputs, last_run.report_outputs(root)], text)
    return text


def _print(root: Path, summary: str) -> None:
    print(f"{summary}\n\nReport: {root / REPORT}".lstrip())


def _load_charting() -> None:
    """The report's slow start, which can take place while dbt's does."""
    from wordtrace.report import vega_bundle
    from wordtrace.udfs import cosine

    vega_bundle()
    cosine([1.0], [1.0])  # This starts numba.
