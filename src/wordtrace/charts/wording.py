"""Numbers and lists as they are written in sentences."""

from collections.abc import Iterable

SIGNIFICANT = 0.05


def joined(items: Iterable[object], most: int = 6) -> str:
    """As in "a, b and c", or "a, b and 3 more"."""
    names = [str(item) for item in items]
    if len(names) > most + 1:
        names[most:] = [f"{len(names) - most:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def short_count(count: int) -> str:
    """299,892,736,000 as 300B."""
    rounded = float(f"{count:.3g}")
    for unit, size in (("T", 1e12), ("B", 1e9), ("M", 1e6), ("k", 1e3)):
        if rounded >= size:
            return f"{rounded / size:g}{unit}"
    return str(count)


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def sentences(*parts: str | None) -> str:
    return " ".join(filter(None, parts))
