"""Vectors that wordtrace trains on the user's text. They are kept as ordinary vector files."""

import logging
import shutil
from abc import abstractmethod
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from wordtrace.base.atomic import read_json, write_json
from wordtrace.ingest.sources.base import Checkpoint
from wordtrace.ingest.sources.vector_files import FileSource
from wordtrace.ingest.store import format1
from wordtrace.ingest.store.catalog import digest
from wordtrace.ingest.store.runs import Runs
from wordtrace.study.loading import Study
from wordtrace.study.models import Corpus, Model, Vectors

log = logging.getLogger("wordtrace")

TRAINED = "trained: "


class Trained(FileSource):
    def __init__(self, study: Study, entry: Model | Vectors, corpus: Corpus, runs: Runs) -> None:
        method = type(corpus).__name__.lower()
        super().__init__(study, entry, f"{method} on {', '.join(corpus.text)}", runs)
        self.corpus = corpus
        self.arguments = corpus.model_dump(exclude={"text"})
        self.arguments["encoding"] = corpus.encoding or study.settings.encoding

    @abstractmethod
    def train(self, text: list[Path], out: Path) -> dict[int, int | None]:
        """Write out/stepN.bin for each step, and return the tokens seen by each."""

    @property
    def options(self) -> dict[str, Any]:
        return {}

    @cached_property
    def folder(self) -> Path:
        names, former = self.corpus.text, self.store.trained / self._former_name
        paths = [self.study.path(name) for name in names]
        if (
            former.is_dir()
            and (
                not all(path.is_file() for path in paths)
                or [*map(format1.fingerprint, paths)] == self.former_text_versions(names)
            )
            and self.store.recall(digest("texts", names)) is None
        ):
            return former
        method = type(self.corpus).__name__
        return self.store.trained / digest(method, self.arguments, self.text_versions(names))

    @cached_property
    def places(self) -> list[str]:
        return [f"{TRAINED}{self.folder.name}"]

    @property
    def together(self) -> bool:
        return True

    @property
    def other_paths(self) -> list[str]:
        return self.corpus.text

    @property
    def _former_name(self) -> str:
        return digest(self.label, self.arguments, self.former_text_versions(self.corpus.text))

    @property
    def former_identity(self) -> list[Any]:
        return self._identity(type(self).__name__, self._former_name)

    @property
    def pending(self) -> str | None:
        return None if (self.folder / "steps.json").exists() else f"train {self.label}"

    def prepare(self) -> None:
        if self.pending:
            log.info("%s: training %s", self.entry.name, self.label)
            shutil.rmtree(self.folder, ignore_errors=True)
            self.folder.mkdir(parents=True)
            seen = self.train([self.study.path(name) for name in self.corpus.text], self.folder)
            write_json(self.folder / "steps.json", sorted(seen.items()))

    def _list(self) -> list[Checkpoint]:
        return [
            replace(
                self.local(self.folder / f"step{step}.bin", f"step{step}.bin", step),
                tokens_seen=seen,
            )
            for step, seen in read_json(self.folder / "steps.json")
        ]


class PpmiVectors(Trained):
    def train(self, text: list[Path], out: Path) -> dict[int, int | None]:
        from wordtrace.ingest.text.ppmi import train_ppmi

        train_ppmi(text, out / "step0.bin", **self.arguments)
        return {0: None}


class Word2vecRun(Trained):
    def train(self, text: list[Path], out: Path) -> dict[int, int | None]:
        from wordtrace.ingest.text.word2vec import train_word2vec

        return {**train_word2vec(text, out, **self.arguments)}
