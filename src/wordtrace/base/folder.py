"""Where things are in a study's folder, and the lock that keeps two runs apart."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wordtrace.errors import NotFoundError, WordtraceError

Folder = str | os.PathLike[str]

STUDY_FILE = "study.yml"
WAREHOUSE = "warehouse.duckdb"
REPORT = "report.html"
PRIVATE = ".wordtrace"
PACKAGE = Path(__file__).parents[1]

log = logging.getLogger("wordtrace")


def find_study(folder: Folder = ".") -> Path:
    """The study's root: this folder, or the one whose `models/` or `notebooks/` it is in."""
    start = Path(folder).expanduser().resolve()
    for root in (start, *start.parents) if Path(folder) == Path() else (start,):
        if (root / STUDY_FILE).is_file():
            return root
    raise NotFoundError(
        f"There is no {STUDY_FILE} in {start}. Make a study with `wordtrace init DIR`, "
        "then work in DIR."
    )


def require_writable_by_duckdb(path: Path) -> None:
    if "?" in str(path):
        raise WordtraceError(f"DuckDB can't write a database under a path with a ?. Rename {path}.")


@contextmanager
def locked(root: Path) -> Iterator[None]:
    """Hold the study's lock. It is re-entrant, and ends with the process however that ends."""
    from filelock import FileLock, Timeout

    require_writable_by_duckdb(root)
    (root / PRIVATE).mkdir(exist_ok=True)
    lock = FileLock(root / PRIVATE / "lock", is_singleton=True, thread_local=False)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        log.warning("Another run is using this study. Waiting for it to finish.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
