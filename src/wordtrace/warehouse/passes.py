"""Computes what measures lack. Those that wait together share one pass over the checkpoints."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from threadpoolctl import threadpool_limits

from wordtrace.base.progress import bar
from wordtrace.base.workers import CORES, workers
from wordtrace.warehouse.inputs import Queried, Stored
from wordtrace.warehouse.jobs import Job, Task, measure
from wordtrace.warehouse.kept import KeptResults
from wordtrace.warehouse.vectors import Key

CHECKPOINTS_PER_JOB = 16
SECONDS_PER_COMMIT = 5  # A build that is stopped loses no more work than this.
BY_MODEL, BY_STEP = 1, -1  # The direction in which a key is read for sorting.


@dataclass(eq=False)
class Work:
    """What is left to do for one measure."""

    name: str
    tasks: dict[Key, Task]
    checkpoints: Stored | Queried
    kept: KeptResults
    scheduler: str | None

    def __post_init__(self) -> None:
        # A job holds neighbouring steps of a model, or a step's models: whichever opens fewer.
        self.order = min(BY_MODEL, BY_STEP, key=self._openings)
        # A few tasks may be long ones, which must not end up in one job among another's many.
        self.pace = self.order, self._per_job(len(self.tasks))
        # A cluster may lose workers to one function, and the others must not wait for that.
        is_local = isinstance(self.checkpoints, Stored) and not self.scheduler
        self.can_share = is_local and len(self.tasks) >= CORES

    def _per_job(self, n_checkpoints: int) -> int:
        most = CHECKPOINTS_PER_JOB if isinstance(self.checkpoints, Stored) else 1
        return max(1, min(most, n_checkpoints // (4 * CORES)))

    def _openings(self, order: int) -> int:
        groups = self.grouped(sorted(self.tasks, key=lambda key: key[::order]))
        return sum(len({k for key in keys for k in self.tasks[key].checkpoints}) for keys in groups)

    def grouped(self, keys: list[Key]) -> Iterator[list[Key]]:
        size = self._per_job(len(keys))
        return (keys[start : start + size] for start in range(0, len(keys), size))

    def goes_with(self, other: Work) -> bool:
        return self is other or (self.can_share and other.can_share and self.pace == other.pace)


_WAITING: list[Work] = []
# One pass fills the cores, and the limit on BLAS's threads holds for the whole process.
_PASSING = threading.Lock()


def compute(root: Path, work: Work) -> None:
    """Returns when every result is kept, whichever of dbt's threads led the pass."""
    _WAITING.append(work)
    with _PASSING:
        try:
            if work.tasks:
                with threadpool_limits(max(1, CORES // len(work.tasks))):
                    _finish(root, work)
        finally:
            _WAITING.remove(work)


def _finish(root: Path, work: Work) -> None:
    while work.tasks:
        company = _company(work)
        try:
            _lead(root, work, company)
        except Exception:
            if company == [work]:
                raise
            for each in company:  # Alone, only the one at fault fails.
                each.can_share = False


def _company(work: Work) -> list[Work]:
    return [each for each in _WAITING.copy() if each.tasks and each.goes_with(work)]


def _lead(root: Path, work: Work, company: list[Work]) -> None:
    """One pass. It stops early when the company changes, so that a latecomer joins the rest."""
    tasks: dict[Key, list[Task]] = defaultdict(list)
    for each in company:
        for key, task in each.tasks.items():
            tasks[key].append(task)
    owners = {id(task): each for each in company for task in each.tasks.values()}
    keys = sorted(tasks, key=lambda key: (-len(tasks[key]), key[:: work.order]))

    def jobs() -> Iterator[Job]:
        for some in takewhile(lambda _: _company(work) == company, work.grouped(keys)):
            chosen = [task for key in some for task in tasks[key]]
            opened = {key for task in chosen for key in task.checkpoints}
            yield Job(chosen, {key: work.checkpoints[key] for key in opened})

    names = work.name + (f" and {len(company) - 1} more" if company[1:] else "")
    with (
        workers(root, CORES, work.scheduler) as pool,
        bar(names, total=len(keys), unit=" checkpoints") as progress,
    ):
        committed = time.monotonic()
        for job, results in pool.run(measure, jobs(), None if work.scheduler else CORES + 1):
            for task, result in zip(job.tasks, results, strict=True):
                owners[id(task)].kept.add(*result)
                del owners[id(task)].tasks[task.key]
            if time.monotonic() > committed + SECONDS_PER_COMMIT:
                for each in company:
                    each.kept.commit()
                committed = time.monotonic()
            progress.update(len({task.key for task in job.tasks}))
