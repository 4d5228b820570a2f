"""Whole suites, against a hub on loopback."""

import zipfile

import numpy as np
import pytest
from support.hub import Hub, configure
from support.models import write_run
from support.studies import WORDS, drifting

from wordtrace import WordtraceError
from wordtrace.errors import UnreachableError

STEPS = [0, *(2**i for i in range(10)), *range(1000, 143_001, 1000)]
REPO = "EleutherAI/pythia-70m"


def asked_for(hub):
    return [path.rsplit("/", 1)[-1] for _, _, _, path, _ in hub.log]


@pytest.fixture
def serve(tmp_path, monkeypatch, no_background):
    with Hub() as hub:
        hub.use(monkeypatch, tmp_path)

        def serve(matrices, repo=REPO, **options):
            branches = write_run(tmp_path / repo, matrices, WORDS, **options)
            hub.repos[repo] = branches | {"main": list(branches.values())[-1]}
            return hub

        yield serve


def test_154_steps_on_a_faulty_hub_stay_inside_the_limits(lab, serve):
    matrices = drifting(STEPS)
    hub = serve(matrices)
    lab.set(models=[REPO], words=WORDS[::4]).ingest().check()
    # The paper's five models may have 3,000 /resolve/ calls and 500 API calls between them.
    assert hub.counts["resolve"] <= 154 + 10
    assert hub.counts["api"] == 1
    rows = lab.manifest("checkpoints")
    assert [row["tokens_seen"] for row in rows] == [step * 2_097_152 for step in STEPS]
    assert rows[5]["commit"] == hub.commit(REPO, "step16")

    hub.reset()
    assert lab.ingest().read == 0
    assert asked_for(hub) == ["refs", "adapter_config.json"]

    hub.fault_rate = 0.15
    lab.set(words=WORDS[::2]).ingest().check()
    print(f"faults injected: {hub.faults.total()}")
    assert len(hub.faults) == 8
    assert hub.counts["resolve"] < 3000 / 5
    for step, matrix in matrices.items():
        np.testing.assert_array_equal(lab.stored("pythia-70m", step, WORDS[::2]), matrix[::2])


def test_added_words_fetch_only_their_own_rows(lab, serve):
    hub = serve(drifting([0, 1], width=32_768))
    lab.set(models=[REPO], words=WORDS[:30]).ingest()
    hub.reset()
    lab.set(words=WORDS[:31]).ingest()
    row, header = 32_768 * 2, 65_536
    assert hub.counts["bytes"] < 2 * (row + header) + 5000


def test_an_outage_is_accounted_for_and_the_next_run_resumes(lab, serve):
    hub = serve(drifting(range(80)))
    hub.inject("503", times=10**6, on="cdn", after=30)
    ingested = lab.set(models=[REPO], words=WORDS[:4]).ingest()
    with pytest.raises(UnreachableError, match="Run again to resume"):
        ingested.check()
    missing = [step for step, state in lab.statuses().items() if state == "missing"]
    assert 0 < len(missing) == len(ingested.failures) < 80
    assert all("503" in lab.reasons()[step] for step in missing)
    hub.reset()
    assert lab.ingest().read == len(missing)
    assert set(lab.statuses().values()) == {"ok"}


def test_a_stored_suite_works_offline(lab, serve, monkeypatch):
    hub = serve(drifting([0, 1000, 143_000]))
    final = {"name": "final", "checkpoints": REPO, "steps": "final"}
    lab.set(models=[REPO, final], words=WORDS[:4]).ingest()
    before = lab.manifest("checkpoints")
    assert lab.statuses("final") == {143_000: "ok"}
    hub.reset()
    configure(monkeypatch, HF_HUB_OFFLINE=True)
    lab.ingest().check()
    assert lab.manifest("checkpoints") == before
    assert not hub.counts


def test_a_branch_without_weights_is_missing_and_not_asked_for_again(lab, serve, tmp_path):
    hub = serve(drifting([0, 1, 2]))
    (tmp_path / REPO / "step1" / "model.safetensors").unlink()
    lab.set(models=[REPO], words=WORDS[:4]).ingest().check()
    assert lab.statuses() == {0: "ok", 1: "missing", 2: "ok"}
    hub.reset()
    lab.ingest()
    assert asked_for(hub) == ["refs", "adapter_config.json"]


def test_a_new_commit_on_a_branch_is_read(lab, serve):
    serve(drifting([0, 1]))
    lab.set(models=[REPO], words=WORDS[:4]).ingest()
    serve(new := drifting([0, 1], seed=3))
    lab.ingest()
    np.testing.assert_array_equal(lab.stored("pythia-70m", 1, WORDS[:4]), new[1][:4])


def test_stages_are_never_merged(lab, serve, tmp_path):
    hub = serve(drifting([100, 200]), "allenai/OLMo-2", name="stage1-step{}-tokens1B")
    name = "stage2-ingredient1-step{}-tokens2B"
    hub.repos["allenai/OLMo-2"] |= write_run(tmp_path / "two", drifting([100]), WORDS, name=name)
    with pytest.raises(WordtraceError, match="pattern:"):
        lab.set(models=["allenai/OLMo-2"], words=WORDS[:4]).ingest()
    lab.set(models=[{"checkpoints": "allenai/OLMo-2", "pattern": r"stage1-step(\d+)-.*"}]).ingest()
    assert lab.statuses() == {100: "ok", 200: "ok"}


def test_one_repository_per_step(lab, serve):
    matrices = drifting([0, 20, 40])
    for step, matrix in matrices.items():
        hub = serve({0: matrix}, f"google/multiberts-seed_0-step_{step}k")
    model = {"name": "bert", "checkpoints": "google/multiberts-seed_0-step_{0,20,40}k"}
    lab.set(models=[model], words=WORDS[:4]).ingest()
    assert lab.statuses() == {0: "ok", 20_000: "ok", 40_000: "ok"}
    np.testing.assert_array_equal(lab.stored("bert", 20_000, WORDS[:4]), matrices[20][:4])
    assert hub.counts["api"] == 0


def test_a_member_of_a_zip_on_the_hub(lab, serve, tmp_path):
    hub, matrix = serve(drifting([0])), drifting([0])[0]
    lab.add_vectors("300d", matrix)
    (tmp_path / "glove").mkdir()
    with zipfile.ZipFile(tmp_path / "glove/glove.6B.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("glove.6B.50d.txt", "waa 1 2\n")
        archive.write(lab.root / "300d.txt", "glove.6B.300d.txt")
    hub.repos["stanfordnlp/glove"] = {"main": tmp_path / "glove"}
    entry = {"hub": "stanfordnlp/glove", "path": "glove.6B.zip", "member": "glove.6B.300d.txt"}
    hub.inject("cut", on="cdn")
    lab.set(vectors=[{"name": "glove"} | entry], words=WORDS[:4]).ingest()
    np.testing.assert_array_equal(lab.stored("glove", 0, WORDS[:4]), matrix[:4])
    assert lab.ingest().read == 0
