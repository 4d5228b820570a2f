"""One function per figure: from a study's folder or connection to an Altair chart.

The names in __init__.pyi are imported on first use, so that the command line starts at once.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

FIGURES = [name for name in __all__ if name != "save"]
