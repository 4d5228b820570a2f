"""Each word's surprisal in its contexts, under a causal or masked language model."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import regex
from tokenizers import Tokenizer

from wordtrace.base.extras import require
from wordtrace.base.progress import bar
from wordtrace.errors import WordtraceError
from wordtrace.ingest.text.contexts import Context
from wordtrace.ingest.text.running import evaluating, forward, language_model
from wordtrace.ingest.text.tokenizing import (
    MOST_PADDING,
    Passage,
    cropped,
    longest_input,
    steady_tokenizer,
)

BATCH_TOKENS = 2_048
BATCH_SCORES = 256  # Each takes a float for every token of the vocabulary.
_MASK = regex.compile(r"[\[<]\|?mask\|?[\]>]", regex.IGNORECASE)


class Surprisals(NamedTuple):
    """One value for each word. Both kinds of bits are NaN where `n_contexts` is 0."""

    surprisal: np.ndarray
    n_contexts: np.ndarray
    chance: np.ndarray  # The surprisal under a uniform guess at each of the word's tokens.


class _Pass(NamedTuple):
    """The model's input, and the word's row, the position and the token of each score."""

    ids: np.ndarray
    scores: list[tuple[int, int, int]]


def word_surprisals(
    model: Any, tokenizer_json: str, contexts: Mapping[str, Sequence[Context]]
) -> Surprisals:
    """Mean surprisals in the order of `contexts`, computed on the model's device.

    The model may be in training, and wrapped by peft, DDP or torch.compile. It is left as it was.
    A context is left out where the tokenizer gives the word no known tokens of its own.
    """
    torch = require("torch", "torch")
    model = language_model(model)
    with evaluating(model):
        scorer = _Scorer(torch, model)
        passes, n_contexts = _passes(scorer, tokenizer_json, contexts)
        bits, n_tokens = np.zeros((2, len(contexts)))
        with bar("Surprisal", total=sum(len(each.ids) for each in passes), unit="tokens") as done:
            for batch in _batches(passes, MOST_PADDING if scorer.causal else 0):
                rows = [row for each in batch for row, _, _ in each.scores]
                np.add.at(bits, rows, scorer.bits(batch))
                np.add.at(n_tokens, rows, 1)
                done.update(sum(len(each.ids) for each in batch))
    divisor = np.where(n_contexts, n_contexts, np.nan)
    return Surprisals(bits / divisor, n_contexts, n_tokens / divisor * math.log2(scorer.vocabulary))


class _Scorer:
    """Runs a model, with its output layer at the scored positions alone."""

    def __init__(self, torch: Any, model: Any) -> None:
        self.torch, self.model = torch, model
        self.name = model.name_or_path or type(model).__name__
        self.causal = model.can_generate()
        self.longest = longest_input(model.base_model)
        first, other_ending = (
            self._logits(np.array([[5, 6, 7, last]]), [0], [2]).log_softmax(-1) for last in (8, 9)
        )
        self.vocabulary = first.shape[-1]
        rounding = max(0.01, 1000 * torch.finfo(model.dtype).eps)
        if self.causal and (first - other_ending).abs().max() > rounding:
            raise WordtraceError(
                f"{self.name} has a causal model's head, but sees the words that it is to predict. "
                "Load a masked model with AutoModelForMaskedLM."
            )

    def bits(self, batch: Sequence[_Pass]) -> np.ndarray:
        lines = [line for line, each in enumerate(batch) for _ in each.scores]
        _, positions, tokens = zip(*(score for each in batch for score in each.scores), strict=True)
        ids = np.zeros((len(batch), len(batch[0].ids)), np.int64)
        for line, each in zip(ids, batch, strict=True):
            line[: len(each.ids)] = each.ids
        logits = self._logits(ids, lines, list(positions))
        targets = self.torch.tensor(tokens, device=logits.device)
        nats = self.torch.nn.functional.cross_entropy(logits, targets, reduction="none")
        return nats.cpu().numpy() / math.log(2)

    def _logits(self, ids: np.ndarray, lines: list[int], positions: list[int]) -> Any:
        """The model runs its own head, so any transform, scaling or capping there still applies."""
        narrowed = False

        def narrow(_: Any, arguments: tuple[Any, ...]) -> tuple[Any, ...] | None:
            nonlocal narrowed
            narrowed = len(arguments) == 1 and arguments[0].shape[:-1] == ids.shape
            return (arguments[0][lines, positions][None],) if narrowed else None

        inputs = self.torch.from_numpy(ids).long().to(self.model.device)
        options = {"attention_mask": self.torch.ones_like(inputs), "return_dict": True}
        if self.causal:
            options["use_cache"] = False
        with self.model.get_output_embeddings().register_forward_pre_hook(narrow):
            logits = forward(self.model, input_ids=inputs, **options)[0]
        return (logits[0] if narrowed else logits[lines, positions]).float()


def _passes(
    scorer: _Scorer, tokenizer_json: str, contexts: Mapping[str, Sequence[Context]]
) -> tuple[list[_Pass], np.ndarray]:
    """The forward passes to make, and each word's number of contexts in them."""
    tokenizer = steady_tokenizer(tokenizer_json)
    unknown = _unknown_id(tokenizer, tokenizer_json)
    mask = None if scorer.causal else _mask_id(tokenizer, scorer)
    by_line = defaultdict(list)
    for row, (word, found) in enumerate(contexts.items()):
        for line, start, end in found:
            by_line[line].append((row, word, start, end))

    passes, n_contexts = [], np.zeros(len(contexts), np.int64)
    for line, places in by_line.items():
        encoding = tokenizer.encode(line)
        ids, offsets = np.array(encoding.ids, np.int32), np.array(encoding.offsets).reshape(-1, 2)
        if (highest := max(ids.max(initial=0), mask or 0)) >= scorer.vocabulary:
            raise WordtraceError(
                f"{scorer.name} has no token {highest}. "
                "The tokenizer is not this model's: check `tokenizer:` in study.yml."
            )
        shared = []
        for row, word, start, end in places:
            own = _own_tokens(line, offsets, start, end)
            if not own or own[0] == 0 or unknown in ids[own]:
                continue
            n_contexts[row] += 1
            passage = Passage(row, ids[: own.stop] if scorer.causal else ids, own.start, own.stop)
            if scorer.longest and len(passage.ids) > scorer.longest:
                passage = cropped(passage, encoding.special_tokens_mask, scorer.longest, word)
            elif scorer.causal:
                shared.append(passage)
                continue
            passes.append(_causal([passage]) if mask is None else _masked(passage, mask))
        if shared:
            passes.append(_causal(shared))
    return passes, n_contexts


