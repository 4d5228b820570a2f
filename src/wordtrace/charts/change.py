"""The words that changed between two spaces. Each chart takes its rows as they are."""

from collections.abc import Sequence

import altair as alt

from wordtrace.charts import theme
from wordtrace.charts.theme import Panel, Row

BAR = "#0072B2"
BARS_WIDTH, LIST_WIDTH = 220, 290
PAGE_WIDTH = BARS_WIDTH + 2 * LIST_WIDTH
LISTS = {"toward": "Toward", "away": "Away from"}
DISTANCE_TITLE = "Distance (1 − cosine)"


def ranking(rows: Sequence[Row], k: int, typical: float | None = None) -> Panel:
    """A bar for each row of `word_change`, in their order, and its neighbours beside it.

    The bars are distances, or else the share of its `k` nearest that a word lost.
    """
    by_distance = any(row["distance"] is not None for row in rows)
    field = "distance" if by_distance else "lost"
    rows = [row | {side: ", ".join(row[side]) for side in LISTS} for row in rows]
    y, tips = theme.names_y("word", (row["word"] for row in rows)), theme.tooltip(rows)
    base = alt.Chart().encode(y, tooltip=tips)
    rows = [row | {f"{side}_cell": _fitted(row[side]) for side in LISTS} for row in rows]
    x = alt.X(
        f"{field}:Q",
        scale=theme.scale(domain=None if by_distance else [0, 1]),
        axis=theme.axis(tickCount=4, format="~g"),
        title=DISTANCE_TITLE if by_distance else f"Share of its {k} nearest that it lost",
    )
    bars = base if by_distance else base.transform_calculate(lost="1 - datum.neighbor_overlap")
    layers = [bars.mark_bar(color=BAR, size=12).encode(x)]
    for place, (side, heading) in enumerate(LISTS.items()):
        at = alt.value(BARS_WIDTH + 16 + place * LIST_WIDTH)
        cells = base.mark_text(align="left", color=theme.INK, limit=LIST_WIDTH - 16)
        head = theme.source([{}]).mark_text(align="left", color=theme.INK, fontWeight="bold")
        layers.append(cells.encode(x=at, text=f"{side}_cell:N"))
        layers.append(head.encode(x=at, y=alt.value(-6), text=alt.value(heading)))
    note = ""
    if typical is not None:
        layers.append(_typical(typical, x))
        note = "The dashed line is the typical word."
    size = BARS_WIDTH, 20 * len(rows)
    return theme.layered(rows, *layers, title="The words that changed most", note=note, size=size)


def spread(bins: Sequence[Row], typical: float) -> Panel:
    """A histogram of distances, from rows with `low`, `high` and a count of `words`."""
    x = alt.X("low:Q", axis=theme.axis(tickCount=6, format="~g", grid=False), title=DISTANCE_TITLE)
    most = max(row["words"] for row in bins)
    ticks = [0, *(10**power for power in range(len(str(most))))]
    y = alt.Y(
        "words:Q", scale=theme.scale(type="symlog"), axis=theme.axis(values=ticks), title="Words"
    )
    bars = alt.Chart().mark_rect(color=BAR, stroke="white", strokeWidth=0.5)
    return theme.layered(
        bins,
        bars.encode(x, y, x2="high:Q", y2=alt.datum(0), tooltip=theme.tooltip(bins)),
        _typical(typical, alt.X("distance:Q", title=DISTANCE_TITLE)),
        title="How far the words moved",
        note="The counts are on a log scale. The dashed line is the typical word.",
        size=(500, 160),
    )


def page(panels: Sequence[Panel], title: str, notes: Sequence[str]) -> alt.VConcatChart:
    """Panels one above the other, under a title and a line for each note."""
    heading = theme.heading(title, "", PAGE_WIDTH)
    lines = [line for note in notes for line in theme.heading("", note, PAGE_WIDTH)["subtitle"]]
    heading |= {"subtitle": lines, "subtitleLineHeight": 16, "fontSize": 15, "offset": 20}
    return alt.VConcatChart(vconcat=list(panels), title=heading, spacing=28)


def _typical(distance: float, x: alt.X) -> alt.Chart:
    rule = theme.source([{"distance": distance}]).mark_rule(color=theme.INK, strokeDash=[4, 3])
    return rule.encode(x)


def _fitted(listed: str) -> str:
    """As many whole words as a cell has room for. The tooltip has them all."""
    while len(listed) > LIST_WIDTH // 6 and ", " in listed:
        listed = listed.rpartition(", ")[0]
    return listed
