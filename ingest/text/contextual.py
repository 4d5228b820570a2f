"""Word vectors from a transformer's hidden layers, averaged over tokens and contexts."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from typing import Any

import numpy as np

from wordtrace.base.extras import require
from wordtrace.base.progress import bar
from wordtrace.errors import WordtraceError
from wordtrace.ingest.checkpoints.speller import SPACES, Speller, is_unspaced
from wordtrace.ingest.text.backbone import no_such_layer
from wordtrace.ingest.text.contexts import Context
from wordtrace.ingest.text.running import evaluating, forward
from wordtrace.ingest.text.tokenizing import (
    MOST_PADDING,
    Passage,
    cropped,
    longest_input,
    steady_tokenizer,
)

BATCH_TOKENS = 1_024


#: Passages that one pass over the first of them serves.
_Shared = list[Passage]


def read_layers(
    model: Any,
    tokenizer_json: str,
    contexts: Mapping[str, Sequence[Context]],
    layers: Sequence[int],
) -> dict[int, np.ndarray]:
    """For each layer N, a float32 row per word: its mean of transformers' `hidden_states[N]`."""
    with evaluating(model):
        reader = _Reader(model, layers)
        passages = list(_passages(tokenizer_json, contexts, reader))
        shares = np.array([1 / max(len(found), 1) for found in contexts.values()], np.float32)
        vectors = {n: np.zeros((len(contexts), reader.widths[n]), np.float32) for n in layers}
        for batch in bar("Hidden layers", iterable=[*_batches(_share(passages, reader.causal))]):
            rows = [passage.row for shared in batch for passage in shared]
            for layer, means in reader.word_means(batch).items():
                np.add.at(vectors[layer], rows, means * shares[rows, None])
    return vectors


class _FarEnoughError(Exception):
    """Ends a forward pass."""


class _Reader:
    """Runs a model. Two short trial passes show which savings leave its states unchanged."""

    def __init__(self, model: Any, layers: Sequence[int]) -> None:
        self.torch = require("torch", "torch")
        self.model, self.layers = model, layers
        self.name = model.name_or_path or type(model).__name__
        self.vocabulary = model.get_input_embeddings().weight.shape[0]
        self.longest = longest_input(model)

        trial, other_ending = (
            self._inputs([np.array([5, 6, 7, last]) % self.vocabulary]) for last in (8, 9)
        )
        states = self._all_states(trial)
        self.widths = [state.shape[-1] for state in states]
        depth = len(states) - 1
        if beyond := [layer for layer in layers if not 0 <= layer <= depth]:
            raise no_such_layer(self.name, beyond[0], depth)
        self.causal = self.torch.equal(
            states[-1][:, :-1], self._all_states(other_ending)[-1][:, :-1]
        )

        # Below the last layer, which has the final norm, state N is the input of block N.
        self.blocks = []
        last = max(layers, default=0)
        for module in model.modules():
            if isinstance(module, self.torch.nn.ModuleList) and last < len(module) == depth:
                blocks = list(module)[: last + 1]
                early = self._block_inputs(trial, blocks)
                same = map(self.torch.equal, early, states, strict=False)
                if len(early) == len(blocks) and all(same):
                    self.blocks = blocks
                break

    def word_means(self, batch: Sequence[_Shared]) -> dict[int, np.ndarray]:
        """For each layer, a row per passage: the mean over the word's tokens."""
        inputs = self._inputs([shared[0].ids for shared in batch])
        states = (
            self._block_inputs(inputs, self.blocks) if self.blocks else self._all_states(inputs)
        )
        spans = [(n, p.start, p.end) for n, shared in enumerate(batch) for p in shared]
        rows, columns = np.array([(n, at) for n, *span in spans for at in range(*span)]).T
        counts = np.array([end - start for _, start, end in spans])
        return {
            layer: np.add.reduceat(
                states[layer][rows, columns].float().cpu().numpy(), counts.cumsum() - counts
            )
            / counts[:, None].astype(np.float32)
            for layer in self.layers
        }

    def _inputs(self, rows: Sequence[np.ndarray]) -> dict[str, Any]:
        lengths = np.array([len(row) for row in rows])
        mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.zeros(mask.shape, np.int64)
        ids[mask] = np.concatenate(rows)
        return {
            "input_ids": self.torch.from_numpy(ids).to(self.model.device),
            "attention_mask": self.torch.from_numpy(mask).long().to(self.model.device),
            "use_cache": False,
            "return_dict": True,
        }

    def _all_states(self, inputs: dict[str, Any]) -> list[Any]:
        return list(forward(self.model, **inputs, output_hidden_states=True).hidden_states)

    def _block_inputs(self, inputs: dict[str, Any], blocks: Sequence[Any]) -> list[Any]:
        states: list[Any] = []

        def record(block: Any, arguments: tuple[Any, ...]) -> None:
            states.extend(arguments[:1])
            if block is blocks[-1]:
                raise _FarEnoughError

        with ExitStack() as hooks, suppress(_FarEnoughError):
            for block in blocks:
                hooks.enter_context(block.register_forward_pre_hook(record))
            forward(self.model, **inputs)
        return states


