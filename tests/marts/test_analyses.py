from itertools import combinations

import numpy as np
import pytest
from pytest import approx
from scipy.spatial import procrustes
from support import brute
from support.studies import WORDS

import wordtrace


def test_geometry_is_measured_on_the_shared_words(made):
    matrix = made.runs["wide"][4][brute.SHARED]
    spectrum = np.linalg.svd(matrix - matrix.mean(0), compute_uv=False)
    spectrum /= spectrum.sum()
    mean = np.mean([brute.cosine(a, b) for a, b in combinations(matrix, 2)])
    query = (
        "select n_words, mean_cosine, effective_rank from geometry where model = 'wide' "
        "and step = 4"
    )
    assert made.lab.rows(query) == [approx((38, mean, np.exp(-spectrum @ np.log(spectrum))))]


def test_alignment_compares_different_widths_on_the_words_that_both_have(made):
    query = (
        "select baseline, n_words, procrustes from alignment where model = 'seed-1' and step = 4"
    )
    own, wide = made.runs["seed-1"], made.runs["wide"]
    others = {"own_final": own[16], "reference_final": wide[16], "reference_same_step": wide[4]}
    others |= {"single": made.runs["single"][16], "static": made.runs["static"][0]}
    expected = []
    for name, other in others.items():
        rows = [row for row in range(len(other)) if row != 5]  # Once a zero vector in seed-1.
        padded = [np.pad(m[rows], ((0, 0), (0, 24 - m.shape[1]))) for m in (own[4], other)]
        fit = np.sqrt(1 - procrustes(*padded)[2])
        expected.append((name, len(rows), approx(np.sqrt(2 - 2 * fit), abs=1e-6)))
    assert made.lab.rows(query) == expected


def test_bias_equals_its_definition(made):
    unit = made.runs["wide"][8] / np.linalg.norm(made.runs["wide"][8], axis=1, keepdims=True)
    lean = (unit[6:14] @ unit[14:17].T).mean(1) - (unit[6:14] @ unit[17:20].T).mean(1)
    effect = (lean[:4].mean() - lean[4:].mean()) / lean.std(ddof=1)
    sums = np.array([lean[list(part)].sum() for part in combinations(range(8), 4)])
    where = "where model = 'wide' and step = 8"
    found = made.lab.rows(f"select n_targets, effect_size, p_value from weat {where}")
    assert found == [approx((8, effect, np.mean(sums >= sums[0])))]
    direction = (unit[14:17] - unit[17:20]).mean(0)
    found = made.lab.rows(f"select word, projection from bias_projection {where} order by word")
    assert found == [(WORDS[i], approx(brute.cosine(unit[i], direction))) for i in range(6, 14)]


@pytest.fixture(scope="module")
def glove(shared_data, tmp_path_factory):
    from gensim.models import KeyedVectors
    from support.studies import Lab

    path = shared_data / "vectors" / "glove.6B.50d.subset.txt.gz"
    questions = shared_data / "benchmarks" / "questions-words.txt"
    bats = shared_data / "benchmarks" / "BATS-E10-male-female.txt"
    lab = Lab(tmp_path_factory.mktemp("glove")).set(
        vectors=[{"name": "glove", "path": str(path)}],
        benchmarks=[
            {"name": "google", "path": str(questions)},
            {"name": "bats", "path": str(bats)},
        ],
        words=["king", "Paris", "paris", "walking"],
        vocabulary="all",
        analyses=["neighbors", "analogies"],
    )
    candidates = lab.build().rows(
        "select tokens[1] from candidates join word_tokens using (model, word)"
    )
    everything = KeyedVectors.load_word2vec_format(path, no_header=True)
    assert len(set(candidates)) == len(candidates) > 0.9 * len(everything)
    return lab, everything.vectors_for_all([word for (word,) in candidates]), questions


def test_neighbors_equal_gensims(glove):
    lab, vectors, _ = glove
    for word in ("king", "Paris", "paris", "walking"):
        found = lab.rows(
            "select lower(neighbor), cosine from neighbors where word = ? order by rank", word
        )
        assert found == [(w, approx(c, abs=1e-5)) for w, c in vectors.most_similar(word.lower())]


def test_analogy_accuracy_equals_gensims(glove):
    lab, vectors, questions = glove
    sections = vectors.evaluate_word_analogies(questions)[1][:-1]
    expected = {
        s["section"]: (len(s["correct"]) + len(s["incorrect"]), len(s["correct"]), len(vectors))
        for s in sections
    }
    query = (
        "select section, n_questions, n_correct, n_candidates from analogy_accuracy "
        "where benchmark = ?"
    )
    assert {row[0]: row[1:] for row in lab.rows(query, "google")} == expected
    ((_, asked, correct, _),) = lab.rows(query, "bats")
    assert 0 < correct < asked


def test_one_call_answers_an_analogy_at_every_checkpoint(glove, made):
    lab, vectors, _ = glove
    ((word, cosine),) = vectors.most_similar(["paris", "italy"], ["france"], topn=1)
    (row,) = wordtrace.analogy("France", "Paris", "Italy", lab.root).to_pylist()
    assert (row["answer"].lower(), row["cosine"]) == (word, approx(cosine, abs=1e-5))
    assert len(wordtrace.analogy(*WORDS[:3], made.lab.root)) == sum(map(len, made.runs.values()))
    with pytest.raises(wordtrace.WordtraceError, match='No model has "qqq"'):
        wordtrace.analogy("man", "qqq", "woman", lab.root)
