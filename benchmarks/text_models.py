"""Contextual vectors beside minicons, and PPMI beside a plain script, with equal results.

Contextual vectors use Pythia-70M, loaded before the clock starts, and the Lee corpus of news
stories that comes with gensim, with a sentence on each line. The PPMI text is made up.
"""

import re
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import KeyedVectors
from gensim.test.utils import datapath
from huggingface_hub import snapshot_download
from minicons.cwe import CWE
from scipy.sparse import csr_array
from scipy.sparse.linalg import svds

from wordtrace.ingest.text.backbone import load_backbone
from wordtrace.ingest.text.contexts import Context, word_contexts
from wordtrace.ingest.text.contextual import read_layers
from wordtrace.ingest.text.ppmi import train_ppmi

WORDS = (Path(__file__).resolve().parents[1] / "demo" / "words.txt").read_text().split()
BATCH = 32
TOKENS, VOCABULARY, WINDOW, WIDTH = 3_000_000, 20_000, 3, 100


def run() -> Iterator[tuple[str, str, float, float]]:
    """Yield the job, the peer, our seconds and the peer's seconds."""
    with tempfile.TemporaryDirectory() as scratch:
        yield from contextual(Path(scratch))
        yield ppmi(Path(scratch))


def contextual(scratch: Path) -> Iterator[tuple[str, str, float, float]]:
    files = ["config.json", "tokenizer*.json", "model.safetensors"]
    folder = Path(snapshot_download("EleutherAI/pythia-70m", allow_patterns=files))
    model, peer = load_backbone(folder), CWE(str(folder))
    peer.model.float()
    tokenizer = (folder / "tokenizer.json").read_text("utf-8")
    contexts = news_contexts(scratch / "lee.txt")
    read_layers(model, tokenizer, dict(list(contexts.items())[:1]), [1])
    depth, count = model.config.num_hidden_layers, sum(map(len, contexts.values()))
    for what, layers in (("every layer", list(range(depth + 1))), ("layer 3", [3])):
        ours, seconds = seconds_for(read_layers, model, tokenizer, contexts, layers)
        theirs, peer_seconds = seconds_for(in_batches, peer, contexts, layers)
        for layer, expected in zip(layers, theirs, strict=True):
            np.testing.assert_allclose(ours[layer], expected, atol=1e-3 * np.abs(expected).max())
        job = f"{what} of Pythia-70M, {count:,} contexts from a text"
        yield job, f"minicons, batches of {BATCH}", seconds, peer_seconds


def news_contexts(text: Path) -> dict[str, list[Context]]:
    """Those that minicons can take: it looks for the word's tokens, with a space before them."""
    stories = re.sub(" +", " ", Path(datapath("lee_background.cor")).read_text("utf-8"))
    text.write_text(re.sub(r'(?<=[.?!]) (?=[A-Z"])', "\n", stories), "utf-8")
    return {
        word: plain
        for word, found in word_contexts(WORDS, text=[text]).items()
        if (plain := [c for c in found if c.text.count(word) == 1 and spaced(c, word)])
    }


def spaced(context: Context, word: str) -> bool:
    return context.text[context.start - 1 : context.end] == f" {word}"


def in_batches(peer: CWE, contexts: dict[str, list[Context]], layers: list[int]) -> np.ndarray:
    """Layers × words × dimensions."""
    every = [(c.text, (c.start, c.end)) for found in contexts.values() for c in found]
    batches = [
        np.stack(peer.extract_representation(every[at : at + BATCH], layer=layers))
        for at in range(0, len(every), BATCH)
    ]
    ends = np.cumsum([len(found) for found in contexts.values()])[:-1]
    return np.stack([part.mean(1) for part in np.split(np.concatenate(batches, 1), ends, 1)], 1)


def ppmi(scratch: Path) -> tuple[str, str, float, float]:
    text, out = scratch / "zipf.txt", scratch / "ppmi.bin"
    weights = 1 / np.arange(1, 2 * VOCABULARY)
    ranks = np.random.default_rng(0).choice(len(weights), TOKENS, p=weights / weights.sum())
    np.savetxt(text, ranks.reshape(-1, 20), fmt="w%d")
    _, seconds = seconds_for(
        train_ppmi, [text], out, vocabulary=VOCABULARY, window=WINDOW, width=WIDTH
    )
    peer, peer_seconds = seconds_for(plain_ppmi, text)
    # Dot products, since the SVD leaves signs open.
    ours, peer = KeyedVectors.load_word2vec_format(out, binary=True).vectors[::10], peer[::10]
    products = peer @ peer.T
    np.testing.assert_allclose(ours @ ours.T, products, atol=1e-3 * products.max())
    job = f"PPMI, {TOKENS:,} tokens, {VOCABULARY:,} words, {WIDTH} dimensions"
    return job, "Counter and scipy.sparse.linalg.svds", seconds, peer_seconds


def plain_ppmi(text: Path) -> np.ndarray:
    lines = [line.split() for line in text.read_text().lower().splitlines()]
    frequent = Counter(word for line in lines for word in line).most_common(VOCABULARY)
    index = {word: i for i, (word, _) in enumerate(frequent)}
    pairs: Counter[tuple[int, int]] = Counter()
    for line in lines:
        ids = [index.get(word, -1) for word in line]
        for distance in range(1, WINDOW + 1):
            pairs.update(zip(ids, ids[distance:], strict=False))
    rows, columns = np.array(list(pairs)).T + 1
    counts = csr_array((np.array(list(pairs.values()), float), (rows, columns)))[1:, 1:]
    counts = (counts + counts.T).tocoo()
    totals = counts.sum(axis=1)
    pmi = np.log(counts.data * totals.sum() / (totals[counts.row] * totals[counts.col]))
    matrix = csr_array((pmi.clip(0), counts.coords))
    matrix.eliminate_zeros()
    u, s, _ = svds(matrix, WIDTH, rng=0)
    return u * s


def seconds_for(function: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - start


if __name__ == "__main__":
    for job, peer, ours, theirs in run():
        print(f"{job}: {ours:.1f} s; {peer}: {theirs:.1f} s ({theirs / ours:.1f}×)")
