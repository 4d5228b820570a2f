"""A measure's results from earlier builds: one Arrow table for each fingerprint."""

import sqlite3
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from wordtrace.errors import WordtraceError

Columns = Mapping[str, Any]
Returned = Columns | Iterable[Columns] | None

_WRITING = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
_READING = pa.ipc.IpcReadOptions(use_threads=False)


class Packed(NamedTuple):
    schema: bytes
    rows: bytes


def pack(returned: Returned, schema: pa.Schema | None) -> Packed:
    """What a measure returned for one checkpoint, with NULL for NaN."""
    parts = [returned] if isinstance(returned, Mapping) else list(returned or ())
    if not all(isinstance(part, Mapping) for part in parts):
        raise WordtraceError('A measure must return columns, as in {"word": checkpoint.words}.')
    tables = [_table(part, schema) for part in parts] or [pa.table({})]
    table = pa.concat_tables(tables, promote_options="permissive") if parts[1:] else tables[0]
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema, options=_WRITING) as writer:
        writer.write_table(table)
    return Packed(table.schema.serialize().to_pybytes(), sink.getvalue().to_pybytes())


def _table(columns: Columns, schema: pa.Schema | None) -> pa.Table:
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
            arrays[name] = _array(values, kind)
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


class KeptResults:
    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        # DuckDB reads the results from one of its own threads.
        self._db = sqlite3.connect(path, check_same_thread=False)
        try:
            self._db.executescript(
                "pragma page_size = 32768; pragma auto_vacuum = full;"
                "create table if not exists results (key text primary key, schema blob, rows blob)"
            )
            self.keys = {key for (key,) in self._db.execute("select key from results")}
        except sqlite3.DatabaseError as error:
            raise WordtraceError(
                f"{path.name} can't be used ({error}). `wordtrace build --full-refresh` remakes it."
            ) from None

    def add(self, key: str, result: Packed) -> None:
        self._db.execute("insert or replace into results values (?, ?, ?)", (key, *result))
        self.keys.add(key)

    def commit(self) -> None:
        self._db.commit()

    def keep_only(self, keys: Iterable[str]) -> None:
        self._db.executemany("delete from results where key = ?", zip(self.keys - set(keys)))
        self.commit()

    def schema(self) -> pa.Schema:
        """Columns that hold all results, though some checkpoints gave only NULLs or integers."""
        found = self._db.execute("select distinct schema from results")
        schemas = [pa.ipc.read_schema(pa.py_buffer(schema)) for (schema,) in found]
        try:
            return pa.unify_schemas(schemas or [pa.schema([])], promote_options="permissive")
        except pa.ArrowException as error:
            raise WordtraceError(f"A measure's columns differ between steps: {error}") from None

    def read(self, key: str) -> pa.Table:
        ((rows,),) = self._db.execute("select rows from results where key = ?", (key,))
        return pa.ipc.open_stream(rows, options=_READING).read_all()

    def close(self) -> None:
        self._db.close()
