"""The tensors of a safetensors file: a header's length, the header in JSON, then the data."""

import math

from wordtrace.ingest.checkpoints.places import parse_object
from wordtrace.ingest.checkpoints.ranged import RangedFile, Stream
from wordtrace.ingest.checkpoints.states import is_copy
from wordtrace.ingest.checkpoints.tensors import DTYPES, Tensor, are_counts, refuse_pointer

MAX_HEADER = 16 << 20


class SafetensorsFile:
    step = None

    def __init__(self, file: RangedFile) -> None:
        stream = Stream(file)
        start = stream.read(8)
        refuse_pointer(file, start)
        length = int.from_bytes(start, "little")
        if length > MAX_HEADER:
            raise file.damaged(f"its header is over the limit of {MAX_HEADER >> 20} MB")
        if 8 + length > file.size:
            raise file.damaged("it ends inside its header")
        self._file, self._data = file, 8 + length
        self._header = parse_object(stream.read(length), f"The header of {file.name}")
        self._header.pop("__metadata__", None)
        shapes = {name: self.tensor(name).shape for name in self._header}
        self.shapes = {name: shape for name, shape in shapes.items() if not is_copy(name)}
        end = self._data + max((e["data_offsets"][1] for e in self._header.values()), default=0)
        if end != file.size:
            raise file.damaged(f"it has {file.size:,} bytes, and its header describes {end:,}")

    def tensor(self, name: str) -> Tensor:
        match self._header[name]:
            case {"dtype": str(dtype), "shape": shape, "data_offsets": [start, stop]}:
                valid = are_counts(shape) and are_counts([start, stop])
            case _:
                valid = False
        if not valid:
            raise self._file.damaged(f"its header's entry for {name!r} makes no sense")
        if dtype in DTYPES and stop - start != math.prod(shape) * DTYPES[dtype].itemsize:
            raise self._file.damaged(f"the shape of {name!r} does not fit its bytes")
        strides = tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
        start, stop = self._data + start, self._data + stop
        return Tensor(self._file, name, dtype, tuple(shape), strides, start, stop)

    def shares(self, first: str, second: str) -> bool:
        """Whether two names are one tensor, which this format does not allow."""
        return False
