"""Rows as lines of aligned columns, for a terminal."""

import sys
from collections.abc import Iterable


def columns(rows: Iterable[Iterable[object]], widest: int = sys.maxsize) -> list[str]:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [min(widest, max(map(len, column))) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in cells]
