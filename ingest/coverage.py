"""Finds the steps whose lack of words would cost a curve most of its pairs."""

from collections.abc import Mapping
from functools import cache

from wordtrace.ingest.files.benchmarks import PairBenchmark
from wordtrace.ingest.store.catalog import Summary
from wordtrace.ingest.tracked import Role, Tracked

Units = list[tuple[str, ...]]  # Pairs, or single words.


def costly(
    steps: Mapping[int, Summary], tracked: Tracked, own_pairs: Units, words: list[str]
) -> dict[int, str]:
    """Each such step, with the reason. The measure is the step that can score the most.

    Words that were tracked only after a step's source was gone count against it only if it
    serves no benchmark any more, nor the study's own pairs.
    """
    if not any(summary.absent or summary.zero for summary in steps.values()):
        return {}
    known = set(words)
    rated: list[Units] = [
        [(pair.word_a, pair.word_b) for pair in benchmark.pairs]
        for benchmark in tracked.benchmarks.values()
        if isinstance(benchmark, PairBenchmark)
    ]
    lists = [[p for p in pairs if known.issuperset(p)] for pairs in (*rated, own_pairs)]
    focus: Units = [(word,) for word in words if tracked.roles[word] == Role.FOCUS]
    units = [pair for pairs in lists[:-1] for pair in pairs] or lists[-1] or focus
    lost = {step: frozenset([*s.absent, *s.zero]) for step, s in steps.items()}
    scorable = cache(lambda gone: sum(map(gone.isdisjoint, units)))
    best = lost[max(steps, key=lambda step: (scorable(lost[step]), step))]
    what = "pairs" if any(lists) else "words"

    @cache
    def reason(gone: frozenset[str], late: frozenset[str]) -> str | None:
        asked = [unit for unit in units if best.isdisjoint(unit) and late.isdisjoint(unit)]
        if 2 * (kept := sum(map(gone.isdisjoint, asked))) < len(asked):
            return (
                f"it has no vector, or a zero one, for {len(asked) - kept:,} of the "
                f"{len(asked):,} {what} that other steps have"
            )
        others = [[pair for pair in pairs if best.isdisjoint(pair)] for pairs in lists]
        served = [2 * sum(map(gone.isdisjoint, pairs)) >= len(pairs) for pairs in others if pairs]
        if late and served and not any(served):
            return "its source was gone before most of the pairs' words were tracked"
        return None

    found = {
        step: reason(lost[step], frozenset(summary.absent).difference(summary.unknown))
        for step, summary in steps.items()
        if lost[step]
    }
    return {step: why for step, why in found.items() if why}
