"""PPMI's SVD on a made-up text of 100 million tokens, beside SciPy's exact solver."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse.linalg import svds
from timing import Result, Stopwatch

from wordtrace.ingest.text import ppmi

TOKENS, VOCABULARY, WIDTH, WINDOW = 100_000_000, 100_000, 300, 3
TOPICS, PASSAGE, BLOCK = 2000, 50, 1_000_000


def made_up_text(words: np.ndarray, n_tokens: int) -> Iterator[list[str]]:
    """Words by Zipf's law. Each passage has a topic, whose own words are two fifths of it."""
    rng = np.random.default_rng(0)

    def zipf(n: int, size: int) -> np.ndarray:
        return (np.exp(rng.random(size) * np.log(n + 1)) - 1).astype(int)

    own_words = rng.integers(len(words), size=(TOPICS, 500))
    for _ in range(n_tokens // BLOCK):
        topical = own_words[zipf(TOPICS, BLOCK // PASSAGE).repeat(PASSAGE), zipf(500, BLOCK)]
        yield words[np.where(rng.random(BLOCK) < 0.4, topical, zipf(len(words), BLOCK))].tolist()


def cosines(vectors: np.ndarray) -> np.ndarray:
    sample = vectors[:: len(vectors) // 2000]
    sample = sample / np.maximum(np.linalg.norm(sample, axis=1, keepdims=True), 1e-30)
    return sample @ sample.T


def run(n_tokens: int = TOKENS, vocabulary: int = VOCABULARY) -> Iterator[Result]:
    words = np.array([f"w{i}" for i in range(vocabulary)], object)
    matrix = ppmi.count_preceding(made_up_text(words, n_tokens), words.tolist(), WINDOW)
    matrix = matrix + matrix.T
    ppmi.weigh(matrix)

    ppmi.reduce(matrix[:50, :50], 2)  # Compiling does not count.
    with Stopwatch() as ours:
        vectors = ppmi.reduce(matrix, WIDTH, symmetric=True)
    with Stopwatch() as peer:
        right = svds(matrix, WIDTH, rng=0)[2]
    error = np.abs(cosines(vectors) - cosines(matrix @ right.T)).max()
    assert error < 0.01, error
    job = f"PPMI's SVD, {n_tokens:,} tokens, {vocabulary:,} × {WIDTH}, cosines within {error:.0e}"
    yield job, "scipy.sparse.linalg.svds", ours.seconds, peer.seconds
