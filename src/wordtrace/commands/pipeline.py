"""The steps of a run, as the command line and Python call them."""

import json
import logging
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wordtrace.base.folder import Folder, find_study, locked
from wordtrace.base.workers import CORES
from wordtrace.errors import WordtraceError
from wordtrace.warehouse import project

if TYPE_CHECKING:
    from wordtrace.ingest.run import Ingested

log = logging.getLogger("wordtrace")

# Past this DuckDB spills to disk, which keeps memory flat in the number of checkpoints.
MEMORY_LIMIT = f"{512 + 128 * CORES}MB"


def run(folder: Folder = ".", *, scheduler: str | None = None) -> None:
    """Ingest, build and report, then print the main numbers."""
    ingested = ingest(folder, scheduler=scheduler)
    with ThreadPoolExecutor(1) as meanwhile:
        meanwhile.submit(_load_charting)
        build(folder, scheduler=scheduler)
    report(folder)
    ingested.check()


def ingest(folder: Folder = ".", *, scheduler: str | None = None) -> "Ingested":
    from wordtrace.ingest.run import ingest_study
    from wordtrace.study.loading import load_study

    study = load_study(folder)
    with locked(study.root):
        ingested = ingest_study(study, scheduler)
        project.write_project(study.root)
        project.choose(
            study.root, study.settings.analyses, list(dict.fromkeys(study.settings.metrics))
        )
    return ingested


def build(
    folder: Folder = ".", *, scheduler: str | None = None, full_refresh: bool = False
) -> None:
    """Build and publish the marts from what was last ingested."""
    root, environment = find_study(folder), {project.SCHEDULER: scheduler or ""}
    log.info("Building the marts with dbt.")
    outcome = _dbt(root, full_refresh, environment | {project.MEMORY: MEMORY_LIMIT})
    if "Out of Memory" in outcome.get("error", ""):  # Some queries can't spill.
        log.info("Going on with more memory.")
        outcome = _dbt(root, full_refresh, environment)
    if "error" in outcome:
        raise WordtraceError(outcome["error"])
    for change in outcome["changes"]:
        log.warning(change)


def _dbt(root: Path, full_refresh: bool, environment: dict[str, str]) -> dict[str, Any]:
    """dbt keeps its state, and the warehouse open, while its process lives. So it gets its own."""
    with tempfile.NamedTemporaryFile("r") as outcome:
        command = [sys.executable, "-P", "-m", "wordtrace.warehouse.build", outcome.name]
        command += ["--full-refresh"] if full_refresh else []
        done = subprocess.run(command, cwd=root, env=os.environ | environment, check=False)
        stopped = f"The build stopped with status {done.returncode}. Nothing is lost."
        return json.loads(outcome.read() or json.dumps({"error": stopped}))


def report(folder: Folder = ".") -> None:
    from wordtrace.report import write_report
    from wordtrace.results.published import connect
    from wordtrace.results.summary import summary

    root = find_study(folder)
    path = write_report(root)
    with connect(root) as con:
        print(f"{summary(con)}\n\nReport: {path}".lstrip())


def _load_charting() -> None:
    """The report's slow start, which can take place while dbt's does."""
    from wordtrace.report import vega_bundle

    vega_bundle()
