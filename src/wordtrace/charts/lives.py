"""One word's life, or a pair's."""

from collections.abc import Iterator, Sequence

import altair as alt

from wordtrace.charts import theme
from wordtrace.charts.atlas import word_map
from wordtrace.charts.curves import present, trace
from wordtrace.charts.learning import NO_AGE, SURPRISAL
from wordtrace.charts.marts import AnyStudy, Axis, Marts, Names, listed, needed, opened, split
from wordtrace.charts.pairs import pair
from wordtrace.charts.theme import Panel, Row
from wordtrace.charts.uses import NEIGHBOR_COLUMNS, neighbor_table
from wordtrace.charts.wording import joined, sentences
from wordtrace.charts.words import TOWARD_FINAL
from wordtrace.errors import WordtraceError
from wordtrace.study.steps import log_spaced

MOST_NORMS = 6
# For a model, some steps and some words.
NEAREST = (
    "select $1 as model, step, word, rank, neighbor, cosine "
    "from (select unnest($2::bigint[]) as step), "
    "(select word from word_tokens where model = $1 and n_tokens > 0 and word in $3), "
    "nearest($1, step, word)"
)
# A word's curves: each table's measure, title and note.
CURVES = {
    "word_trajectory": (
        TOWARD_FINAL,
        "The way to its final direction",
        "At 1, the word points as it does at the end.",
    ),
    "word_surprisal": (
        SURPRISAL,
        "How well the word is predicted",
        "The mean over its contexts in the held-out text. Lower is better.",
    ),
}


def word(
    words: str | Sequence[str], study: AnyStudy = ".", *, models: Names = None, x: Axis = "step"
) -> alt.VConcatChart:
    """One word's neighbours step by step, its path among all words, and its curves.

    Two words get the same for their pair. The neighbours are those of one run, or of each model
    that has one step.
    """
    if len(listed(words)) not in (1, 2):
        raise WordtraceError("This chart needs one word or two, as in `wordtrace chart word bank`.")
    with opened(study) as marts:
        names, chosen = marts.pick_words(words, "word_tokens"), marts.pick_models(models)
        knowing = marts.column(
            "select model from word_tokens where word in ? and model in ? and n_tokens > 0 "
            "group by model having count(*) = ?",
            *(names, chosen, len(names)),
        )
        model = marts.main_model(needed(knowing, f"a model that knows {joined(names)}"))
        beside = [model] if model in marts.runs else [m for m in chosen if m not in marts.runs]
        near = [row for each in beside for row in nearest_rows(marts, each, names, x)]
        tables = [
            neighbor_table(marts, part, run, x)
            for rows in split(near, "word").values()
            for run, part in marts.columns(rows, x).items()
        ]
        panels = [word_map(marts, models=model, words=names)]
        if len(names) == 2:
            panels.append(pair(marts, pairs=[names], models=chosen, x=x))
        else:
            for table in curve_tables(marts):
                query = f"{curve_query(table)} and word = ?"
                if rows := marts.over_training(marts.pick_runs(chosen), x, query, *names):
                    panels.append(curve_panel(marts, table, rows, x))
        told = facts(marts, model, names)
        note = sentences(
            *(
                sentences(f"{name}:" if names[1:] else "", *told[name])
                for name in names
                if told[name]
            )
        )
    title = theme.heading(" / ".join(names), note, 800) | {"fontSize": 20, "offset": 20}
    own = alt.Resolve(scale={"color": "independent", "shape": "independent"})
    curves = [alt.VConcatChart(vconcat=panels[1:], spacing=28, resolve=own)] if panels[1:] else []
    row = alt.HConcatChart(hconcat=[panels[0], *curves], spacing=28, resolve=own)
    return alt.VConcatChart(vconcat=[*tables, row], title=title, spacing=28, resolve=own)


def nearest_rows(marts: Marts, model: str, words: Sequence[str], x: Axis) -> list[Row]:
    """These words' ten nearest among the `candidates`, in order of step, word and rank."""
    steps = log_spaced(list(marts.steps[model]), NEIGHBOR_COLUMNS)
    rows = marts.over_training(model, x, NEAREST, model, steps, words)
    place = {name: index for index, name in enumerate(words)}
    return sorted(rows, key=lambda row: (row["step"], place[row["word"]], row["rank"]))


