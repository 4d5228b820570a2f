"""Starts a build in a process of its own, since dbt keeps the warehouse open while it lives."""

import json
import logging
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple, Self

from wordtrace.base.folder import WAREHOUSE, locked
from wordtrace.warehouse import failures, project
from wordtrace.warehouse.build import GO

log = logging.getLogger("wordtrace")


class Outcome(NamedTuple):
    published: bool
    problems: list[str]
    repeatable: bool = False  # Whether the same files are sure to give the same again.

    @property
    def error(self) -> str | None:
        return failures.explain(self.problems, published=self.published) if self.problems else None


class Builder:
    def __init__(self, root: Path, scheduler: str | None, *, full_refresh: bool = False) -> None:
        self.root = root
        self._options = ["--full-refresh"] if full_refresh else []
        self._environment = os.environ | {project.SCHEDULER: scheduler or ""}
        self._scratch = tempfile.TemporaryDirectory()
        self._outcome = Path(self._scratch.name, "outcome.json")
        self._process: subprocess.Popen[str] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._process:
            with self._process:
                self._process.kill()
        self._scratch.cleanup()

    def warm_up(self, *options: str) -> subprocess.Popen[str]:
        """Let dbt load, which touches nothing in the study."""
        command = [sys.executable, "-P", "-m", "wordtrace.warehouse.build", str(self._outcome)]
        self._process = self._process or subprocess.Popen(
            [*command, *options, *self._options],
            cwd=self.root,
            env=self._environment,
            stdin=subprocess.PIPE,
            text=True,
        )
        return self._process

    def build(self) -> Outcome:
        log.info("Building the marts with dbt.")
        outcome, crashed = self._attempt()
        if any(map(failures.is_damage, outcome.problems)) and not outcome.published:
            self._set_warehouse_aside()
            outcome, crashed = self._attempt()
        if crashed and project.has_own_part(self.root):
            bare, _ = self._attempt("--bare")
            outcome = Outcome(bare.published, outcome.problems + bare.problems)
        return outcome

    def _attempt(self, *options: str) -> tuple[Outcome, bool]:
        """Also returns whether the process died."""
        self._outcome.unlink(missing_ok=True)
        process = self.warm_up(*options)
        process.communicate(GO)
        self._process = None
        if self._outcome.exists() and (text := self._outcome.read_text(encoding="utf-8")):
            return Outcome(**json.loads(text)), False
        stopped = f"dbt stopped with status {process.returncode}. logs/dbt.log shows where."
        return Outcome(False, [stopped]), True

    def _set_warehouse_aside(self) -> None:
        """Not deleted: the history in a user's snapshots can't be built again."""
        with locked(self.root):
            for name in (WAREHOUSE, f"{WAREHOUSE}.wal"):
                if (self.root / name).exists():
                    aside = name.replace(WAREHOUSE, f"{WAREHOUSE}.damaged")
                    (self.root / name).replace(self.root / aside)
        log.warning(f"{WAREHOUSE} is damaged. It is kept as {WAREHOUSE}.damaged, and remade.")
