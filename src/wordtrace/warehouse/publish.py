"""Publishes the tables that are up to date as Parquet, all in one step, when a dbt run ends."""

import json
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import pyarrow.parquet as pq

from wordtrace.base.atomic import write_json
from wordtrace.ingest.store.layout import SELECTION, quote
from wordtrace.ingest.store.manifest import read_table
from wordtrace.warehouse.catalog import (
    CATALOG,
    EMBEDDINGS,
    catalog_of,
    comments,
    identifier,
    snapshots,
)
from wordtrace.warehouse.freshness import build_id
from wordtrace.warehouse.ledger import Ledger, Node, forget
from wordtrace.warehouse.memory import Memory

PUBLISHED = "Published"


@dataclass(frozen=True)
class Publisher:
    con: duckdb.DuckDBPyConnection
    memory: Memory
    root: Path
    manifest: Path
    own_files: str
    is_bare: bool

    def start(self, selected: str) -> bool:
        """Take the ids of the nodes that a dbt run will build, as JSON."""
        forget(self.root, json.loads(selected))
        return True

    def finish(self, report: str) -> str:
        """Take a dbt run's nodes and outcomes, as JSON, and say what became of them."""
        run = json.loads(report)
        ledger = Ledger(self.root, build_id(self.manifest), [Node(**each) for each in run["nodes"]])
        if impostor := _impostor(list(ledger.nodes.values())):
            forget(self.root, ledger.nodes)
            return f"Not published: {_clash(impostor)}."
        with self.con.cursor() as cursor:
            relations = cursor.sql(
                "select lower(table_schema), lower(table_name), table_type = 'VIEW' "
                "from information_schema.tables"
            ).fetchall()
            kinds = {(s, name): "view" if is_view else "table" for s, name, is_view in relations}
            unreadable = self._record(cursor, ledger, run["outcomes"])
            if not self.is_bare:  # Which can't tell our old tables from the user's.
                _drop_retired(cursor, ledger, kinds)
            ledger.save()
            faults = ledger.faults({k for k, n in ledger.nodes.items() if _place(n) in kinds})
            faults |= unreadable
            for key, node in ledger.nodes.items():
                if key in faults and node.is_ours:
                    return f"Not published: {node.name}: {faults[key]}. Run a whole `dbt build`."
            catalog = self._publish(cursor, ledger, faults, kinds, run)
        return "\n".join([f"{PUBLISHED} {len(catalog['tables'])} tables.", *catalog["omissions"]])

    def _record(
        self, cursor: duckdb.DuckDBPyConnection, ledger: Ledger, outcomes: dict[str, str]
    ) -> dict[str, str]:
        """Returns the errors of the user's views that were made and can't be read."""
        unreadable = {}
        for key, node in ledger.nodes.items():
            if outcomes.get(key) != "success" or not node.relation:
                continue
            if node.is_ours:
                ledger.built(node)
                continue
            self.memory.allow(cursor, for_user=True)
            try:
                content = cursor.sql(f"select sum(hash(_row)) from {node.relation} as _row")
                ledger.built(node, ascii((content.fetchall(), _columns(cursor, node))))
            except duckdb.Error as error:
                unreadable[key] = str(error).splitlines()[0].rstrip(".")
        for key, test in ledger.tests.items():
            if outcomes.get(key, "skipped") != "skipped":
                ledger.tested(test, passed=outcomes[key] not in ("error", "fail"))
        return unreadable

    def _publish(
        self,
        cursor: duckdb.DuckDBPyConnection,
        ledger: Ledger,
        faults: dict[str, str],
        kinds: dict[tuple[str, str], str],
        run: dict[str, Any],
    ) -> dict[str, Any]:
        marts, omissions = _choose(ledger, faults)
        omissions += (f"{name} is left out of the metrics." for name in run["broken_metrics"])
        if self.is_bare:
            omissions.append("The study's own dbt models are not published: dbt can't run them.")
        tables: dict[str, Any] = {
            mart.alias: {
                "file": f"{mart.alias if mart.alias.isidentifier() else number}.parquet",
                "version": ledger.version(mart.id),
                "description": mart.description,
                "columns": {
                    n: mart.columns[n] for n in _columns(cursor, mart) if n in mart.columns
                },
            }
            for number, mart in enumerate(marts)
        }
        catalog: dict[str, Any] = {"build": ledger.build, "own_files": self.own_files}
        catalog |= {"omissions": omissions, "tables": tables}
        earlier = None if run["full_refresh"] else snapshots(self.root).current()
        unchanged = _unchanged(earlier, tables) if earlier else {}
        for mart in marts:
            if mart.is_ours and mart.id in run["outcomes"]:
                described = comments(kinds[_place(mart)], str(mart.relation), tables[mart.alias])
                cursor.execute(f"begin; {described}; commit").fetchall()
        if earlier and catalog == catalog_of(earlier) and len(unchanged) == len(tables) - 1:
            return catalog  # All but `embeddings` have a file.

        with snapshots(self.root).adding() as snapshot:
            for mart in marts:
                if mart.alias == EMBEDDINGS:
                    continue
                file = snapshot / tables[mart.alias]["file"]
                if mart.alias in unchanged:
                    shutil.copyfile(unchanged[mart.alias], file)
                elif problem := self._copy(cursor, mart, file):
                    omissions.append(f"{mart.name} is not published: {problem}.")
                    del tables[mart.alias]
                    continue
                tables[mart.alias]["bytes"] = file.stat().st_size
            for name in SELECTION:
                pq.write_table(read_table(self.manifest, name), snapshot / f"{name}.parquet")
            write_json(snapshot / CATALOG, catalog)
        return catalog

    def _copy(self, cursor: duckdb.DuckDBPyConnection, mart: Node, file: Path) -> str | None:
        """Returns what keeps one of the user's tables from being written, such as its types."""
        self.memory.allow(cursor, for_user=not mart.is_ours)
        try:
            cursor.execute(f"copy {mart.relation} to {quote(str(file))}").fetchall()
        except duckdb.Error as error:
            if mart.is_ours or isinstance(error, duckdb.IOException):
                raise
            file.unlink(missing_ok=True)
            return str(error).splitlines()[0].rstrip(".")
        return None


