"""What the distance curves come to: how early they fall, whose ends nearer, and in which layer."""

from collections.abc import Sequence

import altair as alt

from wordtrace.charts import theme
from wordtrace.charts.curves import Measure, span
from wordtrace.charts.distances import CURVE, baseline_title, describe, pick_curve
from wordtrace.charts.marts import AnyStudy, Axis, Marts, Names, needed, opened, split
from wordtrace.charts.theme import Figure, Panel, Row
from wordtrace.charts.wording import SIGNIFICANT, sentences

MOST_INTERVALS = 21  # Those between seven models.


def milestones(
    study: AnyStudy = ".",
    *,
    models: Names = None,
    benchmark: str | None = None,
    baseline: str | None = None,
    metric: str = "ktcos",
    x: Axis = "step",
) -> Panel:
    """From when each curve stays past 50% and 90% of its improvement."""
    with opened(study) as marts:
        curve = benchmark, baseline, metric = pick_curve(marts, benchmark, baseline, metric)
        finals = marts.over_training(
            models,
            x,
            f"select model, final_step as step, improvement, {x}_50, {x}_90, "
            "step_50_or_earlier, step_90_or_earlier "
            f"from milestones join models using (model) where {CURVE}",
            *curve,
        )
        finals = [row for row in finals if marts.unit(row["model"], x) != "final"]
        needed(finals, "a model with several known steps, and a baseline that stays fixed")
        colors = {name: marts.series[name].color for name in marts.by_model(finals)}
        title = f"When the distance from {baseline_title(marts, baseline)} falls"
        note = sentences(describe(marts, benchmark, metric), milestone_key(finals))
        rows = [in_words(marts, row, x) for row in finals]
        tips = theme.tooltip(
            [{k: r[k] for k in ("model", "improvement", "half", "most")} for r in rows]
        )
        base = alt.Chart().encode(theme.names_y("model", colors, grid=True), tooltip=tips)
        marks = milestone_marks(marts, list(colors), base, theme.color(colors, keyed=False), x)
    size = theme.SIZE[0], theme.ROW_HEIGHT * len(colors)
    return theme.layered(rows, *marks, title=title, note=note, size=size)


def milestone_key(rows: list[Row]) -> str:
    earlier = any(row["step_50_or_earlier"] for row in rows)
    return "Open dot: half of the gain. Full dot: 90%." + " Arrow: by then or earlier." * earlier


def milestone_marks(
    marts: Marts, models: Sequence[str], base: alt.Chart, color: alt.Color, x: Axis
) -> list[alt.Chart]:
    """Two joined dots for each row, on an axis that has all these models' steps."""
    seen = [
        step if x == "step" else marts.tokens(name, step) or 0
        for name in models
        for step in marts.steps[name]
    ]
    units = [marts.unit(name, x) for name in models]
    half, most = (
        base.encode(theme.training_x(units, seen, f"{x}_{share}"), color) for share in (50, 90)
    )
    earlier = half.mark_point(shape="triangle-left", size=50, filled=True, xOffset=-11)
    never = base.mark_text(text="no clear gain", align="left", x=6, dy=-6, color=theme.MUTED)
    return [
        half.mark_rule(strokeWidth=2).encode(x2=f"{x}_90:Q"),
        half.mark_point(size=110, fill=theme.PAPER, opacity=1),
        most.mark_circle(size=80, opacity=1),
        earlier.transform_filter("datum.step_50_or_earlier"),
        never.transform_filter(f"!isValid(datum.{x}_50)"),
    ]


def in_words(marts: Marts, row: Row, x: Axis) -> Row:
    """The row without its final step, and with each milestone in words."""
    row = {name: value for name, value in row.items() if name not in (*theme.X_AXES, "label")}
    for name, share in (("half", 50), ("most", 90)):
        reached, or_earlier = row[f"{x}_{share}"], row[f"step_{share}_or_earlier"]
        if reached is None:
            row[name] = "no clear gain"
        elif x == "tokens":
            row[name] = f"by {reached:,} tokens{' or earlier' if or_earlier else ''}"
        else:
            row[name] = marts.by(row["model"], reached, or_earlier)
    return row


def comparison(
    study: AnyStudy = ".",
    *,
    models: Names = None,
    benchmark: str | None = None,
    metric: str = "ktcos",
) -> Panel:
    """Every two models' difference in final distance from people, on the same pairs."""
    with opened(study) as marts:
        benchmark, names = marts.pick_benchmark(benchmark), marts.pick_models(models)
        rows = marts.rows(
            "select * exclude (benchmark, metric), p_holm < ? as significant from model_comparison "
            "where benchmark = ? and metric = ? and list_has_all(?, [model_a, model_b]) "
            "and difference is not null",
            *(SIGNIFICANT, benchmark, marts.pick_metric(metric), names),
        )
        needed(rows, "a rated benchmark and two models")
        note = describe(marts, benchmark, metric)
    rows.sort(key=lambda row: (names.index(row["model_a"]), names.index(row["model_b"])))
    title = "Which model is nearer to people at its end?"
    if len(rows) <= MOST_INTERVALS:
        return _intervals(rows, title, note)
    return _matrix(rows, names, title, note)