def _passages(
    tokenizer_json: str, contexts: Mapping[str, Sequence[Context]], reader: _Reader
) -> Iterator[Passage]:
    tokenizer = steady_tokenizer(tokenizer_json)
    framed = {
        text[a:b] for found in contexts.values() for text, a, b in found if _framed(text, a, b)
    }
    spelled = Speller(tokenizer_json).spell(list(framed), "running-text") if framed else {}
    for row, (word, found) in enumerate(contexts.items()):
        if not found:
            raise WordtraceError(f'"{word}" has no sentences. Give it some in study.yml.')
        for text, start, end in found:
            encoding = tokenizer.encode(text)
            ids, spans, special = encoding.ids, encoding.offsets, encoding.special_tokens_mask
            own = [i for i, (a, b) in enumerate(spans) if a < end and b > start]
            if not own or own[0] == 0:
                raise WordtraceError(
                    f'In "{text}", the tokenizer of {reader.name} gives no token '
                    f'{"before" if own else "for"} "{word}". Change either in study.yml.'
                )
            first, last = own[0], own[-1] + 1
            if is_unspaced(written := text[start:end]):
                first += len(own) > 1 and encoding.tokens[first] in SPACES
                if _framed(text, start, end) and written in spelled and spans[last - 1][1] == end:
                    cut, tokens = (
                        first - (encoding.tokens[first - 1] in SPACES),
                        spelled[written].ids,
                    )
                    ids[cut:last], special[cut:last] = tokens, [0] * len(tokens)
                    first, last = cut, cut + len(tokens)
            passage = Passage(
                row, np.array(ids[:last] if reader.causal else ids, np.int32), first, last
            )
            if reader.longest and len(passage.ids) > reader.longest:
                passage = cropped(passage, special, reader.longest, word)
            if passage.ids.max() >= reader.vocabulary:
                raise WordtraceError(
                    f'{reader.name} has no embedding for token {passage.ids.max()} of "{text}". '
                    "The tokenizer is not this model's: check `tokenizer:` in study.yml."
                )
            yield passage


def _framed(text: str, start: int, end: int) -> bool:
    """Whether a word of a script without spaces follows a space that belongs to another script.

    In an English template, such a word takes the tokens that it has in a sentence of its own.
    """
    before = text[max(start - 2, 0) : start]
    return before.endswith(" ") and not is_unspaced(before) and bool(is_unspaced(text[start:end]))


def _share(passages: Sequence[Passage], causal: bool) -> list[_Shared]:
    """Group equal passages, and for a causal model those that are the start of another."""
    groups: list[_Shared] = []
    for passage in sorted(passages, key=lambda passage: passage.ids.tobytes(), reverse=True):
        longer, ids = groups[-1][0].ids.tobytes() if groups else b"", passage.ids.tobytes()
        if longer.startswith(ids) if causal else longer == ids:
            groups[-1].append(passage)
        else:
            groups.append([passage])
    return groups


def _batches(groups: Sequence[_Shared]) -> Iterator[list[_Shared]]:
    """Passes of about the same length, the longest first."""
    batch: list[_Shared] = []
    for shared in sorted(groups, key=lambda shared: -len(shared[0].ids)):
        if batch:
            length = len(batch[0][0].ids)
            if (
                len(batch) * length >= BATCH_TOKENS
                or 1 - len(shared[0].ids) / length > MOST_PADDING
            ):
                yield batch
                batch = []
        batch.append(shared)
    if batch:
        yield batch
