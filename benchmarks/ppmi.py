"""PPMI from a made-up text of 100 million tokens, beside the SVD alone by SciPy's exact solver."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors
from scipy.sparse.linalg import svds
from timing import Result, Stopwatch

from wordtrace.ingest.text import ppmi
from wordtrace.ingest.text.corpus import Tally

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


def write_text(path: Path, n_tokens: int) -> None:
    words = np.array([f"w{i}" for i in range(VOCABULARY)], object)
    with path.open("w") as file:
        for block in made_up_text(words, n_tokens):
            lines = (block[at : at + PASSAGE] for at in range(0, BLOCK, PASSAGE))
            file.writelines(" ".join(line) + ".\n" for line in lines)


def run() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        text, out = Path(folder, "text.txt"), Path(folder, "ppmi.bin")
        write_text(text, TOKENS)
        with Stopwatch() as ours:
            ppmi.train_ppmi([text], out, vocabulary=VOCABULARY, window=WINDOW, width=WIDTH)
        vectors = KeyedVectors.load_word2vec_format(out, binary=True).vectors
        _, matrix = ppmi.count_words(Tally([text], True, None), VOCABULARY, WINDOW, out)
    matrix = matrix + matrix.T
    ppmi.weigh(matrix)
    with Stopwatch() as peer:
        right = svds(matrix, WIDTH, rng=0)[2]
    error = np.abs(cosines(vectors) - cosines(matrix @ right.T)).max()
    assert error < 0.01, error
    job = f"PPMI, {TOKENS:,} tokens, {VOCABULARY:,} × {WIDTH}, cosines within {error:.0e}"
    yield job, "scipy.sparse.linalg.svds alone", ours.seconds, peer.seconds
