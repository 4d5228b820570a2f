"""A dot for each word, by two of its numbers."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np

from wordtrace.charts import theme
from wordtrace.charts.curves import span
from wordtrace.charts.marts import Marts
from wordtrace.charts.theme import Panel, Row
from wordtrace.charts.wording import sentences

MOST_DOTS = 2000
SIZE = 400, 300
FREQUENCY = "Frequency"
MOST_LABELS = 14
LETTER, LINE = 6.2 / 300, 13 / 200  # A label's size, as a share of the narrowest chart's.


def sample(
    marts: Marts, query: str, *parameters: object, first: str = "true"
) -> tuple[list[Row], str]:
    """A query's rows, or a fixed sample with those that are `first`, and a note if it is one."""
    rows = marts.rows(
        f"select *, count(*) over () as n_words from ({query}) "
        f"order by not ({first}), md5(word) limit {MOST_DOTS}",
        *parameters,
    )
    total = max((row.pop("n_words") for row in rows), default=0)
    return rows, f"A sample of {len(rows):,} of the {total:,} words." * (total > len(rows))


def log_axis(channel: Any, field: str, title: str, values: Sequence[float]) -> Any:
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
    labels = theme.source(_apart(rows, x, y)).mark_text(color=theme.INK, dy=-9, fontSize=11)
    layers = *beneath, dots, labels.encode(x, y, text="word:N")
    return theme.layered(rows, *layers, title=title, note=sentences(*notes), size=SIZE)


def _apart(rows: list[Row], *channels: Any) -> list[Row]:
    """The rows whose labels hide the fewest dots, and no other label."""
    places = []
    for channel in (each.to_dict(validate=False) for each in channels):
        values = np.array([row[channel["field"]] for row in rows], float)
        values = np.log(values) if channel["scale"].get("type") == "log" else values
        places.append((values - values.min()) / (np.ptp(values) or 1))
    (xs, ys), halves = places, np.array([LETTER * len(row["word"]) / 2 for row in rows])
    hidden = (abs(xs[:, None] - xs) < halves[:, None]) & (abs(ys[:, None] + LINE - ys) < LINE)
    inside = (abs(xs - 0.5) + halves < 0.53) & (ys < 1 - LINE / 2)
    kept: list[int] = []
    for at in np.argsort(hidden.sum(axis=1), kind="stable").tolist():
        beside = abs(xs[kept] - xs[at]) < halves[kept] + halves[at] + 2 * LETTER
        if inside[at] and not (beside & (abs(ys[kept] - ys[at]) < 1.3 * LINE)).any():
            kept.append(at)
        if len(kept) == MOST_LABELS:
            break
    return [rows[at] for at in kept]


def dot_size(rows: list[Row]) -> int:
    return max(12, min(40, 12_000 // len(rows)))
