"""Colours, axes and titles. Each chart holds its own, as one with a config can't be layered.

Names and words go only into data, scale domains and chart titles, which Vega takes as text.
Vega-Lite pastes axis titles, tooltip titles and sort lists into expressions.
"""

import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle, islice
from typing import Any

import altair as alt

Row = dict[str, Any]
Size = tuple[int, int]
Panel = alt.LayerChart
Figure = alt.LayerChart | alt.ConcatChart

# The report's page swaps these for others in the dark.
INK, MUTED, RULE, GRID, PAPER = "#222222", "#666666", "#bbbbbb", "#ececec", "#ffffff"
GREYS = (INK, "#8a8a8a", "#8c7b6b", "#6b7f8c")
SIZE, SMALL = (400, 260), (290, 200)
ROW_HEIGHT = 24
# Okabe and Ito's six. The others are far apart in OKLab, and show on white and on black.
COLORS = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#902090"),
    *("#705800", "#8870F8", "#B00028", "#88B000", "#D8B0F8", "#20E888", "#906078"),
    *("#5840C8", "#B0C898", "#007800", "#908040", "#F8A098", "#C83080"),
)
FEW_COLORS = 6
SHAPES = ("circle", "square", "triangle-up", "cross", "triangle-down", "diamond", "triangle-right")

SHORT_NUMBER = "replace(format(datum.value, '~s'), 'G', 'B')"
X_AXES = ("step", "tokens")
UNIT_TITLES = {
    "step": "Training step",
    "tokens": "Tokens seen",
    "year": "Year",
    "words": "Words seen",
    "final": "Checkpoint",
}


def palette(n_models: int, n_static: int = 0) -> list[str]:
    """A colour for each model by size, the largest in blue, then a grey for static vectors."""
    return [*reversed([*islice(cycle(COLORS), n_models)]), *islice(cycle(GREYS), n_static)]


def word_palette(count: int) -> list[str]:
    """For words and their groups. The first few aren't those of a small study's models."""
    return [*islice(cycle(COLORS), 3, 3 + count)]


def _inline(rows: Sequence[Row]) -> Any:
    """Inline values pass by Altair's data transformers, and so by their limit of 5,000 rows."""
    return {"values": rows}


def source(rows: Sequence[Row]) -> alt.Chart:
    return alt.Chart(_inline(rows))


def axis(**options: Any) -> Any:
    lines = {"gridColor": GRID, "domainColor": RULE, "tickColor": RULE}
    return {**lines, "titleFontWeight": "normal", "labelLimit": 0, **options}


def scale(**options: Any) -> Any:
    return {name: value for name, value in options.items() if value is not None}


def legend(**options: Any) -> Any:
    return {"labelLimit": 0, "symbolLimit": 0, "titleFontWeight": "normal", **options}


