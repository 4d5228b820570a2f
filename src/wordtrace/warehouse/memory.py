"""DuckDB's memory limit in a build: low for our models, and DuckDB's own for the user's."""

import threading
from contextlib import suppress

import duckdb

from wordtrace.base.workers import CORES

# Past this DuckDB spills to disk, which keeps memory flat in the number of checkpoints.
LIMIT = f"{512 + 96 * CORES}MB"


class Memory:
    """The limit is the whole database's, so it is lifted while any thread works for the user."""

    def __init__(self, is_set_by_user: bool) -> None:
        self._is_set_by_user = is_set_by_user
        self._lock = threading.Lock()
        self._for_user: dict[int, bool] = {}
        self._is_limited = False

    def allow(self, cursor: duckdb.DuckDBPyConnection, *, for_user: bool) -> None:
        """Say for whom this thread works from now on."""
        with self._lock, suppress(duckdb.OutOfMemoryException):  # It holds too much just now.
            self._for_user[threading.get_ident()] = for_user
            limited = not self._is_set_by_user and not any(self._for_user.values())
            if limited != self._is_limited:
                change = f"set memory_limit = '{LIMIT}'" if limited else "reset memory_limit"
                cursor.execute(change).fetchall()
                self._is_limited = limited
