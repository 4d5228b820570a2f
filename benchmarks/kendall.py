"""Kendall's tau beside hyper-corr, on made-up normal float32 vectors.

The peer starts from arrays in memory and must give equal results. Compilation is left out on
both sides. hyper-corr has no threads of its own, so it runs in a pool as large as ours.
"""

import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import yaml
from hyper_corr import kendalltau_ties
from timing import Result, Stopwatch, command

import wordtrace
from wordtrace.base.workers import CORES as THREADS
from wordtrace.udfs import kendall_matrix

PAIRS_BY_WIDTH = {128: 100_000, 1024: 40_000, 8192: 10_000}
WORDS = ["".join(letters) for letters in product("abcdefghij", repeat=3)]


def run() -> Iterator[Result]:
    random = np.random.default_rng(0)
    matrices = {w: random.standard_normal((len(WORDS), w), np.float32) for w in PAIRS_BY_WIDTH}
    with tempfile.TemporaryDirectory() as folder:
        stored_study(Path(folder), matrices)
        for width, n_pairs in PAIRS_BY_WIDTH.items():
            yield from through_sql(Path(folder), matrices[width], n_pairs)
    yield from all_pairs(1000, 1024)


def stored_study(root: Path, matrices: dict[int, np.ndarray]) -> None:
    models = [{"name": f"w{width}", "recording": f"w{width}"} for width in matrices]
    (root / "study.yml").write_text(yaml.safe_dump({"models": models, "words": WORDS}))
    for width, matrix in matrices.items():
        wordtrace.Recorder(root, f"w{width}", WORDS).record(matrix, 0)
    command(root, "wordtrace", "run")


def through_sql(root: Path, matrix: np.ndarray, n_pairs: int) -> Iterator[Result]:
    """Each of our runs has a new connection, and so reads and ranks the words anew."""
    width = matrix.shape[1]
    a, b = np.random.default_rng(0).integers(len(WORDS), size=(2, n_pairs))
    pairs = pa.table({"a": np.array(WORDS)[a], "b": np.array(WORDS)[b]})
    query = f"select similarity('w{width}', 0, a, b, metric := 'kendall_tau') as tau from pairs"
    connections = [wordtrace.connect(root) for _ in range(3)]
    for con in connections:
        con.from_arrow(pairs).create("pairs")
    ours, seconds = timed(lambda: connections.pop().sql(query).fetchnumpy()["tau"], repeats=3)

    def presorted(some: np.ndarray) -> list[float]:
        """Its faster entry point, with each word sorted once."""
        return [
            kendalltau_ties(ascending[i], matrix[j].take(order[i]), width, False)[0]
            for i, j in zip(a[some], b[some], strict=True)
        ]

    with Stopwatch() as sorting:
        order = matrix.argsort(axis=1)
        ascending = np.take_along_axis(matrix, order, axis=1)
    peer = time_peer(presorted, np.array_split(np.arange(n_pairs), 100), THREADS, ours)
    job = f"Kendall's tau in SQL, {n_pairs:,} pairs of {len(WORDS):,} words, width {width:,}"
    yield job, "hyper-corr", seconds, peer + sorting.seconds / THREADS


def all_pairs(n_words: int, width: int) -> Iterator[Result]:
    job = f"Kendall's tau of all pairs of {n_words:,} words, width {width:,}"
    matrix = np.random.default_rng(0).standard_normal((n_words, width), np.float32)
    ours, seconds = timed(partial(kendall_matrix, matrix, threads=THREADS), repeats=3)

    def later_rows(row: int) -> list[float]:
        """Each row is sorted once, and each pair computed once."""
        order = matrix[row].argsort()
        x, ys = matrix[row, order], matrix[row + 1 :].take(order, axis=1)
        return [kendalltau_ties(x, y, width, False)[0] for y in ys]

    upper = ours[np.triu_indices(n_words, 1)]
    yield job, "hyper-corr", seconds, time_peer(later_rows, range(n_words), THREADS, upper)


def time_peer(compute: Callable[..., Any], tasks: Sequence[Any], threads: int, ours: Any) -> float:
    compute(tasks[0])
    with ThreadPoolExecutor(threads) as pool:
        theirs, seconds = timed(lambda: np.concatenate(list(pool.map(compute, tasks))), repeats=1)
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-12)
    return seconds


def timed(compute: Callable[[], np.ndarray], repeats: int) -> tuple[np.ndarray, float]:
    """The result, and the fastest of several runs."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = compute()
        seconds.append(time.perf_counter() - start)
    return result, min(seconds)
