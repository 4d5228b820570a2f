"""The hub client against a faulty hub on loopback, with made-up checkpoints."""

import logging
import os
import pickle
import socket
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import huggingface_hub
import numpy as np
import pytest
import torch
from support.hub import FAULTS, Hub, HubProcess, configure
from support.models import INPUT, random_matrix, write_checkpoint, write_run

from wordtrace.errors import NotFoundError, UnreachableError, WordtraceError
from wordtrace.ingest.checkpoints import hub as client
from wordtrace.ingest.checkpoints.places import open_hub_file
from wordtrace.ingest.checkpoints.revisions import list_revisions, open_place
from wordtrace.ingest.checkpoints.rows import read_rows
from wordtrace.ingest.checkpoints.transport import CONNECTIONS
from wordtrace.ingest.checkpoints.waiting import stopping

REPO = "org/model"
MATRIX = random_matrix(2000, 128)
IDS = np.array([0, 1, 5, *range(100, 2000, 190)])


@pytest.fixture
def folder(hub, tmp_path):
    hub.repos[REPO] = {"main": write_checkpoint(tmp_path / "files", MATRIX, ["a"])}
    return tmp_path / "files"


@pytest.fixture
def place(hub, folder, tmp_path):
    found = open_place(REPO, tmp_path)
    hub.reset()
    return found


def check(place, matrix=MATRIX):
    np.testing.assert_array_equal(read_rows(place, IDS, layer="input").values, matrix[IDS])


def test_few_resolves_and_few_bytes(hub, folder, place, tmp_path):
    check(place)
    assert (hub.counts["api"], hub.counts["resolve"]) == (0, 1)
    assert hub.counts["bytes"] < 40_000
    assert place.commit in hub.log[0][3]

    (folder / "model.safetensors").unlink()
    torch.save({INPUT: torch.from_numpy(MATRIX)}, folder / "pytorch_model.bin")
    with pytest.raises(NotFoundError):  # The old commit is gone, and the new one is not taken.
        check(place)
    place = open_place(REPO, tmp_path)
    check(place)  # The first checkpoint of a repository without a head also costs its config.
    hub.reset()
    check(place)
    assert (hub.counts["api"], hub.counts["resolve"]) == (0, 3)


@pytest.mark.parametrize(
    ("fault", "kind"), [(f, kind) for f, kinds in FAULTS.items() for kind in kinds if f != "402"]
)
def test_a_passing_fault_is_survived(hub, folder, place, tmp_path, monkeypatch, fault, kind):
    configure(monkeypatch, HF_HUB_DOWNLOAD_TIMEOUT=0.3 if fault == "stall" else 30)
    hub.inject(fault, times=2, on=kind)
    [revision] = list_revisions(REPO, tmp_path)
    assert revision.place.read("config.json") == (folder / "config.json").read_bytes()
    hub.inject(fault, times=2, on="cdn", after=4)
    check(revision.place)
    assert hub.faults[fault] == 4


@pytest.mark.parametrize("fault", [fault for fault in FAULTS if fault != "stall"])
def test_a_lasting_fault_is_one_clear_error(hub, place, fault):
    hub.inject(fault, times=10**6, on=FAULTS[fault][-1])
    with pytest.raises(UnreachableError) as caught:
        check(place)
    assert "Signature" not in str(caught.value)
    assert hub.faults[fault] <= 30


def test_threads_resolve_an_expired_url_once(hub, place):
    hub.inject("expired", after=1)
    check(place)
    assert hub.counts["resolve"] == 2


def test_a_renamed_repository_is_followed(hub, folder, tmp_path):
    hub.renamed = {"old": REPO, "org/loop": "org/loop"}
    check(list_revisions("old", tmp_path)[0].place)
    check(open_place("old", tmp_path))
    assert hub.counts["resolve"] == 6
    with pytest.raises(UnreachableError, match="circle"):
        open_place("org/loop", tmp_path)


def test_a_whole_suite_on_a_bad_line(hub, tmp_path):
    matrices = {step: MATRIX[:, :64] + step for step in range(154)}
    hub.repos[REPO] = write_run(tmp_path / "run", matrices)
    hub.fault_rate = 0.1
    with ThreadPoolExecutor(8) as pool:
        revisions = list_revisions(REPO, tmp_path)
        assert len(list(pool.map(lambda r: check(r.place, matrices[r.step]), revisions))) == 154
    assert len(hub.faults) == 8
    assert hub.counts["resolve"] < 3 * 154
    assert len(hub._sockets) <= 2 * CONNECTIONS


