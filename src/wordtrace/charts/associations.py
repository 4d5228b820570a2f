"""Tests of bias: which words lean to which."""

from typing import Literal

import altair as alt

from wordtrace.charts import theme
from wordtrace.charts.curves import Measure, traces
from wordtrace.charts.marts import AnyStudy, Axis, Marts, Names, needed, opened, pick, split
from wordtrace.charts.theme import Figure, Row
from wordtrace.charts.uses import default_models
from wordtrace.charts.wording import SIGNIFICANT, joined, sentences


def bias(
    study: AnyStudy = ".",
    *,
    models: Names = None,
    test: str | None = None,
    words: Names = None,
    by: Literal["test", "word"] = "test",
    x: Axis = "step",
) -> Figure:
    """Each test's WEAT effect size or, by word, the projections on its direction."""
    with opened(study) as marts:
        marts.require("bias")
        pick("`by`", by, ("test", "word"))
        tests = pick("test", test, marts.column("select distinct test from weat order by 1"))
        if words or by == "word":
            return _projections(marts, models or default_models(marts), tests, words, x)
        query = (
            "select *, p_value < ? as significant from weat "
            "where list_contains(?, test) and effect_size is not null"
        )
        rows = marts.over_training(models, x, query, SIGNIFICANT, tests)
        needed(rows, "a bias test whose words every model knows")
        parts = [
            (name, _effect_note(_sets(marts, name)), part)
            for name, part in sorted(split(rows, "test").items())
        ]
        measure = Measure(
            "effect_size", "WEAT effect size", levels={"no association": 0}, ringed="significant"
        )
        return traces(parts, marts.series, measure, x)


def _sets(marts: Marts, test: str) -> dict[str, list[Row]]:
    return split(marts.rows("from bias_sets where test = ? order by position", test), "role")


def _effect_note(sets: dict[str, list[Row]]) -> str:
    x, y, a, b = (f'"{sets[role][0]["word_set"]}"' for role in "xyab")
    dropped = dict.fromkeys(row["word"] for role in "xyab" for row in sets[role] if not row["used"])
    return sentences(
        f"Above 0, {x} leans to {a} and {y} to {b}. Ring: one-sided p < {SIGNIFICANT}.",
        f"Left out, since not every model has them: {joined(dropped, 20)}." if dropped else "",
    )


def _projections(marts: Marts, models: Names, tests: list[str], words: Names, x: Axis) -> Figure:
    query = (
        "select model, step, test, word_set || ': ' || word as word, projection "
        "from bias_projection where list_contains(?, test) and list_contains(?, word) "
        "and projection is not null"
    )
    rows = marts.over_training(models, x, query, tests, marts.pick_words(words, "bias_projection"))
    shade = theme.diverging(needed(rows, "a bias test with a `direction`"), "projection")
    panels = []
    for test, tested in sorted(split(rows, "test").items()):
        sets = _sets(marts, test)
        order = [f"{row['word_set']}: {row['word']}" for role in "xy" for row in sets[role]]
        plus, minus = (
            joined((row["word"] for row in sets[role] if row["used"]), 3)
            for role in ("plus", "minus")
        )
        for model, part in marts.columns(tested, x).items():
            names = sorted(split(part, "word"), key=order.index)
            columns = split(part, "column")
            cells = alt.Chart().encode(
                theme.columns_x(columns, marts.x_title(model, x))
                if model
                else theme.columns_x(columns, None, labelAngle=-90, labelOverlap=False),
                theme.names_y("word", names),
                shade,
                tooltip=theme.tooltip(part),
            )
            panels.append(
                theme.layered(
                    part,
                    cells.mark_rect(),
                    title=f"{test} in {model}" if model else test,
                    note=f"Above 0, a word leans to {plus}. Below 0, to {minus}.",
                    size=(theme.SIZE[0], 18 * len(names)),
                )
            )
    return theme.grid(panels)
