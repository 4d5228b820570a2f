"""How single words move: when they settle, how straight, and when their senses part."""

from typing import Literal

import altair as alt

from wordtrace.charts import theme
from wordtrace.charts.curves import Measure, present, trace, traces, word_traces
from wordtrace.charts.marts import AnyStudy, Axis, Names, Series, needed, opened, pick, split
from wordtrace.charts.theme import Figure, Panel
from wordtrace.charts.wording import joined, sentences

RUNS = "a model with several steps"
SETTLED = (
    "A word has settled once its cosine with its final vector stays 90% of the way to 1, from that "
    "at step 0 or else from 0."
)
TOWARD_FINAL = Measure("cosine_to_final", "Cosine with the final vector")


def settling(
    study: AnyStudy = ".",
    *,
    models: Names = None,
    words: Names = None,
    by: Literal["model", "group"] = "model",
    x: Axis = "step",
) -> Figure:
    """The share of words that have settled, or how near groups or `words` are to their end."""
    with opened(study) as marts:
        pick("`by`", by, ("model", "group"))
        if words:
            query = (
                "select model, step, word, cosine_to_final, settled_step from word_trajectory "
                "left join word_settling using (model, word) where list_contains(?, word)"
            )
            names = marts.pick_words(words, "word_tokens")
            rows = marts.over_training(models, x, query, names)
            needed(rows, f"{RUNS} that knows these words")
            return word_traces(marts, rows, TOWARD_FINAL, x, "word", moves=True)
        if by == "group":
            rows = marts.over_training(models, x, "from word_group_trajectory")
            needed(rows, f"{RUNS}, and named groups under `words`")
            return word_traces(marts, rows, TOWARD_FINAL, x, "word_group", moves=True)
        rows = marts.over_training(models, x, "from settled_shares")
        measure = Measure("settled", "Share of words settled", domain=[0, 1])
        series = present(marts.series, needed(rows, f"{RUNS}, in which words move"))
        note = sentences(SETTLED, marts.undecided_note(series))
        return trace(rows, series, measure, x, "When words settle", note)


def straightness(study: AnyStudy = ".", *, models: Names = None, words: Names = None) -> Panel:
    """Displacement over path length: each model's median and quartiles, or a row per word."""
    measure = Measure(
        "straightness",
        "Straightness (1 is a straight line)",
        ("lower_quartile", "upper_quartile"),
        domain=[0, 1],
    )
    title = "How straight words move"
    with opened(study) as marts:
        query = "where straightness is not null and list_contains(?, model)"
        chosen = marts.pick_models(models)
        if words:
            names = marts.pick_words(words, "word_paths")
            rows = marts.rows(f"from word_paths {query} and word in ?", chosen, names)
        else:
            rows = marts.rows(f"from path_quartiles {query}", chosen)
        series = present(marts.series, needed(rows, f"{RUNS}, in which words move"))
    steps = f"paths of {joined(sorted(split(rows, 'n_steps')))} steps in the full space."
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
    study: AnyStudy = ".", *, models: Names = None, words: Names = None, x: Axis = "step"
) -> Figure:
    """The cosine between two senses of a word, by step and layer. It falls as they part."""
    with opened(study) as marts:
        query = (
            "select model, step, word || ': ' || sense_a || ' / ' || sense_b as senses, cosine "
            "from sense_separation where list_contains(?, word)"
        )
        rows = marts.over_training(models, x, query, marts.pick_words(words, "sense_separation"))
        parts = split(needed(rows, "`senses` in study.yml, and a hidden layer"), "senses")
        measure = Measure("cosine", "Cosine between the senses")
        return traces([(name, "", parts[name]) for name in sorted(parts)], marts.series, measure, x)
