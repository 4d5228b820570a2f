"""Where one checkpoint's files are: in a folder, or in a hub repository at a commit."""

import json
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

from wordtrace.errors import NotFoundError, WordtraceError
from wordtrace.ingest.checkpoints import hub
from wordtrace.ingest.checkpoints.ranged import (
    LONGEST_RANGE,
    LocalFile,
    RangedFile,
    Stream,
    unreadable,
)
from wordtrace.ingest.checkpoints.transport import MAX_SMALL_FILE

# In the order in which transformers looks for them.
WEIGHTS = (
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)
ADAPTER_WEIGHTS = ("adapter_model.safetensors", "adapter_model.bin")
ADAPTER_CONFIG = "adapter_config.json"
MAX_JSON = 32 << 20


@dataclass(frozen=True)
class Place:
    """Either `folder`, or `repo` and `commit`."""

    folder: Path | None = None
    repo: str = ""
    commit: str = ""
    #: The branch or tag that led to the commit, for messages.
    branch: str = field(default="", compare=False)
    #: The folder of the run that this is a step of. A run often keeps its tokenizer there.
    run: Path | None = field(default=None, compare=False)
    #: The weight file in `folder`, for a step that is a single file.
    file: str = ""
    #: What messages call `run`, or `folder` if there is no run. By default, its last name.
    label: str = field(default="", compare=False)

    def __str__(self) -> str:
        """A name that is safe to share: it holds no absolute path."""
        if self.folder is None:
            return f"{self.repo}@{self.branch or self.commit[:7]}"
        top = self.run if self.run and self.folder.is_relative_to(self.run) else self.folder
        return PurePosixPath(self.label or top.name, *self.folder.relative_to(top).parts).as_posix()

    def with_run(self) -> list[Place]:
        """This place, and then the top of its run's folder."""
        if self.run in (None, self.folder):
            return [self]
        return [self, replace(self, folder=self.run, run=None, file="")]

    def config(self) -> dict[str, Any] | None:
        """The model's config.json, which the steps of a run may share."""
        configs = (place.read_json("config.json") for place in self.with_run())
        return next((config for config in configs if config is not None), None)

    def open(self, name: str) -> RangedFile | None:
        if file := self._on_disk(name):
            return file
        if not self._worth_asking(name):
            return None
        return hub.open_file(self.repo, self.commit, name, f"{self}/{name}")

    def read(self, name: str) -> bytes | None:
        """The whole of a small file."""
        if file := self._on_disk(name):
            if file.size > MAX_SMALL_FILE:
                raise file.damaged(f"it is over {MAX_SMALL_FILE >> 20} MB")
            return file.read(0, file.size)
        return hub.read_file(self.repo, self.commit, name) if self._worth_asking(name) else None

    def read_json(self, name: str) -> dict[str, Any] | None:
        data = self.read(name)
        return None if data is None else parse_object(data, f"{self}/{name}")

    def shards(self, index: str) -> dict[str, str] | None:
        """The file that holds each tensor, according to an index file."""
        if (content := self.read_json(index)) is None:
            return None
        files = content.get("weight_map")
        if not isinstance(files, dict) or not all(map(stays_inside, files.values())):
            raise WordtraceError(
                f"{self}/{index} is damaged: its weight_map must name files in its own folder."
            )
        return files

    def lacks(self, what: str) -> WordtraceError:
        """The error for something that was looked for here in vain."""
        if self.repo and hub.offline():
            return hub.not_cached(f"the {what} of {self}")
        return NotFoundError(f"{self} has no {what}.")

    @contextmanager
    def local_copy(self, scratch: Path | None = None) -> Iterator[Path]:
        """The checkpoint's folder or file on disk. A download is kept briefly in `scratch`."""
        if self.folder:
            yield self.folder / self.file
            return
        files = self._model_files()
        first = hub.cached(self.repo, self.commit, next(iter(files)))
        if first and all(isinstance(file, LocalFile) for file in files.values()):
            yield first.parent
            return
        if scratch:
            scratch.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="download-", dir=scratch) as folder:
            for name, file in files.items():
                path = Path(folder, name)
                try:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with path.open("wb") as copy:
                        if name.endswith(".json"):  # Not on the file server that serves ranges.
                            copy.write(self.read(name) or b"")
                        else:
                            shutil.copyfileobj(Stream(file), copy, LONGEST_RANGE)
                except OSError as error:
                    raise WordtraceError(
                        f"Cannot save a copy of {file.name}: {error.strerror}."
                    ) from None
            yield Path(folder)

    def download_size(self) -> int:
        """The bytes that `local_copy` would download."""
        files = [] if self.folder else self._model_files().values()
        return sum(file.size for file in files if not isinstance(file, LocalFile))

    def require(self, name: str) -> RangedFile:
        if file := self.open(name):
            return file
        raise self.lacks(name)

    def _model_files(self) -> dict[str, RangedFile]:
        for name in (*WEIGHTS, *ADAPTER_WEIGHTS):
            if file := self.open(name):
                shards = self.shards(name) if name.endswith(".json") else None
                config = ADAPTER_CONFIG if name in ADAPTER_WEIGHTS else "config.json"
                others = {config, *(shards or {}).values()}
                return {name: file} | {other: self.require(other) for other in sorted(others)}
        raise self.lacks("weights")

    def _on_disk(self, name: str) -> LocalFile | None:
        try:
            path = self.folder / name if self.folder else hub.cached(self.repo, self.commit, name)
            return LocalFile(path, f"{self}/{name}") if path and path.is_file() else None
        except OSError as error:
            raise unreadable(f"{self}/{name}", error) from None

    def _worth_asking(self, name: str) -> bool:
        if self.folder or hub.offline():
            return False
        return not hub.cached_as_absent(self.repo, self.commit, name)


def parse_object(data: bytes, name: str) -> dict[str, Any]:
    """A JSON object, or an error that names where it came from."""
    if len(data) > MAX_JSON:
        raise WordtraceError(f"{name} is over the limit of {MAX_JSON >> 20} MB.")
    try:
        content = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise WordtraceError(f"{name} is not valid JSON: {error}.") from None
    if not isinstance(content, dict):
        raise WordtraceError(f"{name} is not a JSON object.")
    return content


def open_hub_file(
    repo: str, name: str, revision: str = "main"
) -> tuple[str, Callable[[], IO[bytes]]]:
    """The commit of a file on the hub, and a picklable function that opens the file there."""
    try:
        valid = hub.REPO.fullmatch(repo) and stays_inside(name)
        commit = hub.commit_of(repo, revision, [name]) if valid else None
    except hub.DeniedError as error:
        raise NotFoundError(str(error)) from None
    if commit is None:
        raise NotFoundError(f"The hub has no file {name} in {repo}@{revision}. {hub.ACCESS_HINT}")
    return commit, partial(_stream, Place(repo=repo, commit=commit, branch=revision), name)


def _stream(place: Place, name: str) -> IO[bytes]:
    return cast(IO[bytes], Stream(place.require(name)))


def stays_inside(name: object) -> bool:
    if not isinstance(name, str) or not name.isprintable():
        return False
    path = PurePosixPath(name)
    return bool(path.parts) and not path.is_absolute() and ".." not in path.parts
