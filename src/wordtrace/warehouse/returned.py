"""The columns that a measure returns, as an Arrow table."""

from collections.abc import Iterable, Mapping
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from wordtrace.errors import WordtraceError

Columns = Mapping[str, Any]
Returned = Columns | Iterable[Columns] | None
# For the id of each input's column, its Arrow arrays so far. Most measures return some unchanged.
Converted = dict[int, dict[pa.DataType | None, pa.Array]]


def schema_of(columns: Mapping[str, str]) -> pa.Schema:
    """From each column's SQL type."""
    nulls = ", ".join(f"null::{kind}" for kind in columns.values())
    with duckdb.default_connection().cursor() as con:
        types = con.sql(f"select {nulls}").to_arrow_table().schema.types
    return pa.schema(zip(columns, types, strict=True))


def as_table(returned: Returned, schema: pa.Schema | None, converted: Converted) -> pa.Table:
    """With NULL for NaN."""
    parts = [returned] if isinstance(returned, Mapping) else list(returned or ())
    if not all(isinstance(part, Mapping) for part in parts):
        raise WordtraceError('A measure must return columns, as in {"word": checkpoint.words}.')
    tables = [_table(part, schema, converted) for part in parts] or [pa.table({})]
    return pa.concat_tables(tables, promote_options="permissive") if parts[1:] else tables[0]


def _table(columns: Columns, schema: pa.Schema | None, converted: Converted) -> pa.Table:
    if taken := {"model", "step"} & {name.lower() for name in columns}:
        raise WordtraceError(f"A measure can't return `{min(taken)}`: per_checkpoint adds it.")
    if schema is not None and set(columns) != set(schema.names):
        raise WordtraceError(f"The measure returned {list(columns)}, and not {schema.names}.")
    lengths = {name: len(values) for name, values in columns.items() if not _is_single(values)}
    if len(set(lengths.values())) > 1:
        raise WordtraceError(f"A measure's columns must be equally long, but have {lengths} rows.")
    length = max(lengths.values(), default=1)
    arrays = {}
    for name in schema.names if schema is not None else columns:
        values, kind = columns[name], schema.field(name).type if schema is not None else None
        if name in lengths:
            known = converted.get(id(values), {})
            if kind not in known:
                known[kind] = _array(values, kind)
            arrays[name] = known[kind]
        else:
            arrays[name] = pa.repeat(_array([values], kind)[0], length)
    return pa.table(arrays)


def _is_single(values: Any) -> bool:
    return isinstance(values, str | bytes) or not hasattr(values, "__len__")


def _array(values: Any, kind: pa.DataType | None) -> pa.Array:
    if isinstance(values, np.ndarray):
        values = values.astype(np.float32) if values.dtype == np.float16 else values
        values = list(values) if values.ndim > 1 else values
    return pa.array(values, kind, from_pandas=True)
