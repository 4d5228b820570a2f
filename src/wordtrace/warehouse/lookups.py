"""The `vector(model, step, word)` function of SQL."""

from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import duckdb

from wordtrace.ingest.store.layout import Layout
from wordtrace.udfs.register import define_arrow


@lru_cache(maxsize=2)
def shown(snapshot: Path) -> tuple[dict[tuple[str, int], str], dict[str, set[str]]]:
    """The key of each (model, step) that a snapshot shows, and each model's words."""
    from wordtrace.ingest.store.manifest import read_table

    files = read_table(snapshot, "_files").to_pylist()
    words = read_table(snapshot, "_words").to_pydict()
    keys = {(row["model"], row["step"]): row["rows_key"] for row in files}
    visible = defaultdict(set)
    for model, word in zip(words["model"], words["word"], strict=True):
        visible[model].add(word)
    return keys, visible


def register_vector(
    con: duckdb.DuckDBPyConnection, layout: Layout, snapshot: Callable[[int], Path]
) -> None:
    """`snapshot` gives the manifest, or published copy of it, that a transaction reads."""

    def vector(models: Any, steps: Any, words: Any, transactions: Any) -> Any:
        import numpy as np
        import pyarrow as pa

        from wordtrace.base.words import normalize
        from wordtrace.ingest.store.rows import StoredRows

        keys, visible = shown(snapshot(transactions[0].as_py()))
        # A query's rows interleave checkpoints, so each batch is grouped to open a file once.
        asked: dict[str, dict[int, str]] = defaultdict(dict)
        rows = zip(models.to_pylist(), steps.to_pylist(), words.to_pylist(), strict=True)
        for row, (model, step, word) in enumerate(rows):
            if word and (model, step) in keys and normalize(word) in visible[model]:
                asked[keys[model, step]][row] = normalize(word)
        vectors: list[np.ndarray | None] = [None] * len(models)
        for key, wanted in asked.items():
            values, found = StoredRows(layout.rows_folder, key).take(list(wanted.values()))
            for row, value, stored in zip(wanted, values, found, strict=True):
                vectors[row] = value if stored else None
        return pa.array(vectors, pa.list_(pa.float32()))

    parameters = ["VARCHAR", "BIGINT", "VARCHAR", "UBIGINT"]
    define_arrow(con, "wordtrace_vector", vector, parameters, "FLOAT[]")
    con.execute(
        "create or replace macro vector(model, step, word) as "
        "wordtrace_vector(model, step, word, txid_current())"
    )
