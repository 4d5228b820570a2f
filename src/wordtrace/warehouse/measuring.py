"""Runs dbt's tasks, checkpoint by checkpoint, and streams their results back as Arrow."""

import os
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from wordtrace.base.progress import bar
from wordtrace.base.workers import CORES, workers
from wordtrace.ingest.store.layout import Layout
from wordtrace.ingest.store.rows import StoredRows
from wordtrace.warehouse.project import SCHEDULER, STUDY

SCHEMA = pa.schema(
    {"task_id": pa.string(), "skipped": pa.int32(), "results": pa.list_(pa.list_(pa.float64()))}
)
# DuckDB holds 2,048 rows at once, so long lists are cut into several rows, each after `skipped`
# entries. Lists of pair scores stay whole, to be ranked.
LONGEST_LIST = 1024
WHOLE = ("pair_scores", "standardized_cosines")
CHECKPOINTS_PER_JOB = 16
THREADS = CORES + 1  # One more fills the time in which another waits for the GIL.


class Task(NamedTuple):
    task_id: str
    measure: str
    rows_key: str
    other_rows_key: str | None
    words: tuple[tuple[str, ...], ...]


class Job(NamedTuple):
    rows_folder: Path
    tasks: list[Task]


def measure(job: Job) -> pa.RecordBatch:
    """A few neighbouring checkpoints' tasks. A thread pool or a cluster runs this."""
    from wordtrace.warehouse.measures import MEASURES

    opened: dict[str | None, StoredRows] = {}
    last_use = {key: task for task in job.tasks for key in (task.rows_key, task.other_rows_key)}
    lists: list[np.ndarray] = []
    ids, skips, ends = [], [], [0]
    for task in job.tasks:
        for key in filter(None, (task.rows_key, task.other_rows_key)):
            opened.setdefault(key, StoredRows(job.rows_folder, key))
        rows, other = opened[task.rows_key], opened.get(task.other_rows_key)
        results = [np.ravel(each) for each in MEASURES[task.measure](rows, other, *task.words)]
        length = max(1, len(results[0]))
        size = length if task.measure in WHOLE else LONGEST_LIST
        for skipped in range(0, length, size):
            lists += (each[skipped : skipped + size] for each in results)
            ids.append(task.task_id)
            skips.append(skipped)
            ends.append(len(lists))
        opened = {key: stored for key, stored in opened.items() if last_use[key] is not task}
    values = np.concatenate(lists, dtype=np.float64)
    offsets = np.cumsum([0, *map(len, lists)], dtype=np.int32)
    inner = pa.ListArray.from_arrays(offsets, pa.array(values, mask=np.isnan(values)))
    outer = pa.ListArray.from_arrays(np.array(ends, np.int32), inner)
    return pa.record_batch([ids, skips, outer], schema=SCHEMA)


def run_tasks(root: Path, tasks: list[Task], scheduler: str | None) -> Iterator[pa.RecordBatch]:
    """Tasks come in the order of their steps, so a job often holds both ends of a movement."""
    if not tasks:
        return
    from threadpoolctl import threadpool_limits

    checkpoints = [list(group) for _, group in groupby(tasks, lambda task: task.rows_key)]
    size = max(1, min(CHECKPOINTS_PER_JOB, len(checkpoints) // (4 * THREADS)))
    folder = Layout(root).rows_folder
    jobs = (
        Job(folder, [task for group in checkpoints[start : start + size] for task in group])
        for start in range(0, len(checkpoints), size)
    )
    blas_threads = max(1, CORES // len(checkpoints))
    with (
        workers(root, THREADS, scheduler) as pool,
        threadpool_limits(blas_threads),
        bar("Build", total=len(tasks), unit=" tasks") as progress,
    ):
        for job, batch in pool.run(measure, jobs):
            progress.update(len(job.tasks))
            yield batch


def measure_all(tasks: pa.Table, requests: pa.Table) -> pa.RecordBatchReader:
    """The results of rows of `int_tasks`, whose words are in rows of `int_requests`."""
    words = {row["words_id"]: tuple(map(tuple, row["words"])) for row in requests.to_pylist()}
    names = ("task_id", "measure", "rows_key", "other_rows_key", "words_id")
    columns = zip(*(tasks[name].to_pylist() for name in names), strict=True)
    unique = {id_: Task(id_, how, key, other, words[w]) for id_, how, key, other, w in columns}
    batches = run_tasks(Path(os.environ[STUDY]), list(unique.values()), os.environ.get(SCHEDULER))
    return pa.RecordBatchReader.from_batches(SCHEMA, batches)
