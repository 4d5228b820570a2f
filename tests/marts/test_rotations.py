"""Vector files from separate trainings, imitated by rotating GloVe and adding noise."""

import numpy as np
import pytest
from gensim.models import KeyedVectors
from scipy.stats import ortho_group
from support.studies import Lab

PLANTED = {"cell": "phone", "mouse": "computer", "web": "internet"}


@pytest.fixture(scope="module")
def decades(shared_data, tmp_path_factory):
    path = shared_data / "vectors" / "glove.6B.50d.subset.txt.gz"
    glove = KeyedVectors.load_word2vec_format(path, no_header=True, limit=12_000)
    lab, rng = Lab(tmp_path_factory.mktemp("decades")), np.random.default_rng(0)
    for year in (1900, 1950, 2000):
        matrix = glove.vectors + 0.05 * rng.standard_normal(glove.vectors.shape)
        for word, meaning in PLANTED.items():
            matrix[glove.key_to_index[word]] = glove[meaning if year == 2000 else "river"] + 0.1
        matrix = matrix @ ortho_group.rvs(50, random_state=year)
        lab.add_vectors(f"decades/{year}", matrix.round(4), glove.index_to_key)
        noise = rng.standard_normal((500, 50)).round(4)
        lab.add_vectors(f"noise/{year}", noise, ["king", *glove.index_to_key[:499]])
    lab.set(
        models=[{"name": name, "vector_files": name} for name in ("decades", "noise")],
        words=["king", "queen", *PLANTED],
        analyses=["change"],
    )
    lab.summary = lab.command("run").stdout
    return lab


def test_steps_are_rotated_into_one_frame_though_five_words_are_tracked(decades):
    statuses = decades.rows("select status from rotations where model = 'decades'")
    assert statuses == [("rotated",)] * 2
    assert "decades: steps 1900, 1950 are rotated" in decades.summary
    where = "where model = 'decades' and word = 'king'"
    assert decades.rows(f"select min(cosine_to_final) > 0.98 from word_trajectory {where}") == [
        (True,)
    ]
    assert decades.rows(f"select path_length < 1.5 from word_paths {where}") == [(True,)]
    assert decades.rows(f"select max(x) - min(x) < 0.3 from word_projection {where}") == [(True,)]
    assert decades.rows("select count(distinct word) from embeddings") == [(5,)]


def test_planted_changes_rank_first(decades):
    rows = decades.rows("select word, toward, away from word_change where model = 'decades'")
    assert {row[0] for row in rows[:3]} == set(PLANTED)
    for word, toward, away in rows[:3]:
        assert PLANTED[word] in toward
        assert "river" in away


def test_unrelated_spaces_give_no_movement_and_say_why(decades):
    assert "noise: steps 1900, 1950 are left out of the measures of movement" in decades.summary
    for table in ("word_trajectory", "word_paths", "word_settling"):
        assert decades.rows(f"from {table} where model = 'noise'") == []
    assert decades.rows("select distance from word_change where model = 'noise'") == [(None,)]