def curve_tables(marts: Marts) -> list[str]:
    return [t for t in CURVES if marts.has(t)]


def curve_query(table: str) -> str:
    column = CURVES[table][0].column
    return f"select model, step, word, {column} from {table} where {column} is not null"


def curve_panel(marts: Marts, table: str, rows: list[Row], x: Axis = "step") -> Panel:
    measure, title, note = CURVES[table]
    series = present(marts.series, rows)
    if measure is TOWARD_FINAL:
        note = sentences(note, marts.undecided_note(series))
    return trace(rows, series, measure, x, title, note)


def facts(marts: Marts, model: str, words: Sequence[str]) -> dict[str, list[str]]:
    """What the marts say of each word in one model, in sentences."""
    told: dict[str, list[str]] = {name: [] for name in words}
    for table, tell in FACTS.items():
        if marts.has(table):
            source = _dating(marts, model) if table == "word_acquisition" else model
            for row in marts.rows(f"from {table} where word in ? and model = ?", words, source):
                told[row["word"]] += tell(marts, row)
    if marts.has("word_norms"):
        rows = marts.rows("from word_norms where word in ? order by norm, property", words)
        for name, own in split(rows, "word").items():
            told[name] += map(_norm, split(own[:MOST_NORMS], "norm").values())
    return told


def _dating(marts: Marts, model: str) -> str:
    """The model that has this run's ages or, if it has none, another run's."""
    dated = marts.leading(marts.column("select distinct model from word_acquisition"))
    return min(dated, key=lambda name: name not in marts.layers_of(model))


def _norm(rows: list[Row]) -> str:
    """A word's properties in one table of norms."""

    def written(row: Row) -> str:
        if row["value"] is None:
            return f'"{row["label"]}"'
        return format(row["value"], ",.0f" if abs(row["value"]) >= 1000 else ".4g")

    where = {"words": "study.yml", "surprisal": "the held-out text"}.get(
        norm := rows[0]["norm"], norm
    )
    stated = (f"its {row['property']} is {written(row)}" for row in rows)
    return f"In {where}, {joined(stated)}."


def _tokens(marts: Marts, row: Row) -> Iterator[str]:
    if row["n_tokens"] > 1:
        yield f'In {row["model"]}, "{row["word"]}" is the mean of {row["n_tokens"]} tokens.'
    if row["n_tokens"] and row["same_vector_as"]:
        yield f"It has the same vector as {joined(row['same_vector_as'])}."


def _settled(marts: Marts, row: Row) -> Iterator[str]:
    if row["settled_step"] is not None:
        when = marts.by(row["model"], row["settled_step"], row["settled_or_earlier"])
        yield f'In {row["model"]}, "{row["word"]}" had settled {when}.'


def _path(marts: Marts, row: Row) -> Iterator[str]:
    if row["straightness"] is not None and row["n_steps"] > 2:
        yield f"Its path's straightness is {row['straightness']:.2f}, where 1 is a straight line."


def _change(marts: Marts, row: Row) -> Iterator[str]:
    if row["never_learned"]:
        yield "It never learned: its vector did not turn, while others did."
        return
    moves = [
        f"{direction} {joined(row[column][:3])}"
        for column, direction in (("toward", "toward"), ("away", "away from"))
        if row[column]
    ]
    if moves:
        yield f"From the first step to the last it moved {', and '.join(moves)}."


def _acquired(marts: Marts, row: Row) -> Iterator[str]:
    start = f"By its surprisal in {marts.run_name(row['model'])}, it was"
    if row["acquired_step"] is not None:
        age = f"{round(row['acquired_step']):,}"
        when = f"step {age}" if marts.series[row["model"]].unit == "step" else f"{age} words"
        yield f"{start} acquired at about {when}."
    else:
        yield f"{start} {NO_AGE[row['status']]}."


FACTS = {
    "word_tokens": _tokens,
    "word_settling": _settled,
    "word_paths": _path,
    "word_change": _change,
    "word_acquisition": _acquired,
}
