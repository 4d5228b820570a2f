"""`per_checkpoint`: a dbt Python model from a function of one checkpoint."""

import hashlib
import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from wordtrace.base.folder import PRIVATE
from wordtrace.base.progress import bar
from wordtrace.base.workers import CORES, workers
from wordtrace.errors import WordtraceError
from wordtrace.warehouse.fingerprint import fingerprint, numeric_code
from wordtrace.warehouse.inputs import Input, Queried, Relation, Stored, checkpoints_of
from wordtrace.warehouse.kept import KeptResults, Packed, pack
from wordtrace.warehouse.project import SCHEDULER, STUDY
from wordtrace.warehouse.returned import Returned, as_table, schema_of
from wordtrace.warehouse.vectors import Address, CheckpointVectors, InMemory, Key

CHECKPOINTS_PER_JOB = 16
ROWS_PER_BATCH = 122_880  # DuckDB's row group. It writes a table again if they are not full.
SECONDS_PER_COMMIT = 5  # A build that is stopped loses no more work than this.

# One measure fills the cores, and the limit on BLAS's threads holds for the whole process.
_COMPUTING = threading.Lock()


class Task(NamedTuple):
    key: Key
    against: dict[str, Key] | None
    inputs: dict[str, Any]
    fingerprint: str

    @property
    def checkpoints(self) -> list[Key]:
        return [self.key, *(self.against or {}).values()]

    @property
    def named_fingerprint(self) -> str:
        """For a result that depends on what the checkpoints are called."""
        return _digest(self.fingerprint, self.checkpoints)


class Job(NamedTuple):
    function: Callable[..., Returned]
    schema: pa.Schema | None
    tasks: list[Task]
    sources: dict[Key, Address | InMemory]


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
    path = root / PRIVATE / "measures" / f"{_digest(dbt.this.schema, dbt.this.identifier)}.sqlite"
    if getattr(get_flags(), "FULL_REFRESH", False):
        path.unlink(missing_ok=True)
    kept, checkpoints = KeptResults(path), checkpoints_of(root, embeddings)
    code = fingerprint(numeric_code(), function, columns)
    tasks = list(_tasks(checkpoints, code, against, inputs))

    new = [t for t in tasks if kept.keys.isdisjoint((t.fingerprint, t.named_fingerprint))]
    if new:
        _compute(root, dbt.this.identifier, _jobs(function, schema, new, checkpoints), new, kept)
    results = {
        task.key: task.fingerprint if task.fingerprint in kept.keys else task.named_fingerprint
        for task in tasks
    }
    kept.keep_only(results.values())
    schema = pa.schema([("model", pa.string()), ("step", pa.int64()), *(schema or kept.schema())])
    return pa.RecordBatchReader.from_batches(schema, _stream(kept, results, schema))


def _digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:32]


def _tasks(
    checkpoints: Stored | Queried, code: str, against: Relation | None, inputs: dict[str, Relation]
) -> Iterator[Task]:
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
            yield Task(
                key,
                held,
                {name: share.columns for name, share in shares.items()},
                _digest(
                    code,
                    checkpoints.fingerprint(key),
                    [
                        (n, k[0] == key[0], checkpoints.fingerprint(k))
                        for n, k in (held or {}).items()
                    ],
                    [(name, share.fingerprint) for name, share in shares.items()],
                ),
            )


def _jobs(
    function: Callable[..., Returned],
    schema: pa.Schema | None,
    tasks: list[Task],
    checkpoints: Stored | Queried,
) -> Iterator[Job]:
    """A job holds neighbouring steps of a model, or a step's models: whichever opens fewer."""
    most = CHECKPOINTS_PER_JOB if isinstance(checkpoints, Stored) else 1
    size = max(1, min(most, len(tasks) // (4 * CORES)))

    def grouped(order: list[Task]) -> list[tuple[list[Task], set[Key]]]:
        groups = (order[start : start + size] for start in range(0, len(order), size))
        return [(some, {key for task in some for key in task.checkpoints}) for some in groups]

    ways = map(grouped, (tasks, sorted(tasks, key=lambda task: task.key[::-1])))
    for some, keys in min(ways, key=lambda way: sum(len(keys) for _, keys in way)):
        yield Job(function, schema, some, {key: checkpoints[key] for key in keys})


def _compute(
    root: Path, name: str, jobs: Iterator[Job], tasks: list[Task], kept: KeptResults
) -> None:
    with (
        _COMPUTING,
        workers(root, CORES, os.environ.get(SCHEDULER)) as pool,
        threadpool_limits(max(1, CORES // len(tasks))),
        bar(name, total=len(tasks), unit=" checkpoints") as progress,
    ):
        committed = time.monotonic()
        at_most = None if os.environ.get(SCHEDULER) else CORES + 1
        for job, results in pool.run(measure, jobs, at_most):
            for key, result in results:
                kept.add(key, result)
            if time.monotonic() > committed + SECONDS_PER_COMMIT:
                kept.commit()
                committed = time.monotonic()
            progress.update(len(job.tasks))


def measure(job: Job) -> list[tuple[str, Packed]]:
    """A thread pool or a cluster runs this. Returns each result with the key to keep it under."""
    last_use = {key: task for task in job.tasks for key in task.checkpoints}
    opened: dict[Key, CheckpointVectors] = {}
    results = []
    for task in job.tasks:
        for key in task.checkpoints:
            if key not in opened:
                opened[key] = CheckpointVectors(key, job.sources[key])
        given = {name: dict(columns) for name, columns in task.inputs.items()}
        if task.against is not None:
            given["against"] = {name: opened[key] for name, key in task.against.items()}
        try:
            result = pack(as_table(job.function(opened[task.key], **given), job.schema))
        except Exception as error:
            error.add_note(f"It was measuring {task.key[0]} at step {task.key[1]}.")
            raise
        named = any(opened[key].was_named for key in task.checkpoints)
        results.append((task.named_fingerprint if named else task.fingerprint, result))
        opened = {key: each for key, each in opened.items() if last_use[key] is not task}
    return results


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
