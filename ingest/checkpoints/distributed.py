"""The tensors of a torch.distributed.checkpoint folder.

Its .metadata is a pickle that says where each block of each tensor lies. A block is a small
torch.save file inside one of the ranks' files.
"""

import math
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from wordtrace.errors import WordtraceError
from wordtrace.ingest.checkpoints import pickles, states
from wordtrace.ingest.checkpoints.pickles import Call
from wordtrace.ingest.checkpoints.places import Place, stays_inside
from wordtrace.ingest.checkpoints.ranged import FilePart, RangedFile, Stream
from wordtrace.ingest.checkpoints.tensors import Tensor, are_counts, refuse_pointer
from wordtrace.ingest.checkpoints.torchbin import MALFORMED, MAX_RECORD, TorchFile

METADATA = ".metadata"


@dataclass(frozen=True)
class SplitTensor:
    """A tensor in blocks, each with the position of its first value."""

    shape: tuple[int, ...]
    blocks: list[tuple[tuple[int, ...], Tensor]]

    @property
    def dtype(self) -> str:
        return self.blocks[0][1].dtype

    def rows(self, ids: np.ndarray | None = None) -> np.ndarray:
        """As `Tensor.rows`."""
        nothing = np.empty(0, np.int64)
        empty = [block.rows(nothing) for _, block in self.blocks]  # This checks every block.
        ids = np.arange(self.shape[0]) if ids is None else ids
        values = np.empty((len(ids), self.shape[1]), empty[0].dtype)
        for (top, left), block in self.blocks:
            inside = slice(*np.searchsorted(ids, [top, top + block.shape[0]]))
            values[inside, left : left + block.shape[1]] = block.rows(ids[inside] - top)
        return values

    def array(self) -> np.ndarray:
        parts = [(corner, block.array()) for corner, block in self.blocks]
        values = np.empty(self.shape, np.float32)
        for corner, part in parts:
            values[tuple(slice(at, at + n) for at, n in zip(corner, part.shape, strict=True))] = (
                part
            )
        return values


class DistributedFiles:
    def __init__(self, place: Place, metadata: RangedFile, folder: str) -> None:
        self._place, self._metadata, self._folder = place, metadata, folder
        self._files: dict[str, RangedFile] = {}
        data = Stream(metadata, MAX_RECORD).read()
        refuse_pointer(metadata, data)
        try:
            content = _fields(pickles.load(data))
            entries = dict(content["state_dict_metadata"])
            self._stored: dict[str, list[tuple[Any, dict[str, Any]]]] = {}
            for index, where in dict(content["storage_data"]).items():
                index = _fields(index)
                if isinstance(index["fqn"], str):
                    stored = self._stored.setdefault(index["fqn"], [])
                    stored.append((index.get("offset"), _fields(where)))
            paths = content.get("planner_data") or {}
            tensors = {
                _path(key, dict.get(paths, key)): (key, _size(_fields(entry)["size"]))
                for key, entry in entries.items()
                if isinstance(key, str)
                and getattr(entry, "function", "").endswith("TensorStorageMetadata")
            }
        except MALFORMED as error:
            raise self._damaged(error) from None
        chosen = {name: tensors[path] for name, path in states.weights(tensors).items()}
        self._keys = {name: key for name, (key, _) in chosen.items()}
        self.shapes = {name: shape for name, (_, shape) in chosen.items()}

    @property
    def step(self) -> int | None:
        keys = [key for key in states.STEP_KEYS if key in self._stored]
        try:
            return states.step(
                {(key,): self._open(self._stored[key][0][1]).content for key in keys}
            )
        except MALFORMED as error:
            raise self._damaged(error) from None

    def tensor(self, name: str) -> SplitTensor:
        shape = self.shapes[name]
        try:
            blocks = [
                (_size(corner), self._open(where).tensor(""))
                for corner, where in self._stored[self._keys[name]]
            ]
            blocks = [(corner, block) for corner, block in blocks if 0 not in block.shape]
            _check_tiling(shape, blocks)
        except MALFORMED as error:
            raise self._damaged(error) from None
        return SplitTensor(shape, blocks)

    def shares(self, first: str, second: str) -> bool:
        """Whether two names are one tensor, which this format does not record."""
        return False

    def _open(self, where: dict[str, Any]) -> TorchFile:
        name, span = where["relative_path"], (where["offset"], where["length"])
        if not (stays_inside(name) and are_counts(span)):
            raise ValueError("a block is not in its folder")
        if where.get("transform_descriptors"):
            raise WordtraceError(
                f"{self._place} has been compressed. Convert it with `python -m "
                "torch.distributed.checkpoint.format_utils dcp_to_torch FOLDER model.pt`."
            )
        if name not in self._files:
            self._files[name] = self._place.require(self._folder + name)
        return TorchFile(FilePart(self._files[name], *span))

    def _damaged(self, error: Exception) -> WordtraceError:
        return self._metadata.damaged(f"it does not describe a checkpoint ({str(error)[:100]})")


def _fields(record: object) -> dict[str, Any]:
    if not (isinstance(record, Call) and isinstance(record.state, dict)):
        raise ValueError("a record has no fields")
    return record.state


def _size(record: object) -> tuple[int, ...]:
    match record:
        case Call("torch.Size", (size,)) if are_counts(size):
            return tuple(size)
    raise ValueError("a size is not a list of counts")


def _path(key: str, keys: object) -> tuple[str, ...]:
    """The keys that led to an entry before the state was flattened."""
    known = isinstance(keys, tuple) and len(keys) < 16 and all(isinstance(k, str) for k in keys)
    return keys if known and isinstance(keys, tuple) else (key,)


def _check_tiling(shape: tuple[int, ...], blocks: list[tuple[tuple[int, ...], Tensor]]) -> None:
    """Every value must be in exactly one block, and all blocks of one type."""
    boxes = [
        [(at, at + n, size) for at, n, size in zip(corner, block.shape, shape, strict=True)]
        for corner, block in blocks
    ]
    inside = all(stop <= size for box in boxes for _, stop, size in box)
    whole = sum(math.prod(block.shape) for _, block in blocks) == math.prod(shape)
    overlap = any(
        all(a[0] < b[1] and b[0] < a[1] for a, b in zip(one, other, strict=True))
        for one, other in combinations(boxes, 2)
    )
    if not (inside and whole) or overlap or len({block.dtype for _, block in blocks}) != 1:
        raise ValueError("the blocks of a tensor do not fit together")
