"""Numeric kernels and their registration in DuckDB.

The names in __init__.pyi load on first use, so that importing the package does not import numba.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
