"""Lazy compilation of the kernels, cached in the user's cache folder."""

import hashlib
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import scipy.linalg  # noqa: F401 (before numba asks for a part of it: special.py says why)

from wordtrace.base.caches import user_cache

_CONFIG_LOCK = threading.Lock()


@cache
def cache_folder() -> Path | None:
    """Where compiled kernels are kept, or None if that folder can't be written.

    numba notices edits only to a kernel's own file, so the name is a hash of the whole package.
    """
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    return user_cache(f"kernels-{hashlib.sha256(sources).hexdigest()[:16]}", numba.config.CACHE_DIR)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that Python calls. It runs without the GIL."""
    with _CONFIG_LOCK:
        folder = cache_folder()
        # numba reads this setting as it decorates. Other packages' kernels keep their own.
        previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder or "")
        try:
            return numba.njit(
                function,
                nogil=True,
                cache=folder is not None,
                error_model="numpy",
                no_cfunc_wrapper=True,
            )
        finally:
            numba.config.CACHE_DIR = previous


def subkernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that only kernels call. It can't allocate, and may reorder its sums."""
    return numba.njit(
        function,
        fastmath={"reassoc", "contract"},
        error_model="numpy",
        no_cpython_wrapper=True,
        no_cfunc_wrapper=True,
        _nrt=False,
    )
