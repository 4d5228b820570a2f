"""Progress on standard error: a bar in a terminal, and a line now and then in a log."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm


def bar(description: str, **options: Any) -> tqdm:
    pause = 0.1 if sys.stderr.isatty() else 10
    return tqdm(desc=description, mininterval=pause, delay=pause, leave=False, **options)


@contextmanager
def byte_counter(description: str) -> Iterator[Callable[[int], None]]:
    with bar(description, unit="B", unit_scale=True) as counter:
        yield counter.update
