"""The ten neighbours of every word, beside faiss's exact search."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import faiss
import numpy as np
import yaml
from huggingface_hub import snapshot_download
from timing import Result, Stopwatch, command

import wordtrace
from wordtrace.ingest.checkpoints.speller import Speller
from wordtrace.udfs.neighbors import neighbors

SMOL, FILES = "HuggingFaceTB/SmolLM2-135M", ["*.json", "model.safetensors"]
WORDS, WIDTH, K = 30_000, 576, 10
PEER = "faiss's exact search"


def search(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    units = matrix.copy()
    faiss.normalize_L2(units)
    cosines, positions = faiss.knn(units, units, K + 1, faiss.METRIC_INNER_PRODUCT)
    return positions[:, 1:], cosines[:, 1:]  # The first is the word itself.


def in_python() -> Result:
    matrix = np.random.default_rng(0).standard_normal((WORDS, WIDTH), np.float32)
    everyone = np.arange(WORDS)
    neighbors(matrix, everyone[:20], everyone[:20], K)  # Compiling does not count.
    with Stopwatch() as ours:
        positions, cosines = neighbors(matrix, everyone, everyone, K)
    with Stopwatch() as peer:
        theirs, their_cosines = search(matrix)
    np.testing.assert_allclose(cosines, their_cosines, atol=1e-5)
    assert (positions == theirs).mean() > 0.999  # In float32, faiss swaps near ties.
    return f"Ten neighbours of every word, {WORDS:,} × {WIDTH}", PEER, ours.seconds, peer.seconds


def fine_tune(root: Path) -> list[str]:
    """SmolLM2 and its Instruct version as two steps, with every whole word under `words`."""
    base, tuned = (snapshot_download(r, allow_patterns=FILES) for r in (SMOL, f"{SMOL}-Instruct"))
    words = Speller(Path(base, "tokenizer.json").read_text("utf-8")).whole_words()
    (root / "words.txt").write_text("\n".join(words), "utf-8")
    study = {"models": [{"name": "smol", "checkpoints": tuned, "base": base}], "words": "words.txt"}
    study |= {"vocabulary": "all", "analyses": ["neighbors"]}
    (root / "study.yml").write_text(yaml.safe_dump(study))
    return words


def in_a_build(root: Path) -> Result:
    words = fine_tune(root)
    command(root, "wordtrace", "run")  # Compiling and parsing do not count.
    ours, peer = command(root, "wordtrace", "build", "--full-refresh").seconds, 0.0
    con = wordtrace.connect(root)
    for step in (0, 1):
        stored = con.sql(f"select vector('smol', {step}, word) from candidates order by word")
        with_rows = np.stack(stored.fetchnumpy().popitem()[1])
        with Stopwatch() as searching:
            _, cosines = search(with_rows)
        peer += searching.seconds
        found = con.sql(
            f"select cosine from neighbors semi join candidates using (word) where step = {step} "
            "order by word, rank"
        )
        np.testing.assert_allclose(found.fetchnumpy()["cosine"], cosines.ravel(), atol=1e-5)
    return f"`build` with neighbours, SmolLM2's {len(words):,} words at two steps", PEER, ours, peer


def run() -> Iterator[Result]:
    yield in_python()
    with tempfile.TemporaryDirectory() as folder:
        yield in_a_build(Path(folder))