def _columns(cursor: duckdb.DuckDBPyConnection, node: Node) -> dict[str, str]:
    relation = cursor.sql(f"from {node.relation}")
    return dict(zip(relation.columns, map(str, relation.types), strict=True))


def _place(node: Node) -> tuple[str, str]:
    return node.schema.lower(), node.alias.lower()


def _clash(node: Node) -> str:
    return f"{node.file} takes the name {node.alias}, which another table has. Rename it"


def _impostor(nodes: list[Node]) -> Node | None:
    """A node of the user's that dbt would put in the place of one of ours."""
    ours = {key for node in nodes if node.is_ours for key in (node.name, _place(node))}
    return next((n for n in nodes if not n.is_ours and {n.name, _place(n)} & ours), None)


def _choose(ledger: Ledger, faults: dict[str, str]) -> tuple[list[Node], list[str]]:
    """The nodes to publish, and a sentence for each that is left out. Readers see one schema."""
    marts, omissions, taken = [], [], set(SELECTION)
    for node in sorted(ledger.nodes.values(), key=lambda node: (not node.is_ours, node.id)):
        if not node.relation or not node.is_mart:
            continue
        fault = _clash(node) if node.alias.lower() in taken else faults.get(node.id)
        taken.add(node.alias.lower())
        if fault:
            omissions.append(f"{node.name} is not published: {fault}.")
        else:
            marts.append(node)
    return marts, omissions


def _unchanged(snapshot: Path, tables: dict[str, Any]) -> dict[str, Path]:
    """The snapshot's files that hold these tables as they are now. Notes their sizes in them."""
    files = {}
    for name, old in catalog_of(snapshot).get("tables", {}).items():
        with suppress(OSError, KeyError):
            file = snapshot / old["file"]
            if (old["version"], old["bytes"]) == (tables[name]["version"], file.stat().st_size):
                files[name], tables[name]["bytes"] = file, old["bytes"]
    return files


def _drop_retired(
    cursor: duckdb.DuckDBPyConnection, ledger: Ledger, kinds: dict[tuple[str, str], str]
) -> None:
    """They would go stale in the warehouse."""
    in_use = set(map(_place, ledger.nodes.values()))
    for place in ({("main", name) for name in ledger.take_retired()} & kinds.keys()) - in_use:
        cursor.execute(f"drop {kinds[place]} main.{identifier(place[1])}").fetchall()
