"""What every chart asks of a study: its rows, its models' order and colours, and known names."""

import math
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Literal, NamedTuple

import duckdb

from wordtrace.base.folder import Folder
from wordtrace.base.words import normalize
from wordtrace.charts.theme import UNIT_TITLES, X_AXES, Row, palette
from wordtrace.charts.wording import joined
from wordtrace.errors import WordtraceError
from wordtrace.results.published import connect, identifier

Names = str | Sequence[str] | None
Axis = Literal["step", "tokens"]

ADD_A_WORD = "To add a word, list it under `words` in study.yml, then `wordtrace run`."


class NothingToDrawError(WordtraceError):
    """The study has no rows for a chart."""


class Series(NamedTuple):
    color: str
    is_run: bool
    is_static: bool = False
    unit: str = "step"  # A model's `step_unit`, or "final" for a base and a step that is unknown.


def listed(asked: Names) -> list[str]:
    return [asked] if isinstance(asked, str) else [str(name) for name in asked or []]


def pick(kind: str, asked: Names, known: Iterable[str], hint: str = "") -> list[str]:
    """The names asked for, or all that are known."""
    known = list(dict.fromkeys(known))
    names = listed(asked) or known
    for name in names:
        if name not in known:
            choices = f" Choose from {joined(known, 12)}." if known else ""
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


