"""Finds the steps of a run whose rows can't be what the model held at that step."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import combinations

from wordtrace.ingest.store.catalog import Summary
from wordtrace.ingest.store.runs import Record

Steps = Mapping[int, tuple[Record, Summary]]

# While the learning rate warms up from zero, weights can stay as they are for so many steps.
IDLE_STEPS = 8
NOT_FINITE = "its embeddings hold NaN or infinite values"
FROZEN = (
    "every step holds the same rows, so the embeddings are frozen or the files are copies; "
    "only the last step is shown"
)


def audit(steps: Steps) -> dict[int, str]:
    """The suspect steps, each with the reason."""
    suspects = {step: NOT_FINITE for step, (_, summary) in steps.items() if not summary.finite}
    order, groups = sorted(steps), list(_equal_rows(steps))
    if len(groups) == 1:
        return suspects | dict.fromkeys(groups[0][:-1], FROZEN)
    for same in groups:
        if order.index(same[-1]) - order.index(same[0]) >= len(same):
            why = "and the run has different ones in between"
            twins = dict.fromkeys(same, same[-1]) | {same[-1]: same[0]}
        else:
            why, twins = "and the same weights elsewhere, so one is a copy", {}
            for a, b in combinations(same, 2):
                if b - a > IDLE_STEPS and steps[a][0].sample == (steps[b][0].sample or ""):
                    twins |= {a: b, b: a}
        for step, twin in twins.items():
            if step != order[-1]:
                suspects[step] = f"it holds the same rows as step {twin}, {why}"
    return suspects


def doubtful(steps: Steps) -> set[int]:
    """The steps worth a second look: at their other weight file, and at their other tensors."""
    far = (same for same in _equal_rows(steps) if same[-1] - same[0] > IDLE_STEPS)
    return {*audit(steps), *(step for same in far for step in same)}


def audit_again(steps: Steps, suspects: Mapping[int, str], replaced: Steps) -> dict[int, str]:
    """The suspect steps once some are `replaced` by their other weight file.

    A known copy of the final rows stays suspect, even if only such copies now follow it.
    """
    mended = {**steps, **replaced}
    final = mended[max(mended)][1].content
    copies = {
        step: reason
        for step, reason in suspects.items()
        if mended[step][1].content == final and step != max(mended) and reason != FROZEN
    }
    return copies | audit(mended)


def _equal_rows(steps: Steps) -> Iterator[list[int]]:
    holders: dict[str, list[int]] = defaultdict(list)
    for step, (_, summary) in sorted(steps.items()):
        if summary.finite:
            holders[summary.content].append(step)
    return iter(holders.values())
