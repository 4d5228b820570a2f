"""One batch of each SQL function that reads the store: Arrow columns in, an Arrow column out."""

import threading
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wordtrace.base.words import normalize
from wordtrace.errors import WordtraceError
from wordtrace.ingest.store.layout import Layout
from wordtrace.warehouse.vectors import CheckpointVectors, Key, Words, addresses, table_of

if TYPE_CHECKING:
    from wordtrace.udfs.pairs import RankedRows

METRICS = ("cosine", "kendall_tau")
_WORDS = pa.list_(pa.string())
_NEIGHBOR = pa.struct({"rank": pa.int32(), "neighbor": pa.string(), "cosine": pa.float64()})


class Answers:
    """For one snapshot. A query comes in batches, so the last few checkpoints stay open."""

    def __init__(self, layout: Layout, snapshot: Path, con: duckdb.DuckDBPyConnection) -> None:
        self._snapshot, self._con = snapshot, con
        self._addresses = addresses(layout, snapshot)
        self._finals = {model: (model, step) for model, step in self._addresses}
        self._open = lru_cache(10)(lambda key: CheckpointVectors(key, self._addresses[key]))
        self._final = lru_cache(2)(lambda model: self._open.__wrapped__(self._finals[model]))
        self._shown = cache(lambda model: set(self._addresses[self._finals[model]].shown))
        self._candidates = cache(self._read_candidates)
        self._ranking = threading.Lock()

    def vector(
        self, models: pa.ChunkedArray, steps: pa.ChunkedArray, words: pa.ChunkedArray
    ) -> pa.Array:
        vectors: list[np.ndarray | None] = [None] * len(models)
        for key, rows in self._by_checkpoint(models, steps):
            distinct, slots = self._words(key, rows, words)
            values, found = self._addresses[key].open().take(distinct)
            for row, slot in zip(rows.tolist(), slots.tolist(), strict=True):
                vectors[row] = values[slot] if found[slot] else None
        return pa.array(vectors, pa.list_(pa.float32()))

    def similarity(
        self,
        models: pa.ChunkedArray,
        steps: pa.ChunkedArray,
        words_a: pa.ChunkedArray,
        words_b: pa.ChunkedArray,
        metrics: pa.ChunkedArray,
    ) -> pa.Array:
        from wordtrace.udfs.pairs import pair_cosines

        if unknown := set(metrics.unique().to_pylist()) - set(METRICS):
            raise WordtraceError(f"similarity has no metric {unknown.pop()!r}, only {METRICS}.")
        is_tau = pc.equal(metrics, "kendall_tau").to_numpy()
        result = np.full(len(models), np.nan)
        for key, rows in self._by_checkpoint(models, steps):
            checkpoint = self._open(key)
            matrix, row_of = checkpoint.once(_located)
            distinct, slots = self._words(key, rows, words_a, words_b)
            a, b = np.array([*map(row_of.get, distinct, repeat(-1))])[slots].reshape(2, -1)
            taus = is_tau[rows]
            result[rows[~taus]] = pair_cosines(matrix, a[~taus], b[~taus])
            if taus.any():
                with self._ranking:
                    ranked = checkpoint.once(_ranked)
                result[rows[taus]] = ranked.kendall_tau(a[taus], b[taus])
        return pa.array(result, from_pandas=True)

    def nearest(
        self,
        models: pa.ChunkedArray,
        steps: pa.ChunkedArray,
        words: pa.ChunkedArray,
        ks: pa.ChunkedArray,
    ) -> pa.Array:
        from wordtrace.udfs.neighbors import neighbors

        asked: dict[tuple[Key, int], dict[int, str]] = {}
        for row, (model, step, word, k) in enumerate(_rows(models, steps, words, ks)):
            if k is None or k < 1:
                raise WordtraceError("nearest needs a k of 1 or more.")
            key, word = self._key(model, step), normalize(word or "")
            if word in self._shown(model):
                asked.setdefault((key, k), {})[row] = self._candidates(model)[1].get(word, word)
            elif word not in self._tracked:
                raise WordtraceError(
                    f'"{word}" is not tracked. Add it to `words` in study.yml, and run again.'
                )
        owners, answers = [np.empty(0, np.int64)], [pa.array([], _NEIGHBOR)]
        for (key, k), queries in asked.items():
            among = self._candidates(key[0])[0]
            matrix, rows, others = self._open(key).locate(queries.values(), among)
            found, cosines = neighbors(matrix, rows, others, min(k, len(among)))
            query, rank = np.nonzero(found >= 0)
            names = pa.array(among, pa.string()).take(found[query, rank])
            columns = [(rank + 1).astype(np.int32), names, cosines[query, rank]]
            answers.append(pa.StructArray.from_arrays(columns, fields=list(_NEIGHBOR)))
            owners.append(np.array(list(queries))[query])
        owner = np.concatenate(owners)
        offsets = np.cumsum([0, *np.bincount(owner, minlength=len(models))], dtype=np.int32)
        in_order = pa.concat_arrays(answers).take(np.argsort(owner, kind="stable"))
        return pa.ListArray.from_arrays(offsets, in_order)

    def word_map(self, models: pa.ChunkedArray, steps: pa.ChunkedArray) -> pa.Array:
        from wordtrace.warehouse.searches import plane

        maps = []
        for model, step in _rows(models, steps):
            key = self._key(model, step)
            final, words = self._final(model), self._addresses[key].shown
            checkpoint = final if key == self._finals[model] else self._open(key)
            x, y = plane(checkpoint, final, words, scaled=[True])
            points = pa.StructArray.from_arrays([pa.array(words), x, y], ["word", "x", "y"])
            maps.append(points.filter(~np.isnan(x)))
        return _as_lists(maps)

    def changes(self, *columns: pa.ChunkedArray) -> pa.Array:
        from wordtrace.warehouse.searches import word_changes

        tables = []
        for row in _rows(*columns):
            found = word_changes(self._open(self._key(*row[:2])), self._open(self._key(*row[2:])))
            kinds = {"word": pa.string(), "toward": _WORDS, "away": _WORDS}
            arrays = [pa.array(v, kinds.get(name), from_pandas=True) for name, v in found.items()]
            tables.append(pa.StructArray.from_arrays(arrays, list(found)))
        return _as_lists(tables)

    @cached_property
    def _tracked(self) -> set[str]:
        return set(table_of(self._snapshot, "word_tokens")["word"].to_pylist())

    def _key(self, model: str, step: int | None) -> Key:
        """A NULL step is the final one."""
        key = self._finals.get(model) if step is None else (model, step)
        if key is None or key not in self._addresses:
            at = "" if step is None else f" at step {step}"
            raise WordtraceError(f"There is no usable checkpoint {model}{at}.")
        return key

    def _by_checkpoint(
        self, models: pa.ChunkedArray, steps: pa.ChunkedArray
    ) -> Iterator[tuple[Key, np.ndarray]]:
        """A query's rows interleave checkpoints, so each batch is grouped to open a file once."""
        (names, name_slots), (numbers, number_slots) = _distinct(models), _distinct(steps)
        groups = name_slots * len(numbers) + number_slots
        for group in np.unique(groups).tolist():
            key = names[group // len(numbers)], numbers[group % len(numbers)]
            if key in self._addresses:
                yield key, np.flatnonzero(groups == group)

    def _words(
        self, key: Key, rows: np.ndarray, *columns: pa.ChunkedArray
    ) -> tuple[Words, np.ndarray]:
        """The distinct words in these rows, with "" for any that is not shown, and each cell's."""
        cells = (each if len(rows) == len(each) else each.take(rows) for each in columns)
        words, slots = _distinct(pa.chunked_array([part for each in cells for part in each.chunks]))
        if not (shown := self._shown(key[0])).issuperset(words):
            spelled = (word if word in shown else normalize(word or "") for word in words)
            words = [word if word in shown else "" for word in spelled]
        return tuple(words), slots

    def _read_candidates(self, model: str) -> tuple[Words, dict[str, str]]:
        """A model's candidates, and the one that stands for each word."""
        if (self._snapshot / "candidates.parquet").exists():
            table = table_of(self._snapshot, "candidates")
        else:
            try:
                with self._con.cursor() as cursor:
                    table = cursor.sql("from candidates").to_arrow_table()
            except duckdb.CatalogException:
                table = pa.table({})
        if "stands_for" not in table.column_names:
            raise WordtraceError(
                "This needs the table `candidates`. Run `wordtrace build` or, in a dbt model, "
                "add the line: -- depends_on: {{ ref('candidates') }}"
            )
        table = table.filter(pc.equal(table["model"], model)).sort_by("word")
        twins = table.filter(pc.greater(pc.list_value_length(table["stands_for"]), 1))
        pairs = _rows(twins["word"], twins["stands_for"])
        return tuple(table["word"].to_pylist()), {w: one for one, words in pairs for w in words}


def _rows(*columns: pa.ChunkedArray) -> Iterator[tuple[Any, ...]]:
    return zip(*(column.to_pylist() for column in columns), strict=True)


def _distinct(column: pa.ChunkedArray) -> tuple[list[Any], np.ndarray]:
    encoded = column.combine_chunks().dictionary_encode("encode")
    return encoded.dictionary.to_pylist(), encoded.indices.to_numpy().astype(np.int64)


def _as_lists(tables: list[pa.StructArray]) -> pa.Array:
    offsets = np.cumsum([0, *map(len, tables)], dtype=np.int32)
    return pa.ListArray.from_arrays(offsets, pa.concat_arrays(tables))


def _located(checkpoint: CheckpointVectors) -> tuple[np.ndarray, dict[str, int]]:
    matrix, rows = checkpoint.locate(words := checkpoint.words)
    return matrix, dict(zip(words, rows.tolist(), strict=True))


def _ranked(checkpoint: CheckpointVectors) -> RankedRows:
    from wordtrace.udfs.pairs import RankedRows

    return RankedRows(checkpoint.once(_located)[0])
