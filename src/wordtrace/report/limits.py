"""What keeps the report small for a large study. The paper's study is within all of it."""

import math

from wordtrace.charts.marts import Marts
from wordtrace.study.steps import log_spaced

MOST_CHECKPOINTS = 800
MOST_SIMILARITIES = 2_400_000
MOST_DISTANCES = 40_000
FEWEST_STEPS = 8
MOST_WORDS = 24
MOST_PANELS = 9
MOST_RUNS = 4
MOST_RANKINGS = 2
MOST_MAP_POINTS = 400_000
MOST_MAP_CHECKPOINTS = 160
MOST_PAGE_VALUES = 1_000_000  # The numbers and neighbours on all words' pages together.
MOST_SEARCH_WORK = 4e10  # The multiplications that finding those neighbours may take.


def thin_steps(marts: Marts) -> list[str]:
    """Leave each model as many log-spaced steps as the limits allow, and say if that drops any."""
    [sizes] = marts.rows(
        "select count(*) as distances, "
        "count(distinct metric) * (select count(*) from pair_similarity) as similarities "
        "from baseline_distance"
    )
    counts = [len(steps) for steps in marts.steps.values()]
    excess = max(
        sum(counts) / MOST_CHECKPOINTS,
        sizes["similarities"] / MOST_SIMILARITIES,
        sizes["distances"] / MOST_DISTANCES,
    )
    most = max(counts)
    while most > FEWEST_STEPS and sum(min(n, most) for n in counts) * excess > sum(counts):
        most -= 1
    if most == max(counts):
        return []
    for name, steps in marts.steps.items():
        marts.steps[name] = {step: steps[step] for step in log_spaced(list(steps), most)}
    return [f"The charts show at most {most} of a model's steps, spread on a log scale."]


def pair_stride(n_similarities: int) -> int:
    """Keep one pair in this many, where thinning the steps is not enough."""
    return max(1, math.ceil(n_similarities / MOST_SIMILARITIES))
