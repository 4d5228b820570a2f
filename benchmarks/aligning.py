"""`analyses: [alignment]` at the paper's size, beside a script with SciPy and faiss.

The script would take too long, so it measures every twentieth step and its time is scaled up.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import faiss
import made_up
import numpy as np
from scipy.linalg import svdvals
from timing import Result, Stopwatch, command

import wordtrace

EVERY = 20


def plain(a: np.ndarray, b: np.ndarray) -> tuple[float, float, float, float]:
    """Unbiased CKA, the Procrustes distance and its level by chance, and neighbour overlap."""
    x, y = ((m - m.mean(0)) / np.linalg.norm(m - m.mean(0)) for m in (a, b))
    n = len(x)

    def hsic(u: np.ndarray, v: np.ndarray) -> float:
        diagonal = (u * u).sum(1) @ (v * v).sum(1)
        return ((u.T @ v) ** 2).sum() - n / (n - 2) * diagonal + 1 / ((n - 1) * (n - 2))

    def procrustes(u: np.ndarray, v: np.ndarray) -> float:
        return np.sqrt(max(0, 2 - 2 * svdvals(u.T @ v).sum()))

    units = ((m / np.linalg.norm(m, axis=1, keepdims=True)).astype(np.float32) for m in (a, b))
    near = [faiss.knn(u, u, 11, faiss.METRIC_INNER_PRODUCT)[1][:, 1:] for u in units]
    overlap = (near[0][:, :, None] == near[1][:, None]).any(2).mean()
    chance = procrustes(x, y[np.random.default_rng(0).permutation(n)])
    return hsic(x, y) / np.sqrt(hsic(x, x) * hsic(y, y)), procrustes(x, y), chance, overlap


def run() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        root = made_up.paper_size(Path(folder))
        command(root, "wordtrace", "run")
        with (root / "study.yml").open("a") as study:
            study.write("analyses: [alignment]\n")
        command(root, "wordtrace", "ingest")
        ours, peer = command(root, "wordtrace", "build").seconds, 0.0
        con = wordtrace.connect(root)

        def matrix(model: str, step: int) -> np.ndarray:
            query = "select vector(model, ?, word) from candidates where model = ? order by word"
            return np.stack(
                con.execute(query, [step, model]).fetchnumpy().popitem()[1], dtype=float
            )

        steps = made_up.STEPS[::EVERY]
        rows = con.sql("from alignment").filter(f"step in {steps}").to_arrow_table().to_pylist()
        for row in rows:
            other = row["step"] if row["baseline"] == "reference_same_step" else made_up.STEPS[-1]
            both = matrix(row["model"], row["step"]), matrix(row["baseline_model"], other)
            with Stopwatch() as script:
                expected = plain(*both)
            peer += script.seconds * len(made_up.STEPS) / len(steps)
            found = [
                row[c] for c in ("cka", "procrustes", "procrustes_shuffled", "neighbor_overlap")
            ]
            np.testing.assert_allclose(found, expected, atol=1e-3)
    yield "`build` with `alignment`, at the paper's size", "SciPy and faiss, scaled up", ours, peer
