"""Files, and sets of files, that appear whole or not at all."""

import json
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wordtrace.errors import WordtraceError

FORMAT_VERSION = 2
PARTIAL = ".partial"


def check_format(version: int, path: Path) -> None:
    if version > FORMAT_VERSION:
        raise WordtraceError(
            f"{path} is in format {version}, and this wordtrace reads up to format "
            f"{FORMAT_VERSION}. Upgrade wordtrace."
        )


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path, which becomes `path` if the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}{PARTIAL}")
    try:
        yield scratch
        _flush(scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_json(path: Path, value: Any) -> None:
    with replacing(path) as scratch:
        scratch.write_text(json.dumps({"format": FORMAT_VERSION, "value": value}))


def read_json(path: Path) -> Any:
    """What `write_json` wrote, or None if there is no such file."""
    try:
        content = json.loads(path.read_bytes())
    except FileNotFoundError:
        return None
    check_format(content["format"], path)
    return content["value"]


@dataclass(frozen=True)
class Snapshots:
    """A series of folders that never change, and a pointer to the current one."""

    folder: Path
    kept: int = 3  # A query that began on an earlier snapshot can finish on it.

    def current(self) -> Path | None:
        name = read_json(self.folder / "current.json")
        return self.folder / name if name else None

    @contextmanager
    def adding(self) -> Iterator[Path]:
        """Yield an empty folder, which becomes current if the block ends without an error."""
        earlier = read_json(self.folder / "kept.json") or []
        new = self.folder / f"{time.time_ns():x}"
        new.mkdir(parents=True)
        try:
            yield new
            for path in new.iterdir():
                _flush(path)
            write_json(self.folder / "current.json", new.name)
        finally:
            current = self.current()
            kept = list(dict.fromkeys([*earlier, *([current.name] if current else [])]))
            for path in self.folder.iterdir():
                if path.is_dir() and path.name not in kept[-self.kept :]:
                    shutil.rmtree(path, ignore_errors=True)
        write_json(self.folder / "kept.json", kept[-self.kept :])
