"""The tensors of a file that torch.save wrote: a zip of one pickle and one record per storage."""

import struct
import zipfile
from typing import Any, NamedTuple

from wordtrace.errors import WordtraceError
from wordtrace.ingest.checkpoints import pickles, states
from wordtrace.ingest.checkpoints.pickles import Call, Name
from wordtrace.ingest.checkpoints.ranged import RangedFile, Stream
from wordtrace.ingest.checkpoints.tensors import DTYPES, Tensor, are_counts, refuse_pointer

MAX_RECORD = 16 << 20  # For the pickle and for the zip's directory.
STORAGES = {
    "torch.FloatStorage": "F32",
    "torch.HalfStorage": "F16",
    "torch.BFloat16Storage": "BF16",
}
REBUILDERS = tuple(f"torch._utils._rebuild_tensor{v}" for v in ("", "_v2", "_v3"))
LOCAL_HEADER = struct.Struct("<4s22xHH")
RESAVE = "Load it and save it again, with save_pretrained() or torch.save()."
MALFORMED = (
    zipfile.BadZipFile,
    struct.error,
    ValueError,
    LookupError,
    TypeError,
    OverflowError,
    EOFError,
    RuntimeError,
    OSError,
)


class _View(NamedTuple):
    storage: str
    dtype: str
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class TorchFile:
    def __init__(self, file: RangedFile) -> None:
        self._file = file
        try:
            #: What was saved, with a record in the place of each tensor or other object.
            self.content = self._load()
        except MALFORMED as error:
            raise self._unreadable(error) from None
        entries = states.flatten(self.content)
        tensors = {name: value for name, value in entries.items() if _is_tensor(value)}
        if not tensors and any(map(_is_module, entries.values())):
            raise WordtraceError(
                f"{file.name} holds a pickled model, not its weights. Load it, and save "
                "model.state_dict() instead."
            )
        self._views = {
            name: self._view(name, tensors[key]) for name, key in states.weights(tensors).items()
        }
        self.shapes = {name: view.shape for name, view in self._views.items()}
        self.step = states.step(entries)

    def tensor(self, name: str) -> Tensor:
        file, view = self._file, self._views[name]
        if not (record := self._records.get(f"data/{view.storage}")):
            raise file.damaged(f"the data of {name!r} is not in it")
        # The local header's padding differs from what the zip's directory says.
        header = file.read(record.header_offset, LOCAL_HEADER.size)
        signature, name_length, extra_length = LOCAL_HEADER.unpack(header)
        if signature != b"PK\x03\x04":
            raise file.damaged(f"the data of {name!r} is not where its directory says")
        data = record.header_offset + LOCAL_HEADER.size + name_length + extra_length
        start = data + view.offset * (DTYPES[view.dtype].itemsize if view.dtype in DTYPES else 0)
        stop = data + record.file_size
        return Tensor(file, name, view.dtype, view.shape, view.strides, start, stop)

    def shares(self, first: str, second: str) -> bool:
        """Whether two names are one tensor."""
        return self._views[first] == self._views[second]

    def _load(self) -> object:
        with zipfile.ZipFile(Stream(self._file, MAX_RECORD)) as archive:
            self._records = {r.filename.partition("/")[2]: r for r in archive.infolist()}
            if any(r.compress_type != zipfile.ZIP_STORED for r in self._records.values()):
                raise WordtraceError(f"{self._file.name} has been compressed. {RESAVE}")
            state = pickles.load(archive.read(self._records["data.pkl"]))
            if (order := self._records.get("byteorder")) and archive.read(order) != b"little":
                raise WordtraceError(f"{self._file.name} is big-endian. {RESAVE}")
            return state

    def _view(self, name: str, call: Any) -> _View:
        match call.arguments:
            case (("storage", Name(kind), str(key), *_), offset, shape, strides, *_) if all(
                map(are_counts, ([offset], shape, strides))
            ) and len(shape) == len(strides):
                return _View(key, STORAGES.get(kind, kind), offset, tuple(shape), tuple(strides))
        raise self._file.damaged(f"its entry for {name!r} makes no sense")

    def _unreadable(self, error: Exception) -> WordtraceError:
        file = self._file
        start = file.read(0, min(file.size, 8))
        refuse_pointer(file, start)
        if start.startswith(b"\x80"):
            return WordtraceError(
                f"{file.name} is a plain pickle, as PyTorch wrote before version 1.6. {RESAVE}"
            )
        return file.damaged(f"it is cut short or not a PyTorch file ({str(error)[:100]})")


def _is_module(value: object) -> bool:
    return isinstance(value, Call) and isinstance(value.state, dict) and "_modules" in value.state


def _is_tensor(value: object) -> bool:
    return isinstance(value, Call) and value.function in REBUILDERS
