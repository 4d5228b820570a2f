"""word2vec through gensim, with snapshots along the way."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Literal

import numpy as np

from wordtrace.base.extras import require
from wordtrace.base.progress import bar
from wordtrace.errors import WordtraceError
from wordtrace.ingest.text import corpus
from wordtrace.ingest.text.binary import write_vectors

STEP_WORDS = 1_000


def train_word2vec(
    paths: Sequence[Path],
    out: Path,
    *,
    algorithm: Literal["cbow", "skip-gram"] = "skip-gram",
    vocabulary: int = 100_000,
    window: int = 5,
    width: int = 100,
    epochs: int = 5,
    min_count: int = 5,
    snapshots: int = 20,
    seed: int = 0,
    lowercase: bool = True,
    encoding: str | None = None,
) -> dict[int, int]:
    """Write `out/step{N}.bin` for each snapshot, and return the words read by each such step.

    A step is a batch of lines with up to `STEP_WORDS` words. Training uses one thread, which is
    what makes it reproducible, and the number of snapshots has no effect on it.
    """
    gensim = require("gensim.models.word2vec", "word2vec")
    counts = corpus.frequent_words(paths, vocabulary, lowercase=lowercase, encoding=encoding)
    if sum(count >= min_count for count in counts.values()) < 2:
        raise WordtraceError(
            f"{corpus.named(paths)}: fewer than two words occur {min_count} times. "
            "Give more text, or lower `min_count:` in study.yml."
        )
    model = gensim.Word2Vec(
        vector_size=width, window=window, min_count=min_count, seed=seed, sorted_vocab=0, workers=1
    )
    model.build_vocab_from_freq(counts)

    def epoch() -> Iterator[list[list[str]]]:
        lines = corpus.sentences(paths, STEP_WORDS, lowercase=lowercase, encoding=encoding)
        return corpus.batched(lines, STEP_WORDS)

    sizes = [sum(map(len, batch)) for batch in epoch()]
    seen = np.cumsum([0, *sizes * epochs])
    rates = np.interp(seen, [0, seen[-1]], [model.alpha, model.min_alpha])
    saved = {step: int(seen[step]) for step in log_steps(len(seen) - 1, snapshots)}
    work, context = np.zeros((2, width), np.float32)

    write_vectors(out / "step0.bin", model.wv.index_to_key, model.wv.vectors)
    batches = chain.from_iterable(epoch() for _ in range(epochs))
    for step, batch in enumerate(bar("word2vec", iterable=batches, total=len(seen) - 1), start=1):
        if algorithm == "skip-gram":
            gensim.train_batch_sg(model, batch, rates[step - 1], work, False)
        else:
            gensim.train_batch_cbow(model, batch, rates[step - 1], work, context, False)
        if step in saved:
            write_vectors(out / f"step{step}.bin", model.wv.index_to_key, model.wv.vectors)
    return saved


def log_steps(last: int, count: int) -> list[int]:
    """`count` steps, as far as there are that many: 0, then evenly in log scale up to `last`."""
    points = np.geomspace(last, 1, max(min(count - 1, last), 1))[::-1]
    return [0, *(max(round(point), least) for least, point in enumerate(points, start=1))]
