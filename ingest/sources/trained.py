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
from wordtrace.ingest.store.catalog import digest
from wordtrace.study.loading import Study
from wordtrace.study.models import Corpus, Model, Vectors

log = logging.getLogger("wordtrace")


class Trained(FileSource):
    def __init__(self, study: Study, entry: Model | Vectors, corpus: Corpus) -> None:
        method = type(corpus).__name__.lower()
        super().__init__(study, entry, f"{method} on {', '.join(corpus.text)}")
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
        text = self.text_versions(self.corpus.text)
        return self.store.trained / digest(self.label, self.arguments, text)

    @property
    def identity(self) -> list[Any]:
        return [*super().identity, self.folder.name]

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

    def checkpoints(self) -> list[Checkpoint]:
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
