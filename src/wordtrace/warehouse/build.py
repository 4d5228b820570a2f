"""Runs `dbt build` on the study in the current folder, in a process that does nothing else.

Usage: python -m wordtrace.warehouse.build OUTCOME.json [dbt's options]
"""

import json
import logging
import sys
from pathlib import Path
from typing import Any

from wordtrace.base.folder import locked
from wordtrace.base.startup import collect_rarely
from wordtrace.errors import WordtraceError
from wordtrace.ingest.store.manifest import read_table
from wordtrace.results.published import connect, snapshots
from wordtrace.results.summary import coverage_changes
from wordtrace.warehouse import project
from wordtrace.warehouse.parse_cache import shared_parse


def main(outcome_file: str, *options: str) -> None:
    collect_rarely()
    logging.raiseExceptions = False  # On a full disk, each log line would print a traceback.
    try:
        with locked(Path.cwd()):
            outcome: dict[str, Any] = {"changes": build(Path.cwd(), options)}
    except (WordtraceError, OSError) as error:
        outcome = {"error": str(error)}
    except KeyboardInterrupt:
        return
    Path(outcome_file).write_text(json.dumps(outcome))


def build(root: Path, options: tuple[str, ...]) -> list[str]:
    """Returns a sentence for each benchmark whose number of scored pairs has changed."""
    from dbt.cli.main import dbtRunner

    from wordtrace.warehouse.plugin import current_manifest

    (settings,) = read_table(current_manifest(root), "settings").to_pylist()
    project.write_project(root)
    project.choose(root, settings["analyses"], settings.get("metrics", []))
    earlier = snapshots(root).current()
    arguments = ["build", "--project-dir", str(root), "--profiles-dir", str(root), *options]
    arguments += ["--log-level", "none", "--log-level-file", "info", "--no-write-json"]
    with shared_parse(root, settings["analyses"]):
        outcome = dbtRunner(callbacks=[_pass_on_warnings]).invoke(arguments)
    if outcome.exception:
        raise WordtraceError(_explain(str(outcome.exception)))
    if failed := [result for result in outcome.result if result.status in ("error", "fail")]:
        raise WordtraceError(_explain("\n".join(map(_describe, failed))))
    if snapshots(root).current() == earlier:
        raise WordtraceError("dbt published nothing. logs/dbt.log says why.")
    return coverage_changes(connect(root), earlier) if earlier else []


def _pass_on_warnings(event: Any) -> None:
    if event.info.name == "AdapterEventWarning":
        print(event.data.base_msg, file=sys.stderr)


def _describe(result: Any) -> str:
    if result.status == "fail":
        return (
            f"The test {result.node.name} fails on {result.failures} rows. "
            f"This query shows them: {result.node.compiled_path}"
        )
    lines = str(result.message).strip().splitlines()
    if "Traceback" in str(result.message) and result.node.package_name == "wordtrace":
        ours = [line for line in lines if "wordtrace.errors." in line or "OSError" in line]
        lines = [ours[0].split("Error: ")[-1]] if ours else lines
    return "\n".join(lines)


def _explain(problem: str) -> str:
    if "Could not set lock" in problem:
        return (
            "Another program has warehouse.duckdb open. Close it, and query through "
            "`wordtrace sql` or wordtrace.connect(), which never block a build."
        )
    hint = ""
    if "which is disabled" in problem:
        hint = "\nSwitch that mart on under `analyses` in study.yml."
    return f"The build failed, and the last results stay published.\n{problem.strip()}{hint}"


if __name__ == "__main__":
    main(*sys.argv[1:])
