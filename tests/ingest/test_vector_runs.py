"""Runs of vector files and of recorded arrays."""

import logging
import subprocess
import sys

import numpy as np
import pytest
from support.models import random_matrix
from support.studies import WORDS, drifting

import wordtrace

PAIRS = [(WORDS[i], WORDS[10 + i], i * 7 % 10 + 0.5) for i in range(10)]


@pytest.mark.parametrize(("name", "unit"), [("{}", "year"), ("step{}", "step")])
def test_years_read_as_years_and_words_are_kept_to_fit_a_rotation(lab, name, unit):
    for year in (1900, 1950):
        lab.add_vectors(f"decades/{name.format(year)}", random_matrix(40, seed=year))
    entry = {"name": "auto", "vector_files": "decades"}
    models = [entry, entry | {"name": "never", "align": "never"}, lab.add_run("run", drifting([0]))]
    lab.set(models=models, words=WORDS[:5]).ingest()
    described = [(row["step_unit"], row["align"]) for row in lab.manifest("models")]
    assert described == [(unit, "auto"), (unit, "never"), ("step", "never")]
    assert [r["word"] for r in lab.manifest("_background") if r["model"] == "auto"] == WORDS[5:]


def test_zero_vectors_are_counted_and_a_step_with_too_many_is_left_out(lab):
    for step, zeros in ((1, 7), (2, 1), (3, 0)):
        matrix = random_matrix(40, seed=step)
        matrix[:zeros] = 0
        lab.add_vectors(f"run/step{step}", matrix)
    models = [{"name": "run", "vector_files": "run"}]
    lab.set(models=models, benchmarks=[lab.add_benchmark("b", PAIRS)]).ingest()
    assert lab.statuses() == {1: "missing", 2: "ok", 3: "ok"}
    assert "for 7 of the 10 pairs" in lab.reasons()[1]
    zeros = {row["word"]: row["zero_steps"] for row in lab.manifest("word_tokens")}
    assert {word: count for word, count in zeros.items() if count} == {WORDS[0]: 1}


def test_a_projectors_words_are_part_of_its_vectors(lab):
    (lab.root / "vecs.tsv").write_text("1.0\t2.0\n3.0\t4.0\n")
    lab.set(vectors=[{"name": "v", "path": "vecs.tsv"}], words=["cat"])
    for words, expected in (("cat\ndog\n", [1, 2]), ("dog\ncat\n", [3, 4])):
        (lab.root / "meta.tsv").write_text(words)
        lab.ingest()
        assert lab.stored("v", 0, ["cat"]).tolist() == [expected]


def test_what_a_norm_leaves_out_is_logged(lab, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("wordtrace"), "propagate", True)
    lab.set(models=[lab.add_run("run", drifting([0]))], words=WORDS[:2])
    (lab.root / "norm.csv").write_text("word,size\nwaa,1\nwaa,2\nwab,3\n")
    with caplog.at_level(logging.INFO, "wordtrace"):
        lab.set(norms=["norm.csv"]).ingest()
    assert "norm norm: " in caplog.text


ARRAYS = """
import sys, numpy, wordtrace
recorder = wordtrace.Recorder(sys.argv[1], "mine", ["cat", "Dog", "eel"])
for year in (1990, 1980):
    recorder.record(numpy.arange(6.0).reshape(3, 2) + year, year, force=True)
assert "torch" not in sys.modules
"""


def test_arrays_are_recorded_without_torch(lab):
    lab.set(models=[{"name": "mine", "recording": "mine"}], words=["eel", "Dog", "fox"])
    subprocess.run([sys.executable, "-c", ARRAYS, lab.root], check=True)
    lab.ingest()
    assert lab.statuses() == {1980: "ok", 1990: "ok"}
    assert lab.stored("mine", 1980, ["Dog", "eel"]).tolist() == [[1982, 1983], [1984, 1985]]
    assert [(r["step_unit"], r["align"]) for r in lab.manifest("models")] == [("year", "auto")]
    assert [row["word"] for row in lab.manifest("_background")] == ["cat"]


def test_keyed_vectors_may_order_their_words_anew_at_each_step(lab):
    from gensim.models import KeyedVectors

    lab.set(models=[{"name": "mine", "recording": "mine"}], words=WORDS[:3])
    recorder, matrices = wordtrace.Recorder(lab.root, "mine", WORDS), drifting([1, 2])
    for (step, matrix), way in zip(matrices.items(), (1, -1), strict=True):
        vectors = KeyedVectors(8)
        vectors.add_vectors(WORDS[::way], matrix[::way])
        recorder.record(vectors, step)
    with pytest.raises(wordtrace.WordtraceError, match="39 rows, for 40 words"):
        recorder.record(matrices[1][1:], 3)
    lab.ingest()
    for step, matrix in matrices.items():
        np.testing.assert_array_equal(lab.stored("mine", step, WORDS[:3]), matrix[:3])


def test_a_restarted_script_leaves_the_first_recording_whole(lab):
    lab.set(models=[{"name": "mine", "recording": "mine"}], words=WORDS[:3])
    first = [random_matrix(40, seed=step) for step in range(4)]
    recorder = wordtrace.Recorder(lab.root, "mine", WORDS)
    for step, matrix in enumerate(first):
        recorder.record(matrix, step)
    recorder = wordtrace.Recorder(lab.root, "mine", WORDS)
    recorder.record(random_matrix(40, seed=9), 0)
    lab.ingest()
    assert lab.statuses() == {0: "ok"}
    assert "An earlier run in the same place has 3 other steps" in lab.notes()
    recorder.record(first[0], 0)
    lab.ingest()
    assert lab.statuses() == dict.fromkeys(range(4), "ok")
