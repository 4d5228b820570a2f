"""Runs `dbt build` on the study in the current folder, in a process that does nothing else.

Usage: python -m wordtrace.warehouse.build OUTCOME.json [--bare] [dbt's options]

It loads dbt and numba, then waits for a line on its standard input, and builds only if it is `go`.
"""

import gc
import json
import logging
import os
import sys
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wordtrace.base.folder import locked
from wordtrace.base.startup import collect_rarely
from wordtrace.errors import WordtraceError
from wordtrace.warehouse import failures, project
from wordtrace.warehouse.catalog import catalog_of, current_snapshot
from wordtrace.warehouse.freshness import current_manifest

GO = "go\n"


def main(outcome_file: str, *options: str) -> None:
    collect_rarely()
    logging.raiseExceptions = False  # On a full disk, each log line would print a traceback.
    threading.excepthook = _die_with_thread
    try:
        import dbt.cli.main  # noqa: F401

        import wordtrace.warehouse.plugin  # noqa: F401
        from wordtrace.udfs import rank_agreement

        rank_agreement([1.0, 2.0], [1.0, 2.0])  # Every build needs numba, SciPy and these kernels.
        gc.freeze()  # What is loaded stays, and a collection that scanned it would stop all work.
        if sys.stdin.readline() != GO:
            return
        with locked(Path.cwd()):
            build = Build(Path.cwd(), [each for each in options if each != "--bare"])
            result = build.run(bare="--bare" in options)
    except (WordtraceError, OSError) as error:
        result = {"published": False, "problems": [str(error)], "repeatable": False}
    except KeyboardInterrupt:
        os._exit(130)
    Path(outcome_file).write_text(json.dumps(result), encoding="utf-8")


def _die_with_thread(event: threading.ExceptHookArgs) -> None:
    """dbt would wait for ever for a Python model that calls sys.exit()."""
    if event.exc_type is SystemExit:
        print("A Python model called sys.exit().", file=sys.stderr, flush=True)
        os._exit(1)
    threading.__excepthook__(event)


@dataclass
class Build:
    """Runs dbt until our results are published, each time without more of what the user broke."""

    root: Path
    options: list[str]
    problems: list[str] = field(default_factory=list)
    results: list[Any] = field(default_factory=list)
    excluded: list[str] = field(default_factory=list)
    verdict: str = ""  # The plugin's last word on publishing.
    lasting: bool = True  # Whether dbt, where it could not start, would fail so again.

    def run(self, *, bare: bool) -> dict[str, Any]:
        from wordtrace.ingest.store.manifest import read_table
        from wordtrace.warehouse.first_parse import provide_parse
        from wordtrace.warehouse.repeatable import is_repeatable

        (settings,) = read_table(current_manifest(self.root), "settings").to_pylist()
        project.prepare(self.root, settings["analyses"], settings["metrics"])
        if not settings["metrics"]:
            provide_parse(self.root, settings["analyses"])
        published = not bare and self._with_own_models(settings["metrics"])
        if not published and not self._is_shut_out and project.has_own_part(self.root):
            project.prepare(self.root / project.BARE, settings["analyses"], settings["metrics"])
            published = self._dbt(self.root / project.BARE, settings["metrics"])
        if published:
            self.problems += catalog_of(current_snapshot(self.root))["omissions"]
        repeatable = published and self.lasting and is_repeatable(self.root, self.results)
        return {"published": published, "problems": self.problems, "repeatable": repeatable}

    @property
    def _is_shut_out(self) -> bool:
        """Whether the warehouse itself is the trouble."""
        return any(failures.HELD in each or failures.is_damage(each) for each in self.problems)

    def _with_own_models(self, metrics: list[str]) -> bool:
        if self._past_own_tests([]):
            return True
        if not metrics or self._is_shut_out or not self._past_own_tests(metrics):
            return False
        # A metric may be missing or fail, or be unfit for our models. Each is tried in its turn.
        built = {each.node.name for each in self.results if each.status == "success"}
        broken = metrics
        for name in filter(built.__contains__, metrics):
            others = [each for each in broken if each != name]
            if others and self._past_own_tests(others):
                broken = others
        return True

    def _past_own_tests(self, broken_metrics: list[str]) -> bool:
        """When a user's test of one of our tables fails, dbt skips the models that read it."""
        if self._dbt(self.root, broken_metrics):
            return True
        ours = {each.node.unique_id for each in self.results if _is_ours(each.node)}
        tests = [
            each
            for each in self.results
            if each.node.resource_type in ("test", "unit_test")
            and not _is_ours(each.node)
            and all(key in ours or key.startswith("source.") for key in each.node.depends_on_nodes)
        ]
        if self.excluded or not _failed(tests):
            return False
        self.excluded = [f"fqn:{'.'.join(each.node.fqn)}" for each in tests]
        return self._dbt(self.root, broken_metrics)

    def _dbt(self, folder: Path, broken_metrics: list[str]) -> bool:
        """Returns whether the run published."""
        from dbt.cli.main import dbtRunner
        from dbt_common.exceptions import DbtBaseException

        from wordtrace.warehouse.publish import PUBLISHED

        our_unit_tests = [f"test_type:unit,fqn:wordtrace.{layer}" for layer in project.LAYERS[1:]]
        arguments = ["build", "--project-dir", str(folder), "--profiles-dir", str(folder)]
        arguments += [*self.options, "--exclude", *our_unit_tests, *self.excluded]
        arguments += ["--log-path", str(self.root / "logs"), "--no-use-colors", "--no-write-json"]
        arguments += ["--log-level", "none", "--log-level-file", "info"]
        if broken_metrics:
            arguments += ["--vars", json.dumps({"broken_metrics": broken_metrics})]
        self.verdict = ""
        outcome = dbtRunner(callbacks=[self._listen]).invoke(arguments)
        if isinstance(outcome.exception, KeyboardInterrupt):
            raise outcome.exception
        results = list(outcome.result or [])
        # A user's node fails again in each attempt, and its words may differ.
        told = {each.node.unique_id for each in _failed(self.results) if not _is_ours(each.node)}
        failed = _failed(results)
        problems = [failures.describe(each) for each in failed if each.node.unique_id not in told]
        if outcome.exception:
            problems.append(failures.describe_exception(folder, outcome.exception))
            # The cause of a runtime error may lie outside the project's files.
            self.lasting &= isinstance(outcome.exception, DbtBaseException) and (
                "Runtime Error" not in problems[-1]
            )
        published = self.verdict.startswith(PUBLISHED)
        if not published and not problems and not failed:
            problems.append(self.verdict or "dbt published nothing. logs/dbt.log says why.")
        self.results += results
        self.problems += problems
        return published

    def _listen(self, event: Any) -> None:
        if event.info.name == "AdapterEventWarning":
            print(event.data.base_msg, file=sys.stderr)
        elif event.info.name == "JinjaLogInfo" and event.data.msg.startswith("wordtrace: "):
            self.verdict = event.data.msg.removeprefix("wordtrace: ")


def _failed(results: list[Any]) -> list[Any]:
    return [each for each in results if each.status in ("error", "fail")]


def _is_ours(node: Any) -> bool:
    return project.is_ours(node.package_name, node.original_file_path)


if __name__ == "__main__":
    main(*sys.argv[1:])
