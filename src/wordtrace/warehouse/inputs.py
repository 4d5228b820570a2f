"""What a measure reads: its checkpoints, and each checkpoint's share of the other inputs."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import numpy as np
import pyarrow as pa

from wordtrace.errors import WordtraceError
from wordtrace.ingest.store.layout import Layout
from wordtrace.warehouse.fingerprint import fingerprint
from wordtrace.warehouse.vectors import Address, InMemory, Key, addresses

Relation = duckdb.DuckDBPyRelation

_THE_STORE = re.compile(r'select \* from \S+\."?(main|store)"?\."?embeddings"?', re.IGNORECASE)


class Share(NamedTuple):
    columns: dict[str, np.ndarray]
    fingerprint: str


class Input:
    """A relation, cut by whichever of `model` and `step` it has. Rows are sorted, left to right."""

    def __init__(self, relation: Relation) -> None:
        self._by = [name for name in ("model", "step") if name in relation.columns]
        rest = [name for name in relation.columns if name not in self._by]
        order = ", ".join('"' + name.replace('"', '""') + '"' for name in self._by + rest)
        table = relation.order(order).to_arrow_table()
        self._shares: dict[tuple[Any, ...], Share] = {} if self._by else {(): _share(table)}
        start = 0
        for key, rows in groupby(zip(*(table[name].to_pylist() for name in self._by), strict=True)):
            length = sum(1 for _ in rows)
            self._shares[key] = _share(table.select(rest).slice(start, length))
            start += length

    def of(self, key: Key) -> Share | None:
        return self._shares.get(tuple(key[name == "step"] for name in self._by))


def _share(table: pa.Table) -> Share:
    columns = {name: table[name].to_numpy() for name in table.column_names}
    for column in columns.values():
        column.flags.writeable = False  # Every step is handed the same arrays.
    return Share(columns, fingerprint(repr(table.to_pydict())))


def checkpoints_of(root: Path, embeddings: Relation) -> Stored | Queried:
    return Stored(root) if _THE_STORE.fullmatch(embeddings.sql_query()) else Queried(embeddings)


class Stored(Mapping[Key, Address]):
    """`embeddings` itself. Reading a file's one column is far quicker than a query of its rows."""

    def __init__(self, root: Path) -> None:
        layout = Layout(root)
        manifest = layout.manifests.current()
        self._addresses = addresses(layout, manifest) if manifest else {}
        self._by_model: dict[str, str] = {}
        self.fingerprint = cache(self._fingerprint)

    def __getitem__(self, key: Key) -> Address:
        return self._addresses[key]

    def __iter__(self) -> Iterator[Key]:
        return iter(self._addresses)

    def __len__(self) -> int:
        return len(self._addresses)

    def _fingerprint(self, key: Key) -> str:
        """A file only gains words, so its name and size tell what it holds."""
        at = self[key]
        if key[0] not in self._by_model:
            self._by_model[key[0]] = fingerprint(repr((at.shown, at.background, at.align)))
        try:
            sizes = [(at.folder / name).stat().st_size for name in at.files]
        except FileNotFoundError:
            raise WordtraceError("Some stored rows are gone. Run `wordtrace ingest`.") from None
        return f"{at.files} {sizes} {self._by_model[key[0]]}"


class Queried(Mapping[Key, InMemory]):
    """Any other relation with the columns of `embeddings`, such as a filter of it."""

    def __init__(self, relation: Relation) -> None:
        if lacking := {"model", "step", "word", "dim", "value"} - set(relation.columns):
            raise WordtraceError(
                f"per_checkpoint needs the column `{min(lacking)}`, as `embeddings` has it."
            )
        self._relation = relation
        self._keys = dict.fromkeys(
            relation.select("model, step").distinct().order("all").fetchall()
        )
        self.fingerprint = cache(lambda key: fingerprint(self[key].shown, self[key].matrix))

    def __getitem__(self, key: Key) -> InMemory:
        rows = self._relation.filter(equals("model", key[0]) & equals("step", key[1]))
        table = rows.aggregate("word, list(value::float order by dim) as vector", "word")
        words, vectors = table.order("word").to_arrow_table().combine_chunks().columns
        if len(set(vectors.chunk(0).value_lengths().to_pylist())) > 1:
            raise WordtraceError(f"The words of {key[0]} at step {key[1]} differ in width.")
        values = vectors.chunk(0).flatten().to_numpy(zero_copy_only=False)
        return InMemory(tuple(words.to_pylist()), values.reshape(len(words), -1))

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[Key]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


def equals(column: str, value: Any) -> duckdb.Expression:
    return duckdb.ColumnExpression(column) == duckdb.ConstantExpression(value)
