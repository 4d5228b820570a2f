"""The manifest: the tables that select, from all that is stored, what the study shows."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from wordtrace.ingest.store.layout import Layout
from wordtrace.ingest.store.tables import TABLES, Step

_TYPES: dict[Any, pa.DataType] = {
    str: pa.string(),
    list[str]: pa.list_(pa.string()),
    int: pa.int32(),
    Step: pa.int64(),
    float: pa.float64(),
    bool: pa.bool_(),
}
_TYPES |= {kind | None: arrow for kind, arrow in _TYPES.items()}

SCHEMAS = {
    name: pa.schema({field: _TYPES[kind] for field, kind in row.__annotations__.items()})
    for name, row in TABLES.items()
}

# Since format 1.
_ADDED_TABLES = ("norms", "_surprisal_files", "_background")
_ADDED_LISTS: dict[str, Any] = {"metrics": []}

Manifest = dict[str, list[Any]]  # Each table's rows.


def read_table(snapshot: Path, name: str) -> pa.Table:
    """A table in today's schema. What an earlier release did not write has its default."""
    schema, path = SCHEMAS[name], snapshot / f"{name}.parquet"
    if name in _ADDED_TABLES and not path.exists():
        return schema.empty_table()
    table = pq.ParquetFile(path).read()
    defaults = _ADDED_LISTS | TABLES[name]._field_defaults  # type: ignore[attr-defined]
    columns = [
        table[field.name]
        if field.name in table.column_names
        else pa.array([defaults[field.name]] * len(table), field.type)
        for field in schema
    ]
    return pa.table(columns, schema=schema)


def _table(name: str, rows: Iterable[tuple[Any, ...]]) -> pa.Table:
    schema = SCHEMAS[name]
    columns = list(zip(*rows, strict=True)) or [()] * len(schema)
    return pa.table([list(column) for column in columns], schema=schema)


def is_current(layout: Layout, rows: Manifest) -> bool:
    current = layout.manifests.current()
    return current is not None and all(
        (current / f"{name}.parquet").exists()
        and _table(name, rows[name]).equals(read_table(current, name))
        for name in SCHEMAS
    )


def write_manifest(layout: Layout, rows: Manifest) -> None:
    """Make these tables the current manifest, unless they already are."""
    if not is_current(layout, rows):
        with layout.manifests.adding() as snapshot:
            for name in SCHEMAS:
                pq.write_table(_table(name, rows[name]), snapshot / f"{name}.parquet")
