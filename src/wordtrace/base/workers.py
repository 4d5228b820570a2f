"""Runs per-checkpoint work on a thread pool, or on a Dask cluster."""

import operator
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from wordtrace.base.extras import require
from wordtrace.errors import UnreachableError, WordtraceError

CORES = os.process_cpu_count() or 1


@dataclass(frozen=True)
class Workers:
    executor: Executor
    in_flight: int
    everywhere: Callable[..., object]  # Calls a function in each process, later ones too.

    def run[Job, Result](
        self, function: Callable[[Job], Result], jobs: Iterable[Job], at_most: int | None = None
    ) -> Iterator[tuple[Job, Result]]:
        """Yield results as they come. Few jobs are out at once, so memory stays flat."""
        limit = min(self.in_flight, at_most or self.in_flight)
        waiting = iter(jobs)
        running: dict[Future[Result], Job] = {}
        while True:
            for job in islice(waiting, limit - len(running)):
                running[self.executor.submit(function, job)] = job
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()


@contextmanager
def workers(root: Path, threads: int, scheduler: str | None = None) -> Iterator[Workers]:
    """The Dask cluster at `scheduler` if there is one, else a pool of `threads`."""
    with ExitStack() as stack:
        if not scheduler:
            pool = ThreadPoolExecutor(threads)
            stack.callback(pool.shutdown, wait=False, cancel_futures=True)
            yield Workers(pool, 4 * threads, operator.call)
            return
        distributed = require("distributed", "dask")
        try:
            distributed.comm.get_address_host_port(scheduler)
            client = distributed.Client(scheduler, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            message = f"No Dask scheduler answers at {scheduler}: {error}"
            raise UnreachableError(message) from None
        stack.enter_context(client)
        client.wait_for_workers(1)
        if not all(client.run(Path.is_dir, root).values()):
            raise WordtraceError(f"Some workers can't see {root}. They need a shared file system.")
        slots = max(sum(client.nthreads().values()), 16)
        yield Workers(client.get_executor(pure=False), 4 * slots, client.register_worker_callbacks)