class Marts:
    def __init__(self, con: duckdb.DuckDBPyConnection) -> None:
        self.con = con
        self._filled: dict[str, bool] = {}
        if not {"metrics", "settled_shares"} <= self._published:
            raise WordtraceError(
                "These results are from an earlier wordtrace, and lack what this needs. "
                "`wordtrace run`."
            )
        self.models = {row["model"]: row for row in self.rows("from models order by size_rank")}
        # The steps to draw, each with its tokens seen. The report thins those of a large study.
        self.steps: dict[str, dict[int, int | None]] = {name: {} for name in self.models}
        self._labels: dict[tuple[str, int], str] = {}
        for row in self.rows("from checkpoints where status = 'ok' order by step"):
            self.steps[row["model"]][row["step"]] = row["tokens_seen"]
            self._labels[row["model"], row["step"]] = row["label"]
        n_static = sum(row["is_static"] for row in self.models.values())
        # The clearest colours come last, and go to the models that are no hidden layer.
        names = sorted(self.models, key=lambda name: not self.is_hidden(name))
        colors = dict(zip(names, palette(len(names) - n_static, n_static), strict=True))
        self.series = {
            name: Series(
                colors[name],
                row["n_steps"] > 1,
                row["is_static"],
                row["step_unit"] if row["final_label"].isdigit() else "final",
            )
            for name, row in self.models.items()
        }
        self.runs = [name for name, each in self.series.items() if each.is_run]
        self.timed = [name for name in self.runs if self.series[name].unit != "final"]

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
    def metrics(self) -> dict[str, Row]:
        return {row["metric"]: row for row in self.rows("from metrics order by position")}

    @cached_property
    def _published(self) -> set[str]:
        return set(self.column("select table_name from information_schema.tables"))

    @cached_property
    def undecided(self) -> dict[str, list[int]]:
        """The steps that are in no known frame with their model's final step."""
        query = "select model, list(step order by step) from rotations where status = 'undecided' "
        return dict(self.con.execute(f"{query} group by model").fetchall())

    @cached_property
    def reference(self) -> str | None:
        return next((name for name, row in self.models.items() if row["is_reference"]), None)

    def has(self, table: str) -> bool:
        """Whether the study has this table, with any rows."""
        if table not in self._filled:
            query = f"from {table} limit 1"
            self._filled[table] = table in self._published and bool(self.rows(query))
        return self._filled[table]

    def need(self, table: str, what: str) -> None:
        needed([table] * self.has(table), what)

    def layers_of(self, model: str) -> list[str]:
        """The models that are layers of the same checkpoints as this one, from the lowest."""
        for key in ("source", "entry"):
            rows = [row for row in self.models.values() if row[key] == self.models[model][key]]
            if len(split(rows, "layer")) == len(rows):
                break
        depth = {None: -1, "input": -1, "output": math.inf}
        rows.sort(key=lambda row: depth.get(row["layer"]) or int(row["layer"]))
        return [row["model"] for row in rows]

    def is_hidden(self, model: str) -> bool:
        return (self.models[model]["layer"] or "").isdigit()

    def layer_name(self, model: str) -> str:
        layer = self.models[model]["layer"] or "input"
        return {"input": "embeddings", "output": "output layer"}.get(layer, f"layer {layer}")

    def run_name(self, model: str) -> str:
        """What to call a model where its layer plays no part."""
        return self.models[self.layers_of(model)[0]]["entry"]

    def main_model(self, among: Iterable[str] | None = None) -> str:
        """For a chart with room for one model: a run if there is any, and at best the reference."""
        ranks = {
            name: (row["n_steps"] > 1, row["is_reference"], not row["is_static"], row["size_rank"])
            for name, row in self.models.items()
        }
        return max(among or ranks, key=ranks.__getitem__)

    def leading(self, models: Container[str]) -> list[str]:
        """The main model, one of each group of seeds, and then the others from the largest."""
        main = self.main_model()
        own, rows = self.layers_of(main), [row for n, row in self.models.items() if n in models]
        seeds = [part[0]["model"] for group, part in split(rows, "model_group").items() if group]

        def rank(name: str) -> tuple[Any, ...]:
            width = self.models[name]["width"]
            return name != main, self.is_hidden(name), name not in seeds, name not in own, -width

        return sorted((row["model"] for row in rows), key=rank)

    def label(self, model: str, step: int) -> str:
        """A step in a table or a tooltip: 3,000, 1990, base, final or static."""
        series, label = self.series[model], self._labels[model, step]
        if series.is_static:
            return "static"
        if series.unit == "final":
            return "final" if step == self.models[model]["final_step"] else "base"
        return label if series.unit == "year" or not label.isdigit() else f"{step:,}"

    def moment(self, model: str, step: int) -> str:
        """A step in a sentence: step 3,000, 1990, 1,000 words or the final checkpoint."""
        forms = {"step": "step {}", "year": "{}", "words": "{} words", "final": "the {} checkpoint"}
        return forms[self.series[model].unit].format(self.label(model, step))

    def by(self, model: str, step: int, or_earlier: bool | None) -> str:
        return f"by {self.moment(model, step)}{' or earlier' if or_earlier else ''}"

    def checkpoint(self, model: str, step: int) -> str:
        return f"{model} at {self.moment(model, step)}" if self.series[model].is_run else model

    def unit(self, model: str, x: Axis) -> str:
        return "tokens" if x == "tokens" else self.series[model].unit

    def x_title(self, model: str, x: Axis) -> str:
        return UNIT_TITLES[self.unit(model, x)]

    def undecided_note(self, models: Iterable[str]) -> str:
        """Why some steps show no movement."""
        return " ".join(
            f"No movement is drawn for {name} at "
            f"{joined((self.moment(name, step) for step in self.undecided[name]), 3)}: the "
            "vectors don't tell whether they share the final step's axes. Set `align` in study.yml."
            for name in models
            if name in self.undecided
        )

    def require(self, analysis: str) -> None:
        if analysis not in self.study["analyses"]:
            raise NothingToDrawError(
                f"This chart needs `analyses: [{analysis}]` in study.yml, then `wordtrace run`."
            )

    def pick_models(self, asked: Names) -> list[str]:
        names = pick("model", asked, self.models)
        return [name for name in self.models if name in names]

    def pick_runs(self, asked: Names) -> list[str]:
        """The models asked for with all their layers, since only one of those has surprisals."""
        return self.pick_models(
            [each for m in self.pick_models(asked) for each in self.layers_of(m)]
        )

    def pick_words(self, asked: Names, table: str) -> list[str]:
        """The words asked for, or all of a table's."""
        names = list(dict.fromkeys(map(normalize, listed(asked))))
        query = f"select distinct word from {table}"
        if names and len(self.column(f"{query} where word in ?", names)) == len(names):
            return names
        return pick("word", names, self.column(f"{query} order by word"), ADD_A_WORD)

    def pick_step(self, model: str, asked: int | None) -> int:
        """The step asked for, or the final one. A model with one step has no choice."""
        steps = self.steps[model]
        step = asked if asked is not None and self.series[model].is_run else max(steps)
        if step not in steps:
            raise WordtraceError(f'"{model}" has no usable step {step}, only {joined(steps, 20)}.')
        return step

    def pick_benchmark(self, asked: str | None) -> str:
        """The benchmark asked for, or the first that has scored pairs."""
        rows = [self.benchmarks[name] for name in pick("benchmark", asked, self.benchmarks)]
        scored = [row for row in rows if row["n_scored"]]
        what = "a benchmark with scored pairs. `pair_coverage` says why a pair is left out"
        return needed(scored, what)[0]["benchmark"]

    def pick_metric(self, asked: str) -> str:
        if asked == "ktstd":
            self.require("geometry")
        return pick("metric", asked, self.metrics)[0]

    def similarities(self, metric: str) -> str:
        """A subquery of a metric's `similarity` by model, step, benchmark and pair_id."""
        table, column = (
            identifier(self.metrics[metric][f"similarity_{part}"]) for part in ("table", "column")
        )
        return f"(select model, step, benchmark, pair_id, {column} as similarity from {table})"

    def sharing_tokens(self, pairs: Sequence[Sequence[str]]) -> dict[tuple[str, str], list[str]]:
        """For each pair whose words have a token in common, the models in which they do."""
        rows = self.rows(
            "select word_a, word_b, list(model order by size_rank) as models "
            "from (select distinct unnest($1::text[]) as word_a, unnest($2::text[]) as word_b) "
            "join word_tokens as a on a.word = word_a join models using (model) "
            "join (select model as model_b, word, tokens from word_tokens) as b "
            "on b.word = word_b and model_b = model "
            "where list_has_any(a.tokens, b.tokens) group by all",
            *([pair[side] for pair in pairs] for side in (0, 1)),
        )
        return {(row["word_a"], row["word_b"]): row["models"] for row in rows}

    def by_model(self, rows: Iterable[Row]) -> dict[str, list[Row]]:
        parts = split(rows, "model")
        return {name: parts[name] for name in self.models if name in parts}

    def columns(self, rows: Iterable[Row], x: Axis) -> dict[str, list[Row]]:
        """Rows for tables by title: one per run with a `column` per step, and one for the rest."""
        tables: dict[str, list[Row]] = {}
        for name, part in self.by_model(rows).items():
            is_run = self.series[name].is_run
            tables.setdefault(name if is_run else "", []).extend(
                row | {"column": self.column_name(row, x) if is_run else name} for row in part
            )
        return tables

    @staticmethod
    def column_name(row: Row, x: Axis) -> str:
        return row["label"] if x == "step" or row[x] is None else f"{row[x]:,}"

    def tokens(self, model: str, step: int) -> int | None:
        tokens = self.steps[model][step]
        if tokens is None and self.series[model].is_run:
            raise WordtraceError(
                f'The tokens seen by "{model}" are not known. Set its `tokens_per_step` in '
                "study.yml, or draw against steps."
            )
        return tokens

    def over_training(self, models: Names, x: Axis, query: str, *parameters: Any) -> list[Row]:
        """A query's rows for these models' drawn steps, with `label`, and `tokens` if asked."""
        pick("x axis", x, X_AXES)
        names = self.pick_models(models)
        rows = self.rows(
            f"from ({query}) where list_contains(?, model) order by model, step", *parameters, names
        )
        rows = [
            {"model": row["model"], "label": self.label(row["model"], row["step"]), **row}
            for row in rows
            if row["step"] in self.steps[row["model"]]
        ]
        if x == "tokens":
            for row in rows:
                row["tokens"] = self.tokens(row["model"], row["step"])
        return rows


AnyStudy = Folder | duckdb.DuckDBPyConnection | Marts


@contextmanager
def opened(study: AnyStudy) -> Iterator[Marts]:
    """A folder is read from one snapshot. A connection is used as it is, and stays open."""
    if isinstance(study, Marts):
        yield study
    elif isinstance(study, duckdb.DuckDBPyConnection):
        yield Marts(study)
    else:
        with connect(study) as con:
            con.execute("begin")
            yield Marts(con)
