"""`wordtrace export`: the results as one file that plain DuckDB opens."""

from pathlib import Path

import duckdb
import pyarrow as pa

from wordtrace.base.atomic import replacing
from wordtrace.base.folder import PACKAGE, WAREHOUSE, Folder, find_study, require_writable_by_duckdb
from wordtrace.base.progress import bar
from wordtrace.errors import WordtraceError
from wordtrace.ingest.store.layout import Layout, pattern, quote, scan
from wordtrace.warehouse.catalog import (
    EMBEDDINGS,
    comments,
    current_snapshot,
    identifier,
    tables_in,
)
from wordtrace.warehouse.vectors import CheckpointVectors, addresses

SQL = PACKAGE / "results" / "sql"
NO_VECTORS = """
create macro vector(model, step, word) as
    error('This file has no vectors. Export it again with --embeddings.')::float[]
"""


def export(folder: Folder, file: Folder, *, embeddings: bool = False, force: bool = False) -> Path:
    """Write a study's marts, and its embeddings if asked, to a DuckDB file."""
    root, path = find_study(folder), Path(file).expanduser().resolve()
    require_writable_by_duckdb(path)
    if path == root / WAREHOUSE:
        raise WordtraceError(f"{path} is the study's own warehouse. Choose another name.")
    if path.exists() and not force:
        raise WordtraceError(f"{path} already exists. To replace it, pass --force.")
    snapshot = current_snapshot(root)
    tables = tables_in(snapshot)
    config = {"storage_compatibility_version": "v1.4.0", "memory_limit": "1GB"}
    try:
        with replacing(path) as scratch, duckdb.connect(scratch, config={**config}) as con:
            for name, table in tables.items():
                if name != EMBEDDINGS:
                    source = scan(quote(pattern(snapshot / table["file"])))
                    con.execute(f"create table {identifier(name)} as from {source}")
                    con.execute(comments("table", identifier(name), table))
            con.execute((SQL / "export_functions.sql").read_text(encoding="utf-8"))
            if embeddings:
                con.execute((SQL / "export_vectors.sql").read_text(encoding="utf-8"))
                con.execute(comments("view", EMBEDDINGS, tables[EMBEDDINGS]))
                _add_vectors(con, Layout(root), snapshot)
            else:
                con.execute(NO_VECTORS)
            con.execute("checkpoint")
    except duckdb.IOException as error:
        raise WordtraceError(f"{path} could not be written: {error}") from None
    return path


def _add_vectors(con: duckdb.DuckDBPyConnection, layout: Layout, snapshot: Path) -> None:
    for (model, step), address in bar("Export", iterable=addresses(layout, snapshot).items()):
        checkpoint = CheckpointVectors((model, step), address)
        values = checkpoint.vectors
        lists = pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])
        con.register("checkpoint_rows", pa.table({"word": checkpoint.words, "vector": lists}))
        con.execute("insert into _vectors select ?, ?, * from checkpoint_rows", [model, step])
