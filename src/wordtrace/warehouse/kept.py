"""A measure's results from earlier builds: one Arrow table for each fingerprint."""

import sqlite3
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from wordtrace.errors import WordtraceError

_WRITING = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
_READING = pa.ipc.IpcReadOptions(use_threads=False)


class Packed(NamedTuple):
    schema: bytes
    rows: bytes


def pack(table: pa.Table) -> Packed:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema, options=_WRITING) as writer:
        writer.write_table(table)
    return Packed(table.schema.serialize().to_pybytes(), sink.getvalue().to_pybytes())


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
