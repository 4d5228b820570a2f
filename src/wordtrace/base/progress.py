"""Progress on standard error: a bar in a terminal, and a line now and then in a log."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm


def bar(description: str, **options: Any) -> tqdm:
    # A bar below the first is reached by cursor codes, which only a terminal understands.
    pause, line = (0.1, None) if sys.stderr.isatty() else (10, 0)
    return tqdm(
        desc=description, mininterval=pause, delay=pause, position=line, leave=False, **options
    )


@contextmanager
def byte_counter(description: str) -> Iterator[Callable[[int], None]]:
    with bar(description, unit="B", unit_scale=True) as counter:
        yield counter.update
