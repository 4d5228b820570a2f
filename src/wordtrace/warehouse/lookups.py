"""The SQL functions that answer straight from the store. Nothing loads until one is called."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb

from wordtrace.ingest.store.layout import Layout
from wordtrace.udfs.register import define_arrow

CHANGE_COLUMNS = {
    "word": "VARCHAR",
    "distance": "DOUBLE",
    "neighbor_overlap": "DOUBLE",
    "toward": "VARCHAR[]",
    "away": "VARCHAR[]",
    "rank": "BIGINT",
    "never_learned": "BOOLEAN",
}
_AT = {"model": "VARCHAR", "step": "BIGINT"}
# Each function's parameters and result. `Answers` has a method of the same name.
FUNCTIONS = {
    "vector": (_AT | {"word": "VARCHAR"}, "FLOAT[]"),
    "similarity": (_AT | dict.fromkeys(("word_a", "word_b", "metric"), "VARCHAR"), "DOUBLE"),
    "nearest": (
        _AT | {"word": "VARCHAR", "k": "BIGINT"},
        "STRUCT(rank INTEGER, neighbor VARCHAR, cosine DOUBLE)[]",
    ),
    "word_map": (_AT, "STRUCT(word VARCHAR, x DOUBLE, y DOUBLE)[]"),
    "changes": (
        {f"{name}_{side}": kind for side in "ab" for name, kind in _AT.items()},
        f"STRUCT({', '.join(map(' '.join, CHANGE_COLUMNS.items()))})[]",
    ),
}
DEFAULTS = {"metric": "metric := 'cosine'", "k": "k := 10"}


def register_lookups(
    con: duckdb.DuckDBPyConnection, layout: Layout, snapshot: Callable[[int], Path]
) -> None:
    """`snapshot` gives the manifest, or published copy of it, that a transaction reads."""
    current: dict[Path, Any] = {}

    def function(name: str) -> Callable[..., Any]:
        def call(*columns: Any) -> Any:
            from wordtrace.warehouse.answers import Answers

            path = snapshot(columns[-1][0].as_py())
            if (answers := current.get(path)) is None:
                current.clear()
                answers = current[path] = Answers(layout, path, con)
            return getattr(answers, name)(*columns[:-1])

        return call

    macros = []
    for name, (parameters, returns) in FUNCTIONS.items():
        types = [*parameters.values(), "UBIGINT"]
        define_arrow(con, f"wordtrace_{name}", function(name), types, returns)
        arguments = ", ".join(f"{parameter}::{kind}" for parameter, kind in parameters.items())
        body = f"wordtrace_{name}({arguments}, txid_current())"
        if returns.startswith("STRUCT"):
            body = f"table select unnest({body}, max_depth := 2)"
        signature = ", ".join(DEFAULTS.get(parameter, parameter) for parameter in parameters)
        macros.append(f"create or replace macro {name}({signature}) as {body}")
    con.execute(";".join(macros))
