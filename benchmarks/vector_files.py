"""Read 1,400 words from a made-up GloVe text file, beside gensim's load_word2vec_format."""

import argparse
import multiprocessing
import re
import resource
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from wordtrace.ingest.files.vectors import FoundVectors, read_vectors


def write_glove(path: Path, rows: int, width: int) -> None:
    """Every line is a different stretch of one long run of numbers, written as GloVe does."""
    random = np.random.default_rng(0)
    numbers = [b" %.5g" % value for value in random.normal(0, 0.4, rows + width)]
    text, offsets = b"".join(numbers), np.cumsum([0, *map(len, numbers)]).tolist()
    with path.open("wb") as file:
        for row in range(rows):
            file.write(b"word%d%b\n" % (row, text[offsets[row] : offsets[row + width]]))


def peak_megabytes() -> float:
    # On Linux, ru_maxrss includes the peak of the process that started this one.
    status = Path("/proc/self/status")
    if status.exists() and (peak := re.search(r"VmHWM:\s*(\d+) kB", status.read_text())):
        return int(peak[1]) * 1024 / 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def read_ours(path: Path, words: list[str]) -> tuple[FoundVectors, float, float]:
    start = time.perf_counter()
    found = read_vectors(lambda: path.open("rb"), path.name, words, spelling="bare")
    return found, time.perf_counter() - start, peak_megabytes()


def run(
    rows: int = 400_000, width: int = 300, n_words: int = 1_400
) -> Iterator[tuple[str, str, float, float]]:
    """Yield the job, the peer, our seconds and the peer's. Each side uses one thread."""
    from gensim.models import KeyedVectors

    words = [f"word{row}" for row in np.random.default_rng(1).choice(rows, n_words, replace=False)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "made-up-glove.txt"
        write_glove(path, rows, width)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            found, seconds, megabytes = pool.submit(read_ours, path, words).result()
        start = time.perf_counter()
        expected = KeyedVectors.load_word2vec_format(str(path), no_header=True)[words]
        peer_seconds = time.perf_counter() - start
    if found.words != words or found.values.tobytes() != expected.tobytes():
        raise AssertionError("the vectors differ from gensim's")
    job = (
        f"{n_words:,} words from a made-up {rows:,} × {width} GloVe file ({megabytes:.0f} MB peak)"
    )
    yield job, "gensim load_word2vec_format", seconds, peer_seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=400_000)
    for job, peer, ours, theirs in run(parser.parse_args().rows):
        print(f"{job}: {ours:.2f} s; {peer}: {theirs:.2f} s; {theirs / ours:.0f}×")
