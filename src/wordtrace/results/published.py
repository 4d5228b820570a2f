"""The published marts, and the connection that reads them without touching the warehouse."""

from functools import lru_cache
from pathlib import Path

import duckdb

from wordtrace.base.folder import PACKAGE, Folder, find_study
from wordtrace.errors import NotFoundError
from wordtrace.ingest.store.layout import SELECTION, Layout, pattern, quote, scan
from wordtrace.udfs.register import define, register
from wordtrace.warehouse.catalog import (
    EMBEDDINGS,
    catalog_of,
    comments,
    current_snapshot,
    identifier,
    tables_in,
)
from wordtrace.warehouse.lookups import register_lookups


class _Reader:
    """Finds the files behind each view anew for every query, and all from one snapshot."""

    def __init__(self, root: Path) -> None:
        self.layout = Layout(root)
        self._first_seen = lru_cache(maxsize=64)(lambda transaction: current_snapshot(root))

    def pinned(self, transaction: int) -> Path:
        snapshot = self._first_seen(transaction)
        if not snapshot.is_dir():
            raise NotFoundError(
                "The results that this transaction began with have been replaced by several "
                "builds since. End it with `rollback` to read the latest."
            )
        return snapshot

    def files(self, name: str, transaction: int) -> list[str]:
        snapshot = self.pinned(transaction)
        if name == EMBEDDINGS:
            return self.layout.row_patterns(snapshot)
        if name in SELECTION:
            return [pattern(snapshot / f"{name}.parquet")]
        if name not in tables_in(snapshot):
            why = catalog_of(snapshot)["omissions"]
            raise NotFoundError(" ".join([f"{name} is no longer among the study's tables.", *why]))
        return [pattern(snapshot / tables_in(snapshot)[name]["file"])]


def _files_of(name: str) -> str:
    return f"wordtrace_files({quote(name)}, txid_current()::bigint)"


def connect(folder: Folder = ".") -> duckdb.DuckDBPyConnection:
    """A DuckDB connection with a study's tables and SQL functions.

    It never blocks a build, and each query reads the latest complete results.
    """
    root = find_study(folder)
    snapshot, reader = current_snapshot(root), _Reader(root)
    con = duckdb.connect(config={"autoinstall_known_extensions": False})
    register(con)
    register_lookups(con, reader.layout, reader.pinned)
    define(con, "wordtrace_files", reader.files)
    statements = ["begin"]
    for name, table in tables_in(snapshot).items():
        query = f"from {scan(_files_of(name))}"
        if name == EMBEDDINGS:
            selection = (scan(_files_of(each)) for each in ("_files", "_words"))
            query = reader.layout.embeddings_query(_files_of(name), *selection)
        statements.append(f"create view {identifier(name)} as {query}")
        statements.append(comments("view", identifier(name), table))
    statements.append((PACKAGE / "results" / "sql" / "questions.sql").read_text(encoding="utf-8"))
    con.execute(";".join([*statements, "commit"])).fetchall()
    return con
