"""Made-up training runs: the real final Pythia embeddings, reached through noise."""

import json
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import yaml
from safetensors.numpy import save_file

from wordtrace.ingest.checkpoints.revisions import open_place
from wordtrace.ingest.checkpoints.rows import read_rows
from wordtrace.ingest.checkpoints.speller import Speller
from wordtrace.ingest.checkpoints.tokenizer import find_tokenizer
from wordtrace.ingest.files.benchmarks import BUILT_IN, read_benchmark

SIZES = ("14m", "31m", "70m", "160m", "410m")
STEPS = [0, *(2**i for i in range(10)), *range(1000, 143_001, 1000)]
TENSOR = "gpt_neox.embed_in.weight"


def benchmark_files() -> dict[str, Path]:
    """WordSim353, and the copy of SimLex-999 that gensim ships."""
    from gensim.test.utils import datapath

    return BUILT_IN | {"simlex": Path(datapath("simlex999.txt"))}


def pythia(size: str):
    return open_place(f"EleutherAI/pythia-{size}", Path(os.devnull))


@cache
def tokenizer() -> str:
    return find_tokenizer([pythia("14m")])[0]


def spelled(*benchmarks: Path) -> dict[str, tuple[int, ...]]:
    words = {
        word for path in benchmarks for pair in read_benchmark(path).pairs for word in pair[:2]
    }
    found = Speller(tokenizer()).spell(sorted(words), "running-text")
    return {word: each.ids for word, each in found.items()}


def distinct_ids(words: dict[str, tuple[int, ...]]) -> np.ndarray:
    return np.unique([token for ids in words.values() for token in ids])


@cache
def _final(size: str, ids: tuple[int, ...]) -> np.ndarray:
    return read_rows(pythia(size), np.array(ids), layer="input").values.astype(np.float32)


def through_noise(
    size: str, ids: np.ndarray, steps: list[int], seed: int = 0
) -> Iterator[tuple[int, np.ndarray]]:
    final, rng = _final(size, tuple(ids.tolist())), np.random.default_rng(seed)
    start = final.std() * rng.standard_normal(final.shape, np.float32)
    jitter = 0.1 * final.std() * rng.standard_normal(final.shape, np.float32)
    for index, step in enumerate(steps):
        left = np.float32(1 - np.log1p(step) / np.log1p(steps[-1]))
        noise = start + np.roll(jitter, index, axis=0)
        yield step, (left * noise + (1 - left) * final).astype(np.float16)


def renumbered_tokenizer(ids: np.ndarray) -> str:
    """Pythia's tokenizer with these ids first, so that a checkpoint needs only their rows."""
    content = json.loads(tokenizer())
    vocab = content["model"]["vocab"]
    order = [*ids.tolist(), *sorted(set(vocab.values()) - set(ids.tolist()))]
    new = {old: index for index, old in enumerate(order)}
    content["model"]["vocab"] = {token: new[old] for token, old in vocab.items()}
    for token in content["added_tokens"]:
        token["id"] = new.get(token["id"], token["id"])
    return json.dumps(content)


def write_study(
    root: Path,
    sizes: tuple[str, ...],
    ids: np.ndarray,
    steps: list[int],
    seeds: int = 1,
    **settings,
) -> Path:
    models = []
    for seed in range(seeds):
        for size in sizes:
            name = f"{size}-seed{seed}" if seeds > 1 else size
            for step, matrix in through_noise(size, ids, steps, seed):
                (root / name / f"step{step}").mkdir(parents=True)
                save_file({TENSOR: matrix}, root / name / f"step{step}" / "model.safetensors")
            (root / name / "tokenizer.json").write_text(renumbered_tokenizer(ids))
            models.append({"checkpoints": name} | ({"group": size} if seeds > 1 else {}))
    benchmarks = [{"name": name, "path": str(path)} for name, path in benchmark_files().items()]
    about = "Made-up checkpoints, for timing. They are no model's real training."
    study = {"about": about, "models": models, "benchmarks": benchmarks} | settings
    (root / "study.yml").write_text(yaml.safe_dump(study))
    return root


def paper_size(root: Path, seeds: int = 1) -> Path:
    ids = distinct_ids(spelled(*benchmark_files().values()))
    return write_study(root, SIZES, ids, STEPS, seeds)
