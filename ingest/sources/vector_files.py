"""Files of static vectors: one, or a folder with one for each step."""

import hashlib
import re
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, BinaryIO

from wordtrace.base.progress import byte_counter
from wordtrace.errors import NotFoundError, UnreachableError, WordtraceError
from wordtrace.ingest.checkpoints.places import open_hub_file
from wordtrace.ingest.checkpoints.ranged import unreadable
from wordtrace.ingest.files.projector import metadata_file
from wordtrace.ingest.files.vectors import list_words, read_vectors
from wordtrace.ingest.sources.base import YEARS, Checkpoint, Fetched, Source, Wanted, stamp
from wordtrace.ingest.store.catalog import Traits, digest
from wordtrace.ingest.store.rows import WordRows
from wordtrace.ingest.store.runs import READER, Record, Runs
from wordtrace.study.loading import Study
from wordtrace.study.models import Model, Vectors
from wordtrace.study.section import Spelling

Opener = Callable[[], Any]

# The last number in a file's name, unless it is a width such as `300d`.
STEP_IN_NAME = r"(?:.*\D)?(\d+)(?![\dd])(?:\D|\d+d)*\.(?:txt|vec|bin)(?:\.gz|\.bz2|\.xz|\.zip)?"
COUNTED = re.compile(r"step|epoch|iter|checkpoint|ckpt|batch", re.IGNORECASE)
SAMPLES, SAMPLE_BYTES = 16, 4096


def traits_of_file(path: Path) -> Traits:
    try:
        size = path.stat().st_size
        sample = hashlib.sha256(str(size).encode())
        with path.open("rb") as file:
            for part in range(SAMPLES):
                file.seek(size * part // SAMPLES)
                sample.update(file.read(SAMPLE_BYTES))
        if words := metadata_file(path):
            sample.update(words.read_bytes())
    except OSError as error:
        raise unreadable(path, error) from None
    return Traits(sample.hexdigest()[:24])


def open_local(path: Path) -> BinaryIO:
    return path.open("rb")


def read_vector_file(
    opener: Opener, name: str, spelling: Spelling, options: dict[str, Any], wanted: Wanted
) -> Fetched:
    with byte_counter(name) as progress:
        found = read_vectors(
            opener, name, list(wanted), spelling=spelling, progress=progress, **options
        )
    tokens = {w: token for w, token in zip(found.words, found.tokens, strict=True) if w != token}
    return Fetched([[WordRows(found.words, found.values)]], tokens=tokens)


class FileSource(Source):
    """A source whose checkpoints are vector files."""

    @property
    def options(self) -> dict[str, Any]:
        return {"encoding": self.entry.encoding or self.study.settings.encoding}

    def checkpoint(self, name: str, step: int, version: str, opener: Opener) -> Checkpoint:
        spelling = self.study.settings.spelling
        reader = partial(read_vector_file, opener, name, spelling, self.options)
        return Checkpoint(name, step, digest(version, name, step, self.options), reader)

    def local(self, path: Path, name: str, step: int) -> Checkpoint:
        version = stamp(path, name)
        if words := metadata_file(path):
            version += stamp(words, words.name)
        return replace(
            self.checkpoint(name, step, version, partial(open_local, path)),
            inspect=partial(traits_of_file, path),
            path=path,
            written=path.stat().st_mtime,
        )

    @cached_property
    def listed(self) -> list[Checkpoint]:
        return self._list()

    @abstractmethod
    def _list(self) -> list[Checkpoint]: ...

    def checkpoints(self) -> list[Checkpoint]:
        return self.listed

    def whole_words(self, limit: int | None) -> list[str]:
        memo = digest("words", READER, self.places[-1], limit)

        def read() -> dict[str, Any]:
            last, known = self.listed[-1], self.store.recall(memo)
            if known and known["version"] == last.version:
                return known
            assert isinstance(last.reader, partial)
            try:
                words = list_words(last.reader.args[0], last.name, limit, **self.options)
            except WordtraceError:
                if not known:
                    raise
                return known
            return {"version": last.version, "words": words}

        try:
            return self.store.outliving(memo, read)["words"]
        except NotFoundError, UnreachableError:
            if former := self.store.recall(digest("words", self.former_identity, limit)):
                return former["words"]
            raise


class StaticVectors(FileSource):
    entry: Vectors
    alone = True

    def __init__(self, study: Study, entry: Vectors, path: str, runs: Runs) -> None:
        super().__init__(study, entry, f"{entry.hub}/{path}" if entry.hub else path, runs)
        self.path = path

    @cached_property
    def places(self) -> list[str]:
        return [f"{p}@{self.entry.revision}:{self.entry.member}" for p in super().places]

    @property
    def options(self) -> dict[str, Any]:
        return super().options | {"member": self.entry.member}

    @property
    def former_identity(self) -> list[Any]:
        return self._identity("VectorFile", self.entry.member, self.entry.revision)

    def _list(self) -> list[Checkpoint]:
        if self.entry.hub is None:
            return [self.local(self.study.path(self.path), self.path, 0)]
        commit, opener = open_hub_file(self.entry.hub, self.path, self.entry.revision)
        return [replace(self.checkpoint(self.label, 0, commit, opener), commit=commit)]


class VectorFolder(FileSource):
    entry: Model
    separate = True

    @property
    def former_identity(self) -> list[Any]:
        return self._identity("VectorFolder", self.entry.pattern)

    def admits(self, record: Record) -> bool:
        pattern = self.entry.pattern
        return not pattern or bool(re.fullmatch(pattern, record.name.rpartition("/")[2]))

    def unit(self, records: list[Record]) -> str:
        dated = (r.step in YEARS and not COUNTED.search(Path(r.name).name) for r in records)
        return "year" if all(dated) else "step"

    def _list(self) -> list[Checkpoint]:
        folder = self.study.path(self.label)
        if not folder.is_dir():
            raise NotFoundError(f'There is no folder "{self.label}" (looked for {folder}).')
        found: dict[int, Checkpoint] = {}
        for path in sorted(folder.iterdir()):
            match = re.fullmatch(self.entry.pattern or STEP_IN_NAME, path.name)
            if match and path.is_file() and not path.name.startswith("."):
                if not (match[1] or "").isdecimal():
                    raise WordtraceError(f'`pattern` finds no step number in "{path.name}".')
                name, step = f"{self.label}/{path.name}", int(match[1])
                if step in found:
                    raise WordtraceError(
                        f"{found[step].name} and {name} both claim step {step}. "
                        r"Choose with `pattern`, as in `pattern: 'epoch(\d+)\.vec'`."
                    )
                found[step] = self.local(path, name, step)
        if not found:
            raise NotFoundError(
                f'"{self.label}" holds no vector files named like step100.txt or epoch-3.vec.gz. '
                "For other names, set `pattern`."
            )
        return [found[step] for step in sorted(found)]
