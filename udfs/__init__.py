"""Numeric kernels and their registration in DuckDB.

The names in __init__.pyi load on first use, so that importing the package does not import numba.
"""

import lazy_loader
import numpy.random  # noqa: F401 (before numba asks for a part of it: special.py says why)

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
