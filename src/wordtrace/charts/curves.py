"""One value per model: a curve over training or, if no model has several steps, a dot."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle, islice
from typing import Any

import altair as alt

from wordtrace.charts import theme
from wordtrace.charts.marts import Axis, Marts, Series, split
from wordtrace.charts.theme import Figure, Panel, Row, Size
from wordtrace.charts.wording import sentences

DASHES = ([2, 3], [8, 4], [8, 3, 2, 3], [14, 3], [4, 8], [12, 3, 2, 3, 2, 3])


@dataclass(frozen=True)
class Measure:
    """A column to draw, with its band, a dashed companion column, and named fixed levels.

    `ringed` is a column that says which points get a ring.
    """

    column: str
    title: str
    band: tuple[str, str] | None = None
    companion: str | None = None
    levels: Mapping[str, float] = field(default_factory=dict)
    domain: Sequence[float] | None = None
    ringed: str | None = None

    def on(self, channel: Any, column: str | None = None) -> Any:
        return channel(
            f"{column or self.column}:Q",
            title=self.title,
            scale=theme.scale(zero=False, domain=self.domain, nice=False, padding=10),
            axis=theme.axis(tickCount=6),
        )


def span(values: Iterable[float | None]) -> list[float] | None:
    known = [value for value in values if value is not None]
    return [min(known), max(known)] if known else None


def present(series: Mapping[str, Series], rows: list[Row], by: str = "model") -> dict[str, Series]:
    names = {row[by] for row in rows}
    return {name: each for name, each in series.items() if name in names}


def marks(series: Mapping[str, Series], curve: str, dot: str) -> str:
    """The words for what `trace` draws for these series: those for curves, or those for dots."""
    return curve if any(each.is_run for each in series.values()) else dot


def trace(
    rows: list[Row],
    series: Mapping[str, Series],
    measure: Measure,
    x: Axis,
    title: str,
    note: str = "",
    size: Size = theme.SIZE,
    by: str = "model",
) -> Panel:
    """Beside curves, static vectors are a level line, and one-step models are in the margin."""
    colors = {name: each.color for name, each in series.items()}
    measured = {row[by] for row in rows if row[measure.column] is not None}
    rows = [row for row in rows if row[by] in measured] or rows
    if measure.band and all(row[measure.band[0]] is None for row in rows):
        measure = replace(measure, band=None)
    timed = any(each.is_run and each.unit != "final" for each in series.values())

    def on_axis(each: Series) -> bool:
        """A step that is unknown has no place on an axis beside known ones."""
        return each.is_run and not (timed and each.unit == "final")

    if runs := [row for row in rows if on_axis(series[row[by]])]:
        static = [row for row in rows if series[row[by]].is_static]
        apart = {name for name, each in series.items() if not (on_axis(each) or each.is_static)}
        single = list({row[by]: row for row in rows if row[by] in apart}.values())
        units = ["tokens" if x == "tokens" else series[row[by]].unit for row in runs]
        along = theme.training_x(units, (row[x] for row in runs), x)
        color = theme.color(colors, by, gap=36 if apart else 18)
        layers = [
            *_levels(measure, alt.Y),
            *_static(static, color, measure),
            *_margin(single, color, measure),
            *_curves(runs, along, color, theme.shape(list(colors), by), measure, len(colors)),
        ]
        note = sentences(
            note, "Diamond at the right: a model's final checkpoint." if single else ""
        )
    else:
        layers = _levels(measure, alt.X) + _dots(rows, colors, measure, by)
        size = size[0], theme.ROW_HEIGHT * len(colors)
    return theme.layered(runs or rows, *layers, title=title, note=note, size=size)


def traces(
    parts: Sequence[tuple[str, str, list[Row]]],
    series: Mapping[str, Series],
    measure: Measure,
    x: Axis,
    by: str = "model",
) -> Figure:
    """A panel for each title, note and rows, all on one scale."""
    rows = [row for *_, part in parts for row in part]
    drawn = [measure.column, *(measure.band or ()), *filter(None, [measure.companion])]
    values = [*(row[name] for row in rows for name in drawn), *measure.levels.values()]
    measure = replace(measure, domain=span(values))
    size, columns = (theme.SIZE, 2) if len(parts) in (1, 2) else (theme.SMALL, 3)
    series = present(series, rows, by)
    panels = [trace(part, series, measure, x, title, note, size, by) for title, note, part in parts]
    return theme.grid(panels, columns)


def word_traces(
    marts: Marts, rows: list[Row], measure: Measure, x: Axis, field: str, moves: bool = False
) -> Figure:
    """A panel for each model, with a curve for each word or group. `moves` needs a known frame."""
    names, by_model = sorted(split(rows, field)), marts.by_model(rows)
    units = {marts.series[model].unit for model in by_model}
    unit, colors = units.pop() if len(units) == 1 else "step", theme.word_palette(len(names))
    is_run = any(model in marts.runs for model in by_model)
    series = {name: Series(c, is_run, unit=unit) for name, c in zip(names, colors, strict=True)}
    parts = [(name, marts.undecided_note([name] * moves), part) for name, part in by_model.items()]
    return traces(parts, series, measure, x, field)


def _static(rows: list[Row], color: alt.Color, measure: Measure) -> list[alt.Chart]:
    if not rows:
        return []
    base = theme.source(rows).encode(color, tooltip=theme.tooltip(rows))
    layers = [base.mark_rule(strokeWidth=1.5).encode(measure.on(alt.Y))]
    if measure.companion:
        companion = base.mark_rule(strokeWidth=1, strokeDash=[3, 3])
        layers.append(companion.encode(measure.on(alt.Y, measure.companion)))
    return layers + _rings(base.encode(measure.on(alt.Y), x=alt.value("width")), measure, 74)


def _margin(rows: list[Row], color: alt.Color, measure: Measure) -> list[alt.Chart]:
    """Off the axis, because the step of a lone checkpoint may be unknown, or of another run."""
    if not rows:
        return []
    base = theme.source(rows).encode(color, x=alt.value("width"), tooltip=theme.tooltip(rows))
    diamond = base.mark_point(shape="diamond", size=90, filled=True, opacity=1, xOffset=9)
    layers = [diamond.encode(measure.on(alt.Y))]
    if measure.band:
        low, high = measure.band
        bar = base.mark_rule(strokeWidth=1.5, xOffset=9)
        layers.insert(0, bar.encode(measure.on(alt.Y, low), y2=f"{high}:Q"))
    if measure.companion:
        companion = base.mark_point(shape="diamond", size=60, xOffset=9)
        layers.append(companion.encode(measure.on(alt.Y, measure.companion)))
    return layers + _rings(base.encode(measure.on(alt.Y)), measure, 260, xOffset=9)


def _curves(
    runs: list[Row], along: alt.X, color: alt.Color, shape: Any, measure: Measure, n_series: int
) -> list[alt.Chart]:
    base = alt.Chart().encode(along, color)
    curve, layers = base.encode(measure.on(alt.Y)), []
    if measure.band:
        low, high = measure.band
        band = base.mark_area(opacity=min(0.14, 0.4 / n_series))
        layers.append(band.encode(measure.on(alt.Y, low), y2=f"{high}:Q"))
    if measure.companion:
        companion = base.mark_line(strokeWidth=1, strokeDash=[3, 3])
        layers.append(companion.encode(measure.on(alt.Y, measure.companion)))
    # The clear outline makes a small point easy to hover over.
    size = (16 if n_series <= theme.FEW_COLORS else 30) if len(runs) <= 40 * n_series else 4
    points = curve.mark_point(
        size=size, filled=True, opacity=1, stroke="transparent", strokeWidth=8
    ).encode(shape=shape)
    layers += [curve.mark_line(strokeWidth=1.8), *_rings(curve, measure, 4 * size + 10)]
    return [*layers, points.encode(tooltip=theme.tooltip(runs))]


def _dots(rows: list[Row], colors: dict[str, str], measure: Measure, by: str) -> list[alt.Chart]:
    base = alt.Chart().encode(
        theme.names_y(by, colors, grid=True),
        theme.color(colors, by, keyed=False),
        tooltip=theme.tooltip(rows),
    )
    dots, layers = base.encode(measure.on(alt.X)), []
    if measure.band:
        low, high = measure.band
        layers.append(
            base.mark_rule(strokeWidth=2, opacity=0.6).encode(
                measure.on(alt.X, low), x2=f"{high}:Q"
            )
        )
    if measure.companion:
        layers.append(base.mark_point(size=50).encode(measure.on(alt.X, measure.companion)))
    return [*layers, *_rings(dots, measure, 200), dots.mark_circle(size=80, opacity=1)]


def _rings(points: alt.Chart, measure: Measure, size: int, **options: Any) -> list[alt.Chart]:
    if not measure.ringed:
        return []
    rings = points.mark_point(size=size, strokeWidth=1, opacity=1, **options)
    return [rings.transform_filter(f"datum.{measure.ringed}")]


def _levels(measure: Measure, channel: Any) -> list[alt.Chart]:
    if not measure.levels:
        return []
    rows = [{"level": name, measure.column: value} for name, value in measure.levels.items()]
    dashes = alt.StrokeDash(
        "level:N",
        scale=theme.scale(
            domain=list(measure.levels), range=list(islice(cycle(DASHES), len(rows)))
        ),
        legend=theme.legend(symbolSize=700, symbolStrokeColor=theme.MUTED, clipHeight=12),
        title=None,
    )
    rules = theme.source(rows).mark_rule(color=theme.MUTED, strokeWidth=1.2)
    return [rules.encode(measure.on(channel), dashes, tooltip=theme.tooltip(rows))]
