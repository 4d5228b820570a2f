"""How far each checkpoint's ranking of the pairs is from a baseline's."""

from wordtrace.charts.curves import Measure, marks, present, span, trace
from wordtrace.charts.marts import (
    AnyStudy,
    Axis,
    Marts,
    Names,
    Series,
    needed,
    opened,
    pick,
    split,
)
from wordtrace.charts.theme import Panel, Row

CURVE = "benchmark = ? and baseline = ? and metric = ?"
CHANCE = 0.5
FEW_PAIRS = 10


def baselines_of(marts: Marts, benchmark: str) -> list[str]:
    query = "select distinct baseline from baseline_distance where benchmark = ?"
    return in_order(marts, marts.column(query, benchmark))


def in_order(marts: Marts, found: list[str]) -> list[str]:
    """Baselines as the paper orders them, but with people first."""
    order = ["human", "own_final", "reference_final", *marts.models, "reference_same_step"]
    return [name for name in order if name in found]


def baseline_title(marts: Marts, baseline: str) -> str:
    return {
        "human": "people's ratings",
        "own_final": "each model's own final step",
        "reference_final": f"the final step of {marts.reference}",
        "reference_same_step": f"{marts.reference} at the same step",
    }.get(baseline, baseline)


def is_own_baseline(marts: Marts, model: str, baseline: str) -> bool:
    """Whether each of a model's checkpoints is held against itself, which shows nothing."""
    if baseline == "reference_same_step":
        return model == marts.reference
    fixed = marts.reference if baseline == "reference_final" else baseline
    return model == fixed and not marts.series[model].is_run


def pick_curve(
    marts: Marts, benchmark: str | None, baseline: str | None, metric: str
) -> tuple[str, str, str]:
    benchmark = marts.pick_benchmark(benchmark)
    known = pick("baseline", baseline, baselines_of(marts, benchmark))
    needed(known, "ratings, or a model to compare with")
    return benchmark, known[0], marts.pick_metric(metric)


def describe(marts: Marts, benchmark: str, metric: str) -> str:
    pairs = marts.benchmarks[benchmark]["n_scored"]
    caution = " So few pairs say little." if pairs < FEW_PAIRS else ""
    return f"{benchmark}: {pairs:,} pairs, ranked by {similarity_name(marts, metric)}.{caution}"


def similarity_name(marts: Marts, metric: str) -> str:
    """A metric's title within a sentence, where a person's name keeps its capital."""
    title = marts.metrics[metric]["title"]
    return title if "'s " in title or title == metric else title[0].lower() + title[1:]


def distance(
    study: AnyStudy = ".",
    *,
    models: Names = None,
    benchmark: str | None = None,
    baseline: str | None = None,
    metric: str = "ktcos",
    x: Axis = "step",
    groups: bool = True,
) -> Panel:
    """Each model's distance from a baseline, with its 95% interval and levels to compare with.

    A group whose models are all drawn becomes their mean and range, unless `groups` is false.
    """
    with opened(study) as marts:
        curve = benchmark, baseline, metric = pick_curve(marts, benchmark, baseline, metric)
        rows = marts.over_training(
            models,
            x,
            "select model, step, distance, distance_low, distance_high, n_pairs "
            f"from baseline_distance where {CURVE}",
            *curve,
        )
        fixed = marts.reference if baseline == "reference_final" else baseline
        rows = [row for row in rows if not is_own_baseline(marts, row["model"], baseline)]
        levels = {"chance": CHANCE}
        if any(marts.series[row["model"]].is_run for row in rows):
            rows = [row for row in rows if not marts.models[row["model"]]["is_static"]]
            levels |= _static_levels(marts, curve, fixed)
        levels |= _human_levels(marts, curve, fixed)
        usable = [row for row in rows if row["distance"] is not None]
        needed(usable, "two scored pairs or more, in a model other than the baseline")

        series, note = marts.series, describe(marts, benchmark, metric)
        if groups:
            rows, series = _grouped(marts, rows, curve, marts.pick_models(models))
        series = present(series, rows)
        if series.keys() & marts.series.keys() and span(row["distance_low"] for row in rows):
            note += f" {marks(series, 'Band', 'Bar')}: 95% interval."
        if series.keys() - marts.series.keys():
            note += " Groups show their mean and range."
        measure = Measure(
            "distance",
            "Distance (0 is the same order)",
            ("distance_low", "distance_high"),
            None,
            levels,
        )
        title = f"Distance from {baseline_title(marts, baseline)}"
        return trace(rows, series, measure, x, title, note)


def _final_distances(marts: Marts, curve: tuple[str, str, str]) -> dict[str, float]:
    rows = marts.rows(
        "select model, distance from baseline_distance join models using (model) "
        f"where {CURVE} and step = final_step and distance is not null order by size_rank",
        *curve,
    )
    return {row["model"]: row["distance"] for row in rows}


def _static_levels(
    marts: Marts, curve: tuple[str, str, str], fixed: str | None
) -> dict[str, float]:
    return {
        f"{name} to {'people' if fixed == 'human' else fixed}": value
        for name, value in _final_distances(marts, curve).items()
        if marts.models[name]["is_static"] and name != fixed
    }


def _human_levels(marts: Marts, curve: tuple[str, str, str], fixed: str | None) -> dict[str, float]:
    """How far the baseline itself is from people or, for people, from each other."""
    benchmark, baseline, metric = curve
    if baseline == "human":
        query = "select max(mean_distance) from rater_agreement where benchmark = ?"
        [mean] = marts.column(query, benchmark)
        return {} if mean is None else {"one rater to the others": mean}
    finals = _final_distances(marts, (benchmark, "human", metric))
    return {f"{name} to people": value for name, value in finals.items() if name == fixed}


def _grouped(
    marts: Marts, rows: list[Row], curve: tuple[str, str, str], chosen: list[str]
) -> tuple[list[Row], dict[str, Series]]:
    """The rows and series, with each whole group's mean and range in the place of its models."""
    groups = split(marts.models.values(), "model_group")
    groups.pop(None, None)
    if not groups:
        return rows, marts.series
    query = f"from group_distance where {CURVE} order by step"
    means = split(marts.rows(query, *curve), "model_group")
    rows = [row | {"n_models": 1} for row in rows]
    labels: dict[str, str] = {}
    for group, members in groups.items():
        names = [member["model"] for member in members]
        counts = [mean["n_models"] for mean in means.get(group, [])]
        kinds = {marts.series[name].is_run for name in names}
        comparable = kinds == {True} or (kinds == {False} and len(counts) == 1)
        if max(counts, default=0) < 2 or not comparable or not set(names) <= set(chosen):
            continue
        label = f"{group} (n = {'–'.join(map(str, sorted({min(counts), max(counts)})))})"
        labels |= dict.fromkeys(names, label)
        at_step = {row["step"]: row for row in rows if row["model"] in names}
        rows = [row for row in rows if row["model"] not in names] + [
            at_step[mean["step"]]
            | {
                "model": label,
                "distance": mean["distance_mean"],
                "distance_low": mean["distance_min"],
                "distance_high": mean["distance_max"],
                "n_pairs": None,
                "n_models": mean["n_models"],
            }
            for mean in means[group]
            if mean["step"] in at_step
        ]
    series: dict[str, Series] = {}
    for name, each in marts.series.items():
        series.setdefault(labels.get(name, name), each)
    return rows, series
