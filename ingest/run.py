"""Ingest: bring the store up to date with study.yml, then write the manifest."""

import logging
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from wordtrace.base.folder import PRIVATE, locked
from wordtrace.base.progress import bar
from wordtrace.base.workers import Workers, workers
from wordtrace.errors import UnreachableError, WordtraceError
from wordtrace.ingest.checkpoints import hub
from wordtrace.ingest.describe import manifest_tables
from wordtrace.ingest.fetch import Fetch, Outcome, already_done, fetch
from wordtrace.ingest.plan import Plan, plan
from wordtrace.ingest.sources import sources_of
from wordtrace.ingest.sources.base import Source
from wordtrace.ingest.store.catalog import Store
from wordtrace.ingest.store.manifest import write_manifest
from wordtrace.ingest.tracked import Tracked, track
from wordtrace.ingest.verdicts import Run
from wordtrace.study.loading import Study

log = logging.getLogger("wordtrace")

THREADS = 8
HUB_CHECKPOINTS_AT_ONCE = 32  # However many workers there are.
FAILURES_IN_A_ROW = 16  # After so many, the rest of the hub's would fail too.


@dataclass(frozen=True)
class Ingested:
    checkpoints: int
    read: int
    failures: list[str]

    def check(self) -> None:
        """Raise if some checkpoints could not be read, though their source has them."""
        if self.failures:
            raise UnreachableError(
                f"{len(self.failures)} of {self.checkpoints} checkpoints could not be fetched. "
                f"Run again to resume. The first: {self.failures[0]}"
            )


@contextmanager
def naming(source: Source) -> Iterator[None]:
    """Start any error's message with the model that it concerns."""
    try:
        yield
    except WordtraceError as error:
        raise type(error)(f"{source.entry.name}: {error}") from None


@contextmanager
def _interruptible() -> Iterator[None]:
    """On Ctrl-C, threads that are waiting on the hub give up, so that the process can end."""
    hub.stopping.clear()
    try:
        yield
    except KeyboardInterrupt:
        hub.stopping.set()
        raise


def tracked_words(study: Study, sources: list[Source]) -> Tracked:
    def whole_words(limit: int | None) -> list[str]:
        with naming(sources[0]):
            sources[0].prepare()
            return sources[0].whole_words(limit)

    return track(study, whole_words)


def plan_all(sources: list[Source], tracked: Tracked) -> list[Plan]:
    def plan_one(source: Source) -> Plan:
        with naming(source):
            return plan(source, tracked)

    with ThreadPoolExecutor(THREADS) as pool, _interruptible():
        return list(pool.map(plan_one, sources))


def share_pauses(file: Path) -> None:
    """When the hub tells one process to wait, all that name this file wait."""
    os.environ["WORDTRACE_HUB_PAUSE"] = str(file)


def ingest_study(study: Study, scheduler: str | None = None) -> Ingested:
    store, sources = Store(study.root), sources_of(study)
    with locked(study.root), workers(study.root, THREADS, scheduler) as pool, _interruptible():
        store.sweep()
        if scheduler:
            pool.everywhere(partial(share_pauses, study.root / PRIVATE / "hub-pause"))
        tracked = tracked_words(study, sources)
        for source in sources:
            with naming(source):
                source.prepare()
        runs = [Run(plan) for plan in plan_all(sources, tracked)]
        _fetch_all(pool, [(run, step, False) for run in runs for step in run.plan.steps])
        _fetch_all(pool, [(run, step, True) for run in runs for step in run.worth_other_file()])
        for run in runs:
            with naming(run.plan.source):
                run.require_a_step()
        write_manifest(store, manifest_tables(study, tracked, runs))
    outcomes = [outcome for run in runs for outcome in (*run.first.values(), *run.other.values())]
    result = Ingested(
        sum(len(run.first) for run in runs),
        sum(outcome.read for outcome in outcomes),
        [outcome.failure for outcome in outcomes if outcome.failure],
    )
    log.info("Ingest: read %d of %d checkpoints.", result.read, result.checkpoints)
    return result


def _fetch_all(pool: Workers, work: list[tuple[Run, int, bool]]) -> None:
    waiting: dict[int, tuple[Fetch, dict[int, Outcome], int]] = {}
    for run, step, other_file in work:
        job, outcomes = run.plan.job(step, other_file=other_file), run.outcomes(other_file)
        if already_done(job):
            outcomes[step] = fetch(job)
        else:
            waiting[id(job)] = job, outcomes, step
    jobs = [job for job, _, _ in waiting.values()]
    streak: list[str] = []

    def until_the_hub_is_down() -> Iterator[Fetch]:
        for job in jobs:
            if len(streak) >= FAILURES_IN_A_ROW and job.from_hub:
                _, outcomes, step = waiting[id(job)]
                outcomes[step] = replace(fetch(replace(job, reader=None)), failure=streak[-1])
            else:
                yield job

    at_most = HUB_CHECKPOINTS_AT_ONCE if any(job.from_hub for job in jobs) else None
    with bar("Ingest", total=len(jobs), unit=" checkpoints") as progress:
        for job, outcome in pool.run(fetch, until_the_hub_is_down(), at_most):
            _, outcomes, step = waiting[id(job)]
            outcomes[step] = outcome
            summary = outcome.summaries[0]
            problem = outcome.failure or (None if summary.fetched else summary.problem)
            streak = [*streak, problem] if problem else []
            progress.update()
