"""What `run` remembers, so that it builds and draws only when something has changed."""

import hashlib
import os
from functools import cache
from pathlib import Path
from typing import Any

from wordtrace.base.atomic import read_json, write_json
from wordtrace.base.folder import PACKAGE, PRIVATE, REPORT, WAREHOUSE
from wordtrace.ingest.store.layout import Layout
from wordtrace.warehouse import project
from wordtrace.warehouse.catalog import snapshots
from wordtrace.warehouse.freshness import build_id


def _stamps(*paths: Path) -> list[Any]:
    """Enough to notice that a file of our own making was replaced, damaged or deleted."""
    found = [(path, path.stat()) for path in paths if path.exists()]
    return [[path.parent.name, path.name, stat.st_size, stat.st_mtime_ns] for path, stat in found]


def _published(root: Path) -> list[Any]:
    snapshot = snapshots(root).current()
    return _stamps(*sorted(snapshot.glob("*"))) if snapshot else []


def build_inputs(root: Path) -> list[Any]:
    manifest = Layout(root).manifests.current()
    variables = sorted([name, text] for name, text in os.environ.items() if name[:4] == "DBT_")
    return [manifest and build_id(manifest), project.own_digest(root), variables]


def build_outputs(root: Path) -> list[Any]:
    return [_stamps(root / WAREHOUSE), _published(root)]


@cache
def package_digest() -> str:
    code = project.files_in(PACKAGE, (".py", ".sql", ".js", ".css", ".jinja"))
    return project.digest(PACKAGE, code)


def report_inputs(root: Path) -> list[Any]:
    return [root.name, package_digest(), _published(root)]


def report_outputs(root: Path) -> list[Any]:
    return _stamps(root / REPORT)


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()


def remember(root: Path, step: str, state: object, result: Any) -> None:
    write_json(root / PRIVATE / f"last_{step}.json", {"state": _digest(state), "result": result})


def recall(root: Path, step: str, state: object) -> Any:
    """The step's last result, if its inputs and outputs are as they were then. Else None."""
    last = read_json(root / PRIVATE / f"last_{step}.json")
    return last["result"] if last and last["state"] == _digest(state) else None
