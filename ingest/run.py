"""Ingest: bring the store up to date with study.yml, then write the manifest."""

import logging
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from wordtrace.base.folder import PRIVATE, locked
from wordtrace.base.progress import bar
from wordtrace.base.workers import Workers, workers
from wordtrace.errors import UnreachableError, WordtraceError
from wordtrace.ingest.checkpoints import hub
from wordtrace.ingest.checkpoints.waiting import stopping
from wordtrace.ingest.describe import curves_of, manifest_tables
from wordtrace.ingest.downloads import Downloads, to_run
from wordtrace.ingest.fetch import Fetch, Outcome, fetch
from wordtrace.ingest.plan import Plan, undone
from wordtrace.ingest.sources import sources_of
from wordtrace.ingest.sources.base import Source
from wordtrace.ingest.store.catalog import Store
from wordtrace.ingest.store.layout import LEFT_OUT
from wordtrace.ingest.store.manifest import write_manifest
from wordtrace.ingest.surprisal.curves import surprisal_curves
from wordtrace.ingest.surprisal.scoring import score_all
from wordtrace.ingest.surprisal.text import sample_text
from wordtrace.ingest.tracked import Tracked, track
from wordtrace.ingest.verdicts import Curve
from wordtrace.study.loading import Study

log = logging.getLogger("wordtrace")

THREADS = 8
FAILURES_IN_A_ROW = 16  # After so many, the rest of the hub's would fail too.


@dataclass(frozen=True)
class Ingested:
    checkpoints: int
    read: int
    failures: list[str]
    left_out: list[str] = field(default_factory=list)  # Why each entry that failed did.
    analyses: list[str] = field(default_factory=list)  # With those that no setting lists.
    notes: list[str] = field(default_factory=list)  # On how the study's files were read.
    is_whole: bool = True  # Nothing is worth another try.

    def check(self) -> None:
        """Raise if an entry failed, or checkpoints that their source has could not be read."""
        problems = [LEFT_OUT + why for why in self.left_out]
        if self.failures:
            problems.append(
                f"{len(self.failures)} of {self.checkpoints} checkpoints could not be fetched. "
                f"Run again to resume. The first: {self.failures[0]}"
            )
        if problems:
            raise (WordtraceError if self.left_out else UnreachableError)("\n".join(problems))


class Failures(dict[Source, WordtraceError]):
    """The entries that failed. The others go on."""

    @contextmanager
    def of(self, source: Source) -> Iterator[None]:
        try:
            yield
        except WordtraceError as error:
            self.setdefault(source, type(error)(f"{source.title}: {error}"))

    def explained(self, sources: list[Source]) -> list[str]:
        """Each failure, with what the study loses by it."""
        reasons = []
        for source in filter(self.__contains__, sources):
            settings, reason = source.study.settings, source.shareable(str(self[source]))
            if settings.reference in source.layers or source.layers.keys() & settings.baselines:
                reason += " The distances to it are left out too."
            if source is sources[0] and source.gives_vocabulary:
                reason += " `vocabulary` takes the next entry's words meanwhile."
            reasons.append(reason)
        return reasons


@contextmanager
def _interruptible() -> Iterator[None]:
    """On Ctrl-C, threads that are waiting on the hub give up, so that the process can end."""
    stopping.clear()
    try:
        yield
    except KeyboardInterrupt:
        stopping.set()
        raise


def tracked_words(
    study: Study, sources: list[Source], failures: Failures, *, training: bool = True
) -> Tracked:
    """Without `training`, vectors that are still to be trained give no vocabulary."""

    def whole_words(limit: int | None) -> list[str]:
        for source in sources:
            with failures.of(source):
                if source.pending and not training:
                    return []
                source.prepare()
                return source.whole_words(limit)
        raise failures[sources[0]]

    tracked = track(study, whole_words)
    return replace(tracked, text=sample_text(study, tracked.words, sources[0].text_versions))


