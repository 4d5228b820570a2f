"""Surprisal beside minicons in batches of 32, on the same contexts and the same loaded model.

The text is the Lee corpus of news stories that comes with gensim, with a sentence on each line.
"""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from gensim.test.utils import datapath
from huggingface_hub import snapshot_download
from minicons.scorer import IncrementalLMScorer, MaskedLMScorer
from timing import Result, Stopwatch
from transformers import AutoTokenizer

from wordtrace.ingest.text.contexts import Context
from wordtrace.ingest.text.surprisal import word_surprisals
from wordtrace.ingest.text.surprisal_contexts import sample_contexts
from wordtrace.ingest.text.surprisal_model import load_language_model

WORDS = (Path(__file__).resolve().parents[1] / "demo" / "words.txt").read_text().split()
# The larger models get fewer contexts for each word, so that the peer ends within a minute or so.
PER_WORD = {
    "EleutherAI/pythia-70m": 32,
    "openai-community/gpt2": 8,
    "google-bert/bert-base-uncased": 4,
}
BATCH, BLANK = 32, "xxblankxx"


def run() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as scratch:
        text = Path(scratch) / "lee.txt"
        stories = Path(datapath("lee_background.cor")).read_text("utf-8")
        text.write_text(
            re.sub(r"(?<=[.?!]) +(?=[A-Z\"])", "\n", re.sub(" +", " ", stories)), "utf-8"
        )
        for name, per_word in PER_WORD.items():
            yield race(name, sample_contexts(WORDS, [text], per_word=per_word).contexts)


def race(name: str, sampled: dict[str, list[Context]]) -> Result:
    files = ["config.json", "tokenizer*.json", "model.safetensors"]
    folder = Path(snapshot_download(name, allow_patterns=files))
    model, tokenizer = load_language_model(folder), AutoTokenizer.from_pretrained(folder)
    description, causal = tokenizer.backend_tokenizer.to_str(), model.can_generate()
    # minicons puts a space before the word, and its cloze scores are for words of one token.
    contexts = {
        word: spaced
        for word, found in sampled.items()
        if (spaced := [c for c in found if re.fullmatch(r" \w+[ .,]", around(c))])
        and (causal or len(tokenizer.tokenize(word)) == 1)
    }
    every = [context for found in contexts.values() for context in found]
    scorer = (IncrementalLMScorer if causal else MaskedLMScorer)(model, tokenizer=tokenizer)

    word_surprisals(model, description, {"warming up": every[:1]})
    with Stopwatch() as ours:
        found = word_surprisals(model, description, contexts)
    with Stopwatch() as peer:
        batches = (every[start : start + BATCH] for start in range(0, len(every), BATCH))
        bits = [b for batch in batches for b in (next_word if causal else cloze)(scorer, batch)]
    means = [np.mean(part) for part in np.split(bits, np.cumsum(found.n_contexts)[:-1])]
    np.testing.assert_allclose(found.surprisal, means, rtol=0, atol=0.02)
    job = f"surprisal, {name.partition('/')[2]}, {len(every):,} contexts"
    return job, f"minicons, batches of {BATCH}", ours.seconds, peer.seconds


def around(context: Context) -> str:
    return context.text[context.start - 1 : context.end + 1]


def next_word(scorer: Any, batch: list[Context]) -> list[float]:
    before = [text[: start - 1] for text, start, _ in batch]
    words = [text[start:end] for text, start, end in batch]
    return scorer.conditional_score(
        before, words, reduction=lambda x: -x.sum().item(), base_two=True
    )


def cloze(scorer: Any, batch: list[Context]) -> list[float]:
    blanked = [(text[:start] + BLANK + text[end:], BLANK) for text, start, end in batch]
    ids = scorer.tokenizer.convert_tokens_to_ids([c.text[c.start : c.end].lower() for c in batch])
    return (-scorer.cloze_distribution(blanked)[range(len(batch)), ids] / np.log(2)).tolist()
