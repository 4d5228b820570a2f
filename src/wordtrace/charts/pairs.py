"""The similarity of word pairs: over training, and against people's ratings."""

from collections.abc import Sequence
from dataclasses import replace

import altair as alt

from wordtrace.charts import theme
from wordtrace.charts.curves import Measure, marks, present, span, traces
from wordtrace.charts.distances import CURVE
from wordtrace.charts.marts import AnyStudy, Axis, Marts, Names, needed, opened, split
from wordtrace.charts.theme import Figure, Panel, Row, Size
from wordtrace.charts.wording import joined, sentences
from wordtrace.errors import WordtraceError

# The columns of `trajectory`, which answers for any two words.
ON_DEMAND = ("cosine", "kendall_tau")
UNRELATED = (
    "(select model, step, similarity as unrelated, similarity_low as unrelated_low, "
    "similarity_high as unrelated_high from unrelated_similarity where metric = ?)"
)


def pair(
    study: AnyStudy = ".",
    *,
    pairs: Sequence[Sequence[str]] | None = None,
    models: Names = None,
    metric: str = "ktcos",
    x: Axis = "step",
) -> Figure:
    """The similarity of any two tracked words, a panel per pair. By default, the shown pairs."""
    if any(isinstance(each, str) or len(each) != 2 for each in pairs or []):
        raise WordtraceError('`pairs` is a list of pairs, as in [("king", "queen")].')
    with opened(study) as marts:
        metric = marts.pick_metric(metric)
        asked = [
            [marts.pick_words([word], "word_tokens")[0] for word in words] for words in pairs or []
        ] or shown_pairs(marts, only_scored=not _is_on_demand(marts, metric))
        parts = []
        for (a, b), note in zip(asked, pair_notes(marts, asked), strict=True):
            rows = pair_rows(marts, a, b, metric, models, x)
            if pairs:
                needed(rows, f'a model that knows both "{a}" and "{b}"')
            if rows:
                parts.append((f"{a} / {b}", note, rows))
        needed(parts, "two words, as in `--pair king queen`, or `pairs` in study.yml")
        rows = [row for *_, part in parts for row in part]
        # Several runs' bands would hide their curves.
        banded = len(split(rows, "model").keys() & marts.runs) < 2
        measure, level = pair_measure(marts, metric, rows, banded)
        parts = [(title, sentences(note, level), part) for title, note, part in parts]
        return traces(parts, marts.series, measure, x)


def shown_pairs(marts: Marts, *, only_scored: bool = False) -> list[list[str]]:
    """The pairs of the 2D picture whose words some model knows."""
    return marts.column(
        "with known as (select word, list(model) as models from word_tokens "
        "where n_tokens > 0 and role = 'focus' group by word) "
        "select distinct [word_a, word_b] from shown_pairs "
        "join pair_coverage using (word_a, word_b) join known as a on a.word = word_a "
        "join known as b on b.word = word_b "
        "where list_has_any(a.models, b.models) and (scored or not ?) order by all",
        only_scored,
    )


def value_column(marts: Marts, metric: str) -> str:
    """What a pair's chart calls its values: a metric's column, if that is one of ours."""
    row = marts.metrics[metric]
    return (
        row["similarity_column"] if row["similarity_table"] == "pair_similarity" else "similarity"
    )


def _is_on_demand(marts: Marts, metric: str) -> bool:
    return value_column(marts, metric) in ON_DEMAND


def pair_measure(marts: Marts, metric: str, rows: list[Row], banded: bool) -> tuple[Measure, str]:
    """What to draw, and the words for the level of unrelated words."""
    measure = Measure(value_column(marts, metric), marts.metrics[metric]["title"])
    if all(row["unrelated"] is None for row in rows):
        return measure, ""
    if not banded:
        return replace(measure, companion="unrelated"), "Dashes: the mean of unrelated words."
    drawn = marks(present(marts.series, rows), "Dashes and band", "Open dot and bar")
    measure = replace(measure, band=("unrelated_low", "unrelated_high"), companion="unrelated")
    return measure, f"{drawn}: the mean and middle 90% of unrelated words."


