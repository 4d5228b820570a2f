"""The manifest's tables, as dbt's sources."""

from pathlib import Path

import pyarrow as pa

from wordtrace.ingest.store.manifest import SCHEMAS, read_table
from wordtrace.ingest.store.tables import TABLES


def read_source(manifest: Path, name: str) -> pa.Table:
    """A table in today's form, though an earlier version ingested it and had fewer columns."""
    try:
        table = read_table(manifest, name)
    except FileNotFoundError:
        return SCHEMAS[name].empty_table()
    for field in SCHEMAS[name]:
        if field.name not in table.column_names:
            default = [] if pa.types.is_list(field.type) else None
            value = TABLES[name]._field_defaults.get(field.name, default)
            table = table.append_column(field, pa.array([value] * len(table), field.type))
    return table.select(SCHEMAS[name].names)
