"""What a release stored opens, whole, in every later one."""

import json
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest
from support.hub import Hub
from support.studies import Lab, drifting

from wordtrace.commands.store import list_runs, prune
from wordtrace.ingest.store.catalog import Store
from wordtrace.ingest.store.rows import write_part


@pytest.mark.parametrize("version", [1])
def test_a_study_whose_sources_are_gone_opens_and_builds(lab, version):
    with tarfile.open(Path(__file__).parents[1] / "data" / f"format-{version}.tar.xz") as archive:
        archive.extractall(lab.root, filter="data")
    run, static = drifting([0, 5], 4), drifting([0], 3, 1)[0]
    expected = [("run", step, matrix[1].tolist()) for step, matrix in run.items()]
    expected.append(("static", 0, static[1].tolist()))
    query = (
        "select model, step, list(value order by dim) from embeddings where word = 'wab' "
        "group by all order by all"
    )
    assert lab.rows(query) == expected
    compared = "select metric, n_pairs from compare('run', 5, 'run', 0, baseline := 'static')"
    assert lab.rows(compared) == [("ktcos", 1), ("ktkt", 1)]
    assert lab.build().rows(query) == expected
    mean = run[5][[0, 2]].astype(np.float32).mean(0)
    assert lab.rows("select vector('run', 5, 'waa wac')") == [(mean.tolist(),)]


def unpack(folder):
    with tarfile.open(Path(__file__).parents[1] / "data" / "format-1-all.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return Lab(folder / "study")


def shown(lab):
    """Every vector that the manifest selects."""
    words = lab.manifest("_words")
    return {
        (row["model"], row["step"], word): vector.tolist()
        for row in lab.manifest("checkpoints")
        if (own := [w["word"] for w in words if w["model"] == row["model"]])
        if row["status"] == "ok"
        for word, vector in zip(own, lab.stored(row["model"], row["step"], own), strict=True)
    }


def assert_same(found, released):
    assert found.keys() == released.keys()
    for key, vector in released.items():  # What is computed again is equal up to rounding.
        tolerance = {"neox": 1e-5, "ppmi": 1e-6}.get(key[0][:4], 0)
        np.testing.assert_allclose(found[key], vector, atol=tolerance, rtol=0)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with Hub() as hub:
        yield hub.use(monkeypatch, tmp_path)


@pytest.fixture
def released(tmp_path, hub):
    """A study with every kind of source, all of them gone, and what it showed."""
    lab = unpack(tmp_path)
    return lab, shown(lab)


def bring_back(lab, hub):
    folder = lab.root.parent
    shutil.copytree(folder / "sources", lab.root, dirs_exist_ok=True)
    branches = {path.name: path for path in (folder / "hub/suite").iterdir()}
    hub.repos |= {f"made-up/{n}": {"main": folder / "hub" / n} for n in ("single", "vectors")}
    hub.repos["made-up/suite"] = branches | {"main": branches["step64"]}


def test_every_kind_of_source_opens_whole_when_it_is_gone(released, hub):
    lab, before = released
    assert len({model for model, _, _ in before}) == 15
    assert "nothing to free" in prune(lab.root, lambda question: True)
    for _ in range(2):
        lab.ingest().check()
        assert shown(lab) == before
    assert "?" not in list_runs(lab.root)
    assert "nothing to free" in prune(lab.root, lambda question: True)
    assert all("made-up/" in path for _, _, _, path, _ in hub.log)


@pytest.mark.parametrize("opened_first", [False, True])
def test_every_kind_of_source_opens_whole_when_it_is_there(released, hub, opened_first):
    lab, before = released
    if opened_first:
        lab.ingest()
    bring_back(lab, hub)
    lab.ingest().check()
    assert_same(shown(lab), before)
    assert "earlier run" not in lab.notes()
    assert lab.ingest().read == 0


@pytest.mark.parametrize("model", ["run", "static", "suite"])
def test_a_row_that_the_release_misread_is_read_again(released, hub, model):
    lab, before = released
    store = Store(lab.root)
    for key in {row["rows_key"] for row in lab.manifest("_files") if row["model"] == model}:
        for part in store.rows(key).parts:
            wrong = np.array([word == "wab" for word in part.words])[:, None]
            write_part(part.path, part.words, np.where(wrong, -part.matrix, part.matrix))
    bring_back(lab, hub)
    lab.ingest().check()
    steps = {step for name, step, _ in before if name == model}
    assert lab.statuses(model) == dict.fromkeys(steps, "ok")
    for step in steps - ({0} if model == "run" else set()):
        assert lab.stored(model, step, ["wab"]).tolist() == [before[model, step, "wab"]]
    absent = {(r["model"], r["word"]): r["absent_steps"] for r in lab.manifest("word_tokens")}
    assert absent[model, "wab"] == (model == "run")  # Its step 0 is gone, and can't be mended.


DYING = """
import os, signal, sys
from wordtrace.commands.pipeline import ingest
events, replace = 0, os.replace
def counted(*arguments):
    global events
    if (events := events + 1) == int(sys.argv[2]):
        os.kill(os.getpid(), signal.SIGKILL)
    replace(*arguments)
os.replace = counted
ingest(sys.argv[1])
print(events)
"""


def test_a_kill_during_the_first_ingest_loses_nothing(released, hub, tmp_path):
    lab, before = released
    bring_back(lab, hub)
    shutil.rmtree(lab.root / "neox")  # Loading torch for each kill would be slow.

    def ingest(event):
        copy = lab.copy(tmp_path / f"killed-{event}")
        command = [sys.executable, "-c", DYING, copy.root, str(event)]
        return copy, subprocess.run(command, capture_output=True, check=False)

    events = json.loads(ingest(0)[1].stdout)
    for event in (events // 3, *range(events - 30, events, 9)):
        copy, result = ingest(event)
        assert result.returncode == -9
        assert_same(shown(copy), before)
        for source in (tmp_path / "sources").iterdir():
            path = copy.root / source.name
            shutil.rmtree(path, ignore_errors=True) if source.is_dir() else path.unlink()
        copy.ingest().check()
        assert_same(shown(copy), before)