def test_a_rate_limit_holds_back_other_processes(hub, place, tmp_path, monkeypatch, caplog):
    pause = tmp_path / "pause"
    monkeypatch.setenv("WORDTRACE_HUB_PAUSE", str(pause))
    script = "import pickle, sys; place = pickle.load(sys.stdin.buffer); place.read('other')"
    hub.retry_after = 1
    hub.inject("429")
    with caplog.at_level(logging.INFO, "wordtrace"):
        check(place)
    assert "rate limit" in caplog.text
    assert hub.log[1][0] >= float(pause.read_text()) >= hub.log[0][0] + 1

    pause.write_text(str(until := time.time() + 1.5))
    subprocess.run([sys.executable, "-c", script], input=pickle.dumps(place), check=True)
    assert hub.log[-1][3].endswith("other")
    assert hub.log[-1][0] >= until


def test_stopping_ends_a_pause(place, tmp_path, monkeypatch):
    (tmp_path / "pause").write_text(str(time.time() + 3000))
    monkeypatch.setenv("WORDTRACE_HUB_PAUSE", str(tmp_path / "pause"))
    try:
        with ThreadPoolExecutor(1) as pool:
            waiting = pool.submit(check, place)
            stopping.set()
            assert isinstance(waiting.exception(), UnreachableError)
    finally:
        stopping.clear()


@pytest.mark.parametrize("redirect", [True, False])
def test_the_token_goes_only_to_the_hub(hub, place, tmp_path, monkeypatch, redirect):
    hub.token, hub.redirect = "made-up", redirect
    with pytest.raises(NotFoundError, match="HF_TOKEN"):
        open_place(REPO, tmp_path)
    with pytest.raises(WordtraceError, match="HF_TOKEN") as caught:
        check(place)
    assert not isinstance(caught.value, NotFoundError)
    hub.use(monkeypatch, tmp_path, token="made-up")
    check(list_revisions(REPO, tmp_path)[0].place)
    assert hub.tokens == {"hub": {"Bearer made-up"}, "cdn": set()}


def test_a_hub_that_never_answered_is_given_up_soon(hub, tmp_path, monkeypatch):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        configure(monkeypatch, ENDPOINT=f"http://127.0.0.1:{unheard.getsockname()[1]}")
        monkeypatch.setattr("wordtrace.ingest.checkpoints.transport._reached", set())
        monkeypatch.setattr(client, "send", send := Mock(wraps=client.send))
        with pytest.raises(UnreachableError, match="HF_ENDPOINT"):
            list_revisions(REPO, tmp_path)
    assert send.call_count == 2


def test_a_proxy_is_used(hub, place):
    script = "import pickle, sys; assert pickle.load(sys.stdin.buffer).read('config.json')"
    with Hub(hub.repos) as proxy:
        env = os.environ | {"http_proxy": proxy.url, "no_proxy": "", "NO_PROXY": ""}
        command = [sys.executable, "-c", script]
        subprocess.run(command, input=pickle.dumps(place), env=env, check=True)
    assert (proxy.counts["resolve"], hub.counts["resolve"]) == (1, 0)


def test_the_hub_cache_serves_online_and_offline(hub, place, tmp_path, monkeypatch):
    def download(name):
        cache = os.environ["HF_HUB_CACHE"]
        huggingface_hub.hf_hub_download(REPO, name, endpoint=hub.url, cache_dir=cache, token=False)
        hub.reset()

    def offline():
        with monkeypatch.context() as patch:
            configure(patch, HF_HUB_OFFLINE=True)
            assert open_place(REPO, tmp_path) == list_revisions(REPO, tmp_path)[0].place == place
            check(place)

    for name in ("config.json", "model.safetensors"):
        with pytest.raises(UnreachableError, match="HF_HUB_OFFLINE"):
            offline()
        assert not hub.log
        download(name)
    offline()
    check(place)
    with place.local_copy() as copy:
        assert copy.name == place.commit
    assert (copy / "model.safetensors").exists()
    assert not hub.log


def test_one_member_of_a_zip(hub, folder):
    content = np.random.default_rng(0).bytes(6 << 20)
    with zipfile.ZipFile(folder / "vectors.zip", "w") as archive:
        for name in "abcd":
            archive.writestr(name, content)
    commit, opener = open_hub_file(REPO, "vectors.zip")
    assert commit == hub.commit(REPO, "main")
    hub.inject("cut", times=2, on="cdn", after=3)
    with pickle.loads(pickle.dumps(opener))() as file, zipfile.ZipFile(file).open("b") as member:
        assert b"".join(iter(lambda: member.read(10_000), b"")) == content
    assert hub.counts["bytes"] < 2 * len(content)
    assert hub.counts["cdn"] < 20
    for repo, name in [("org/none", "vectors.zip"), (REPO, "none.zip")]:
        with pytest.raises(NotFoundError):
            open_hub_file(repo, name)[1]()


def test_the_hub_as_a_process(hub, folder, tmp_path, monkeypatch):
    with HubProcess(hub.repos, latency=0.001, bandwidth=25e6) as process:
        process.use(monkeypatch, tmp_path)
        check(open_place(REPO, tmp_path))
        assert process.counts["resolve"] == 2
