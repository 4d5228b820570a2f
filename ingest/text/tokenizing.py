"""Contexts as a model takes them: in tokens, and no longer than it can read."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from tokenizers import Tokenizer

from wordtrace.errors import WordtraceError

MOST_PADDING = 0.1  # The share of a batch's length that its shortest passage may lack.


class Passage(NamedTuple):
    """A tokenized context of the word in `row`, whose tokens are `ids[start:end]`."""

    row: int
    ids: np.ndarray
    start: int
    end: int


@lru_cache(maxsize=1)  # The checkpoints of a run mostly have one tokenizer.
def steady_tokenizer(tokenizer_json: str) -> Tokenizer:
    """Without the padding, truncation and dropout that it may have been trained with."""
    tokenizer = Tokenizer.from_str(tokenizer_json)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    if hasattr(tokenizer.model, "dropout"):
        tokenizer.model.dropout = None
    return tokenizer


def longest_input(model: Any) -> int | None:
    """How many tokens the model takes. RoBERTa's positions start after its padding index."""
    positions = getattr(model.config, "max_position_embeddings", None)
    table = getattr(getattr(model, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    return positions - padding - 1 if positions and padding is not None else positions


def cropped(passage: Passage, special: list[int], longest: int, word: str) -> Passage:
    """The `longest` tokens nearest the word, with the special tokens at the ends kept."""
    row, ids, start, end = passage
    positions = np.arange(len(ids))
    distance = np.maximum(start - positions, positions - end + 1).clip(0)
    distance[np.flatnonzero(special[: len(ids)])] = 0
    kept = np.sort(np.argsort(distance, kind="stable")[:longest])
    if np.count_nonzero(distance == 0) >= longest:
        raise WordtraceError(
            f'"{word}" is too long for a model that reads {longest} tokens. '
            "Take it out of study.yml."
        )
    new_start = int(np.searchsorted(kept, start))
    return Passage(row, ids[kept], new_start, new_start + end - start)
