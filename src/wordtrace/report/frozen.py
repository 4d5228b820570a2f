"""The answers that report.html holds: those to all its page's questions, within the limits."""

import gzip
import io
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any

from wordtrace.charts import atlas, lives
from wordtrace.charts.change import TOP
from wordtrace.charts.marts import Marts
from wordtrace.charts.pairs import pair_notes
from wordtrace.charts.uses import NEIGHBOR_COLUMNS
from wordtrace.report import limits
from wordtrace.report.questions import Questions
from wordtrace.report.rendering import to_json
from wordtrace.study.steps import log_spaced

BATCH = 200
# A question with its arguments, and the answer.
Answer = tuple[list[str], Any]


def freeze(marts: Marts, named: list[str]) -> tuple[bytes, list[str]]:
    """The answers as compressed JSON, and a sentence on each thing that they leave out.

    The `named` words get pages before others, and so do those that the report ranks.
    """
    omissions = limits.thin_steps(marts)
    if marts.has("word_change"):
        query = "from word_change where list_contains(?, model) and rank <= ? order by rank, word"
        ranked = marts.rows(query, marts.leading(marts.runs)[: limits.MOST_RANKINGS], TOP)
        named = named + [row["word"] for row in ranked]
    questions = Questions(marts, named)
    omissions += [*_limit_pairs(questions), *_limit_words(questions)]
    return _packed(_answers(questions)), omissions


def _packed(answers: Iterator[Answer]) -> bytes:
    """Another thread compresses the answers so far, while the next ones are worked out."""
    packed = io.BytesIO()
    with gzip.GzipFile("", "wb", 4, packed, mtime=0) as file, ThreadPoolExecutor(1) as pool:
        writes = [pool.submit(file.write, b"[" + to_json(next(answers)))]
        while batch := list(islice(answers, BATCH)):
            writes.append(pool.submit(file.write, b"," + to_json(batch)[1:-1]))
        for write in writes:
            write.result()
        file.write(b"]")
    return packed.getvalue()


def _limit_pairs(questions: Questions) -> Iterator[str]:
    marts = questions.marts
    n_pairs = sum(row["n_scored"] for row in marts.benchmarks.values())
    stride = limits.pair_stride(len(questions.checkpoints) * n_pairs * len(marts.metrics))
    questions.pair_stride = stride
    if stride > 1:
        yield f"The explorer has one in {stride} of each benchmark's pairs."


def _limit_words(questions: Questions) -> Iterator[str]:
    marts, n_words = questions.marts, len(questions.tracked)
    most = min(atlas.FRAME_STEPS, max(2, limits.MOST_MAP_CHECKPOINTS // (len(marts.runs) or 1)))
    questions.map_steps = {name: log_spaced(list(s), most) for name, s in marts.steps.items()}
    n_maps = sum(map(len, questions.map_steps.values()))
    if n_maps < len(questions.checkpoints):
        yield f"The map has at most {most} of a model's steps."
    questions.n_mapped = min(n_words, limits.MOST_MAP_POINTS // n_maps)
    if questions.n_mapped < n_words:
        yield f"The map has {questions.n_mapped:,} of the {n_words:,} tracked words."
    searches = {name: min(len(steps), NEIGHBOR_COLUMNS) for name, steps in marts.steps.items()}
    values = 20 * sum(searches.values()) + 3 * n_maps
    values += len(questions.checkpoints) * len(lives.curve_tables(marts))
    work = n_words * sum(count * marts.models[name]["width"] for name, count in searches.items())
    fitting = limits.MOST_PAGE_VALUES // values, int(limits.MOST_SEARCH_WORK // (work or 1))
    questions.n_paged = min(questions.n_mapped, *fitting)
    if questions.n_paged < n_words:
        yield f"{questions.n_paged:,} of the {n_words:,} tracked words have pages."


def _answers(questions: Questions) -> Iterator[Answer]:
    marts = questions.marts

    def ask(name: str, *arguments: str) -> Answer:
        return [name, *arguments], getattr(questions, name)(*arguments)

    yield from map(ask, ("outline", "sections", "words"))
    for benchmark in questions.figures.scored:
        pairs = questions.pairs(benchmark)
        notes = pair_notes(marts, list(zip(pairs["word_a"], pairs["word_b"], strict=True)))
        yield ["pairs", benchmark], pairs | {"note": notes}
        for metric in marts.metrics:
            for baseline in questions.baselines(benchmark):
                yield ask("distance", benchmark, baseline["name"], metric)
            for model in marts.models if benchmark in questions.figures.rated else []:
                yield ask("agreement", benchmark, metric, model)
            scores = questions.all_scores(benchmark, metric, questions.checkpoints)
            for (model, step), values in zip(questions.checkpoints, scores, strict=True):
                yield ["scores", benchmark, metric, model, str(step)], values

    colorings = atlas.colorings(marts)
    for model in marts.models:
        yield from (ask(name, model) for name in ("plane", "atlas"))
        yield from (ask("map", model, str(step)) for step in questions.map_steps[model])
        yield from (ask("coloring", name, model) for name in colorings)
    if words := questions.tracked[: questions.n_paged]:
        for word, answer in zip(words, questions.all_words(words), strict=True):
            yield ["word", word], answer
        for model in marts.models:
            for word, answer in zip(words, questions.all_lives(model, words), strict=True):
                yield ["life", model, word], answer
