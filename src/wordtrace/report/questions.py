"""What the page can ask of a study. The server answers on demand, and report.html in advance."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from wordtrace import charts
from wordtrace.charts import atlas, lives, pairs
from wordtrace.charts.distances import baseline_title, baselines_of, is_own_baseline
from wordtrace.charts.marts import Marts, pick, split
from wordtrace.charts.uses import NEIGHBOR_COLUMNS
from wordtrace.report import templates
from wordtrace.report.figures import Figures, by_column
from wordtrace.report.limits import MOST_WORDS
from wordtrace.report.sections import sections
from wordtrace.study.steps import log_spaced

DIGITS = 4  # The significant digits that the page shows.
LISTED_PAIRS = 30
PREPARED_STEPS = 32
SLOTS = "(select unnest($2) as model, unnest($3) as step, unnest(range(len($2))) as slot)"

# The methods that the page may call. All their arguments are text.
QUESTIONS = (
    *("outline", "sections", "words", "distance", "plane", "pairs", "agreement", "scores"),
    *("pair", "word", "life", "atlas", "map", "coloring"),
)


def rounded(values: Any) -> Any:
    """Lists of these numbers, rounded once to the digits that are shown. None becomes NaN."""
    values = np.asarray(values, float)
    with np.errstate(divide="ignore", invalid="ignore"):
        places = np.nan_to_num(DIGITS - 1 - np.floor(np.log10(np.abs(values))), posinf=0)
    factor = 10.0 ** places.clip(0, 22)
    return (np.rint(values * factor) / factor).tolist()


class Questions:
    """The report sets the attributes that limit words, pairs and the map's steps."""

    def __init__(self, marts: Marts, first: Sequence[str] = ()) -> None:
        self.marts, self.figures = marts, Figures(marts)
        self.checkpoints = [(name, step) for name, steps in marts.steps.items() for step in steps]
        self.map_steps = {name: list(steps) for name, steps in marts.steps.items()}
        self.pair_stride = 1
        # The words that people asked for come first, so that a cut keeps them and the map
        # labels them. The others are shuffled, or both would favour the start of the alphabet.
        scored = "or word in (select word from word_surprisal)" * marts.has("word_surprisal")
        tracked = marts.column(
            f"select word from word_tokens where (n_tokens > 0 {scored}) and role <> 'sense' "
            "group by word "
            "order by not bool_or(is_own), min(role <> 'focus'), min(role <> 'extra'), md5(word)"
        )
        self.tracked = list(
            dict.fromkeys([*self.figures.words[:MOST_WORDS], *first, *self.figures.words, *tracked])
        )
        self.n_mapped = self.n_paged = len(self.tracked)
        self._maps: dict[tuple[str, int], np.ndarray] = {}

    @cached_property
    def _place(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.tracked)}

    def preparations(self) -> list[Callable[[], object]]:
        """Pieces of work that make the first visits to the map and to a word's page quick."""
        model = self.marts.main_model()
        steps = [*self._frame_steps(model), *log_spaced(self.map_steps[model], PREPARED_STEPS)]
        maps = [partial(self._map, model, step) for step in dict.fromkeys(steps)]
        return [*maps, *(partial(self.life, model, word) for word in self.tracked[:1])]

    def outline(self) -> dict[str, Any]:
        marts, shown = self.marts, pairs.shown_pairs(self.marts)
        return {
            "model": marts.main_model(),
            "pair": shown[0] if shown else None,
            "models": [
                {
                    "name": name,
                    "color": marts.series[name].color,
                    "steps": list(steps),
                    "labels": [marts.label(name, step) for step in steps],
                    "moments": [marts.moment(name, step) for step in steps],
                    "mapSteps": self.map_steps[name],
                    "unit": marts.x_title(name, "step"),
                    "undecided": marts.undecided_note([name]),
                }
                for name, steps in marts.steps.items()
            ],
            "metrics": [
                {"name": name, "label": row["title"], **templates.metric_templates(marts, name)}
                for name, row in marts.metrics.items()
            ],
            "benchmarks": [
                {
                    "name": name,
                    "rated": name in self.figures.rated,
                    "baselines": self.baselines(name),
                }
                for name in self.figures.scored
            ],
            "curves": [templates.curve_template(marts, t) for t in lives.curve_tables(marts)],
            "colorings": [
                {"name": name, "label": each.title} for name, each in atlas.colorings(marts).items()
            ],
        }

    def baselines(self, benchmark: str) -> list[dict[str, str]]:
        return [
            {"name": name, "label": baseline_title(self.marts, name)}
            for name in baselines_of(self.marts, benchmark)
            if not all(is_own_baseline(self.marts, model, name) for model in self.marts.models)
        ]

    def sections(self) -> Any:
        return sections(self.figures)

    def words(self) -> dict[str, Any]:
        """The words on the map. The first `paged` have pages."""
        return {"all": self.tracked[: self.n_mapped], "paged": self.n_paged}

    def distance(self, benchmark: str, baseline: str, metric: str) -> Any:
        options = {"benchmark": benchmark, "baseline": baseline, "metric": metric}
        return self.figures.draw(charts.distance, **options)

    def plane(self, model: str) -> Any:
        return self.figures.plane(model)

    def pairs(self, benchmark: str) -> dict[str, list[Any]]:
        rows = self.marts.rows(
            "select pair_id, word_a, word_b, score from pair_coverage "
            "where benchmark = ? and scored order by pair_id",
            self.marts.pick_benchmark(benchmark),
        )
        return by_column(rows[:: self.pair_stride])

    def agreement(self, benchmark: str, metric: str, model: str) -> dict[str, Any]:
        """The range of a model's similarities over all steps, and its pairs that share tokens."""
        chosen = "where benchmark = ? and model = ?"
        source = self.marts.similarities(self.marts.pick_metric(metric))
        query = f"select [min(similarity), max(similarity)] from {source} {chosen}"
        sharing = f"select distinct pair_id from pair_similarity {chosen} and shared_tokens > 0"
        return {
            "range": self.marts.column(query, benchmark, model)[0],
            "sharing": self.marts.column(f"{sharing} order by 1", benchmark, model),
        }

    def scores(self, benchmark: str, metric: str, model: str, step: str) -> Any:
        return self.all_scores(benchmark, metric, [self._checkpoint(model, step)])[0]

    def all_scores(
        self, benchmark: str, metric: str, checkpoints: Sequence[tuple[str, int]]
    ) -> Any:
        """For each checkpoint, the similarity of each of `pairs(benchmark)`."""
        ids = self.pairs(benchmark)["pair_id"]
        source = self.marts.similarities(self.marts.pick_metric(metric))
        found = self.marts.con.execute(
            f"select slot, pair_id, similarity from {source} join {SLOTS} using (model, step) "
            "where benchmark = $1 and similarity is not null",
            [benchmark, *map(list, zip(*checkpoints, strict=True))],
        ).fetchnumpy()
        kept = np.isin(found["pair_id"], ids)
        values = np.full((len(checkpoints), len(ids)), np.nan)
        places = np.searchsorted(ids, found["pair_id"][kept])
        values[found["slot"][kept], places] = found["similarity"][kept]
        return rounded(values)

    def pair(self, a: str, b: str, metric: str) -> dict[str, Any]:
        """A pair's similarity at each checkpoint, in the order of the outline."""
        metric = self.marts.pick_metric(metric)
        self.marts.pick_words([a, b], "word_tokens")
        rows = pairs.pair_rows(self.marts, a, b, metric, None, "step")
        column = pairs.value_column(self.marts, metric)
        found = {(row["model"], row["step"]): row[column] for row in rows}
        values = rounded([found.get(checkpoint) for checkpoint in self.checkpoints])
        return {"values": values, "note": pairs.pair_notes(self.marts, [(a, b)])[0]}

    def word(self, word: str) -> Any:
        return self.all_words(self.marts.pick_words([word], "word_tokens"))[0]

    def all_words(self, words: Sequence[str]) -> list[dict[str, Any]]:
        """For each word: the models that know it, its curves, and its scored pairs."""
        marts = self.marts
        query = "select word, model from word_tokens where word in ? and n_tokens > 0 order by all"
        known = split(marts.rows(query, words), "word")
        curves = [self._curves(table, words) for table in lives.curve_tables(marts)]
        paired = split(
            marts.rows(
                "select distinct word, other from (select unnest([word_a, word_b]) as word, "
                "unnest([word_b, word_a]) as other from pair_coverage where scored) "
                "where word in ? order by all",
                words,
            ),
            "word",
        )
        return [
            {
                "models": [row["model"] for row in known.get(word, [])],
                "curves": [values[place] for values in curves],
                "pairs": [row["other"] for row in paired.get(word, [])[:LISTED_PAIRS]],
            }
            for place, word in enumerate(words)
        ]

    def _curves(self, table: str, words: Sequence[str]) -> Any:
        """For each word, its value at each checkpoint."""
        found = self.marts.con.execute(
            f"select place, slot, {lives.CURVES[table][0].column} as value "
            f"from ({lives.curve_query(table)} and word in $1) join {SLOTS} using (model, step) "
            "join (select unnest($1) as word, unnest(range(len($1))) as place) using (word)",
            [words, *map(list, zip(*self.checkpoints, strict=True))],
        ).fetchnumpy()
        values = np.full((len(words), len(self.checkpoints)), np.nan)
        values[found["place"], found["slot"]] = found["value"]
        return rounded(values)

    def life(self, model: str, word: str, steps: str = "some") -> Any:
        pick("model", model, self.marts.models)
        words = self.marts.pick_words([word], "word_tokens")
        return self.all_lives(model, words, steps == "all")[0]

    def all_lives(self, model: str, words: Sequence[str], every_step: bool = False) -> list[Any]:
        """For each word in one model: what is known of it, its neighbours and its trail."""
        steps = list(self.marts.steps[model])
        some = steps if every_step else log_spaced(steps, NEIGHBOR_COLUMNS)
        query = (
            "select word, step, list(neighbor order by rank) as words, "
            f"list(printf('%.{DIGITS}g', cosine)::double order by rank) as cosines "
            f"from ({lives.NEAREST}) group by all order by step"
        )
        near = split(self.marts.rows(query, model, some, words), "word")
        facts = lives.facts(self.marts, model, words)
        walked = steps if every_step else self._frame_steps(model)
        places = [self._place.get(word, -1) for word in words]
        trails = rounded(np.stack([self._map(model, step)[:, places].T for step in walked], axis=1))
        return [
            {
                "facts": facts[word],
                "near": near.get(word, []),
                "trail": {"steps": walked, "places": trail},
            }
            for word, trail in zip(words, trails, strict=True)
        ]

    def atlas(self, model: str) -> dict[str, Any]:
        """A model's frame for the map, and its charts for a word's page."""
        pick("model", model, self.marts.models)
        maps = (self._map(model, step) for step in self._frame_steps(model))
        ranges = atlas.frame({"x": x, "y": y} for x, y in maps)
        return {"frame": ranges, **templates.model_templates(self.marts, model)}

    def map(self, model: str, step: str) -> Any:
        """The x and the y of each of `words()`."""
        return rounded(self._map(*self._checkpoint(model, step))[:, : self.n_mapped])

    def coloring(self, name: str, model: str) -> dict[str, Any]:
        shade, values = atlas.coloring(self.marts, name, model)
        return {
            "color": shade.to_dict(validate=False) if shade else None,
            "values": [values.get(word) for word in self.tracked[: self.n_mapped]],
        }

    def _checkpoint(self, model: str, step: str) -> tuple[str, int]:
        pick("model", model, self.marts.models)
        return model, int(pick("step", step, map(str, self.marts.steps[model]))[0])

    def _frame_steps(self, model: str) -> list[int]:
        return log_spaced(self.map_steps[model], atlas.FRAME_STEPS)

    def _map(self, model: str, step: int) -> np.ndarray:
        """A column for each tracked word, and a last one, of NaN, for any other."""
        if (model, step) not in self._maps:
            found = atlas.positions(self.marts, model, step)
            places = np.full((2, len(self.tracked) + 1), np.nan)
            places[:, [self._place.get(word, -1) for word in found["word"]]] = (
                found["x"],
                found["y"],
            )
            places[:, -1] = np.nan
            self._maps[model, step] = places
        return self._maps[model, step]
