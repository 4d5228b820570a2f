"""Each checkpoint's own tokenizer, at little more cost than one for the whole run."""

import hashlib
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

from wordtrace.ingest.checkpoints.places import Place
from wordtrace.ingest.checkpoints.revisions import TOKENIZER_FILE
from wordtrace.ingest.checkpoints.tokenizer import find_tokenizer

_LOADING = threading.Lock()


@dataclass(frozen=True)
class _Files:
    """Equal for places whose tokenizers' files are."""

    contents: str
    place: Place = field(compare=False)


@lru_cache(maxsize=8)
def _load(files: _Files) -> str | None:
    found = find_tokenizer([files.place])
    return found[0] if found else None


def tokenizer_at(place: Place) -> str | None:
    """The tokenizer of a checkpoint, or of its run's folder."""
    if place.folder is None:
        return _load(_Files(f"{place.repo}@{place.commit}", place))
    contents = hashlib.sha256()
    for folder in filter(None, (place.folder, place.run)):
        for path in sorted(folder.iterdir()) if folder.is_dir() else ():
            if TOKENIZER_FILE.fullmatch(path.name) and (data := Place(folder).read(path.name)):
                contents.update(f"{folder == place.folder} {path.name}".encode() + data)
    with _LOADING:
        return _load(_Files(contents.hexdigest(), place))


@dataclass(frozen=True)
class StepTokenizer:
    place: Place | None  # Where to look for the checkpoint's own.
    fallback: str  # The run's.

    def __call__(self) -> str:
        return (self.place and tokenizer_at(self.place)) or self.fallback


def stretches(count: int, mark: Callable[[int], str]) -> list[int]:
    """For each step, the last of the stretch around it whose ends have the same mark.

    A mark costs a request, so the steps between two equal ones are taken to be the same.
    """
    ends = list(range(count))
    spans = [(0, count - 1)] if count > 1 else []
    while spans:
        first, last = spans.pop()  # Later spans come first, so `last` has its end.
        if mark(first) == mark(last):
            ends[first:last] = [ends[last]] * (last - first)
        elif last - first > 1:
            spans += [(first, (first + last) // 2), ((first + last) // 2, last)]
    return ends
