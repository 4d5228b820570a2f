"""PPMI against a brute-force count and a dense SVD, on made-up text."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.test.utils import datapath
from scipy.sparse.linalg import svds

from wordtrace.errors import WordtraceError
from wordtrace.ingest.text import corpus, ppmi


@pytest.fixture
def text(tmp_path):
    random = np.random.default_rng(0)
    lines = (random.zipf(1.3, random.integers(0, 25)) % 150 for _ in range(600))
    path = tmp_path / "text.txt"
    path.write_text("\n".join(" ".join(f"w{i}" for i in line) for line in lines))
    return path


def brute_force(path, vocabulary, window, context):
    words = [word for word, _ in Counter(path.read_text().split()).most_common(vocabulary)]
    counts = np.zeros((len(words), len(words)))
    for line in map(str.split, path.read_text().splitlines()):
        for i, word in enumerate(line):
            after = line[i + 1 : i + 1 + window] if context == "symmetric" else []
            for other in line[max(i - window, 0) : i] + after:
                if word in words and other in words:
                    counts[words.index(word), words.index(other)] += 1
    joint = counts / counts.sum()
    with np.errstate(all="ignore"):
        return words, np.fmax(np.log(joint / np.outer(joint.sum(1), joint.sum(0))), 0)


def train(path, **options):
    ppmi.train_ppmi([path], path.with_suffix(".bin"), **options)
    return KeyedVectors.load_word2vec_format(path.with_suffix(".bin"), binary=True)


@pytest.mark.parametrize("context", ["symmetric", "preceding"])
@pytest.mark.parametrize("window", [1, 3, 30])
def test_full_width_keeps_the_dot_products_of_a_brute_force_count(
    text, monkeypatch, context, window
):
    monkeypatch.setattr(corpus, "BLOCK_CHARACTERS", 257)
    monkeypatch.setattr(ppmi, "PAIRS_PER_BATCH", 1000)
    words, expected = brute_force(text, 60, window, context)
    found = train(text, vocabulary=60, width=60, window=window, context=context)
    assert found.index_to_key == words
    np.testing.assert_allclose(found.vectors @ found.vectors.T, expected @ expected.T, atol=1e-4)


@pytest.mark.parametrize("context", ["symmetric", "preceding"])
@pytest.mark.parametrize("dense_words", [0, 1000])
def test_truncation_equals_a_dense_svd_with_fixed_signs(text, monkeypatch, context, dense_words):
    monkeypatch.setattr(ppmi, "DENSE_WORDS", dense_words)
    u, s, _ = np.linalg.svd(brute_force(text, 120, 3, context)[1])
    expected = (u * s)[:, :8]
    expected *= np.sign(expected[np.abs(expected).argmax(0), range(8)])
    first, second = (train(text, vocabulary=120, width=8, context=context) for _ in range(2))
    np.testing.assert_allclose(first.vectors, expected, atol=1e-3)
    np.testing.assert_array_equal(first.vectors, second.vectors)


@pytest.mark.parametrize("dense_words", [0, 1000])
def test_words_outside_the_kept_dimensions_get_zeros(text, monkeypatch, dense_words):
    monkeypatch.setattr(ppmi, "DENSE_WORDS", dense_words)
    text.write_text(text.read_text() + "\nalone" + "\nyin yang" * 500)
    found = train(text, width=2)
    assert not found["alone"].any() and not found["yin"].any()
    assert found["w1"].any()


@pytest.mark.parametrize("symmetric", [True, False])
def test_cosines_of_a_real_text_equal_arpacks(symmetric):
    tokens = Path(datapath("head500.noblanks.cor")).read_text(encoding="utf-8").split()
    rows = {word: row for row, (word, _) in enumerate(Counter(tokens).most_common(3000))}
    matrix = ppmi.count_preceding([np.array([rows.get(word, -1) for word in tokens])], 3000, 3)
    matrix = matrix + matrix.T if symmetric else matrix
    ppmi.weigh(matrix)
    u, s, _ = svds(matrix.astype(np.float64), 60, rng=0)
    found, exact = (
        vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        for vectors in (ppmi.reduce(matrix, 60, symmetric), u * s)
    )
    np.testing.assert_allclose(found @ found.T, exact @ exact.T, atol=0.01)


def test_a_matrix_of_lower_rank_than_the_width(tmp_path):
    path = tmp_path / "star.txt"
    path.write_text("".join(f"hub w{i}\n" for i in range(1500)))
    first, second = (train(path, width=10).vectors for _ in range(2))
    lengths = np.linalg.norm(first, axis=1)
    np.testing.assert_allclose(lengths, np.log(2) * np.sqrt([1500] + [1] * 1500), rtol=1e-4)
    np.testing.assert_array_equal(first, second)


def test_too_little_text_gives_one_message(tmp_path):
    path = tmp_path / "list.txt"
    path.write_text("one\ntwo\nthree\n")
    with pytest.raises(WordtraceError, match="`width:` to 3 or less"):
        train(path)
    with pytest.raises(WordtraceError, match="needs running text"):
        train(path, width=2)
