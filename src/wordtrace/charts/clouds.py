"""A dot for each word, by two of its numbers."""

from collections.abc import Sequence

import altair as alt

from wordtrace.charts import theme
from wordtrace.charts.curves import span
from wordtrace.charts.marts import Marts
from wordtrace.charts.theme import Panel, Row
from wordtrace.charts.wording import sentences

MOST_DOTS = 2000
SIZE = 400, 300
FREQUENCY = "Frequency"


def sample(marts: Marts, query: str, *parameters: object, first: str = "true") -> tuple[list, str]:
    """A query's rows, or a fixed sample with those that are `first`, and a note if it is one."""
    rows = marts.rows(
        f"select *, count(*) over () as n_words from ({query}) "
        f"order by not ({first}), md5(word) limit {MOST_DOTS}",
        *parameters,
    )
    total = max((row.pop("n_words") for row in rows), default=0)
    return rows, f"A sample of {len(rows):,} of the {total:,} words." * (total > len(rows))


def log_axis(channel: type, field: str, title: str, values: Sequence[float]) -> alt.X | alt.Y:
    low, high = span(values) or (1, 1)
    rounds = [lead * 10.0**power for power in range(-12, 16) for lead in (1, 2, 5)]
    ticks = [tick for tick in rounds[:: 3 if high > 300 * low else 1] if low <= tick <= high]
    return channel(
        f"{field}:Q",
        scale=theme.scale(type="log", domain=[low, high], nice=False, padding=10),
        axis=theme.axis(values=ticks if ticks[1:] else [low, high], labelExpr=theme.SHORT_NUMBER),
        title=title,
    )


def cloud(
    rows: list[Row],
    x: alt.X,
    y: alt.Y,
    color: str,
    title: str,
    notes: Sequence[str],
    beneath: Sequence[alt.Chart] = (),
) -> Panel:
    dots = alt.Chart().mark_circle(color=color, size=dot_size(rows), opacity=0.55)
    dots = dots.encode(x, y, tooltip=theme.tooltip(rows))
    return theme.layered(rows, *beneath, dots, title=title, note=sentences(*notes), size=SIZE)


def dot_size(rows: list[Row]) -> int:
    return max(12, min(40, 12_000 // len(rows)))
