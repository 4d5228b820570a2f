"""The ten neighbours of every one of 30,000 made-up vectors, beside faiss's exact search."""

from collections.abc import Iterator

import faiss
import numpy as np
from timing import Result, Stopwatch

from wordtrace.udfs.neighbors import neighbors

WORDS, WIDTH, K = 30_000, 576, 10


def run(n_words: int = WORDS) -> Iterator[Result]:
    matrix = np.random.default_rng(0).standard_normal((n_words, WIDTH), np.float32)
    everyone = np.arange(n_words)
    neighbors(matrix, everyone[:20], everyone[:20], K)  # Compiling does not count.
    with Stopwatch() as ours:
        positions, cosines = neighbors(matrix, everyone, everyone, K)
    with Stopwatch() as peer:
        units = matrix.copy()
        faiss.normalize_L2(units)
        index = faiss.IndexFlatIP(WIDTH)
        index.add(units)
        their_cosines, theirs = index.search(units, K + 1)  # The first is the word itself.
    np.testing.assert_allclose(cosines, their_cosines[:, 1:], atol=1e-5)
    assert (positions == theirs[:, 1:]).mean() > 0.999  # In float32, faiss swaps near ties.
    job = f"Ten neighbours of every word, {n_words:,} × {WIDTH}, 2 threads"
    yield job, "faiss `IndexFlatIP`, 2 threads", ours.seconds, peer.seconds
