"""The whole space of words: its shape, and its likeness to another."""

from wordtrace.charts import theme
from wordtrace.charts.curves import Measure, marks, present, trace
from wordtrace.charts.distances import baseline_title, in_order, is_own_baseline
from wordtrace.charts.marts import AnyStudy, Axis, Marts, Names, needed, opened, pick, split
from wordtrace.charts.theme import Figure, Row
from wordtrace.charts.wording import joined

# Each measure, and how to read it.
GEOMETRY = [
    (Measure("mean_cosine", "Mean cosine"), "Near 0, words point in all directions alike."),
    (
        Measure("top3_share", "Share of the top three dimensions", companion="top1_share"),
        "Of the mean cosine, where that is above 0. {}: the top one.",
    ),
    (Measure("effective_rank", "Effective rank"), "How many dimensions the words spread over."),
]
ALIGNMENT = [
    (Measure("cka", "Debiased CKA"), "1 is the same shape, and about 0 is unrelated."),
    (
        Measure("procrustes", "Procrustes distance", companion="procrustes_shuffled"),
        "0 is the same shape. {}: with the words shuffled.",
    ),
    (
        Measure("neighbor_overlap", "Neighbour overlap"),
        "The share of the ten nearest that both have.",
    ),
]


def geometry(
    study: AnyStudy = ".", *, models: Names = None, measure: str | None = None, x: Axis = "step"
) -> Figure:
    """The mean cosine, the share of it that the top dimensions carry, and the effective rank."""
    with opened(study) as marts:
        marts.require("geometry")
        rows = marts.over_training(models, x, "from geometry")
        return _panels(marts, rows, GEOMETRY, measure, x, "")


def alignment(
    study: AnyStudy = ".",
    *,
    models: Names = None,
    baseline: str | None = None,
    measure: str | None = None,
    x: Axis = "step",
) -> Figure:
    """CKA, Procrustes distance with its shuffled level, and neighbour overlap with a baseline."""
    with opened(study) as marts:
        marts.require("alignment")
        known = pick("baseline", baseline, aligned_baselines(marts))
        baseline = needed(known, "several steps or several models")[0]
        query = "select * exclude (baseline, baseline_model) from alignment where baseline = ?"
        rows = marts.over_training(models, x, query, baseline)
        rows = [row for row in rows if not is_own_baseline(marts, row["model"], baseline)]
        against = f" against {baseline_title(marts, baseline)}"
        return _panels(marts, rows, ALIGNMENT, measure, x, against)


def aligned_baselines(marts: Marts) -> list[str]:
    return in_order(marts, marts.column("select distinct baseline from alignment"))


def _panels(
    marts: Marts,
    rows: list[Row],
    measures: list[tuple[Measure, str]],
    asked: str | None,
    x: Axis,
    against: str,
) -> Figure:
    chosen = pick("measure", asked, (measure.column for measure, _ in measures))
    drawn = [
        (measure, note)
        for measure, note in measures
        if measure.column in chosen and any(row[measure.column] is not None for row in rows)
    ]
    needed(drawn, "more words, or a model other than the baseline")
    words = joined((f"{count:,}" for count in sorted(split(rows, "n_words"))), 3)
    series, size = present(marts.series, rows), theme.SIZE if asked else theme.SMALL
    companion = marks(series, "Dashed", "Open dot")
    panels = [
        trace(
            rows,
            series,
            measure,
            x,
            measure.title + against,
            f"{note.format(companion)} On {words} words.",
            size,
        )
        for measure, note in drawn
    ]
    return theme.grid(panels, 3)
