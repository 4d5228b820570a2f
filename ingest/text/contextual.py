"""Word vectors from a transformer's hidden layers, averaged over tokens and contexts."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tokenizers import Tokenizer

from wordtrace.base.extras import require
from wordtrace.errors import WordtraceError
from wordtrace.ingest.text.backbone import load_backbone
from wordtrace.ingest.text.contexts import Context

BATCH_TOKENS = 1_024
MOST_PADDING = 0.2


class _Passage(NamedTuple):
    """A tokenized context of the word in `row`, whose tokens are `ids[start:end]`."""

    row: int
    ids: np.ndarray
    start: int
    end: int


def contextual_vectors(
    folder: Path,
    tokenizer_json: str,
    contexts: Mapping[str, Sequence[Context]],
    layers: Sequence[int],
    *,
    base: Path | None = None,
) -> dict[int, np.ndarray]:
    """For each layer N, a float32 row per word: its mean of transformers' `hidden_states[N]`.

    If `folder` holds a LoRA adapter, `base` is the folder of the model that it adapts.
    """
    return read_layers(load_backbone(folder, base), tokenizer_json, contexts, layers)


def read_layers(
    model: Any,
    tokenizer_json: str,
    contexts: Mapping[str, Sequence[Context]],
    layers: Sequence[int],
) -> dict[int, np.ndarray]:
    """`contextual_vectors` for a model that is already loaded."""
    with require("torch", "torch").inference_mode():
        reader = _Reader(model, layers)
        passages = list(_passages(Tokenizer.from_str(tokenizer_json), contexts, reader))
        shares = np.array([1 / max(len(found), 1) for found in contexts.values()], np.float32)
        vectors = {n: np.zeros((len(contexts), reader.widths[n]), np.float32) for n in layers}
        for batch in _batches(passages):
            rows = [passage.row for passage in batch]
            for layer, means in reader.word_means(batch).items():
                np.add.at(vectors[layer], rows, means * shares[rows, None])
    return vectors


class _FarEnoughError(Exception):
    """Ends a forward pass."""


class _Reader:
    """Runs a model. Two short trial passes show which savings leave its states unchanged."""

    def __init__(self, model: Any, layers: Sequence[int]) -> None:
        self.torch = require("torch", "torch")
        self.model, self.layers, self.name = model, layers, model.name_or_path
        self.vocabulary = model.get_input_embeddings().weight.shape[0]
        self.longest = _longest_input(model)

        trial, other_ending = (
            self._inputs([np.array([5, 6, 7, last]) % self.vocabulary]) for last in (8, 9)
        )
        states = self._all_states(trial)
        self.widths = [state.shape[-1] for state in states]
        depth = len(states) - 1
        if beyond := [layer for layer in layers if not 0 <= layer <= depth]:
            raise WordtraceError(
                f"{self.name} has layers 0 to {depth}, so no layer {beyond[0]}. "
                "Change `layer:` in study.yml."
            )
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
                if len(early) == len(blocks) and all(map(self.torch.equal, early, states)):
                    self.blocks = blocks
                break

    def word_means(self, batch: Sequence[_Passage]) -> dict[int, np.ndarray]:
        """For each layer, a row per passage: the mean over the word's tokens."""
        inputs = self._inputs([passage.ids for passage in batch])
        states = (
            self._block_inputs(inputs, self.blocks) if self.blocks else self._all_states(inputs)
        )
        weights = np.zeros((len(batch), 1, states[0].shape[1]), np.float32)
        for row, passage in zip(weights, batch, strict=True):
            row[0, passage.start : passage.end] = 1 / (passage.end - passage.start)
        mean = self.torch.from_numpy(weights).to(self.model.device)
        return {layer: (mean @ states[layer])[:, 0].cpu().numpy() for layer in self.layers}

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
        return list(self.model(**inputs, output_hidden_states=True).hidden_states)

    def _block_inputs(self, inputs: dict[str, Any], blocks: Sequence[Any]) -> list[Any]:
        states: list[Any] = []

        def record(block: Any, arguments: tuple[Any, ...]) -> None:
            states.extend(arguments[:1])
            if block is blocks[-1]:
                raise _FarEnoughError

        with ExitStack() as hooks, suppress(_FarEnoughError):
            for block in blocks:
                hooks.enter_context(block.register_forward_pre_hook(record))
            self.model(**inputs)
        return states


def _longest_input(model: Any) -> int | None:
    """How many tokens the model takes. RoBERTa's positions start after its padding index."""
    positions = getattr(model.config, "max_position_embeddings", None)
    table = getattr(getattr(model, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    return positions - padding - 1 if positions and padding is not None else positions


def _passages(
    tokenizer: Tokenizer, contexts: Mapping[str, Sequence[Context]], reader: _Reader
) -> Iterator[_Passage]:
    tokenizer.no_padding()
    tokenizer.no_truncation()
    for row, (word, found) in enumerate(contexts.items()):
        if not found:
            raise WordtraceError(f'"{word}" has no sentences. Give it some in study.yml.')
        for text, start, end in found:
            encoding = tokenizer.encode(text)
            own = [i for i, (a, b) in enumerate(encoding.offsets) if a < end and b > start]
            if not own or own[0] == 0:
                raise WordtraceError(
                    f'In "{text}", the tokenizer of {reader.name} gives no token '
                    f'{"before" if own else "for"} "{word}". Change either in study.yml.'
                )
            passage = _Passage(row, np.array(encoding.ids, np.int32), own[0], own[-1] + 1)
            if reader.causal:
                passage = passage._replace(ids=passage.ids[: passage.end])
            if reader.longest and len(passage.ids) > reader.longest:
                passage = _cropped(passage, encoding.special_tokens_mask, reader.longest, word)
            if passage.ids.max() >= reader.vocabulary:
                raise WordtraceError(
                    f'{reader.name} has no embedding for token {passage.ids.max()} of "{text}". '
                    "The tokenizer is not this model's: check `tokenizer:` in study.yml."
                )
            yield passage


def _cropped(passage: _Passage, special: list[int], longest: int, word: str) -> _Passage:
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
    return _Passage(row, ids[kept], new_start, new_start + end - start)


def _batches(passages: Sequence[_Passage]) -> Iterator[list[_Passage]]:
    """Passages of about the same length, the longest first."""
    batch: list[_Passage] = []
    for passage in sorted(passages, key=lambda passage: -len(passage.ids)):
        if batch:
            length = len(batch[0].ids)
            if len(batch) * length >= BATCH_TOKENS or 1 - len(passage.ids) / length > MOST_PADDING:
                yield batch
                batch = []
        batch.append(passage)
    if batch:
        yield batch