def pair_rows(marts: Marts, a: str, b: str, metric: str, models: Names, x: Axis) -> list[Row]:
    """From the mart if it has the pair, or else from the vectors, with unrelated words' level."""
    column = value_column(marts, metric)
    found = marts.rows(
        "from pair_coverage where scored and list_sort([word_a, word_b]) = list_sort([?, ?]) "
        "order by benchmark, pair_id",
        *(a, b),
    )
    if found:
        source = (
            f"select model, step, similarity as {column} from {marts.similarities(metric)} "
            "where benchmark = ? and pair_id = ?"
        )
        parameters = found[0]["benchmark"], found[0]["pair_id"]
    elif _is_on_demand(marts, metric):
        source, parameters = f"select model, step, {column} from trajectory(?, ?)", (a, b)
    else:
        raise WordtraceError(f'`{metric}` needs a scored pair: add ["{a}", "{b}"] to `pairs`.')
    query = f"from ({source}) left join {UNRELATED} using (model, step) where {column} is not null"
    return marts.over_training(models, x, query, *parameters, metric)


def pair_notes(marts: Marts, pairs: Sequence[Sequence[str]]) -> list[str]:
    """For each pair, how people rated it and where its words share tokens."""
    rated = marts.rows(
        "select distinct on (key) list_sort([word_a, word_b]) as key, benchmark, score "
        "from pair_coverage join benchmarks using (benchmark) "
        "where score is not null and word_a in ? order by position, pair_id",
        list({word for each in pairs for word in each} or {""}),
    )
    ratings = {tuple(row["key"]): f"Rated {row['score']:g} in {row['benchmark']}." for row in rated}
    sharing = {
        words: f"The words share tokens, so they look alike even untrained, in {joined(names, 3)}."
        for words, names in marts.sharing_tokens(pairs).items()
    }
    return [sentences(ratings.get((min(a, b), max(a, b))), sharing.get((a, b))) for a, b in pairs]


def agreement(
    study: AnyStudy = ".",
    *,
    models: Names = None,
    step: int | None = None,
    benchmark: str | None = None,
    metric: str = "ktcos",
) -> Figure:
    """A checkpoint's similarities against people's ratings, by default at the final step."""
    with opened(study) as marts:
        benchmark, metric = marts.pick_benchmark(benchmark), marts.pick_metric(metric)
        panels = []
        for model in marts.pick_models(models):
            at = marts.pick_step(model, step)
            rows = marts.rows(
                "select model, s.word_a || ' / ' || s.word_b as pair, score as rating, "
                f"similarity, shared_tokens > 0 as shares_tokens from {marts.similarities(metric)} "
                "join pair_similarity as s using (model, step, benchmark, pair_id) "
                "join pair_coverage using (benchmark, pair_id) "
                "where benchmark = ? and model = ? and step = ? and score is not null "
                "and similarity is not null order by pair_id",
                *(benchmark, model, at),
            )
            distances = marts.column(
                f"select distance from baseline_distance where {CURVE} and model = ? and step = ? "
                "and distance is not null",
                *(benchmark, "human", metric, model, at),
            )
            note = sentences(
                f"{benchmark}: {len(rows):,} pairs.",
                *map("Distance {:.3f}.".format, distances),
                "Triangle: the words share tokens." if True in split(rows, "shares_tokens") else "",
            )
            if rows:
                panels.append(scatter(marts, rows, metric, marts.checkpoint(model, at), note))
        return theme.grid(needed(panels, "a benchmark with people's ratings"), 3)


def scatter(
    marts: Marts, rows: list[Row], metric: str, title: str, note: str, size: Size = (300, 290)
) -> Panel:
    titles = {"rating": "People's rating", "similarity": marts.metrics[metric]["title"]}
    x, y = (Measure(k, title, domain=span(row[k] for row in rows)) for k, title in titles.items())
    base = alt.Chart().encode(x.on(alt.X), y.on(alt.Y), tooltip=theme.tooltip(rows))
    colors = {name: each.color for name, each in marts.series.items()}
    apart = base.transform_filter("!datum.shares_tokens").mark_circle(size=22, opacity=0.6)
    sharing = base.transform_filter("datum.shares_tokens")
    return theme.layered(
        rows,
        apart.encode(theme.color(colors, keyed=False)),
        sharing.mark_point(shape="triangle-up", size=50, color=theme.INK, strokeWidth=1.2),
        title=title,
        note=note,
        size=size,
    )
