"""Calls measures on a few checkpoints. A thread pool or a cluster runs this."""

from collections.abc import Callable
from typing import Any, NamedTuple

import pyarrow as pa

from wordtrace.warehouse.fingerprint import text_digest
from wordtrace.warehouse.kept import Packed, pack
from wordtrace.warehouse.returned import Converted, Returned, as_table
from wordtrace.warehouse.vectors import Address, CheckpointVectors, InMemory, Key


class Task(NamedTuple):
    function: Callable[..., Returned]
    schema: pa.Schema | None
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
        return text_digest(self.fingerprint, self.checkpoints)


class Job(NamedTuple):
    tasks: list[Task]
    sources: dict[Key, Address | InMemory]


def measure(job: Job) -> list[tuple[str, Packed]]:
    """Each task's result, with the key to keep it under."""
    last_use = {key: task for task in job.tasks for key in task.checkpoints}
    rows = {key: source.open() for key, source in job.sources.items()}
    # Functions share the rows that were read, and nothing else.
    opened: dict[Key, dict[object, CheckpointVectors]] = {key: {} for key in rows}
    converted: Converted = {}
    results = []
    for task in job.tasks:
        for key in task.checkpoints:
            if id(task.function) not in opened[key]:
                opened[key][id(task.function)] = CheckpointVectors(key, job.sources[key], rows[key])
        seen = {key: opened[key][id(task.function)] for key in task.checkpoints}
        for columns in task.inputs.values():
            converted.update((id(c), {}) for c in columns.values() if id(c) not in converted)
        given = {name: dict(columns) for name, columns in task.inputs.items()}
        if task.against is not None:
            given["against"] = {name: seen[key] for name, key in task.against.items()}
        try:
            returned = task.function(seen[task.key], **given)
            result = pack(as_table(returned, task.schema, converted))
        except Exception as error:
            error.add_note(f"It was measuring {task.key[0]} at step {task.key[1]}.")
            raise
        named = any(each.was_named for each in seen.values())
        results.append((task.named_fingerprint if named else task.fingerprint, result))
        for key in seen:
            if last_use[key] is task:
                del opened[key], rows[key]
    return results