def _intervals(rows: list[Row], title: str, note: str) -> Panel:
    tips = theme.tooltip(rows)
    rows = [row | {"models": f"{row['model_a']} − {row['model_b']}"} for row in rows]
    measure = Measure("difference", "Difference in distance")
    base = alt.Chart().encode(
        theme.names_y("models", (row["models"] for row in rows), grid=True), tooltip=tips
    )
    fill = (
        alt.when("datum.significant").then(alt.value(theme.INK)).otherwise(alt.value(theme.PAPER))
    )
    return theme.layered(
        rows,
        theme.source([{"difference": 0}])
        .mark_rule(color=theme.MUTED, strokeDash=[2, 3])
        .encode(measure.on(alt.X)),
        base.mark_rule(color=theme.INK, strokeWidth=1.5).encode(
            measure.on(alt.X, "difference_low"), x2="difference_high:Q"
        ),
        base.mark_point(size=60, stroke=theme.INK, opacity=1).encode(measure.on(alt.X), fill=fill),
        title=title,
        note=f"{note} Above 0, the second model is nearer. Bar: paired 95% interval. Full dot: "
        f"p < {SIGNIFICANT}, after Holm's correction for the number of comparisons.",
        size=(theme.SIZE[0], theme.ROW_HEIGHT * len(rows)),
    )


def _matrix(rows: list[Row], names: list[str], title: str, note: str) -> Panel:
    """The models are numbered, so that a column's heading is short whatever its name."""
    tips, number = theme.tooltip(rows), {name: str(n) for n, name in enumerate(names, 1)}
    named = {name: f"{name} ({number[name]})" for name in names}
    rows = [row | {"column": number[row["model_a"]], "row": named[row["model_b"]]} for row in rows]
    base = alt.Chart().encode(
        theme.columns_x(number.values(), "Model's number", labelOverlap=False),
        theme.names_y("row", named.values()),
        tooltip=tips,
    )
    return theme.layered(
        rows,
        base.mark_rect().encode(theme.diverging(rows, "difference")),
        base.mark_circle(
            size=40, color=theme.PAPER, stroke=theme.INK, strokeWidth=1, opacity=1
        ).transform_filter("datum.significant"),
        title=title,
        note=f"{note} Above 0, the row's model is nearer than the column's. Dot: p < "
        f"{SIGNIFICANT}, after Holm's correction for the number of comparisons.",
        size=(max(300, 20 * len(names)), theme.ROW_HEIGHT * len(names)),
    )


def layers(
    study: AnyStudy = ".",
    *,
    models: Names = None,
    benchmark: str | None = None,
    baseline: str | None = None,
    metric: str = "ktcos",
    x: Axis = "step",
) -> Figure:
    """The distance at every step and layer, for each entry of study.yml with several layers."""
    with opened(study) as marts:
        curve = benchmark, baseline, metric = pick_curve(marts, benchmark, baseline, metric)
        rows = marts.over_training(
            models,
            x,
            "select entry, model, layer, step, distance, distance_low, distance_high "
            f"from baseline_distance join models using (model) where {CURVE} and distance not null "
            "and entry in (select entry from models group by entry having count(*) > 1)",
            *curve,
        )
        needed(rows, "a model with several hidden layers, as in `layer: [0, 2, 4]`")
        rows = [row for part in marts.by_model(rows).values() for row in part]
        title = f"distance from {baseline_title(marts, baseline)}"
        note = f"{describe(marts, benchmark, metric)} Brighter is nearer."
    reach = span(row["distance"] for row in rows) or []
    shade = alt.Color(
        "distance:Q",
        scale=theme.scale(scheme="viridis", reverse=True, domain=reach),
        legend=theme.legend(gradientLength=100, format=".2f"),
    )
    panels = []
    for entry, part in split(rows, "entry").items():
        part.sort(key=lambda row: row["step"])
        for row in part:
            row["column"] = marts.column_name(row, x)
        steps, held = split(part, "column"), split(part, "model")
        depths = [held[m][0]["layer"] for m in marts.layers_of(part[0]["model"])[::-1] if m in held]
        cells = alt.Chart().encode(
            theme.columns_x(steps, marts.x_title(part[0]["model"], x)),
            theme.names_y("layer", depths, title="Layer"),
            tooltip=theme.tooltip(part),
        )
        marks = [cells.mark_rect().encode(shade)]
        if len(steps) <= 10:
            ink = alt.when(alt.datum.distance > sum(reach) / 2).then(alt.value("white"))
            text = alt.Text("distance:Q", format=".3f")
            marks.append(cells.mark_text().encode(text, color=ink.otherwise(alt.value("black"))))
        size = theme.SIZE[0], max(100, min(400, 30 * len(depths)))
        panels.append(theme.layered(part, *marks, title=f"{entry}: {title}", note=note, size=size))
    return theme.grid(panels)
