"""PPMI vectors: count co-occurrences, weight them, and reduce them by a truncated SVD."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

import numpy as np

from wordtrace.base.progress import bar
from wordtrace.errors import WordtraceError
from wordtrace.ingest.text import corpus
from wordtrace.ingest.text.binary import write_vectors

PAIRS_PER_BATCH = 1 << 24  # float32 counts this far exactly
DENSE_WORDS = 1_000
LEAST_SHARE = 1e-3  # Of a word's length. The solver's error can pass for less.
_RARE, _LINE_END = -1, -2


def train_ppmi(
    paths: Sequence[Path],
    out: Path,
    *,
    vocabulary: int = 100_000,
    window: int = 3,
    context: Literal["symmetric", "preceding"] = "symmetric",
    width: int = 300,
    lowercase: bool = True,
    encoding: str | None = None,
) -> None:
    """Write PPMI vectors of the most frequent words to `out`, in word2vec's binary format."""
    words, matrix = count_words(corpus.Tally(paths, lowercase, encoding), vocabulary, window, out)
    if width > len(words):
        raise WordtraceError(
            f"{corpus.named(paths)}: {len(words)} different words are too few for PPMI vectors "
            f"of width {width}. Set `width:` to {len(words)} or less in study.yml."
        )
    if context == "symmetric":
        matrix = matrix + matrix.T
    weigh(matrix)
    if not matrix.nnz:
        raise WordtraceError(
            f"{corpus.named(paths)}: no two words share a line more often than chance. "
            "PPMI needs running text: check `text:` in study.yml."
        )
    write_vectors(out, words, reduce(matrix, width, symmetric=context == "symmetric"))


def count_words(
    tally: corpus.Tally, vocabulary: int, window: int, beside: Path
) -> tuple[list[str], Any]:
    """The most frequent words, and `count_preceding` of them.

    The text is split into words once. Their numbers wait in a file, which keeps memory flat.
    """
    beside.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=beside.parent) as spool:
        spool.writelines(numbers.data for numbers in tally.read())
        words = list(tally.most_frequent(vocabulary))
        rows = np.full(len(tally.numbers), _RARE, np.int32)
        rows[0], rows[[tally.numbers[word] for word in words]] = _LINE_END, range(len(words))
        size = corpus.BLOCK_CHARACTERS
        starts = bar("Counting", iterable=range(0, spool.tell(), size * rows.itemsize))
        spool.seek(0)
        text = (rows[np.frombuffer(spool.read(size * rows.itemsize), np.int32)] for _ in starts)
        return words, count_preceding(text, len(words), window)


def count_preceding(text: Iterable[np.ndarray], n_words: int, window: int) -> Any:
    """A sparse matrix: how often word j is among the `window` before word i, on the same line.

    A word outside the vocabulary takes up its place in the window, and is not counted.
    """
    from scipy.sparse import csr_array

    counts = csr_array((n_words, n_words), dtype=np.float32)
    for batch in corpus.batched(_cells(text, n_words, window), PAIRS_PER_BATCH):
        cells, times = np.unique(np.concatenate(batch), return_counts=True)
        starts = np.searchsorted(cells, n_words * np.arange(n_words + 1)).astype(np.int32)
        found = times.astype(np.float32), (cells % n_words).astype(np.int32), starts
        counts = counts + csr_array(found, counts.shape)
    return counts


def weigh(counts: Any) -> None:
    """In place, n(i, j) becomes max(0, ln(n(i, j) × n(·, ·) / (n(i, ·) × n(·, j))))."""
    ones = np.ones(counts.shape[0])
    row_totals, column_totals = counts @ ones, ones @ counts
    total = row_totals.sum()
    for row_total, (start, end) in zip(row_totals, pairwise(counts.indptr), strict=True):
        margins = row_total * column_totals[counts.indices[start:end]]
        counts.data[start:end] = np.log(np.maximum(counts.data[start:end] * total / margins, 1))
    counts.eliminate_zeros()


def reduce(matrix: Any, width: int, symmetric: bool = False) -> np.ndarray:
    """U × S of the truncated SVD, which best keeps the rows' dot products.

    The strongest dimension comes first, and each dimension's largest value is positive. A word
    that the kept dimensions miss gets zeros, so that rounding error does not pass for a direction.
    """
    from wordtrace.udfs.svd import right_singular_vectors, sparse_product

    if matrix.shape[0] <= max(DENSE_WORDS, 3 * width):
        basis = np.linalg.svd(matrix.toarray().astype(np.float64))[2][:width].T
    else:
        transposed = matrix if symmetric else matrix.T.tocsr()
        with bar("SVD", unit=" directions") as progress:
            basis = right_singular_vectors(matrix, transposed, width, progress.update)
    vectors = sparse_product(matrix, basis)
    vectors[:, vectors.max(axis=0) < -vectors.min(axis=0)] *= -1
    lengths = [np.linalg.norm(matrix.data[start:end]) for start, end in pairwise(matrix.indptr)]
    vectors[np.linalg.norm(vectors, axis=1) < LEAST_SHARE * np.array(lengths)] = 0
    return vectors


def _cells(text: Iterable[np.ndarray], n_words: int, window: int) -> Iterator[np.ndarray]:
    """The place in the flattened matrix of each word with one that precedes it."""
    rows = np.full(window, _LINE_END, np.int32)
    for new in text:
        rows = np.concatenate([rows[-window:], new])
        in_reach, starts = new >= 0, new * np.int64(n_words)
        for distance in range(1, window + 1):
            before = rows[window - distance : -distance]
            in_reach &= before != _LINE_END
            yield (starts + before)[in_reach & (before >= 0)]
