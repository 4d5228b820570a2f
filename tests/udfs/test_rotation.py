"""Aligning: on GloVe, word2vec trainings, the demo's runs and made-up spaces."""

from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors, Word2Vec
from gensim.test.utils import datapath
from numpy.testing import assert_allclose
from safetensors.numpy import load_file
from scipy import linalg, stats
from support import udf_definitions as plain

from wordtrace.udfs.rotation import fit_rotation

DEMO = Path(__file__).parents[2] / "demo" / "checkpoints"


def noise(words, width, seed=0):
    return np.random.default_rng(seed).standard_normal((words, width), np.float32)


def turned(vectors, seed=0):
    return vectors @ stats.ortho_group.rvs(vectors.shape[1], random_state=seed)


def own_cosines(a, b):
    return (plain.unit(a) * plain.unit(b)).sum(axis=1)


def test_the_rotation_equals_scipy_and_ignores_rows_without_a_direction():
    a = noise(300, 20)
    b = turned(a) + 0.3 * noise(300, 20, 1)
    a[0], b[1, 0], b[2, 3] = 0, np.nan, np.inf
    found = fit_rotation(a, b)
    expected = linalg.orthogonal_procrustes(plain.unit(a[3:]), plain.unit(b[3:]))[0]
    assert (found.status, found.n_words) == ("rotated", 297)
    assert_allclose(found.matrix, expected, atol=1e-9)
    assert abs(found.cosine_before) < 0.2 and found.cosine_after > 0.9


def test_words_planted_in_rotated_noisy_glove_move_most(shared_data):
    path = shared_data / "vectors" / "glove.6B.50d.subset.txt.gz"
    a = KeyedVectors.load_word2vec_format(path, no_header=True, limit=8000).vectors
    b = a.copy()
    b[[500, 1500, 2500]] = a[[7000, 3000, 900]]
    b = turned(b + 0.1 * noise(*b.shape))
    moved = np.argsort(own_cosines(a @ fit_rotation(a, b).matrix, b))
    assert set(moved[:3]) == {500, 1500, 2500}


@pytest.mark.parametrize("seed", [1, 2])
def test_word2vec_on_two_halves_of_a_text(seed):
    words = Path(datapath("head500.noblanks.cor")).read_text(encoding="utf-8").split()
    lines = [words[i : i + 50] for i in range(0, len(words), 50)]
    a, b = (
        Word2Vec(half, vector_size=24, workers=1, seed=seed).wv
        for half, seed in ((lines[::2], 1), (lines[1::2], seed))
    )
    shared = [word for word in a.index_to_key if word in b]
    found = fit_rotation(a[shared], b[shared])
    assert found.status == "rotated"
    assert own_cosines(a[shared[:200]] @ found.matrix, b[shared[:200]]).mean() > 0.95


@pytest.mark.parametrize("run", ["tiny-16", "tiny-32", "tiny-64"])
def test_every_step_of_a_true_run_is_left_unrotated(run):
    def matrix(step):
        tensors = load_file(step / "model.safetensors")
        return next(value for name, value in tensors.items() if "embed_in" in name)

    final = matrix(DEMO / run / "step3000")
    statuses = {fit_rotation(matrix(step), final).status for step in (DEMO / run).glob("step*")}
    assert statuses == {"unrotated"}


@pytest.mark.parametrize("shape", [(5, 50), (40, 4), (120, 50), (3000, 16), (3000, 100)])
@pytest.mark.parametrize("mean", [0, 2])
def test_unrelated_spaces_are_undecided_even_if_each_has_a_strong_mean(shape, mean):
    for seed in range(5):
        a, b = noise(*shape, seed) + mean, turned(noise(*shape, seed + 10) + mean, seed)
        assert fit_rotation(a, b)[:2] == ("undecided", None)


def test_a_slight_rotation_is_undone():
    a, spin = noise(500, 20), 0.04 * noise(20, 20, 1)
    found = fit_rotation(a, a @ linalg.expm(spin - spin.T))
    assert found.status == "rotated" and 0.95 < found.cosine_before < 0.99


def test_a_mean_that_drifts_is_no_rotation():
    a = noise(2000, 16)
    assert fit_rotation(a + 2 * noise(1, 16, 1), a + 2 * noise(1, 16, 2)).status == "unrotated"


def test_few_words():
    a = noise(30, 50)
    assert fit_rotation(a, a + 0.8 * noise(30, 50, 1)).status == "unrotated"
    assert fit_rotation(a[:2, :3], a[:2, :3]).status == "unrotated"
    for always in (False, True):
        found = fit_rotation(a, turned(a), always)
        assert found.status == "undecided" and np.isnan(found.cosine_after)
    assert fit_rotation(a[:0], a[:0]).status == "undecided"


def test_always_and_unequal_widths():
    a = noise(200, 8)
    assert_allclose(fit_rotation(a, a, always=True).matrix, np.eye(8), atol=1e-9)
    assert fit_rotation(a, noise(200, 9), always=True).status == "undecided"
