"""The user's cache folder, for what is slow to make and the same in every study."""

import os
import tempfile
from pathlib import Path


def user_cache(name: str, root: str | None = None) -> Path | None:
    """A folder for this name, or None if it can't be written."""
    try:
        home = root or os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
        folder = Path(home, "wordtrace", name)
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError, RuntimeError:  # RuntimeError: the user has no home folder.
        return None
    return folder
