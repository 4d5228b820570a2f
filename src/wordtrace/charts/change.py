"""The words that changed: over a study's runs, or between the two sides of a diff."""

from collections.abc import Sequence
from typing import Literal

import altair as alt

from wordtrace.charts import clouds, theme
from wordtrace.charts.curves import Measure
from wordtrace.charts.marts import AnyStudy, Marts, Names, needed, opened, pick
from wordtrace.charts.theme import Figure, Panel, Row
from wordtrace.charts.wording import counted, joined, sentences
from wordtrace.errors import WordtraceError

BAR = "#0072B2"
TOP = 15
BARS_WIDTH, LIST_WIDTH = 220, 290
PAGE_WIDTH = BARS_WIDTH + 2 * LIST_WIDTH
LISTS = {"toward": "Toward", "away": "Away from"}
DISTANCE_TITLE = "Distance (1 − cosine)"


def changes(
    study: AnyStudy = ".",
    *,
    models: Names = None,
    top: int = TOP,
    by: Literal["rank", "frequency"] = "rank",
) -> Figure:
    """The words that changed most over a run, or all words' changes against their frequency."""
    if top < 1:
        raise WordtraceError("`top` must be 1 or more.")
    with opened(study) as marts:
        marts.require("change")
        query = "from change_totals where list_contains(?, model)"
        totals = marts.by_model(marts.rows(query, marts.pick_models(models)))
        needed(list(totals), "a model with several steps")
        if pick("`by`", by, ("rank", "frequency")) == ["rank"]:
            return theme.grid([_ranked(marts, total, top) for [total] in totals.values()], 1)
        panels = [*filter(None, (_by_frequency(marts, name, top) for name in totals))]
        return theme.grid(needed(panels, "distances, and a `frequency` in `norms` or `surprisal`"))


def _ranked(marts: Marts, total: Row, top: int) -> Panel:
    model = total["model"]
    rows = marts.rows(
        "select word, distance, seed_distance, neighbor_overlap, seed_neighbor_overlap, frequency, "
        "toward, away from word_change where model = ? order by rank, word limit ?",
        *(model, top),
    )
    first, *_, final = (marts.moment(model, step) for step in marts.steps[model])
    typical, seeds = total["distance"], total["seed_distance"]
    note = sentences(
        f"From {first} to {final}, among {counted(total['n_words'], 'word')}.",
        marts.undecided_note([model]) if typical is None else f"The median is {typical:.3g}.",
        seeds and f"Tick: the word's distance between two seeds, whose median is {seeds:.3g}.",
        never_learned(marts, model),
    )
    title = f"The words that changed most in {model}"
    return ranking(rows, color=marts.series[model].color, title=title, note=note)


def never_learned(marts: Marts, model: str) -> str:
    query = "select word from word_change where model = ? and never_learned order by word"
    words = marts.column(query, model)
    return f"{counted(len(words), 'word')} never learned: {joined(words)}." if words else ""


def _by_frequency(marts: Marts, model: str, top: int) -> Panel | None:
    rows, sampled = clouds.sample(
        marts,
        "select word, distance, seed_distance, frequency, rank from word_change "
        "where model = ? and distance is not null and frequency is not null",
        model,
        first=f"rank <= {top:d}",
    )
    if not rows:
        return None
    x = clouds.log_axis(alt.X, "frequency", clouds.FREQUENCY, [row["frequency"] for row in rows])
    distance, beneath = Measure("distance", DISTANCE_TITLE), []
    if any(row["seed_distance"] is not None for row in rows):
        seeds = alt.Chart().mark_circle(color=theme.RULE, size=clouds.dot_size(rows))
        beneath.append(seeds.encode(x, distance.on(alt.Y, "seed_distance")))
    notes = ["Each dot is a word.", "Grey: its distance between two seeds." * len(beneath), sampled]
    title, color = f"Change against frequency in {model}", marts.series[model].color
    return clouds.cloud(rows, x, distance.on(alt.Y), color, title, notes, beneath)


def ranking(
    rows: Sequence[Row],
    k: int | None = None,
    typical: float | None = None,
    *,
    color: str = BAR,
    title: str = "The words that changed most",
    note: str = "",
) -> Panel:
    """A bar for each row of `word_change`, in their order, and its neighbours beside it.

    The bars are distances, or else the share of its `k` nearest that a word lost.
    """
    by_distance = any(row["distance"] is not None for row in rows)
    field = "distance" if by_distance else "lost"
    given, rows = rows, [row | {side: ", ".join(row[side]) for side in LISTS} for row in rows]
    y, tips = theme.names_y("word", (row["word"] for row in rows)), theme.tooltip(rows)
    base = alt.Chart().encode(y, tooltip=tips)
    for row, lists in zip(rows, given, strict=True):
        for side in LISTS:
            row |= {f"{side}_cell": _fitted(row[side]), f"{side}_words": lists[side]}
    nearest = f"{k} nearest" if k else "nearest"
    x = alt.X(
        f"{field}:Q",
        stack=None,  # Vega's stacking fails on the word "constructor".
        scale=theme.scale(domain=None if by_distance else [0, 1]),
        axis=theme.axis(tickCount=4, format="~g"),
        title=DISTANCE_TITLE if by_distance else f"Share of its {nearest} that it lost",
    )
    bars = base if by_distance else base.transform_calculate(lost="1 - datum.neighbor_overlap")
    layers = [bars.mark_bar(color=color, size=12).encode(x)]
    if by_distance and any(row.get("seed_distance") is not None for row in rows):
        ticks = base.mark_tick(color=theme.INK, size=16, thickness=2, opacity=1)
        layers.append(ticks.encode(alt.X("seed_distance:Q", title=DISTANCE_TITLE)))
    for place, (side, heading) in enumerate(LISTS.items()):
        at = alt.value(BARS_WIDTH + 16 + place * LIST_WIDTH)
        cells = base.mark_text(align="left", color=theme.INK, limit=LIST_WIDTH - 16)
        head = theme.source([{"side": heading}]).mark_text(
            align="left", color=theme.INK, fontWeight="bold"
        )
        layers.append(cells.encode(x=at, text=f"{side}_cell:N"))
        layers.append(head.encode(x=at, y=alt.value(-6), text="side:N"))
    if typical is not None:
        layers.append(_typical(typical, x))
        note = sentences(note, "The dashed line is the typical word.")
    size = BARS_WIDTH, 20 * len(rows)
    panel = theme.layered(rows, *layers, title=title, size=size)
    return panel.properties(title=theme.heading(title, note, PAGE_WIDTH))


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
