"""What two sides share: every token of one tokenizer, or else whole words."""

from collections import Counter
from typing import Literal, NamedTuple

import numpy as np
from tokenizers import decoders

from wordtrace.commands.diff.sides import ModelSide, Side
from wordtrace.errors import WordtraceError
from wordtrace.udfs.arrays import Array

SAME_TOKENIZER = 0.9  # The least share of the smaller vocabulary that the larger has too.
JOINED = "##"  # As in BERT, this marks a token that follows no space.
NAME_TOKENIZER = "Name its folder or repository with --tokenizer."


class Matched(NamedTuple):
    """The first four fields have an entry for each token or word."""

    words: list[str]
    tokens: list[str]
    before: Array  # A row that a side lacks is NaN.
    after: Array
    unit: Literal["token", "word"]
    only: tuple[list[str], list[str]]  # What each side alone has.
    added: frozenset[str] = frozenset()  # Special tokens, and those that a user added.
    borrower: str | None = None  # The side that was read with the other's tokenizer.


def match(a: Side, b: Side) -> Matched:
    borrower = None
    for side, other in ((a, b), (b, a)):
        if isinstance(side, ModelSide) and not side.tokenizer:
            if not (isinstance(other, ModelSide) and other.tokenizer):
                raise WordtraceError(f"{side.name} has no tokenizer. {NAME_TOKENIZER}")
            side.tokenizer, borrower = other.tokenizer, side.name
    if isinstance(a, ModelSide) and isinstance(b, ModelSide):
        common = len(a.ids.keys() & b.ids.keys())
        own = [len(side.ids) - len(side.added) for side in (a, b)]
        if common >= SAME_TOKENIZER * min(own):
            return _by_token(a, b)._replace(borrower=borrower)
    return _by_word(a, b)


def _by_word(a: Side, b: Side) -> Matched:
    in_a, in_b = dict.fromkeys(a.whole_words()), dict.fromkeys(b.whole_words())
    words = [word for word in in_a if word in in_b]
    if not words:
        raise WordtraceError(f"{a.name} and {b.name} have no word in common.")
    only = [w for w in in_a if w not in in_b], [w for w in in_b if w not in in_a]
    return Matched(words, words, a.word_vectors(words), b.word_vectors(words), "word", only)


def _by_token(a: ModelSide, b: ModelSide) -> Matched:
    everything, added = list(b.ids | a.ids), a.added | b.added
    word_of = dict(zip(everything, readable(everything, added), strict=True))
    only_a = [word_of[token] for token in a.ids if token not in b.ids]
    only_b = [word_of[token] for token in b.ids if token not in a.ids]
    # A token that was added since takes over a spare row, where the matrix had one for its id.
    same_ids = all(b.ids.get(token, index) == index for token, index in a.ids.items())
    last = max(a.ids.values())
    new = {token: index for token, index in b.ids.items() if same_ids and index > last}
    ids = {token: index for token, index in a.ids.items() if token in b.ids} | new
    after = b.token_vectors([b.ids[token] for token in ids])  # First, as it may need a copy.
    before = a.token_vectors(list(ids.values()))
    words, named = [word_of[token] for token in ids], frozenset(word_of[t] for t in added)
    return Matched(words, list(ids), before, after, "token", (only_a, only_b), named)


def readable(tokens: list[str], added: set[str]) -> list[str]:
    """A distinct text for each token: `king` in running text, and `##king` after no space."""
    starts = Counter(token[:1] for token in tokens)
    mark = max("Ġ▁", key=starts.__getitem__)
    if starts[mark] < len(tokens) / 50:
        return tokens
    decode = decoders.ByteLevel().decode

    def text_of(token: str) -> str:
        text = decode([token]) if mark == "Ġ" else token.replace(mark, " ")
        if token in added or "\ufffd" in text:  # Part of a character has no text.
            return token
        if text.isspace():
            return text
        return text[1:] if text.startswith(" ") else JOINED + text

    texts = np.array([text_of(token) for token in tokens], object)
    raw = np.array(tokens, object)
    while len(counts := Counter(texts)) < len(texts):
        clashes = np.array([counts[text] > 1 for text in texts])
        texts[clashes] = raw[clashes]
    return texts.tolist()
