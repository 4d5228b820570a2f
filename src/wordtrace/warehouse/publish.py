"""Publishes the marts as Parquet, all in one step, at the end of a passing dbt run."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb

from wordtrace.base.atomic import read_json, write_json
from wordtrace.base.folder import PRIVATE
from wordtrace.ingest.store.layout import SELECTION, quote
from wordtrace.results.published import CATALOG, EMBEDDINGS, comments, identifier, snapshots
from wordtrace.warehouse.project import LAYERS, code_version

FAILED = "failed"


def build_id(manifest: Path) -> str:
    """What a model was built from. Marts that are published together all have the same."""
    return f"{manifest.name} {code_version()}"


@dataclass(frozen=True)
class Publisher:
    con: duckdb.DuckDBPyConnection
    root: Path
    manifest: Path

    def finish(self, run: str) -> str:
        """Take a dbt run's nodes and outcomes, as JSON, and say what became of them."""
        nodes, outcomes = json.loads(run)["nodes"], json.loads(run)["outcomes"]
        current = build_id(self.manifest)
        ledger = self.root / PRIVATE / "built.json"
        built = read_json(ledger) or {}
        built |= {o["id"]: current for o in outcomes if o["status"] == "success"}
        failures = [o for o in outcomes if o["status"] in ("error", "fail")]
        for outcome in failures:
            built |= dict.fromkeys(outcome["parents"] if outcome["is_test"] else [], FAILED)
        write_json(ledger, built)
        if failures:
            return "Not published: the run failed. Readers still see the last complete results."
        if not any(outcome["status"] == "success" for outcome in outcomes):
            return "Nothing was built, so nothing is published."
        with self.con.cursor() as cursor:
            existing = set(cursor.sql("select schema, name from (show all tables)").fetchall())
            present = [
                n for n in nodes if (n["schema"], n["name"]) in existing and n["id"] in built
            ]
            for node in nodes:
                is_current = node in present and built[node["id"]] == current
                if built.get(node["id"]) == FAILED or (node["layer"] in LAYERS and not is_current):
                    return f"Not published: {node['name']} is out of date. Run a whole `dbt build`."
            marts = [node for node in present if node["layer"] not in ("staging", "intermediate")]
            self._publish(cursor, marts, current)
            _drop_switched_off(cursor, nodes, built)
        return f"Published {len(marts)} tables."

    def _publish(self, cursor: duckdb.DuckDBPyConnection, marts: list[Any], current: str) -> None:
        tables: dict[str, Any] = {}
        with snapshots(self.root).adding() as snapshot:
            for number, mart in enumerate(marts):
                relation = f"{identifier(mart['schema'])}.{identifier(mart['name'])}"
                columns = cursor.sql(f"from {relation}").columns
                table = tables[mart["name"]] = {
                    "file": f"{mart['name'] if mart['name'].isidentifier() else number}.parquet",
                    "description": mart["description"],
                    "columns": {k: v for k, v in mart["columns"].items() if k in columns},
                }
                if mart["name"] != EMBEDDINGS:
                    cursor.execute(f"copy {relation} to {quote(str(snapshot / table['file']))}")
                if mart["layer"] == "marts":
                    kind = "view" if mart["name"] == EMBEDDINGS else "table"
                    cursor.execute(f"begin; {comments(kind, relation, table)}; commit")
            for name in SELECTION:
                shutil.copyfile(self.manifest / f"{name}.parquet", snapshot / f"{name}.parquet")
            write_json(snapshot / CATALOG, {"build": current, "tables": tables})


def _drop_switched_off(cursor: duckdb.DuckDBPyConnection, nodes: list[Any], built: Any) -> None:
    """The marts of an analysis that is now off would go stale in the warehouse."""
    ours = {name.removeprefix("model.wordtrace.") for name in built}
    unused = ours - {node["name"] for node in nodes}
    for (name,) in cursor.sql(
        "select table_name from duckdb_tables() where schema_name = 'main'"
    ).fetchall():
        if name in unused:
            cursor.execute(f"drop table {identifier(name)}")
