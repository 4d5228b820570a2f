"""Says how much will be downloaded, where models have to be run."""

import logging
from collections.abc import Iterable
from contextlib import suppress

from wordtrace.errors import WordtraceError
from wordtrace.ingest.fetch import Fetch, to_read
from wordtrace.ingest.plan import Plan
from wordtrace.ingest.sources.base import Checkpoint
from wordtrace.ingest.surprisal.job import Scores

log = logging.getLogger("wordtrace")


def to_run(work: Iterable[tuple[Plan, Fetch]]) -> list[list[Checkpoint]]:
    """For each plan, the checkpoints of these jobs whose hidden layers or surprisals are due."""
    runs: dict[Plan, list[Checkpoint]] = {}
    for plan, job in work:
        checkpoint, text = job.checkpoint, plan.source.text
        unscored = text and checkpoint.scorer and Scores(text, checkpoint.version).lacking()
        if not job.other_file and (unscored or (job.request.computed and to_read(job))):
            runs.setdefault(plan, []).append(checkpoint)
    return list(runs.values())


def estimate(runs: Iterable[list[Checkpoint]]) -> str | None:
    """Such as "3 whole checkpoints, about 1.2 GB". A run's steps are taken to be of one size."""
    count, size, seen = 0, 0, set[str]()
    for run in runs:
        checkpoints = [each for each in run if each.version not in seen]
        seen.update(each.version for each in run)
        for index, checkpoint in enumerate(checkpoints):
            with suppress(WordtraceError):  # Reading it will name the cause.
                if not (each := checkpoint.download_size()):
                    continue
                count, size = (
                    count + len(checkpoints[index:]),
                    size + each * len(checkpoints[index:]),
                )
            break
    amount = f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.1f} MB"
    return f"{count:,} whole checkpoint{'s' * (count > 1)}, about {amount}" if count else None


class Downloads:
    """Each checkpoint is announced once, whatever it is needed for."""

    def __init__(self) -> None:
        self._announced: set[str] = set()

    def announce(self, runs: Iterable[list[Checkpoint]]) -> None:
        news = []
        for checkpoints in runs:
            news.append([each for each in checkpoints if each.version not in self._announced])
            self._announced.update(each.version for each in checkpoints)
        if amount := estimate(news):
            log.info("Running the models will download %s. None is kept.", amount)
