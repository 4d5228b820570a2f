"""The words' paths in two dimensions."""

import math
from collections.abc import Sequence

import altair as alt
import numpy as np

from wordtrace.charts import theme
from wordtrace.charts.marts import AnyStudy, Marts, Names, needed, opened, split
from wordtrace.charts.theme import Figure, Panel, Row
from wordtrace.charts.wording import sentences

SIDE = 320
LETTER, LINE = 6.6, 13  # A label's size in pixels, roughly.


def projection(
    study: AnyStudy = ".", *, models: Names = None, words: Names = None, step: int | None = None
) -> Figure:
    """The shown words' paths up to a step, a panel per model. Pairs are joined, with ratings."""
    with opened(study) as marts:
        shown = marts.pick_words(words, "word_projection")
        query = (
            "select model, step, word, scaled_x as x, scaled_y as y from word_projection "
            "where list_contains(?, word) and x is not null"
        )
        rows = marts.over_training(models, "step", query, shown)
        rows = [row for row in rows if row["step"] <= marts.pick_step(row["model"], step)]
        needed(rows, "`pairs`, `words` or a benchmark in study.yml")
        pairs = marts.rows("from shown_pairs where list_has_all(?, [word_a, word_b])", shown)
        sharing = marts.sharing_tokens([(pair["word_a"], pair["word_b"]) for pair in pairs])
        for pair in pairs:
            pair["sharing"] = sharing.get((pair["word_a"], pair["word_b"]), [])
        panels = [_panel(marts, part, pairs) for part in marts.by_model(rows).values()]
        return theme.grid(panels, 3)


def _panel(marts: Marts, points: list[Row], pairs: list[Row]) -> Panel:
    """`last` marks the rows of the step that is labelled, which the report's explorer moves."""
    model, final = points[0]["model"], points[-1]["step"]
    corners = np.array([(row["x"], row["y"]) for row in points])
    middle = (corners.min(axis=0) + corners.max(axis=0)) / 2
    reach = float(np.ptp(corners, axis=0).max()) * 0.64 or 1.0
    rows = [
        {"kind": "word", "text": row["word"], **{k: row[k] for k in ("step", "label", "x", "y")}}
        for row in points
    ]
    rows += _links(points, pairs)
    for row in rows:
        row["last"] = row["step"] == final
    _place_labels(rows, middle, 2 * reach / SIDE)

    def place(x: str, y: str) -> tuple[alt.X, alt.Y]:
        scales = [theme.scale(domain=[c - reach, c + reach], nice=False) for c in middle.tolist()]
        return (
            alt.X(f"{x}:Q", scale=scales[0], axis=None),
            alt.Y(f"{y}:Q", scale=scales[1], axis=None),
        )

    color, base = marts.series[model].color, alt.Chart().encode(*place("x", "y"))
    paths = base.transform_filter("datum.kind == 'word'")
    ends = base.transform_filter("datum.last && datum.kind == 'word'")
    links = base.transform_filter("datum.last && datum.kind == 'pair'")
    label = (*place("label_x", "label_y"), alt.Text("text:N"))
    tips = [
        alt.Tooltip("text:N", title="word"),
        alt.Tooltip("label:N", title="step"),
        *(alt.Tooltip(f"{name}:Q", format=".4~g") for name in "xy"),
    ]
    labels = base.transform_filter("datum.last && datum.text").encode(*label)
    leads = (
        base.transform_filter("datum.last && datum.text")
        .encode(*place("lead_x", "lead_y"), x2="anchor_x:Q", y2="anchor_y:Q")
        .transform_calculate(
            anchor_x="isValid(datum.x2) ? (datum.x + datum.x2) / 2 : datum.x",
            anchor_y="isValid(datum.y2) ? (datum.y + datum.y2) / 2 : datum.y",
        )
    )
    links_drawn = [row for row in rows if row["kind"] == "pair"]
    note = sentences(
        f"Trails start at {marts.moment(model, points[0]['step'])}."
        if points[0]["step"] < final
        else "",
        "Dashes join pairs." if links_drawn else "",
        "Italics: people's rating." if any(row["text"].strip("*") for row in links_drawn) else "",
        "* The words share tokens." if any(model in pair["sharing"] for pair in pairs) else "",
        marts.undecided_note([model]),
    )
    return theme.layered(
        rows,
        paths.mark_line(color=color, strokeWidth=1.2, opacity=0.6, strokeJoin="round").encode(
            detail="text:N", order="step:Q"
        ),
        paths.mark_circle(
            color=color, size=8, opacity=0.6 if len(marts.steps[model]) < 40 else 0.15
        ).encode(tooltip=tips),
        links.mark_rule(color=theme.MUTED, strokeDash=[3, 3]).encode(x2="x2:Q", y2="y2:Q"),
        leads.mark_rule(color="#999999", strokeWidth=0.7),
        labels.mark_text(
            stroke=theme.PAPER, strokeWidth=3, strokeJoin="round", opacity=0.8, aria=False
        ),
        ends.mark_circle(color=color, size=60, opacity=1, stroke=theme.INK, strokeWidth=0.8).encode(
            tooltip=tips
        ),
        links.mark_text(color=theme.MUTED, fontStyle="italic").encode(*label),
        ends.mark_text(color=theme.INK).encode(*label),
        title=marts.checkpoint(model, final),
        note=note,
        size=(SIDE, SIDE),
    )


