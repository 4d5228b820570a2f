"""How single words move: when they settle, how straight, and when their senses part."""

from itertools import cycle
from typing import Literal

import altair as alt

from wordtrace.charts import theme
from wordtrace.charts.curves import Measure, present, trace, traces
from wordtrace.charts.tables import Axis, Names, Series, Study, Tables, needed, opened, pick, split
from wordtrace.charts.theme import Figure, Panel, Row
from wordtrace.results.summary import some

RUNS = "a model with several steps"


def settling(
    study: Study = ".",
    *,
    models: Names = None,
    words: Names = None,
    by: Literal["model", "group"] = "model",
    x: Axis = "step",
) -> Figure:
    """The share of words that have settled, or how near groups or `words` are to their end."""
    with opened(study) as tables:
        pick("`by`", by, ("model", "group"))
        if words:
            query = (
                "select model, step, word, cosine_to_final, settled_step from word_trajectory "
                "left join word_settling using (model, word) where list_contains(?, word)"
            )
            names = tables.pick_words(words, "word_tokens")
            rows = tables.over_training(models, x, query, names)
            needed(rows, f"{RUNS}, and words from a pair benchmark, `pairs` or `words`")
            return _toward_final(tables, rows, "word", x)
        if by == "group":
            rows = tables.over_training(models, x, "from word_group_trajectory")
            needed(rows, f"{RUNS}, and named groups under `words`")
            return _toward_final(tables, rows, "word_group", x)
        rows = tables.over_training(
            models,
            x,
            "select model, step, avg((settled_step <= step)::int) as settled, count(*) as n_words "
            "from checkpoints join word_settling using (model) where settled_step is not null "
            "group by all",
        )
        measure = Measure("settled", "Share of words settled", domain=[0, 1])
        note = "A word has settled once it stays 90% of the way to its final direction."
        series = present(tables.series, needed(rows, f"{RUNS}, in which words move"))
        return trace(rows, series, measure, x, "When words settle", note)


def _toward_final(tables: Tables, rows: list[Row], field: str, x: Axis) -> Figure:
    names = sorted(split(rows, field))
    series = {name: Series(c, True) for name, c in zip(names, cycle(theme.WORDS), strict=False)}
    parts = [(model, "", part) for model, part in tables.by_model(rows).items()]
    return traces(
        parts, series, Measure("cosine_to_final", "Cosine with the final vector"), x, field
    )


def straightness(study: Study = ".", *, models: Names = None, words: Names = None) -> Panel:
    """Displacement over path length: each model's median and quartiles, or a row per word."""
    measure = Measure(
        "straightness",
        "Displacement over path length (1 is a straight line)",
        ("lower_quartile", "upper_quartile"),
    )
    title = "How straight words move"
    with opened(study) as tables:
        paths = "from word_paths where straightness is not null and list_contains(?, model)"
        chosen = tables.pick_models(models)
        if words:
            names = tables.pick_words(words, "word_paths")
            rows = tables.rows(f"{paths} and list_contains(?, word)", chosen, names)
        else:
            rows = tables.rows(
                "select model, median(straightness) as straightness, "
                "quantile_cont(straightness, 0.25) as lower_quartile, "
                "quantile_cont(straightness, 0.75) as upper_quartile, "
                f"count(*) as n_words, max(n_steps) as n_steps {paths} group by model",
                chosen,
            )
        series = present(tables.series, needed(rows, f"{RUNS}, in which words move"))
    steps = f"paths of {some(sorted(split(rows, 'n_steps')))} steps in the full space."
    if not words:
        dots = {name: Series(each.color, False) for name, each in series.items()}
        return trace(rows, dots, measure, "step", title, f"Median and quartiles, over {steps}")
    points = (
        alt.Chart()
        .mark_circle(size=80, opacity=0.85)
        .encode(
            measure.on(alt.X),
            theme.names_y("word", names, grid=True),
            theme.color({name: each.color for name, each in series.items()}),
            tooltip=theme.tooltip(rows),
        )
    )
    size = theme.SIZE[0], theme.ROW_HEIGHT * len(names)
    return theme.layered(rows, points, title=title, note=f"Over {steps}", size=size)


def senses(
    study: Study = ".", *, models: Names = None, words: Names = None, x: Axis = "step"
) -> Figure:
    """The cosine between two senses of a word, by step and layer. It falls as they part."""
    with opened(study) as tables:
        query = (
            "select model, step, word || ': ' || sense_a || ' / ' || sense_b as senses, cosine "
            "from sense_separation where list_contains(?, word)"
        )
        rows = tables.over_training(models, x, query, tables.pick_words(words, "sense_separation"))
        parts = split(needed(rows, "`senses` in study.yml, and a hidden layer"), "senses")
        measure = Measure("cosine", "Cosine between the senses")
        return traces(
            [(name, "", parts[name]) for name in sorted(parts)], tables.series, measure, x
        )
