import csv

import numpy as np
import pytest
from pytest import approx

import wordtrace
from wordtrace.study.loading import load_study


@pytest.mark.parametrize(("spelling", "n_pairs"), [("bare", 96), ("running-text", 305)])
def test_the_five_pythias_match_the_reference(lab, real_hub, shared_data, spelling, n_pairs):
    wordtrace.init(lab.root, "pythia-final")
    glove = shared_data / "vectors" / "glove.6B.50d.subset.txt.gz"
    with (lab.root / "study.yml").open("a") as file:
        file.write(f"spelling: {spelling}\nvectors: [{{name: glove, path: '{glove}'}}]\n")
    assert load_study(lab.root).settings.spelling == spelling
    rows = lab.build().rows(
        "select model, baseline, metric, n_pairs, distance, spearman from baseline_distance"
    )
    found = {row[:3]: row[3:] for row in rows}
    with (shared_data / "pythia-final-reference.csv").open() as file:
        expected = [row[1:] for row in csv.reader(file) if row[0] == spelling]
    assert len(expected) == 32
    for *key, n, distance, spearman in expected:
        assert found[tuple(key)] == approx((int(n), float(distance), float(spearman)), abs=5e-4)
    assert {row[3] for row in rows} == {n_pairs}

    # The intervals agree with a bootstrap over the pairs.
    rng = np.random.default_rng(0)
    for low, high, cosines, scores in lab.rows(
        "select distance_low, distance_high, list(cosine order by pair_id), "
        "list(score order by pair_id) from baseline_distance "
        "join pair_similarity using (model, step, benchmark) join pair_coverage using (pair_id) "
        "where baseline = 'human' and metric = 'ktcos' group by all"
    ):
        a, b = (np.sign(np.subtract.outer(x, x)) for x in (cosines, scores))
        cost = (a * b < 0) + ((a == 0) != (b == 0)) / 2
        draws = rng.multinomial(n_pairs, np.full(n_pairs, 1 / n_pairs), 4000)
        distances = ((draws @ cost) * draws).sum(1) / (n_pairs**2 - (draws**2).sum(1))
        assert (low, high) == approx(np.percentile(distances, [2.5, 97.5]), abs=0.1 * (high - low))


def test_hidden_layers_and_senses_equal_a_plain_forward_pass(lab, real_hub):
    import torch
    from transformers import AutoModel, AutoTokenizer

    name = "EleutherAI/pythia-14m"
    senses = {"fruit": ["She ate a ripe apple"], "firm": ["He bought shares in apple today"]}
    model = {"name": "p", "checkpoints": name, "steps": "final", "layer": [0, 3]}
    contexts = {"templates": ["I saw the {} there"]}
    lab.set(
        models=[model | {"contexts": contexts}], words=["cat"], senses={"apple": senses}
    ).build()

    network, tokenizer = (
        AutoModel.from_pretrained(name).float(),
        AutoTokenizer.from_pretrained(name),
    )

    def state(text, layer):
        with torch.no_grad():
            output = network(**tokenizer(text, return_tensors="pt"), output_hidden_states=True)
        return output.hidden_states[layer][0, -1]

    for layer in (0, 3):
        ((vector,),) = lab.rows("select vector(?, 143000, 'cat')", f"p-L{layer}")
        np.testing.assert_allclose(vector, state("I saw the cat", layer), atol=1e-3)
        two = state("She ate a ripe apple", layer), state("He bought shares in apple", layer)
        found = lab.rows("select word, cosine from sense_separation where model = ?", f"p-L{layer}")
        assert found == [("apple", approx(float(torch.cosine_similarity(*two, 0)), abs=1e-4))]
