"""The map of all tracked words, in one frame for all of a model's steps."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import altair as alt
import numpy as np

from wordtrace.charts import theme
from wordtrace.charts.marts import AnyStudy, Marts, Names, listed, needed, opened, pick
from wordtrace.charts.theme import Figure, Panel, Row
from wordtrace.charts.wording import sentences
from wordtrace.study.steps import log_spaced

SIDE = 420
OTHERS = "(rarer labels)"  # Those for which no colour is left.
FRAME_STEPS = 16  # The steps whose words the frame is made to hold, and those of a word's trail.
NOTE = "Each dot is a word, on the two directions in which the final vectors differ most."


class Coloring(NamedTuple):
    """A query for `word` and `value`. It may use `$model`, its `$layers`, or its `parameters`."""

    title: str
    query: str
    is_step: bool = False
    is_count: bool = False
    parameters: dict[str, str] | None = None


# Each needs its table to have rows.
COLORINGS = {
    "group": ("word_groups", Coloring("Group", "min(word_group) as value from word_groups")),
    "change": (
        "word_change",
        Coloring("Change", "max(distance) as value from word_change where model = $model"),
    ),
    "age": (
        "word_acquisition",
        Coloring(
            "Age of acquisition",
            "max(acquired_step) as value from word_acquisition where model in $layers",
            is_step=True,
        ),
    ),
    "settled": (
        "word_settling",
        Coloring(
            "Settled by",
            "max(settled_step) as value from word_settling where model = $model",
            is_step=True,
        ),
    ),
}


def word_map(
    study: AnyStudy = ".",
    *,
    models: Names = None,
    step: int | None = None,
    words: Names = None,
    color: str | None = None,
) -> Figure:
    """Every tracked word at one step, with the trails of `words`. By default, one model's."""
    with opened(study) as marts:
        names = marts.pick_words(words, "word_tokens") if words else []
        panels = []
        for model in marts.pick_models(models or marts.main_model()):
            at = marts.pick_step(model, step)
            shade, values = coloring(marts, color, model) if color else (None, {})
            found = positions(marts, model, at)
            rows = [
                {"word": word, "x": x, "y": y} | ({"value": values.get(word)} if shade else {})
                for word, x, y in zip(*(found[k].tolist() for k in ("word", "x", "y")), strict=True)
            ]
            maps = {each: positions(marts, model, each) for each in frame_steps(marts, model)}
            trails = [
                {"word": word, "step": each, "label": marts.label(model, each), "x": x, "y": y}
                for each, places in sorted((maps | {at: found}).items())
                for word, x, y in _of(places, names)
                if each <= at
            ]
            needed(
                rows, sentences("words with a place at this step.", marts.undecided_note([model]))
            )
            panels.append(map_panel(marts, model, at, rows, trails, frame(maps.values()), shade))
        return theme.grid(panels)


def frame_steps(marts: Marts, model: str) -> list[int]:
    steps = [step for step in marts.steps[model] if step not in marts.undecided.get(model, [])]
    return log_spaced(steps, FRAME_STEPS)


def positions(marts: Marts, model: str, step: int) -> dict[str, Any]:
    """Arrays of `word`, `x` and `y`. They are empty for a step that is in no known frame."""
    query = "select word, x, y from word_map(?, ?) where x is not null"
    if step in marts.undecided.get(model, []):
        return {name: np.empty(0) for name in ("word", "x", "y")}
    return marts.con.execute(query, [model, step]).fetchnumpy()


def _of(places: dict[str, Any], words: Sequence[str]) -> Iterable[tuple[str, float, float]]:
    chosen = np.isin(places["word"], listed(words))
    return zip(*(places[name][chosen].tolist() for name in ("word", "x", "y")), strict=True)


def frame(maps: Iterable[Any]) -> list[list[float]]:
    """The x and y ranges of a square that holds all these maps' words."""
    spans = [
        [[np.nanmin(each[name]), np.nanmax(each[name])] for name in "xy"]
        for each in maps
        if np.isfinite(each["x"]).any()
    ] or [[[0, 0], [0, 0]]]
    low, high = np.min(spans, axis=(0, 2)), np.max(spans, axis=(0, 2))
    reach = float((high - low).max()) * 0.54 or 1.0
    return [[middle - reach, middle + reach] for middle in ((low + high) / 2).tolist()]


