"""Ingest from a slow hub on loopback, beside downloading the checkpoints.

The files have the real Pythia headers and sizes. Only the rows that are read hold (made-up) values.
"""

import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import patch

import made_up
import numpy as np
from huggingface_hub import hf_hub_download
from huggingface_hub.utils import disable_progress_bars
from safetensors import safe_open
from timing import Result, Stopwatch, command

import wordtrace
from wordtrace.commands.pipeline import ingest
from wordtrace.ingest.checkpoints import transport
from wordtrace.ingest.files.benchmarks import BUILT_IN

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.hub import HubProcess

STEPS = [0, 1000, 143_000]
LATENCY, BANDWIDTH = 0.03, 25e6


def write_branches(folder: Path, size: str, ids: np.ndarray) -> dict[str, Path]:
    real = made_up.pythia(size).require("model.safetensors")
    head = real.read(0, 8 + int.from_bytes(real.read(0, 8), "little"))
    start = len(head) + json.loads(head[8:])[made_up.TENSOR]["data_offsets"][0]
    branches = {}
    for step, matrix in made_up.through_noise(size, ids, STEPS):
        branch = branches[f"step{step}"] = folder / size / f"step{step}"
        branch.mkdir(parents=True)
        (branch / "tokenizer.json").write_text(made_up.tokenizer())
        with (branch / "model.safetensors").open("wb") as file:
            file.write(head)
            file.truncate(real.size)
            for token, row in zip(ids, matrix, strict=True):
                file.seek(start + token * row.nbytes)
                file.write(row.tobytes())
    return branches


def run() -> Iterator[Result]:
    disable_progress_bars()
    words = made_up.spelled(BUILT_IN["wordsim353"])
    ids = made_up.distinct_ids(words)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        repos = {f"made-up/{size}": write_branches(folder, size, ids) for size in made_up.SIZES}
        (folder / "study.yml").write_text(
            json.dumps({"models": list(repos), "benchmarks": ["wordsim353"]})
        )

        def download(checkpoint: tuple[str, int]) -> np.ndarray:
            repo, step = checkpoint
            cache = folder / "downloads" / f"{repo}-{step}"
            options = {"revision": f"step{step}", "endpoint": hub.url, "token": False}
            path = hf_hub_download(repo, "model.safetensors", cache_dir=cache, **options)
            with safe_open(path, "np") as file:
                rows = file.get_tensor(made_up.TENSOR)[ids]
            shutil.rmtree(cache)
            return rows

        checkpoints = [(repo, step) for repo in repos for step in STEPS]
        with HubProcess(repos, latency=LATENCY, bandwidth=BANDWIDTH) as hub:
            ours = command(folder, "wordtrace", "ingest", **hub.environment(folder))
            our_bytes = hub.counts["bytes"]
            with Stopwatch() as peer, ThreadPoolExecutor(4) as pool:
                expected = list(pool.map(download, checkpoints))
            peer_bytes = hub.counts["bytes"] - our_bytes

        command(folder, "wordtrace", "build")
        con, single = wordtrace.connect(folder), [w for w, each in words.items() if len(each) == 1]
        for (repo, step), rows in zip(checkpoints, expected, strict=True):
            found = con.execute("select vector(?, ?, unnest(?))", [Path(repo).name, step, single])
            wanted = rows[np.searchsorted(ids, [words[word][0] for word in single])]
            np.testing.assert_array_equal([row[0] for row in found.fetchall()], wanted)
    job = f"`ingest` of {len(checkpoints)} checkpoints at 30 ms and 25 MB/s"
    yield job, "`hf_hub_download` and `safe_open`, 4 threads", ours.seconds, peer.seconds
    yield "The same, in GB moved", "the whole files", our_bytes / 1e9, peer_bytes / 1e9

    whole = sum(made_up.pythia(size).require("model.safetensors").size for size in made_up.SIZES)
    sizes = []

    def counted(*request: object) -> transport.Reply:
        reply = transport.send(*request)
        sizes.append(len(reply.body))
        return reply

    with tempfile.TemporaryDirectory() as name, patch(f"{transport.__package__}.hub.send", counted):
        ingest(wordtrace.init(name, "pythia-final"))
    job = "`ingest` of `pythia-final` from the real hub, in GB moved"
    yield job, "the whole files", sum(sizes) / 1e9, whole / 1e9