def share_pauses(file: Path) -> None:
    """When the hub tells one process to wait, all that name this file wait."""
    os.environ["WORDTRACE_HUB_PAUSE"] = str(file)


def ingest_study(study: Study, scheduler: str | None = None) -> Ingested:
    store, failures, downloads = Store(study.root), Failures(), Downloads()
    with locked(study.root), workers(study.root, THREADS, scheduler) as pool, _interruptible():
        store.sweep()
        if scheduler:
            pool.everywhere(partial(share_pauses, study.root / PRIVATE / "hub-pause"))
        sources = sources_of(study)
        tracked = tracked_words(study, sources, failures)
        for note in tracked.notes:
            log.info("%s", note)
        plans = _plan_all(sources, tracked, failures)
        _carry_out(pool, plans, failures, downloads)
        curves: dict[str, Curve] = {}
        for plan in (plan for plan in plans if plan.source not in failures):
            with failures.of(plan.source):
                own = curves_of(plan)
                for curve in own.values():
                    curve.require_a_step()
                curves |= own
        if not curves:
            raise failures[sources[0]]
        left_out = failures.explained(sources)
        scored = surprisal_curves(curves)
        unscored = score_all(pool, scored, downloads)
        manifest = manifest_tables(study, tracked, curves, left_out)
        write_manifest(store, manifest)
    plans = [plan for plan in plans if plan.source not in failures]
    plans += [plan.base for plan in plans if plan.base]
    outcomes = [outcome for plan in plans for outcome in plan.outcomes.values()]
    shown = {(c.plan.source, step) for c in curves.values() for step in c.verdicts}
    unread = [str(outcome.problem) for outcome in outcomes if outcome.failed]
    read, (settings,) = sum(outcome.read for outcome in outcomes), manifest["settings"]
    is_due = any(curve.due() for curve in scored) or any(outcome.problem for outcome in outcomes)
    is_whole = not (left_out or is_due)
    result = Ingested(
        len(shown), read, unread + unscored, left_out, settings.analyses, [*tracked.notes], is_whole
    )
    log.info("Ingest: read %d of %d checkpoints.", result.read, result.checkpoints)
    return result


def _plan_all(sources: list[Source], tracked: Tracked, failures: Failures) -> list[Plan]:
    def plan_one(source: Source) -> Plan | None:
        if source not in failures:
            with failures.of(source):
                return Plan(source, tracked)
        return None

    for source in sources:
        if source not in failures:
            with failures.of(source):
                source.prepare()
    with ThreadPoolExecutor(THREADS) as pool, _interruptible():
        return [plan for plan in pool.map(plan_one, sources) if plan]


def _carry_out(pool: Workers, plans: list[Plan], failures: Failures, downloads: Downloads) -> None:
    while plans := [p for p in plans if p.source not in failures and not p.is_done]:
        work = []
        for plan in plans:
            with failures.of(plan.source):
                work += undone(plan)
        downloads.announce(to_run(work))
        _fetch_all(pool, work)
        for plan in plans:
            with failures.of(plan.source):
                plan.settle()
        plans[0].source.runs.save()


def _fetch_all(pool: Workers, work: list[tuple[Plan, Fetch]]) -> None:
    owners = {id(job): plan for plan, job in work}
    streak: list[str] = []

    def until_the_hub_is_down() -> Iterator[Fetch]:
        for plan, job in work:
            if len(streak) >= FAILURES_IN_A_ROW and job.checkpoint.commit:
                plan.take(job, Outcome(problem=streak[-1], failed=True))
            else:
                yield job

    at_most = hub.CHECKPOINTS_AT_ONCE if any(job.checkpoint.commit for _, job in work) else None
    with bar("Ingest", total=len(work), unit=" checkpoints") as progress:
        for job, outcome in pool.run(fetch, until_the_hub_is_down(), at_most):
            owners[id(job)].take(job, outcome)
            streak = [*streak, str(outcome.problem)] if outcome.failed else []
            progress.update()
