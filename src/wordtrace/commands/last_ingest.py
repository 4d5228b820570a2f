"""Tells from file stamps alone that an ingest would find nothing new, as in a study of local files.

Wherever that can't be told, as with the hub, adapters or a recording, ingest runs.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from wordtrace.base.atomic import read_json, write_json
from wordtrace.base.folder import PRIVATE, STUDY_FILE
from wordtrace.commands import last_run
from wordtrace.ingest.store.layout import Layout

MOST_FILES = 200_000
# What a reader may look for beside the path that it is given: a tokenizer, a config or metadata.
COMPANIONS = (".json", ".txt", ".tsv", ".model")
ADAPTER = "adapter_config.json"  # It names a base that study.yml does not.
WATCHED = Path(PRIVATE, "watched.json")


def _below(path: str) -> Iterator[str]:
    yield path
    if os.path.isdir(path):  # noqa: PTH112 (pathlib would take most of the time)
        with os.scandir(path) as entries:
            children = sorted(entry.path for entry in entries)
        for child in children:
            yield from _below(child)


def _files(root: Path, named: list[Path]) -> Iterator[str]:
    for path in (root / STUDY_FILE, *named):
        yield from _below(str(path))
    for folder in sorted({path.parent for path in named}):
        yield from sorted(str(path) for path in folder.iterdir() if path.suffix in COMPANIONS)


def _stamps(files: Iterable[str]) -> list[tuple[str, int, int, int, int]]:
    stats = ((file, os.stat(file)) for file in files)  # noqa: PTH116
    return [(file, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for file, s in stats]


def _state(root: Path, named: list[Path]) -> list[Any] | None:
    """The sources' stamps come first. None if some source is not a local file that can be seen."""
    with suppress(OSError, RecursionError):
        files = list(islice(_files(root, named), MOST_FILES))
        if len(files) < MOST_FILES and not any(file.endswith(ADAPTER) for file in files):
            # The store gains and loses files only by renaming and deleting, which stamp a folder.
            store = _stamps(map(str, sorted(Layout(root).folder.iterdir())))
            return [_stamps(files), store, last_run.package_digest()]
    return None


def begin(root: Path) -> int:
    """Forget the last ingest. Returns the time by the clock of the study's file system."""
    write_json(root / WATCHED, [])
    return (root / WATCHED).stat().st_mtime_ns


def remember(root: Path, named: set[Path], began: int, said: list[str]) -> None:
    """A file that changed after the ingest `began` may not be what it read."""
    state = _state(root, sorted(named))
    if state and all(max(stamp[-2:]) < began for stamp in state[0]):
        last_run.remember(root, "ingest", state, said)
        write_json(root / WATCHED, sorted(map(str, named)))


def recall(root: Path) -> list[str] | None:
    """What the last ingest said of the study's files, if nothing has changed since."""
    named = read_json(root / WATCHED)
    state = named and _state(root, sorted(map(Path, named)))
    return last_run.recall(root, "ingest", state) if state else None
