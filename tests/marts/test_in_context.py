"""A benchmark of one word in two sentences, against plain forward passes and RAW-C's authors."""

import numpy as np
import pytest
import torch
from pytest import approx
from scipy.stats import spearmanr
from support.language import load, save_run
from support.models import random_matrix
from support.studies import WORDS, Lab, rated_pairs

# The authors' own distances for layers 1 to 12 give these.
BERT = [
    0.2828,
    0.3872,
    0.425,
    0.4881,
    0.5295,
    0.5725,
    0.5982,
    0.6306,
    0.6503,
    0.6536,
    0.6573,
    0.6716,
]


@pytest.fixture(scope="module")
def rated(tmp_path_factory):
    """The first word has two tokens, and no model knows the last."""
    lab, rng = Lab(tmp_path_factory.mktemp("in-context")), np.random.default_rng(0)
    save_run(lab.root / "run", [0, 10])

    def sentence(word):
        return " ".join([*rng.choice(WORDS[20:], rng.integers(1, 5)), word, WORDS[-1]])

    words = ["waa wab", *WORDS[2:16], "strange"]
    lab.pairs = [
        (word, sentence(word), sentence(word), rng.random().__round__(2)) for word in words
    ]
    lines = ["word,sentence1,sentence2,relatedness", *(",".join(map(str, p)) for p in lab.pairs)]
    (lab.root / "uses.csv").write_text("\n".join(lines))
    run = {"name": "run", "checkpoints": "run"}
    return lab.set(
        models=[run, run | {"layer": [1, 2], "contexts": {"templates": ["wab {}"]}}],
        vectors=[lab.add_vectors("static", random_matrix(40))],
        benchmarks=["uses.csv", lab.add_benchmark("plain", rated_pairs())],
    ).build()


@torch.no_grad()
def vector(model, layer, word, sentence):
    ids = [WORDS.index(each) for each in sentence.split()]
    states = model(torch.tensor([ids]), output_hidden_states=True).hidden_states[layer][0]
    return states[-1 - len(word.split()) : -1].mean(0)


@pytest.mark.parametrize(("layer", "step"), [(1, 0), (2, 10)])
def test_a_pair_is_the_cosine_of_its_words_mean_tokens(rated, layer, step):
    model, pairs = load(rated.root / f"run/step{step}"), rated.pairs[:-1]
    cosines = [
        torch.cosine_similarity(*(vector(model, layer, word, s) for s in both), dim=0).item()
        for word, *both, _ in pairs
    ]
    where = f"where benchmark = 'uses' and model = 'run-L{layer}' and step = {step}"
    found = rated.rows(f"select cosine from pair_similarity {where} order by pair_id")
    assert [row[0] for row in found] == approx(cosines, abs=1e-5)
    assert rated.rows(
        f"select n_pairs, spearman from baseline_distance {where} "
        "and baseline = 'human' and metric = 'ktcos'"
    ) == [(15, approx(spearmanr(cosines, [pair[-1] for pair in pairs]).statistic))]


def test_models_without_context_are_left_out_and_cost_no_pair(rated):
    (uses, plain) = rated.rows("select in_context, n_pairs, n_scored, notes from benchmarks")
    assert (uses[:3], plain[:3]) == ((True, 16, 15), (False, 60, 60))
    assert "run, static" in uses[3][-1]
    query = "select distinct model from baseline_distance where benchmark = ? order by 1"
    assert rated.rows(query, "uses") == [("run-L1",), ("run-L2",)]
    assert len(rated.rows(query, "plain")) == 4
    assert rated.rows("select distinct benchmark from shown_pairs") == [("plain",)]
    assert "uses: 15 of 16 pairs scored" in rated.command("report").stdout


def test_a_run_whose_source_went_before_the_benchmark_came_is_left_out(rated, tmp_path):
    lab = rated.copy(tmp_path / "copy")
    save_run(lab.root / "old", [0], seed=1)
    old = {"name": "old", "checkpoints": "old", "layer": 1}
    benchmarks = lab.settings["benchmarks"]
    lab.set(models=[*lab.settings["models"], old], benchmarks=benchmarks[1:]).ingest().check()
    (lab.root / "old").rename(lab.root / "moved")
    lab.set(benchmarks=benchmarks).ingest().check()
    assert not [r for r in lab.manifest("word_tokens") if r["model"] == "old" and "#" in r["word"]]
    assert "old" in lab.manifest("benchmarks")[0]["notes"][-1]


def test_bert_on_raw_c_has_its_authors_twelve_correlations(real_hub, shared_data, lab):
    bert = {"name": "bert", "checkpoints": "google-bert/bert-base-uncased", "steps": "final"}
    layers = {"layer": [*range(1, 13)], "contexts": {"templates": ["It is {}."]}}
    lab.set(models=[bert | layers], benchmarks=[str(shared_data / "benchmarks/raw-c.csv")]).build()
    assert lab.rows(
        "select n_pairs, spearman from baseline_distance join models using (model) "
        "where baseline = 'human' and metric = 'ktcos' order by layer::integer"
    ) == [(672, approx(rho, abs=0.001)) for rho in BERT]
