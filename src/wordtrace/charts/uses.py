"""What people use word vectors for: neighbours and analogies."""

from typing import Literal

import altair as alt

from wordtrace.charts import theme
from wordtrace.charts.curves import Measure, traces
from wordtrace.charts.marts import AnyStudy, Axis, Marts, Names, needed, opened, pick, split
from wordtrace.charts.theme import Figure, Panel, Row
from wordtrace.study.steps import log_spaced

NEIGHBOR_COLUMNS = 9


def neighbors(
    study: AnyStudy = ".", *, words: Names = None, models: Names = None, x: Axis = "step"
) -> Figure:
    """Words' ten nearest neighbours at some steps. By default, one word in the reference model."""
    with opened(study) as marts:
        marts.require("neighbors")
        names = marts.pick_words(words, "neighbors") if words else neighbor_words(marts)[:1]
        query = "from neighbors where list_contains(?, word)"
        rows = marts.over_training(models or default_models(marts), x, query, names)
        shown = {m: log_spaced(list(steps), NEIGHBOR_COLUMNS) for m, steps in marts.steps.items()}
        by_word = split((row for row in rows if row["step"] in shown[row["model"]]), "word")
        panels = [
            neighbor_table(marts, part, model, x)
            for word in names
            for model, part in marts.columns(by_word.get(word, []), x).items()
        ]
    return theme.grid(needed(panels, "words from a pair benchmark, `pairs` or `words`"), 1)


def neighbor_words(marts: Marts) -> list[str]:
    """The words with neighbours in the main model, those of the 2D picture first."""
    return marts.column(
        "from (select distinct word from neighbors where model = ?) "
        "order by word not in (select word_a from shown_pairs), "
        "word not in (select word from word_projection), word",
        marts.main_model(),
    )


def default_models(marts: Marts) -> list[str]:
    """One run fills a table. Models with one step take a column each."""
    main = marts.main_model()
    return [main] if marts.series[main].is_run else list(marts.models)


def neighbor_table(marts: Marts, rows: list[Row], model: str, x: Axis) -> Panel:
    """One word's neighbours, in a `column` for each step of a run or for each other model."""
    columns = split(rows, "column")
    last = {row["neighbor"] for row in columns[rows[-1]["column"]]}
    tips = theme.tooltip(rows)
    rows = [row | {"stays": row["neighbor"] in last and len(columns) > 1} for row in rows]
    base = alt.Chart().encode(
        theme.columns_x(
            columns,
            marts.x_title(model, x) if model else None,
            orient="top",
            ticks=False,
            labelFontWeight="bold",
            labelOverlap=False,
        ),
        alt.Y("rank:O", title="Rank", axis=theme.axis(ticks=False, domain=False)),
        tooltip=tips,
    )
    return theme.layered(
        rows,
        base.transform_filter("datum.stays").mark_rect(color=theme.COLORS[0], opacity=0.14),
        base.mark_text(color=theme.INK).encode(text="neighbor:N"),
        title=f'Nearest to "{rows[0]["word"]}"' + (f" in {model}" if model else ""),
        note="Shaded: among the nearest in the last column." if len(columns) > 1 else "",
        size=(
            max(280, (14 + 6 * max(map(len, [*columns, *split(rows, "neighbor")]))) * len(columns)),
            180,
        ),
    )


def analogies(
    study: AnyStudy = ".",
    *,
    models: Names = None,
    benchmark: str | None = None,
    by: Literal["benchmark", "section"] = "benchmark",
    x: Axis = "step",
) -> Figure:
    """The share of analogies answered correctly, a panel per question file or section."""
    with opened(study) as marts:
        marts.require("analogies")
        known = marts.column("select distinct benchmark from analogy_accuracy order by 1")
        pick("`by`", by, ("benchmark", "section"))
        label, table = "benchmark", "analogy_totals"
        if by == "section":
            label, table = "benchmark || ': ' || section", "analogy_accuracy"
        rows = marts.over_training(
            models,
            x,
            f"select model, step, {label} as questions, accuracy, n_questions, n_listed, "
            f"n_candidates from {table} where list_contains(?, benchmark) and n_questions > 0",
            pick("benchmark", benchmark, known),
        )
        needed(rows, "analogy questions under `benchmarks`, whose words every model knows")
        note = "{n_questions:,} of {n_listed:,} questions, {n_candidates:,} candidates."
        parts = [
            (name, note.format(**part[-1]), part)
            for name, part in sorted(split(rows, "questions").items())
        ]
        for row in rows:
            del row["questions"], row["n_listed"]
        return traces(parts, marts.series, Measure("accuracy", "Analogy accuracy"), x)