def colorings(marts: Marts) -> dict[str, Coloring]:
    """What this study's words can be coloured by."""
    found = {name: each for name, (table, each) in COLORINGS.items() if marts.has(table)}
    if marts.has("word_norms"):
        for row in marts.rows(
            "select norm, property, count(value) > 0 as is_number, bool_or(is_frequency) "
            "as is_count from word_norms where norm <> 'words' group by all order by all"
        ):
            column, is_count = "value" if row.pop("is_number") else "label", row.pop("is_count")
            name, query = ".".join(row.values()), f"min({column}) as value from word_norms"
            query += " where norm = $norm and property = $property"
            found[name] = Coloring(name, query, is_count=is_count, parameters=row)
    return found


def coloring(marts: Marts, name: str, model: str) -> tuple[alt.Color | None, dict[str, Any]]:
    """The colour encoding, and each word's value."""
    known = colorings(marts)
    chosen = known[pick("colour", name, known)[0]]
    offered = {"model": model, "layers": marts.layers_of(model)} | (chosen.parameters or {})
    parameters = {key: value for key, value in offered.items() if f"${key}" in chosen.query}
    found = marts.con.execute(f"select word, {chosen.query} group by word", parameters).fetchall()
    values = {word: value for word, value in found if value is not None}
    kinds = sorted(set(values.values()))
    if not kinds:
        return None, {}
    if isinstance(kinds[0], str):
        if len(kinds) > len(theme.COLORS):
            common = dict(Counter(sorted(values.values())).most_common(len(theme.COLORS) - 1))
            values = {word: kind if kind in common else OTHERS for word, kind in values.items()}
            kinds = [*sorted(common), OTHERS]
        colors = theme.word_palette(len(kinds))
        return theme.color(dict(zip(kinds, colors, strict=True)), "value"), values
    logarithmic = chosen.is_count or (chosen.is_step and marts.series[model].unit != "year")
    shades = theme.scale(
        scheme="viridis", domain=[kinds[0], kinds[-1]], type="symlog" if logarithmic else "linear"
    )
    key = theme.legend(gradientLength=120, **({"format": "d"} if chosen.is_step else {}))
    return alt.Color("value:Q", scale=shades, legend=key, title=None), values


def map_panel(
    marts: Marts,
    model: str,
    step: int,
    rows: list[Row],
    trails: list[Row],
    ranges: list[list[float]],
    shade: alt.Color | None = None,
) -> Panel:
    x, y = (
        channel(f"{name}:Q", scale=theme.scale(domain=ends, nice=False, clamp=True), axis=None)
        for channel, name, ends in zip((alt.X, alt.Y), "xy", ranges, strict=True)
    )
    size, color = max(2, min(16, 16_000 // len(rows))), marts.series[model].color
    dots = alt.Chart().encode(x, y, tooltip=theme.tooltip(rows))
    layers = [dots.mark_circle(size=size, color=theme.RULE, opacity=0.7)]
    if shade:
        valued = dots.transform_filter("isValid(datum.value)")
        layers.append(valued.mark_circle(size=2 * size, opacity=0.9).encode(shade))
    if trails:
        trail = theme.source(trails).encode(x, y)
        ends = theme.source(list({row["word"]: row for row in trails}.values())).encode(x, y)
        layers += [
            trail.mark_line(color=color, strokeJoin="round").encode(
                detail="word:N", order="step:Q"
            ),
            trail.mark_circle(color=color, size=14).encode(tooltip=theme.tooltip(trails)),
            ends.mark_circle(color=color, size=80, opacity=1, stroke=theme.INK, strokeWidth=0.8),
            ends.mark_text(color=theme.INK, dy=-12, fontWeight="bold").encode(text="word:N"),
        ]
    title = f"All words in {marts.checkpoint(model, step)}"
    return theme.layered(rows, *layers, title=title, note=NOTE, size=(SIDE, SIDE))