def _links(points: list[Row], pairs: list[Row]) -> list[Row]:
    links = []
    for step, rows in split(points, "step").items():
        at = {row["word"]: row for row in rows}
        for number, pair in enumerate(pairs):
            if (a := at.get(pair["word_a"])) and (b := at.get(pair["word_b"])):
                text = "" if pair["score"] is None else f"{pair['score']:.3g}"
                text += "*" if a["model"] in pair["sharing"] else ""
                ends = {"x": a["x"], "y": a["y"], "x2": b["x"], "y2": b["y"]}
                links.append({"kind": "pair", "text": text, "step": step, "pair": number, **ends})
    return links


def _anchor(row: Row) -> tuple[float, float]:
    """A word's point, or the middle of a pair's line."""
    return (row["x"] + row.get("x2", row["x"])) / 2, (row["y"] + row.get("y2", row["y"])) / 2


def _place_labels(rows: list[Row], middle: np.ndarray, pixel: float) -> None:
    """Give each label the nearest free spot at the final step, and the same offset before it."""
    last = [row for row in rows if row["last"]]
    spots = [(np.array(_anchor(row)) - middle) / pixel for row in last]
    # Each box is a centre and half its size. A dot's is wide, so no label is taken for its own.
    dots = [
        (*spot, 9.0, 9.0) if "pair" not in row else None
        for row, spot in zip(last, spots, strict=True)
    ]
    labels: list[tuple[float, ...]] = []
    offsets = {}
    for row, spot, own in zip(last, spots, dots, strict=True):
        half = np.array([LETTER * len(row["text"]), LINE]) / 2
        offset, lead = _free_spot(spot, half, [*labels, *(d for d in dots if d and d is not own)])
        labels.append((*(spot + offset), half[0] + 4, half[1]))
        offsets[row.get("pair", row["text"])] = (np.array([offset, lead]) * pixel).tolist()
    for row in rows:
        if moves := offsets.get(row.get("pair", row["text"])):
            x, y = _anchor(row)
            row["label_x"], row["label_y"] = x + moves[0][0], y + moves[0][1]
            row["lead_x"], row["lead_y"] = x + moves[1][0], y + moves[1][1]


def _free_spot(
    spot: np.ndarray, half: np.ndarray, taken: Sequence[tuple[float, ...]]
) -> tuple[np.ndarray, np.ndarray]:
    """The offsets of a box that overlaps least, pointing outwards, and of its nearest edge."""
    turns = np.array([0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6]) * math.pi / 6
    angles = math.atan2(spot[1], spot[0]) + turns
    directions = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    leads = np.concatenate([directions * gap for gap in (6, 16, 28, 42, 58)])
    offsets = leads + np.tile(directions / np.abs(directions).max(axis=1)[:, None], (5, 1)) * half
    boxes, centres = np.reshape(taken, (-1, 4)), spot + offsets
    overlaps = (half + boxes[:, 2:] - np.abs(centres[:, None] - boxes[:, :2])).clip(0)
    outside = (np.abs(centres) + half - SIDE / 2).clip(0).sum(axis=1)
    best = np.argmin(overlaps.prod(axis=2).sum(axis=1) + LINE * outside)
    return offsets[best], leads[best]
