"""The published marts, and the connection that reads them without touching the warehouse."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import duckdb

from wordtrace.base.atomic import Snapshots, read_json
from wordtrace.base.folder import PACKAGE, Folder, find_study
from wordtrace.errors import NotFoundError
from wordtrace.ingest.store.layout import SELECTION, Layout, pattern, quote, scan
from wordtrace.udfs.register import define, register
from wordtrace.warehouse.lookups import register_vector

CATALOG = "catalog.json"
EMBEDDINGS = "embeddings"


def snapshots(root: Path) -> Snapshots:
    return Snapshots(root / "published")


def current_snapshot(root: Path) -> Path:
    if snapshot := snapshots(root).current():
        return snapshot
    raise NotFoundError(f"The study in {root} has no results yet. Run `wordtrace run` there first.")


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def comments(kind: str, relation: str, table: dict[str, Any]) -> str:
    """The statements that give a table or view, and its columns, their descriptions."""
    statements = [f"comment on {kind} {relation} is {quote(table['description'])}"]
    for column, text in table["columns"].items():
        statements.append(f"comment on column {relation}.{identifier(column)} is {quote(text)}")
    return ";".join(statements)


@lru_cache(maxsize=4)
def tables_in(snapshot: Path) -> dict[str, Any]:
    return read_json(snapshot / CATALOG)["tables"]


class _Reader:
    """Finds the files behind each view anew for every query, and all from one snapshot."""

    def __init__(self, root: Path) -> None:
        self.layout = Layout(root)
        self.pinned = lru_cache(maxsize=64)(lambda transaction: current_snapshot(root))

    def files(self, name: str, transaction: int) -> list[str]:
        snapshot = self.pinned(transaction)
        if name == EMBEDDINGS:
            return self.layout.row_patterns(snapshot)
        if name in SELECTION:
            return [pattern(snapshot / f"{name}.parquet")]
        if name not in tables_in(snapshot):
            raise NotFoundError(f"{name} is no longer among the study's tables.")
        return [pattern(snapshot / tables_in(snapshot)[name]["file"])]


def _files_of(name: str) -> str:
    return f"wordtrace_files({quote(name)}, txid_current()::bigint)"


def connect(folder: Folder = ".") -> duckdb.DuckDBPyConnection:
    """A DuckDB connection with a study's tables and SQL functions.

    It never blocks a build, and each query reads the latest complete results.
    """
    root = find_study(folder)
    tables, reader = tables_in(current_snapshot(root)), _Reader(root)
    con = duckdb.connect(config={"autoinstall_known_extensions": False})
    register(con)
    register_vector(con, reader.layout, reader.pinned)
    define(con, "wordtrace_files", reader.files)
    statements = ["begin"]
    for name, table in tables.items():
        query = f"from {scan(_files_of(name))}"
        if name == EMBEDDINGS:
            selection = (scan(_files_of(each)) for each in SELECTION)
            query = reader.layout.embeddings_query(_files_of(name), *selection)
        statements.append(f"create view {identifier(name)} as {query}")
        statements.append(comments("view", identifier(name), table))
    statements += [(PACKAGE / "results" / "sql" / "questions.sql").read_text(), "commit"]
    con.execute(";".join(statements))
    return con
