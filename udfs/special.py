"""SciPy's special functions, imported in an order that is safe on several threads.

scipy.special and numba each ask for a part of scipy.linalg before the package itself. Python finds
a deadlock, and fails the import, if another thread is importing that package just then.
"""

import scipy.linalg  # noqa: F401
from scipy.special import expit, logit, ndtri, stdtr, stdtrit

__all__ = ["expit", "logit", "ndtri", "stdtr", "stdtrit"]
