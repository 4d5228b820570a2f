"""What every chart asks of a study: its rows, its models' order and colours, and known names."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Literal, NamedTuple

import duckdb

from wordtrace.base.folder import Folder
from wordtrace.base.words import normalize
from wordtrace.charts.theme import X_TITLES, Row, palette
from wordtrace.errors import WordtraceError
from wordtrace.results.published import connect
from wordtrace.results.summary import some

Names = str | Sequence[str] | None
Axis = Literal["step", "tokens"]

# Each metric's column in `pair_similarity`, and that column in words.
METRICS = {
    "ktcos": ("cosine", "Cosine"),
    "ktkt": ("kendall_tau", "Kendall's tau"),
    "ktstd": ("standardized_cosine", "Standardised cosine"),
}


class NothingToDrawError(WordtraceError):
    """The study has no rows for a chart."""


class Series(NamedTuple):
    color: str
    is_run: bool
    is_static: bool = False


def listed(asked: Names) -> list[str]:
    return [asked] if isinstance(asked, str) else [str(name) for name in asked or []]


def pick(kind: str, asked: Names, known: Iterable[str], hint: str = "") -> list[str]:
    """The names asked for, or all that are known."""
    known = list(dict.fromkeys(known))
    names = listed(asked) or known
    for name in names:
        if name not in known:
            choices = f" Choose from {some(known, 12)}." if known else ""
            raise WordtraceError(f'This chart has no {kind} "{name}".{choices} {hint}'.strip())
    return list(dict.fromkeys(names))


def needed(rows: list[Any], what: str) -> list[Any]:
    if not rows:
        raise NothingToDrawError(f"There is nothing to draw: this chart needs {what}.")
    return rows


def split(rows: Iterable[Row], field: str) -> dict[Any, list[Row]]:
    parts: dict[Any, list[Row]] = {}
    for row in rows:
        parts.setdefault(row[field], []).append(row)
    return parts


class Tables:
    def __init__(self, con: duckdb.DuckDBPyConnection) -> None:
        self.con = con
        self.models = {row["model"]: row for row in self.rows("from models order by size_rank")}
        n_static = sum(row["is_static"] for row in self.models.values())
        colors = palette(len(self.models) - n_static, n_static)
        self.series = {
            name: Series(color, row["n_steps"] > 1, row["is_static"])
            for (name, row), color in zip(self.models.items(), colors, strict=True)
        }
        # The steps to draw, each with its tokens seen. The report thins those of a large study.
        self.steps: dict[str, dict[int, int | None]] = {name: {} for name in self.models}
        for row in self.rows("from checkpoints where status = 'ok' order by step"):
            self.steps[row["model"]][row["step"]] = row["tokens_seen"]

    def rows(self, query: str, *parameters: Any) -> list[Row]:
        result = self.con.execute(query, parameters)
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def column(self, query: str, *parameters: Any) -> list[Any]:
        return [row[0] for row in self.con.execute(query, parameters).fetchall()]

    @cached_property
    def study(self) -> Row:
        return self.rows("from study")[0]

    @cached_property
    def benchmarks(self) -> dict[str, Row]:
        return {row["benchmark"]: row for row in self.rows("from benchmarks order by position")}

    @cached_property
    def reference(self) -> str | None:
        return next((name for name, row in self.models.items() if row["is_reference"]), None)

    def main_model(self) -> str:
        """For a chart with room for one model: a run if there is any, and at best the reference."""
        ranks = {
            name: (row["n_steps"] > 1, row["is_reference"], not row["is_static"], row["size_rank"])
            for name, row in self.models.items()
        }
        return max(ranks, key=ranks.__getitem__)

    def require(self, analysis: str) -> None:
        if analysis not in self.study["analyses"]:
            raise NothingToDrawError(
                f"This chart needs `analyses: [{analysis}]` in study.yml, then `wordtrace run`."
            )

    def pick_models(self, asked: Names) -> list[str]:
        names = pick("model", asked, self.models)
        return [name for name in self.models if name in names]

    def pick_words(self, asked: Names, table: str) -> list[str]:
        known = self.column(f"select distinct word from {table} order by word")
        hint = "To add a word, list it under `words` in study.yml, then `wordtrace run`."
        return pick("word", [normalize(word) for word in listed(asked)], known, hint)

    def pick_benchmark(self, asked: str | None) -> str:
        """The benchmark asked for, or the first that has scored pairs."""
        rows = [self.benchmarks[name] for name in pick("benchmark", asked, self.benchmarks)]
        scored = [row for row in rows if row["n_scored"]]
        what = "a benchmark with scored pairs. `pair_coverage` says why a pair is left out"
        return needed(scored, what)[0]["benchmark"]

    def pick_metric(self, asked: str) -> str:
        if pick("metric", asked, METRICS) == ["ktstd"]:
            self.require("geometry")
        return asked

    def sharing_tokens(self, word_a: str, word_b: str) -> list[str]:
        """The models in which two words have a token in common."""
        return self.column(
            "select model from word_tokens as a join word_tokens as b using (model) "
            "where a.word = ? and b.word = ? and list_has_any(a.tokens, b.tokens)",
            *(word_a, word_b),
        )

    def by_model(self, rows: Iterable[Row]) -> dict[str, list[Row]]:
        parts = split(rows, "model")
        return {name: parts[name] for name in self.models if name in parts}

    def columns(self, rows: Iterable[Row], x: Axis) -> dict[str, list[Row]]:
        """Rows for tables by title: one per run with a `column` per step, and one for the rest."""
        tables: dict[str, list[Row]] = {}
        for name, part in self.by_model(rows).items():
            is_run = self.series[name].is_run
            tables.setdefault(name if is_run else "", []).extend(
                row | {"column": f"{row[x]:,}" if is_run else name} for row in part
            )
        return tables

    def tokens(self, model: str, step: int) -> int | None:
        tokens = self.steps[model][step]
        if tokens is None and self.series[model].is_run:
            raise WordtraceError(
                f'The tokens seen by "{model}" are not known. Set its `tokens_per_step` in '
                "study.yml, or draw against steps."
            )
        return tokens

    def over_training(self, models: Names, x: Axis, query: str, *parameters: Any) -> list[Row]:
        """A query's rows for these models' drawn steps, with `tokens` if that is the x axis."""
        pick("x axis", x, X_TITLES)
        names = self.pick_models(models)
        rows = self.rows(
            f"from ({query}) where list_contains(?, model) order by model, step", *parameters, names
        )
        rows = [row for row in rows if row["step"] in self.steps[row["model"]]]
        if x == "tokens":
            for row in rows:
                row["tokens"] = self.tokens(row["model"], row["step"])
        return rows


Study = Folder | duckdb.DuckDBPyConnection | Tables


@contextmanager
def opened(study: Study) -> Iterator[Tables]:
    """A folder is read from one snapshot. A connection is used as it is, and stays open."""
    if isinstance(study, Tables):
        yield study
    elif isinstance(study, duckdb.DuckDBPyConnection):
        yield Tables(study)
    else:
        with connect(study) as con:
            con.execute("begin")
            yield Tables(con)
