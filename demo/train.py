"""Remake demo/checkpoints: train three tiny GPT-NeoX models on WordNet's glosses.

Needs Debian's wordnet-base and the `torch` and `word2vec` extras. It uses one core.
"""

import argparse
import gzip
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from gensim.models import KeyedVectors
from gensim.test.utils import datapath
from safetensors.numpy import save_file
from threadpoolctl import threadpool_limits
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
from transformers import GPTNeoXConfig, GPTNeoXModel
from wordnet import everyday_words, write_corpus

from wordtrace.ingest.text import corpus
from wordtrace.ingest.text.ppmi import train_ppmi

HERE = Path(__file__).resolve().parent
WIDTHS = (16, 32, 64)
STEPS = (0, 1, 2, 4, 8, 16, 32, 64, 128, 256, 400, 600, 1000, 1500, 2200, 3000)
BATCH, LENGTH = 128, 16
TRAINED_WORDS, KEPT_WORDS, SAMPLED_WORDS = 12_000, 2_000, 256
SUBSAMPLING, LEARNING_RATE = 2e-4, 5e-3
PPMI_WIDTH = 50
UNKNOWN = "[UNK]"


def wordsim_words() -> list[str]:
    lines = Path(datapath("wordsim353.tsv")).read_text(encoding="utf-8").lower().splitlines()
    return [word for line in lines if line[0] != "#" for word in line.split("\t")[:2]]


def choose_words(counts: dict[str, int], wordnet: Path) -> tuple[list[str], list[str]]:
    """The words to train and the words to keep, each with the most frequent first."""
    wanted = wordsim_words() + (HERE / "words.txt").read_text(encoding="utf-8").split()
    trained = set(list(counts)[:TRAINED_WORDS]) | (set(wanted) & set(counts))
    candidates = dict.fromkeys(w for w in wanted + everyday_words(wordnet) if w in trained)
    kept = set(list(candidates)[:KEPT_WORDS])
    return [w for w in counts if w in trained], [w for w in counts if w in kept]


def batches(lines: list[np.ndarray], counts: np.ndarray) -> Iterator[torch.Tensor]:
    """Endless batches of shuffled lines, with frequent words thinned as word2vec thins them."""
    random = np.random.default_rng(0)
    keep = np.sqrt(SUBSAMPLING * counts.sum() / counts)
    size = BATCH * (LENGTH + 1)
    while True:
        ids = np.concatenate([lines[i] for i in random.permutation(len(lines))])
        ids = ids[random.random(len(ids)) < keep[ids]]
        rows = ids[: len(ids) // size * size].reshape(-1, LENGTH + 1)
        yield from torch.from_numpy(random.permutation(rows)).split(BATCH)


def train(config: GPTNeoXConfig, lines: list[np.ndarray]) -> Iterator[tuple[int, np.ndarray]]:
    """Predict each next word among sampled ones. Yields the input embeddings at `STEPS`."""
    torch.manual_seed(config.hidden_size)
    model = GPTNeoXModel(config)
    embeddings = model.get_input_embeddings()
    optimizer = torch.optim.AdamW(model.parameters(), lr=LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.1, STEPS[-1])
    counts = np.bincount(np.concatenate(lines))
    for step, batch in enumerate(batches(lines, counts)):
        if step in STEPS:
            yield step, embeddings.weight.detach().numpy()
        if step == STEPS[-1]:
            return
        hidden = model(batch[:, :-1], use_cache=False).last_hidden_state.flatten(0, 1)
        targets = batch[:, 1:].flatten()
        sampled = targets[torch.randperm(len(targets))[:SAMPLED_WORDS]]
        right = (hidden * embeddings(targets)).sum(1, keepdim=True)
        logits = torch.cat([right, hidden @ embeddings(sampled).T], dim=1)
        loss = torch.nn.functional.cross_entropy(logits, torch.zeros_like(targets))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()


def write_model(
    folder: Path, width: int, lines: list[np.ndarray], ids: dict[str, int], kept: list[str]
) -> None:
    config = GPTNeoXConfig(
        vocab_size=len(ids),
        hidden_size=width,
        intermediate_size=4 * width,
        num_hidden_layers=1,
        num_attention_heads=2,
        max_position_embeddings=LENGTH,
        tie_word_embeddings=True,
        bos_token_id=None,
        eos_token_id=None,
    )
    tokens = [UNKNOWN, *kept]
    rows = [ids[token] for token in tokens]
    shutil.rmtree(folder, ignore_errors=True)
    for step, embeddings in train(config, lines):
        (folder / f"step{step}").mkdir(parents=True)
        weights = {"gpt_neox.embed_in.weight": embeddings[rows].astype(np.float16)}
        save_file(weights, folder / f"step{step}" / "model.safetensors")
        print(f"{folder.name}: step {step}", flush=True)

    config.vocab_size = len(tokens)
    config.save_pretrained(folder)
    tokenizer = Tokenizer(models.WordLevel({t: i for i, t in enumerate(tokens)}, UNKNOWN))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)


def write_ppmi(text: Path, vocabulary: int, kept: list[str], out: Path) -> None:
    binary = text.with_suffix(".bin")
    train_ppmi([text], binary, vocabulary=vocabulary, width=PPMI_WIDTH)
    vectors = KeyedVectors.load_word2vec_format(binary, binary=True)
    lines = (" ".join([word, *(f"{x:.4g}" for x in vectors[word])]) + "\n" for word in kept)
    out.write_bytes(gzip.compress("".join(lines).encode(), mtime=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"))
    parser.add_argument("--out", type=Path, default=HERE / "checkpoints")
    parser.add_argument("--corpus", type=Path, metavar="FILE", help="only write the text to FILE")
    options = parser.parse_args()
    if not (options.wordnet / "data.noun").is_file():
        parser.error(f"no WordNet in {options.wordnet}. Install wordnet-base, or set --wordnet.")
    if options.corpus:
        write_corpus(options.wordnet, options.corpus)
        return

    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        text = Path(scratch) / "wordnet.txt"
        write_corpus(options.wordnet, text)
        counts = corpus.frequent_words([text], 1_000_000)
        trained, kept = choose_words(counts, options.wordnet)
        ids = {word: i for i, word in enumerate([UNKNOWN, *trained])}
        lines = [np.array([ids.get(w, 0) for w in line]) for line in corpus.sentences([text], 1000)]
        for width in WIDTHS:
            write_model(options.out / f"tiny-{width}", width, lines, ids, kept)
        write_ppmi(text, len(counts), kept, options.out / "ppmi.txt.gz")


if __name__ == "__main__":
    main()
