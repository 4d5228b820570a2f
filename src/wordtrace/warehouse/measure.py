"""`per_checkpoint`: a dbt Python model from a function of one checkpoint."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from wordtrace.base.folder import PRIVATE
from wordtrace.errors import WordtraceError
from wordtrace.warehouse.fingerprint import fingerprint, numeric_code, text_digest
from wordtrace.warehouse.inputs import Input, Queried, Relation, Stored, checkpoints_of
from wordtrace.warehouse.jobs import Task
from wordtrace.warehouse.kept import KeptResults
from wordtrace.warehouse.passes import Work, compute
from wordtrace.warehouse.project import SCHEDULER, STUDY
from wordtrace.warehouse.returned import Returned, schema_of
from wordtrace.warehouse.vectors import Key

ROWS_PER_BATCH = 122_880  # DuckDB's row group. It writes a table again if they are not full.


def per_checkpoint(
    dbt: Any,
    embeddings: Relation,
    function: Callable[..., Returned],
    *,
    columns: Mapping[str, str] | None = None,
    against: Relation | None = None,
    **inputs: Relation,
) -> pa.RecordBatchReader:
    """The table of `model`, `step` and the columns that `function(checkpoint)` returns.

    Each of `inputs` reaches the function under its own name, as a dict of NumPy columns. One with
    a `model` or `step` column is cut to the checkpoint's rows, and a checkpoint with none is
    skipped. `against` has the rows (model, step, name, other_model, other_step), and gives the
    function `against`, those other checkpoints by name. `columns` gives SQL types, which makes the
    table the same when there is nothing to measure.

    A result is computed again when its rows, its inputs or the function's code change.
    """
    from dbt.flags import get_flags

    if STUDY not in os.environ:
        raise WordtraceError("per_checkpoint works in the dbt Python models of a study.")
    root, schema = Path(os.environ[STUDY]), schema_of(columns) if columns else None
    path = (
        root / PRIVATE / "measures" / f"{text_digest(dbt.this.schema, dbt.this.identifier)}.sqlite"
    )
    if getattr(get_flags(), "FULL_REFRESH", False):
        path.unlink(missing_ok=True)
    kept, checkpoints = KeptResults(path), checkpoints_of(root, embeddings)
    code = fingerprint(numeric_code(), function, columns)
    tasks = [Task(function, schema, *each) for each in _tasks(checkpoints, code, against, inputs)]

    new = {t.key: t for t in tasks if kept.keys.isdisjoint((t.fingerprint, t.named_fingerprint))}
    if new:
        compute(root, Work(dbt.this.identifier, new, checkpoints, kept, os.environ.get(SCHEDULER)))
    results = {
        task.key: task.fingerprint if task.fingerprint in kept.keys else task.named_fingerprint
        for task in tasks
    }
    kept.keep_only(results.values())
    schema = pa.schema([("model", pa.string()), ("step", pa.int64()), *(schema or kept.schema())])
    return pa.RecordBatchReader.from_batches(schema, _stream(kept, results, schema))


def _tasks(
    checkpoints: Stored | Queried, code: str, against: Relation | None, inputs: dict[str, Relation]
) -> Iterator[tuple[Key, dict[str, Key] | None, dict[str, Any], str]]:
    tables = {name: Input(relation) for name, relation in inputs.items()}
    others: dict[Key, dict[str, Key]] = defaultdict(dict)
    if against is not None:
        rows = against.select("model, step, name, other_model, other_step").order("all")
        for model, step, name, *other in rows.fetchall():
            if tuple(other) not in checkpoints:
                raise WordtraceError(f"`against` names no checkpoint: {other[0]}, step {other[1]}.")
            others[model, step][name] = tuple(other)
    for key in checkpoints:
        shares = {name: share for name, table in tables.items() if (share := table.of(key))}
        if len(shares) == len(tables) and (against is None or key in others):
            held = others.get(key)
            yield (
                key,
                held,
                {name: share.columns for name, share in shares.items()},
                text_digest(
                    code,
                    checkpoints.fingerprint(key),
                    [
                        (n, k[0] == key[0], checkpoints.fingerprint(k))
                        for n, k in (held or {}).items()
                    ],
                    [(name, share.fingerprint) for name, share in shares.items()],
                ),
            )


def _stream(
    kept: KeptResults, results: dict[Key, str], schema: pa.Schema
) -> Iterator[pa.RecordBatch]:
    """The results in the order of their checkpoints, in batches of equal size."""
    with closing(kept):
        rest, waiting, n_rows = schema.empty_table(), {}, 0
        for number, (key, name) in enumerate(results.items(), 1):
            if len(table := kept.read(name)):
                waiting[key] = table
                n_rows += len(table)
            if waiting and (n_rows >= ROWS_PER_BATCH or number == len(results)):
                rows = pa.concat_tables([rest, _with_keys(waiting, schema)]).combine_chunks()
                waiting, n_rows = {}, n_rows % ROWS_PER_BATCH
                rest = rows.slice(len(rows) - n_rows)
                yield from rows.slice(0, len(rows) - n_rows).to_batches(ROWS_PER_BATCH)
        yield from rest.to_batches()


def _with_keys(tables: dict[Key, pa.Table], schema: pa.Schema) -> pa.Table:
    keys = pa.table(list(zip(*tables, strict=True)), schema.names[:2])
    keys = keys.take(np.repeat(np.arange(len(tables)), [len(table) for table in tables.values()]))
    empty = pa.schema(list(schema)[2:]).empty_table()
    values = pa.concat_tables([empty, *tables.values()], promote_options="permissive")
    return pa.table(keys.columns + values.columns, schema=schema)
