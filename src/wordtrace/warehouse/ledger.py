"""What each table in the warehouse was built from, and so which of them are up to date.

dbt may build any part of a project. A table is up to date if its code, the ingest and its parents
are what they were when it was built, and those parents are up to date too.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

from wordtrace.base.atomic import read_json, write_json
from wordtrace.base.folder import PRIVATE
from wordtrace.warehouse import project

LEDGER = Path(PRIVATE, "built.json")


@dataclass(frozen=True)
class Node:
    """A model, seed, snapshot or test, as macros/publish.sql describes it."""

    id: str
    kind: str
    package: str
    file: str
    name: str
    alias: str
    schema: str
    relation: str | None  # None for an ephemeral model.
    code: str
    parents: list[str]
    description: str
    columns: dict[str, str]

    @cached_property
    def is_ours(self) -> bool:
        return project.is_ours(self.package, self.file)

    @property
    def is_mart(self) -> bool:
        return not self.is_ours or Path(self.file).parts[1] == "marts"


def _entries(root: Path) -> dict[str, Any]:
    """Format 1 has text for each node, which tells only that the node was once built."""
    return {
        key: entry if isinstance(entry, dict) else {"ours": key.startswith("model.wordtrace.")}
        for key, entry in (read_json(root / LEDGER) or {}).items()
    }


def forget(root: Path, selected: Iterable[str]) -> None:
    """These nodes are about to be built. A run that is killed leaves them in any state."""
    entries = _entries(root)
    for key in entries.keys() & selected:
        entries[key] = {"ours": entries[key]["ours"]}
    write_json(root / LEDGER, entries)


class Ledger:
    def __init__(self, root: Path, build: str, nodes: list[Node]) -> None:
        self.root, self.build, self.entries = root, build, _entries(root)
        self.tests = {node.id: node for node in nodes if node.kind == "test"}
        tables = {node.id: node for node in nodes if node.kind != "test"}
        order = TopologicalSorter({key: node.parents for key, node in tables.items()})
        self.nodes = {key: tables[key] for key in order.static_order() if key in tables}
        # Macros and settings, which may bear on any of the user's models.
        defined = {root / node.file for node in nodes}
        shared = (path for path in project.own_files(root) if path not in defined)
        self.shared = project.digest(root, filter(_is_shared, shared))

    def save(self) -> None:
        write_json(self.root / LEDGER, self.entries)

    def version(self, key: str) -> str | None:
        node = self.nodes[key]
        return self.entries.get(key, {}).get("version") if node.relation else self._inputs(node)

    def _inputs(self, node: Node) -> str:
        sources = [self.build] if node.is_ours else [self.build, self.shared]
        if node.kind == "seed":  # dbt takes no checksum of a large one.
            sources = [project.digest(self.root, filter(Path.is_file, [self.root / node.file]))]
        parents = [(key, self.version(key)) for key in sorted(node.parents) if key in self.nodes]
        return hashlib.sha256(ascii((node.code, sources, parents)).encode()).hexdigest()[:24]

    def built(self, node: Node, content: str | None = None) -> None:
        """Ours follow from their inputs. The user's may read anything, so `content` is given."""
        inputs = self._inputs(node)
        entry = {"inputs": inputs, "version": content or inputs, "failing": []}
        self.entries[node.id] = {"ours": node.is_ours, **entry}

    def tested(self, test: Node, passed: bool) -> None:
        """A test speaks of its author's tables: the user's tests don't withhold ours."""
        for key in self.entries.keys() & self.nodes.keys() & set(test.parents):
            if self.nodes[key].is_ours == test.is_ours:
                others = set(self.entries[key].get("failing", [])) - {test.id}
                self.entries[key]["failing"] = sorted(others if passed else {*others, test.id})

    def faults(self, existing: set[str]) -> dict[str, str]:
        """Why each node that is not up to date isn't. `existing` are those in the warehouse."""
        faults: dict[str, str] = {}
        for key, node in self.nodes.items():
            entry = self.entries.get(key, {})
            failing = [self.tests[t].name for t in entry.get("failing", []) if t in self.tests]
            if parent := next((each for each in node.parents if each in faults), None):
                faults[key] = f"it reads {self.nodes[parent].name}, which is not up to date"
            elif not node.relation:
                continue
            elif key not in existing or "inputs" not in entry:
                faults[key] = "it failed, or has not been built"
            elif entry["inputs"] != self._inputs(node):
                faults[key] = "it is out of date"
            elif failing:
                faults[key] = f"it fails the test {failing[0]}"
        return faults

    def take_retired(self) -> set[str]:
        """The names of our models that are switched off, or that this version no longer has."""
        keys = [key for key, entry in self.entries.items() if entry["ours"]]
        retired = {key for key in keys if key not in self.nodes}
        self.entries = {key: entry for key, entry in self.entries.items() if key not in retired}
        return {key.removeprefix("model.wordtrace.") for key in retired}


def _is_shared(path: Path) -> bool:
    """What a properties file says of a model is part of that model's `code`."""
    return path.name == "dbt_project.yml" or path.suffix in (".sql", ".jinja", ".jinja2", ".j2")