def color(
    colors: Mapping[str, str], field: str = "model", *, keyed: bool = True, gap: int = 18
) -> alt.Color:
    key = legend(symbolOpacity=1, offset=gap, columns=1 + (len(colors) - 1) // 26)
    key |= {} if len(colors) > FEW_COLORS else {"symbolType": "circle"}
    return alt.Color(
        f"{field}:N",
        scale=scale(domain=list(colors), range=list(colors.values())),
        legend=key if keyed else None,
        title=None,
    )


def shape(names: Sequence[str], field: str) -> Any:
    """Past a few series, colour alone is too little to tell them apart."""
    if len(names) <= FEW_COLORS:
        return alt.ShapeValue("circle")
    shapes = scale(domain=list(names), range=[*islice(cycle(SHAPES), len(names))])
    return alt.Shape(f"{field}:N", scale=shapes, title=None)


def diverging(rows: Sequence[Row], field: str) -> alt.Color:
    reach = max(abs(row[field]) for row in rows)
    shades = scale(scheme="purpleorange", domain=[-reach, reach])
    return alt.Color(f"{field}:Q", scale=shades, legend=legend(gradientLength=120, format=".2f"))


def names_y(field: str, names: Iterable[str], **options: Any) -> alt.Y:
    return alt.Y(
        f"{field}:N",
        scale=scale(domain=list(dict.fromkeys(names))),
        axis=axis(ticks=False, domain=False, labelPadding=6, **options),
        title=None,
    )


def training_x(units: Iterable[str], values: Iterable[int], field: str) -> alt.X:
    """Logarithmic, with room for 0, unless the values are years or span too little for that."""
    seen, units = sorted(set(values)), list(dict.fromkeys(units))
    least = next((value for value in seen if value > 0), 1)
    options: dict[str, Any] = {"domain": [seen[0], seen[-1]], "nice": False}
    ticks: dict[str, Any] = {"tickCount": 6, "labelExpr": SHORT_NUMBER}
    if units == ["year"]:
        ticks = {"tickCount": 6, "format": "d"}
    elif units == ["final"]:
        ticks = {"values": seen, "labelExpr": "datum.value ? 'final' : 'base'"}
    elif seen[-1] >= 50 * least:
        powers = range(math.ceil(math.log10(least)), math.floor(math.log10(seen[-1])) + 1)
        options |= {"type": "symlog", "constant": least}
        ticks["values"] = [0, *(10**power for power in powers)]
    return alt.X(
        f"{field}:Q",
        scale=scale(**options, padding=6),
        axis=axis(tickMinStep=1, labelFlush=False, **ticks),
        title=" / ".join(UNIT_TITLES[unit] for unit in units),
    )


def columns_x(names: Iterable[str], title: str | None, **options: Any) -> alt.X:
    """The columns of a table or heat map, in the field `column`."""
    return alt.X(
        "column:N",
        scale=scale(domain=list(dict.fromkeys(names))),
        axis=axis(
            domain=False, labelSeparation=6, **{"labelAngle": 0, "labelOverlap": True, **options}
        ),
        title=title,
    )


def tooltip(rows: Sequence[Row]) -> list[alt.Tooltip]:
    """Every column of the rows that has a value. A step is shown by its `label`."""
    tips, hidden = [], {"column", "is_label", *(["step"] if "label" in rows[0] else [])}
    for field in (name for name in rows[0] if name not in hidden):
        value = next((row[field] for row in rows if row[field] is not None), None)
        title = "step" if field == "label" else field.replace("_", " ")
        if isinstance(value, str | bool):
            tips.append(alt.Tooltip(f"{field}:N", title=title))
        elif value is not None:
            form = "," if isinstance(value, int) else ".4~g"
            tips.append(alt.Tooltip(f"{field}:Q", title=title, format=form))
    return tips


def _lines(text: str, length: int) -> list[str]:
    """Each ends in a space: Vega takes a line that is just "if" or "constructor" for a keyword."""
    lines = textwrap.wrap(text, length, break_long_words=False, break_on_hyphens=False)
    return [f"{line} " for line in lines]


def heading(text: str, note: str, width: int) -> Any:
    return {
        "text": _lines(text, width // 7),
        "subtitle": _lines(note, int(width / 5.6)),
        "anchor": "start",
        "frame": "group",
        "fontSize": 13,
        "color": INK,
        "subtitleColor": MUTED,
        "subtitleFontSize": 11,
        "offset": 8,
    }


def layered(
    rows: Sequence[Row], *layers: alt.Chart, title: str, note: str = "", size: Size = SIZE
) -> Panel:
    """Layers over these rows, unless they have their own."""
    width, height = size
    return alt.LayerChart(
        data=_inline(rows),
        layer=list(layers),
        title=heading(title, note, width),
        width=width,
        height=height,
    )


def grid(panels: Sequence[Panel], columns: int = 2) -> Figure:
    """Panels side by side. A lone panel stays as it is, so that it can be layered."""
    if len(panels) == 1:
        return panels[0]
    return alt.ConcatChart(concat=list(panels), columns=columns, spacing=28)
