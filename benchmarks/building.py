"""`wordtrace build` at the paper's size, beside a NumPy and SciPy script on arrays in memory."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import made_up
import numpy as np
from scipy import stats
from timing import Result, Stopwatch, command

import wordtrace
from wordtrace.ingest.files.benchmarks import read_benchmark

BUILT = ("warehouse.duckdb", "published", "target", ".wordtrace")


def kendall_distance(a: np.ndarray, b: np.ndarray) -> float:
    def tied(values: np.ndarray) -> int:
        counts = np.unique(values, return_counts=True)[1]
        return (counts * (counts - 1) // 2).sum()

    total, in_a, in_b = len(a) * (len(a) - 1) // 2, tied(a), tied(b)
    lead = stats.kendalltau(a, b).statistic * np.sqrt(float(total - in_a) * (total - in_b))
    return (total - tied(a + 1j * b) - lead) / (2 * total)


def script(runs: dict, benchmarks: dict) -> dict:
    """What a researcher would write: the pair scores, and their distances from the baselines."""
    scores = {}
    for model, run in runs.items():
        for step, matrix in run.items():
            values = matrix.astype(np.float64)
            unit = values / np.linalg.norm(values, axis=1, keepdims=True)
            for name, (left, right, _) in benchmarks.items():
                scores[model, step, name, "ktcos"] = np.einsum("ij,ij->i", unit[left], unit[right])
                taus = stats.kendalltau(values[left], values[right], axis=1).statistic
                scores[model, step, name, "ktkt"] = taus
    distances, widest, last = {}, made_up.SIZES[-1], made_up.STEPS[-1]
    for (model, step, name, metric), own in scores.items():
        baselines = {
            "human": benchmarks[name][2],
            "own_final": scores[model, last, name, metric],
            "reference_final": scores[widest, last, name, metric],
            "reference_same_step": scores[widest, step, name, metric],
        }
        for baseline, other in baselines.items():
            distances[model, step, name, baseline, metric] = kendall_distance(own, other)
    return distances


def inputs() -> tuple[dict, dict]:
    words = made_up.spelled(*made_up.benchmark_files().values())
    ids = made_up.distinct_ids(words)
    row = {word: np.searchsorted(ids, each[0]) for word, each in words.items() if len(each) == 1}
    benchmarks = {}
    for name, path in made_up.benchmark_files().items():
        pairs = [
            (row[a], row[b], s) for a, b, s in read_benchmark(path).pairs if {a, b} <= row.keys()
        ]
        benchmarks[name] = tuple(map(np.array, zip(*pairs, strict=True)))
    runs = {size: dict(made_up.through_noise(size, ids, made_up.STEPS)) for size in made_up.SIZES}
    return runs, benchmarks


def from_nothing(root: Path, **environment: str):
    for name in BUILT:
        shutil.rmtree(root / name, ignore_errors=True)
        (root / name).unlink(missing_ok=True)
    return command(root, "wordtrace", "build", **environment)


def one_more_checkpoint(root: Path, step: int) -> tuple[float, float]:
    """The seconds of a run after one new checkpoint in mid-run, and of one with nothing to do."""
    from safetensors.numpy import load_file, save_file

    (root / f"410m/step{step}").mkdir()
    matrix = load_file(root / "410m/step70000/model.safetensors")[made_up.TENSOR]
    moved = matrix * np.float16(1 + (step % 1000) / 1024)
    save_file({made_up.TENSOR: moved}, root / f"410m/step{step}/model.safetensors")
    return command(root, "wordtrace", "run").seconds, command(root, "wordtrace", "run").seconds


def run() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        root = made_up.paper_size(Path(folder))
        command(root, "wordtrace", "ingest")
        cache = {"XDG_CACHE_HOME": str(root / "cache")}
        first = from_nothing(root, **cache)
        ours = sorted(from_nothing(root, **cache) for _ in range(3))[1]
        con = wordtrace.connect(root)
        found = con.sql(
            "select model, step, benchmark, baseline, metric, distance from baseline_distance"
        )
        found = {row[:5]: row[5] for row in found.fetchall()}
        ((values,),) = con.sql("select count(*) from embeddings").fetchall()
        stored = sum(path.stat().st_size for path in (root / "store").rglob("*") if path.is_file())
        new, idle = np.median([one_more_checkpoint(root, 70_000 + i) for i in (10, 20, 30)], axis=0)

    arrays = inputs()
    with Stopwatch() as peer:
        expected = script(*arrays)
    assert found.keys() == expected.keys()
    # Rounding can make or break a tie between two scores, which moves a distance by 1 / n².
    np.testing.assert_allclose([found[key] for key in expected], list(expected.values()), atol=1e-4)
    peak = round(ours.megabytes)
    job = f"`build` from nothing, {values / 1e6:.0f} M values, 2 threads ({peak} MB peak)"
    yield job, "NumPy and batched SciPy, 1 thread", ours.seconds, peer.seconds
    job = "The same as a user's first build ever, with kernels to compile and models to parse"
    yield job, "NumPy and batched SciPy, 1 thread", first.seconds, peer.seconds
    yield "`run` with nothing changed", "`run` after one new checkpoint", idle, new
    yield "The store on disk, in GB", "2 bytes a value", stored / 1e9, 2 * values / 1e9
