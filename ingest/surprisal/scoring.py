"""Scores the checkpoints that reading their hidden layers has not scored."""

import logging
from collections.abc import Callable, Iterator

from wordtrace.base.progress import bar
from wordtrace.base.workers import Workers
from wordtrace.ingest.checkpoints import hub
from wordtrace.ingest.downloads import Downloads
from wordtrace.ingest.sources.base import Checkpoint
from wordtrace.ingest.surprisal.curves import SurprisalCurve
from wordtrace.ingest.surprisal.job import Scorer, Scores, score

log = logging.getLogger("wordtrace")

Due = list[tuple[Scores, Checkpoint]]

FAILURES_IN_A_ROW = 4  # After so many, the rest of the hub's would fail too.


def score_all(pool: Workers, curves: list[SurprisalCurve], downloads: Downloads) -> list[str]:
    """Returns the problem of each checkpoint that could not be reached."""
    dues = [(curve, due) for curve in curves if (due := curve.due())]
    downloads.announce([checkpoint for _, checkpoint in due] for _, due in dues)
    total = sum(len(due) for _, due in dues)
    with bar("Surprisal", total=total, unit=" checkpoints") as progress:
        # A model that can't be loaded shows that at one step, before the others are downloaded.
        failures = _score(pool, [due[0] for _, due in dues], progress.update)
        rest = [job for curve, due in dues if curve.is_scored for job in due[1:]]
        failures += _score(pool, rest, progress.update)
    if curves[0].curve.plan.tracked.text and (none := [c.model for c in curves if not c.is_scored]):
        log.info("%d of %d models have no surprisal: %s.", len(none), len(curves), ", ".join(none))
    return failures


def _score(pool: Workers, due: Due, done: Callable[[], object]) -> list[str]:
    failures, streak = list[str](), 0
    once = {scores.version: (scores, checkpoint) for scores, checkpoint in due}

    def until_the_hub_is_down() -> Iterator[tuple[Scores, Scorer]]:
        for scores, checkpoint in once.values():
            if streak >= FAILURES_IN_A_ROW and checkpoint.commit:
                scores.give_up(failures[-1])
                failures.append(failures[-1])
            elif checkpoint.scorer:
                yield scores, checkpoint.scorer

    at_most = hub.CHECKPOINTS_AT_ONCE if any(checkpoint.commit for _, checkpoint in due) else None
    for _, problem in pool.run(score, until_the_hub_is_down(), at_most):
        failures += [problem] if problem else []
        streak = streak + 1 if problem else 0
        done()
    return failures
