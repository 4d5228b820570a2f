"""After any change, the result equals a build from nothing."""

import duckdb
from support.models import random_matrix, write_checkpoint
from support.studies import WORDS, drifting, rated_pairs


def test_any_changes_equal_a_build_from_nothing(lab, tmp_path):
    narrow, wide = (
        lab.add_run("narrow", drifting([0, 1, 2])),
        lab.add_run("wide", drifting([0, 1, 2], 12)),
    )
    one, two = (
        lab.add_benchmark(name, rated_pairs(seed=s)) for s, name in enumerate(("one", "two"))
    )
    few = lab.add_vectors("few", random_matrix(30))
    lab.set(models=[narrow], benchmarks=[one], words=["waa", "wab wac"]).build()

    resumed = drifting([0, 1, 2])[1] + random_matrix(40, seed=7) / 4  # From step 1, once more.
    write_checkpoint(lab.root / "narrow/step2", resumed, WORDS)
    lab.add_benchmark("one", [(a, b, -score) for a, b, score in rated_pairs(seed=0)])
    lab.set(models=[narrow, wide], vectors=[few], benchmarks=[one, two], words=None, vocabulary=35)
    lab.set(analyses=["neighbors", "geometry"], pairs=[["waa", "wad"]]).ingest()
    said = lab.command("build").stderr
    assert "one now has 3" in said
    assert "not 60, so all its numbers have changed: a word is unknown to few" in said
    assert lab.results() == lab.from_nothing(tmp_path / "first").results()

    lab.add_vectors("few", random_matrix(40, seed=1))
    lab.set(models=[wide | {"steps": [0, 1]}], benchmarks=None, analyses=None, vocabulary=None)
    lab.set(pairs=[["waa", "wad"], ["wae", "waf"], ["wag", "wah"]]).build()
    results = lab.results()
    assert results == lab.from_nothing(tmp_path / "second").results()
    assert {row[2] for row in results["embeddings"]} == {"waa", "wad", "wae", "waf", "wag", "wah"}
    assert results["baseline_distance"]
    with duckdb.connect(lab.root / "warehouse.duckdb") as con:
        assert ("neighbors",) not in con.sql("show tables").fetchall()
