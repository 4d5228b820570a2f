"""The shipped checkpoints, read without wordtrace's ingest."""

from pathlib import Path

import numpy as np
import pytest
from gensim.test.utils import datapath
from safetensors.numpy import load_file
from scipy.stats import kendalltau
from tokenizers import Tokenizer

DEMO = Path(__file__).resolve().parents[2] / "demo"


def test_the_demo_is_small():
    assert sum(p.stat().st_size for p in (DEMO / "checkpoints").rglob("*.*")) <= 12_000_000


@pytest.mark.parametrize("width", [16, 32, 64])
def test_a_model_starts_at_chance_and_learns_wordsim353(width):
    folder = DEMO / "checkpoints" / f"tiny-{width}"
    ids = Tokenizer.from_file(str(folder / "tokenizer.json")).get_vocab()
    assert set((DEMO / "words.txt").read_text().split()) <= set(ids)
    lines = Path(datapath("wordsim353.tsv")).read_text().lower().splitlines()[2:]
    pairs = [(ids[a], ids[b], float(s)) for a, b, s in map(str.split, lines) if a in ids]
    first, second, scores = map(list, zip(*pairs, strict=True))

    def tau(step):
        (rows,) = load_file(folder / f"step{step}" / "model.safetensors").values()
        assert rows.shape == (len(ids), width)
        rows = rows / np.linalg.norm(rows.astype(float), axis=1, keepdims=True)
        return kendalltau((rows[first] * rows[second]).sum(1), scores).statistic

    assert abs(tau(0)) < 0.1
    assert tau(3000) > 0.35
