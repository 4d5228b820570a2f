"""From words to the tokens that spell them, and from a vocabulary to its whole words."""

import json
import re
import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

import regex
from tokenizers import Tokenizer

from wordtrace.errors import WordtraceError
from wordtrace.study.section import Spelling

BATCH = 4096
LEAD_IN = "the"
#: The letters of scripts that put no spaces between words.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
# A word of those scripts is spelled after the first of these that it does not fuse with.
UNSPACED_LEAD_INS = ("the。", "the 1")
UNKNOWN = "\U0010ffff"  # A noncharacter, so that no vocabulary has it.
SPACES = ("Ġ", "▁", " ")
WORD = re.compile(r"[^\W_]+(?:[-'’_][^\W_]+)*")
is_unspaced = regex.compile(UNSPACED).search


class Spelled(NamedTuple):
    ids: tuple[int, ...]
    tokens: tuple[str, ...]


class Speller:
    def __init__(self, json_text: str) -> None:
        try:
            self._original = Tokenizer.from_str(json_text)
        except Exception as error:  # The tokenizers library raises nothing narrower.
            raise WordtraceError(f"The tokenizer cannot be read: {error}") from None
        self._original.no_truncation()
        self._original.no_padding()
        description = json.loads(self._original.to_str())
        self._ids: dict[str, int] = self._original.get_vocab()
        self._added = {token["content"] for token in description["added_tokens"]}
        self._special = {t["content"] for t in description["added_tokens"] if t["special"]}
        unknown = _ensure_unknown(description["model"])
        self._ids.pop(unknown, None)
        # The stand-in can shift the ids of added tokens, so ids are looked up by token.
        self._encoder = Tokenizer.from_str(json.dumps(description))
        self._tokens = {index: token for token, index in self._encoder.get_vocab().items()}

    def spell(self, words: Sequence[str], spelling: Spelling) -> dict[str, Spelled]:
        """The tokens of each word or phrase that the tokenizer can spell in full."""
        spelled = self._spell(words, spelling)
        decomposed = {
            word: other
            for word in words
            if (other := unicodedata.normalize("NFD", word)) != word
            and (word not in spelled or len(spelled[word].ids) > 1)
        }
        others = self._spell(list(decomposed.values()), spelling)
        for word, other in decomposed.items():
            if other in others and (word not in spelled or len(others[other].ids) == 1):
                spelled[word] = others[other]
        return {word: spelled[word] for word in words if word in spelled}

    def whole_words(self, limit: int | None = None) -> list[str]:
        """In id order, the words that are one token in running text.

        A tokenizer cannot tell a word from the start of a longer one, such as "inc".
        """
        ids = sorted(index for token, index in self._ids.items() if token not in self._special)
        words: dict[str, None] = {}
        for at in range(0, len(ids), BATCH):
            if limit is not None and len(words) >= limit:
                break
            batch = ids[at : at + BATCH]
            texts = self._original.decode_batch([[index] for index in batch])
            texts = [unicodedata.normalize("NFC", text.strip(" ▁")) for text in texts]
            candidates = [pair for pair in zip(batch, texts, strict=True) if _is_word(pair[1])]
            spelled = self.spell([text for _, text in candidates], "running-text")
            words |= {t: None for i, t in candidates if t in spelled and spelled[t].ids == (i,)}
        return list(words)[:limit]

    def _spell(self, words: Sequence[str], spelling: Spelling) -> dict[str, Spelled]:
        if spelling == "bare":
            return self._after("", words)[0]
        spelled: dict[str, Spelled] = {}
        unspaced = [word for word in words if not word.isascii() and is_unspaced(word)]
        for lead_in in UNSPACED_LEAD_INS:
            found, unspaced = self._after(lead_in, unspaced)
            spelled |= found
        # The vocabulary of a segmented text may know those words only after a space.
        found, fused = self._after(f"{LEAD_IN} ", [word for word in words if word not in spelled])
        # Some vocabularies have tokens such as "the same", and some do not split at spaces.
        spelled |= found | self._after(" ", fused)[0]
        return spelled | self._after("", [word for word in fused if word not in spelled])[0]

    def _after(self, prefix: str, words: Sequence[str]) -> tuple[dict[str, Spelled], list[str]]:
        """Spell words that follow a prefix, and list those whose tokens fuse with it."""
        spelled, fused = {}, []
        prefix_ids = self._encoder.encode(prefix.strip(), add_special_tokens=False).ids
        words = [word for word in words if word.isascii() or not re.search("[\ud800-\udfff]", word)]
        for at in range(0, len(words), BATCH):
            batch = words[at : at + BATCH]
            texts = [prefix + word for word in batch]
            encodings = self._encoder.encode_batch(texts, add_special_tokens=False)
            for word, encoding in zip(batch, encodings, strict=True):
                ids, skip = encoding.ids, len(prefix_ids)
                if ids[:skip] != prefix_ids or (skip and len(ids) == skip):
                    fused.append(word)
                    continue
                tokens = self._without_lone_spaces([self._tokens[index] for index in ids[skip:]])
                known = tokens and all(token in self._ids for token in tokens)
                if known and word.strip() and _covers(encoding.offsets[skip:], len(prefix), word):
                    spelled[word] = Spelled(tuple(self._ids[t] for t in tokens), tuple(tokens))
        return spelled, fused

    def _without_lone_spaces(self, tokens: list[str]) -> list[str]:
        """An added token does not take in the space before it, as other words do."""
        return [
            token
            for token, following in zip(tokens, [*tokens[1:], None], strict=False)
            if token not in SPACES or following not in self._added
        ]


def _ensure_unknown(model: dict[str, Any]) -> str:
    """Return the unknown token. Without one a model drops characters or fails, so add one."""
    vocab = model["vocab"]
    if model["type"] == "Unigram":
        if model["unk_id"] is None:
            model["unk_id"] = len(vocab)
            vocab.append([UNKNOWN, 0.0])
        return vocab[model["unk_id"]][0]
    if model["type"] == "BPE":
        model["dropout"] = None
    if model["unk_token"] not in vocab:
        model["unk_token"] = UNKNOWN
        vocab[UNKNOWN] = 2**31
    return model["unk_token"]


def _covers(spans: list[tuple[int, int]], start: int, word: str) -> bool:
    """Whether every letter, digit and sign is in a token. Accents may be normalized away."""
    covered = {at for first, last in spans for at in range(first, last)}
    return all(
        at in covered or unicodedata.category(character)[0] in "MZC"
        for at, character in enumerate(word, start)
    )


def _is_word(text: str) -> bool:
    letters = "".join(c for c in text if not unicodedata.category(c).startswith("M"))
    initial = len(text) == 1 and text.isascii() and text not in "aiI"
    return bool(WORD.fullmatch(letters)) and any(map(str.isalpha, letters)) and not initial