def _own_tokens(line: str, offsets: np.ndarray, start: int, end: int) -> range:
    """The word's tokens, with the space before it. Empty if they hold more or less than that."""
    inside = np.flatnonzero((offsets[:, 0] < end) & (offsets[:, 1] > start))
    if not len(inside):
        return range(0)
    first, last = inside[0], inside[-1]
    if line[offsets[first, 0] : offsets[last, 1]].strip() != line[start:end]:
        return range(0)
    left, right = offsets[first - 1]
    lone_space = first > 0 and right == start and line[left:right] in ("", " ")
    return range(first - lone_space, last + 1)


def _causal(passages: Sequence[Passage]) -> _Pass:
    """One pass for passages that are all beginnings of one line."""
    ids = max((passage.ids for passage in passages), key=len)
    scores = [(p.row, at - 1, int(ids[at])) for p in passages for at in range(p.start, p.end)]
    return _Pass(ids[:-1], scores)


def _masked(passage: Passage, mask: int) -> _Pass:
    row, ids, start, end = passage
    hidden = ids.copy()
    hidden[start:end] = mask
    return _Pass(hidden, [(row, at, int(ids[at])) for at in range(start, end)])


def _batches(passes: Sequence[_Pass], padding: float) -> Iterator[list[_Pass]]:
    """Passes of about one length, the longest first. Only causal models surely ignore padding."""
    batch: list[_Pass] = []
    scores = 0
    for each in sorted(passes, key=lambda each: -len(each.ids)):
        full = len(batch) * len(each.ids) >= BATCH_TOKENS or scores >= BATCH_SCORES
        if batch and (full or len(each.ids) < (1 - padding) * len(batch[0].ids)):
            yield batch
            batch, scores = [], 0
        batch.append(each)
        scores += len(each.scores)
    if batch:
        yield batch


def _unknown_id(tokenizer: Tokenizer, tokenizer_json: str) -> int | None:
    model = json.loads(tokenizer_json)["model"]
    return model.get("unk_id", tokenizer.token_to_id(model.get("unk_token") or ""))


def _mask_id(tokenizer: Tokenizer, scorer: _Scorer) -> int:
    added = {token.content: i for i, token in tokenizer.get_added_tokens_decoder().items()}
    for tokens in (added, tokenizer.get_vocab()):
        if len(found := [i for token, i in tokens.items() if _MASK.fullmatch(token)]) == 1:
            return found[0]
    raise WordtraceError(
        f"{scorer.name} is a masked model, but its tokenizer does not have one mask token, "
        "such as [MASK] or <mask>. Check `tokenizer:` in study.yml."
    )
