"""One pool of threads for the kernels, which run without the GIL."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

from numba import config

TASK_VALUES = 1 << 17  # A task of so many values outweighs the cost of handing it over.


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """One pool for all callers. A forked process has none of its threads, and gets its own."""
    return ThreadPoolExecutor(threads, thread_name_prefix="wordtrace-udf")


def map_in_threads(
    function: Callable[[Any], Any], tasks: list[Any], threads: int | None = None
) -> list[Any]:
    threads = threads or config.NUMBA_DEFAULT_NUM_THREADS
    if threads == 1 or len(tasks) <= 1:
        return [function(task) for task in tasks]
    return list(_pool(threads, os.getpid()).map(function, tasks))
