"""Imports of the optional dependencies."""

import importlib
from typing import Any

from wordtrace.errors import WordtraceError


def require(module: str, extra: str) -> Any:
    """Import a module that one of wordtrace's extras installs."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        first = "python tools/install_gensim.py && " if extra == "word2vec" else ""
        raise WordtraceError(
            f"This needs {module}, from the `{extra}` extra. "
            f"In wordtrace's checkout, run: {first}pip install '.[{extra}]'"
        ) from error
