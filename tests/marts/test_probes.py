"""Probes of a made-up run, in which labels part at step 10 and a number is encoded at step 100."""

from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.neighbors import NearestCentroid
from support.studies import Lab

from wordtrace.udfs.probes import PENALTIES

WORDS = [f"w{chr(97 + i // 26)}{chr(97 + i % 26)}" for i in range(120)]


@pytest.fixture(scope="module")
def probed(tmp_path_factory):
    lab, rng = Lab(tmp_path_factory.mktemp("probes")), np.random.default_rng(0)
    kinds, sizes = np.arange(120) % 3, rng.standard_normal(120).round(3)
    counts, noise = rng.integers(1, 1000, 120), rng.standard_normal((120, 8))
    run = {step: noise + 0.1 * rng.standard_normal((120, 8)) for step in (0, 1, 10, 100, 1000)}
    for step, matrix in run.items():
        matrix[np.arange(120), kinds] += 5 * (step >= 10)
        matrix[:, 7] += 4 * sizes * (step >= 100)
        run[step] = matrix.astype(np.float32)
    rows = zip(WORDS, ["", *sizes[1:]], np.array(["x", "y", "z"])[kinds], counts, strict=True)
    lines = ["word,size,kind,count", *(",".join(map(str, row)) for row in rows), "unknown,1,x,5"]
    (lab.root / "norms.csv").write_text("\n".join(lines))
    model = lab.add_run("run", run, WORDS)
    lab.set(
        models=[model, model | {"name": "late", "steps": [100, 1000]}],
        norms=[{"name": "n", "path": "norms.csv", "frequency": "count"}],
        analyses=["probes", "change"],
    ).build()
    units = run[1000] / np.linalg.norm(run[1000].astype(float), axis=1, keepdims=True)
    return SimpleNamespace(lab=lab, units=units, kinds=kinds, sizes=sizes, counts=counts)


def r2(features, values):
    return 1 + RidgeCV(PENALTIES).fit(features, values).best_score_ / values.var()


def test_scores_equal_scikit_learns(probed):
    query = (
        "select n_words, score, beyond_frequency, chance from probe_scores "
        "where model = 'run' and step = 1000 and property = ?"
    )
    score = r2(probed.units[1:], probed.sizes[1:])
    gain = score - r2(np.log10(probed.counts[1:, None]), probed.sizes[1:])
    expected = (119, approx(score), approx(gain, abs=1e-3), approx(0, abs=0.05))
    assert probed.lab.rows(query, "size") == [expected]
    accuracy = cross_val_score(NearestCentroid(), probed.units, probed.kinds, cv=LeaveOneOut())
    ((n_words, score, _, chance),) = probed.lab.rows(query, "kind")
    assert (n_words, score, chance) == (120, approx(accuracy.mean()), approx(1 / 3, abs=0.1))


def test_each_property_has_its_milestone_with_or_without_step_0(probed):
    assert probed.lab.rows(
        "select model, property, step_50, step_50_or_earlier from probe_milestones "
        "where step_50 is not null"
    ) == [
        ("late", "kind", 100, True),
        ("late", "size", 100, True),
        ("run", "kind", 10, False),
        ("run", "size", 100, False),
    ]


def test_change_stands_beside_frequency(probed):
    found = probed.lab.rows("select frequency from word_change where model = 'run' order by word")
    assert [row[0] for row in found] == probed.counts.tolist()
