"""The similarity of word pairs: over training, and against people's ratings."""

from collections.abc import Sequence

import altair as alt

from wordtrace.charts import theme
from wordtrace.charts.curves import Measure, span, traces
from wordtrace.charts.distances import CURVE
from wordtrace.charts.tables import METRICS, Axis, Names, Study, Tables, needed, opened
from wordtrace.charts.theme import Figure, Panel, Row, Size
from wordtrace.errors import WordtraceError
from wordtrace.results.summary import some

SHARING = "The words share tokens, so they look alike even untrained, in"


def pair(
    study: Study = ".",
    *,
    pairs: Sequence[Sequence[str]] | None = None,
    models: Names = None,
    metric: str = "ktcos",
    x: Axis = "step",
) -> Figure:
    """The similarity of any two tracked words, a panel per pair. By default, the shown pairs."""
    if any(isinstance(each, str) or len(each) != 2 for each in pairs or []):
        raise WordtraceError('`pairs` is a list of pairs, as in [("king", "queen")].')
    with opened(study) as tables:
        column, title = METRICS[tables.pick_metric(metric)]
        parts = []
        for words in pairs or shown_pairs(tables, only_scored=metric == "ktstd"):
            a, b = (tables.pick_words([word], "word_tokens")[0] for word in words)
            rows = _similarities(tables, a, b, column, models, x)
            if pairs:
                needed(rows, f'a model that knows both "{a}" and "{b}"')
            if rows:
                parts.append((f"{a} / {b}", _pair_note(tables, a, b, rows), rows))
        needed(parts, "two words, as in `--pair king queen`, or `pairs` in study.yml")
        return traces(parts, tables.series, Measure(column, title), x)


def shown_pairs(tables: Tables, *, only_scored: bool = False) -> list[list[str]]:
    """The pairs of the 2D picture whose words some model knows."""
    return tables.column(
        "with known as (select word, list(model) as models from word_tokens "
        "where n_tokens > 0 and role = 'focus' group by word) "
        "select distinct [word_a, word_b] from shown_pairs "
        "join pair_coverage using (word_a, word_b) join known as a on a.word = word_a "
        "join known as b on b.word = word_b "
        "where list_has_any(a.models, b.models) and (scored or not ?) order by all",
        only_scored,
    )


def _similarities(tables: Tables, a: str, b: str, column: str, models: Names, x: Axis) -> list[Row]:
    """From the mart if it has the pair, or else from the vectors."""
    found = tables.rows(
        "from pair_coverage where scored and list_sort([word_a, word_b]) = list_sort([?, ?])", a, b
    )
    if found:
        source = "pair_similarity where benchmark = ? and pair_id = ?"
        parameters = found[0]["benchmark"], found[0]["pair_id"]
    elif column == "standardized_cosine":
        raise WordtraceError(f'`ktstd` needs a scored pair: add ["{a}", "{b}"] to `pairs`.')
    else:
        source, parameters = "trajectory(?, ?)", (a, b)
    query = f"from (select model, step, {column} from {source}) where {column} is not null"
    return tables.over_training(models, x, query, *parameters)


def _pair_note(tables: Tables, a: str, b: str, rows: list[Row]) -> str:
    ratings = tables.rows(
        "select benchmark, score from pair_coverage join benchmarks using (benchmark) "
        "where score is not null and list_sort([word_a, word_b]) = list_sort([?, ?]) "
        "order by position, pair_id limit 1",
        *(a, b),
    )
    sharing = tables.sharing_tokens(a, b)
    notes = [f"Rated {row['score']:.3g} in {row['benchmark']}." for row in ratings]
    if names := [name for name in tables.by_model(rows) if name in sharing]:
        notes.append(f"{SHARING} {some(names, 3)}.")
    return " ".join(notes)


def agreement(
    study: Study = ".",
    *,
    models: Names = None,
    step: int | None = None,
    benchmark: str | None = None,
    metric: str = "ktcos",
) -> Figure:
    """A checkpoint's similarities against people's ratings, by default at the final step."""
    with opened(study) as tables:
        benchmark, column = tables.pick_benchmark(benchmark), METRICS[tables.pick_metric(metric)][0]
        panels = []
        for model in tables.pick_models(models):
            steps = tables.steps[model]
            at = step if step is not None and tables.series[model].is_run else max(steps)
            if at not in steps:
                raise WordtraceError(f'"{model}" has no usable step {at}, only {some(steps, 20)}.')
            rows = tables.rows(
                "select model, s.word_a || ' / ' || s.word_b as pair, score as rating, "
                f"{column} as similarity, shared_tokens > 0 as shares_tokens "
                "from pair_similarity as s join pair_coverage using (benchmark, pair_id) "
                "where benchmark = ? and model = ? and step = ? and score is not null "
                f"and {column} is not null order by pair_id",
                *(benchmark, model, at),
            )
            distances = tables.column(
                f"select distance from baseline_distance where {CURVE} and model = ? and step = ? "
                "and distance is not null",
                *(benchmark, "human", metric, model, at),
            )
            note = " ".join(
                [f"{benchmark}: {len(rows):,} pairs.", *map("Distance {:.3f}.".format, distances)]
            )
            title = f"{model}, step {at:,}" if tables.series[model].is_run else model
            if rows:
                panels.append(scatter(tables, rows, metric, title, note))
        return theme.grid(needed(panels, "a benchmark with people's ratings"), 3)


def scatter(
    tables: Tables, rows: list[Row], metric: str, title: str, note: str, size: Size = (300, 290)
) -> Panel:
    base = alt.Chart().encode(
        Measure("rating", "People's rating", domain=span(row["rating"] for row in rows)).on(alt.X),
        Measure("similarity", METRICS[metric][1], domain=span(r["similarity"] for r in rows)).on(
            alt.Y
        ),
        tooltip=theme.tooltip(rows),
    )
    colors = {name: each.color for name, each in tables.series.items()}
    apart = base.transform_filter("!datum.shares_tokens").mark_circle(size=22, opacity=0.6)
    sharing = base.transform_filter("datum.shares_tokens")
    if any(row["shares_tokens"] for row in rows):
        note += " Triangle: the words share tokens."
    return theme.layered(
        rows,
        apart.encode(theme.color(colors, keyed=False)),
        sharing.mark_point(shape="triangle-up", size=50, color=theme.INK, strokeWidth=1.2),
        title=title,
        note=note,
        size=size,
    )
