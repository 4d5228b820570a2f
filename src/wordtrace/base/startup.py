"""For the processes that are wordtrace's own."""

import atexit
import gc


def collect_rarely() -> None:
    """Importing dbt or numba makes millions of objects that stay. Scanning them is wasted time."""
    gc.set_threshold(500_000, 20, 100)
    atexit.register(gc.freeze)
