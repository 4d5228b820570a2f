"""A diff in words: what was compared and found, and the ranking as text, JSON or a chart."""

import json
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from wordtrace.base.columns import columns
from wordtrace.charts.wording import counted
from wordtrace.commands.diff.comparing import Diff
from wordtrace.commands.diff.matching import JOINED
from wordtrace.udfs.vectors import has_direction

COLUMNS = ["word", "distance", "neighbor_overlap", "toward", "away"]
N_EXAMPLES, N_SHOWN_NEIGHBORS = 8, 3
N_CHARTED, N_BINS = 50, 40
LINE_WIDTH = 100


def printable(word: str) -> str:
    """Quoted and escaped, if it holds blanks, or anything that a terminal would act on."""
    return word if word.isprintable() and word and " " not in word else repr(word)


def findings(diff: Diff) -> Iterator[str]:
    matched, (a, b) = diff.matched, diff.names
    before, after = has_direction(matched.before), has_direction(matched.after)
    shared = counted(int((before & after).sum()), matched.unit)
    yield f"From {a} to {b}: {shared} compared."
    if matched.borrower:
        yield f"{matched.borrower} has no tokenizer, and is read with the other side's."
    yield _frame(diff)
    if diff.has_distances and not diff.change.distance.any():
        yield "Nothing changed."
    elif diff.has_distances:
        which = " that learned" if diff.never_learned.any() else ""
        yield f"The typical {matched.unit}{which} moved {np.median(diff.moved):.3g}."

    words = np.array(matched.words, object)
    untouched, new = words[diff.never_learned].tolist(), set(matched.only[1])
    for kind, among in (("new", new), ("added or special", matched.added)):
        if named := [word for word in untouched if word in among]:
            yield _listed(named, f"{kind} {matched.unit}", "never learned")
            untouched = [word for word in untouched if word not in among]
    if untouched:
        other = "other " * (len(untouched) < diff.never_learned.sum().item())
        yield _listed(untouched, other + matched.unit, "never learned")
    for name, only in zip(diff.names, matched.only, strict=True):
        if only:
            yield _listed(only, matched.unit, f"only in {name}")
    if blank := [word for word in words[~(before & after)] if word not in new]:
        yield _listed(blank, matched.unit, "left out, for a zero, missing or non-finite vector")
    if any(word.startswith(JOINED) for word in words[diff.change.rows]):
        yield f"{JOINED} marks a token that follows no space, inside a word or at a line's start."


def _frame(diff: Diff) -> str:
    rotation, widths = diff.rotation, (diff.matched.before.shape[1], diff.matched.after.shape[1])
    by_neighbors = "There is no distance, and the ranking is by neighbours."
    if widths[0] != widths[1]:
        return f"The widths differ ({widths[0]} and {widths[1]}). {by_neighbors}"
    if rotation is None:
        return "The vectors are compared as they are."
    if rotation.status == "unrotated":
        return "They share a frame, so the vectors are compared as they are."
    tested = not np.isnan(rotation.cosine_after)
    if rotation.status == "rotated":
        cosines = f"from {rotation.cosine_before:.2f} to {rotation.cosine_after:.2f}"
        gain = f", which takes a held-out word's cosine with itself {cosines}" if tested else ""
        return f"{diff.names[0]} is rotated into the other's frame{gain}."
    if tested:
        return f"They share no frame, and no rotation lines them up. {by_neighbors}"
    return (
        f"They show no shared frame, and testing a rotation takes {2 * widths[0]:,} shared words. "
        f"{by_neighbors}"
    )


def _listed(words: Sequence[str], noun: str, what: str) -> str:
    shown = [word for word in words if not word.isspace()][:N_EXAMPLES] or words[:1]
    examples = " ".join(map(printable, shown)) + " …" * (len(shown) < len(words))
    return f"{counted(len(words), noun)} {what}: {examples}"


def as_json(diff: Diff) -> str:
    rows = diff.table().select(COLUMNS).to_pylist()
    return "[\n" + ",\n".join(map(json.dumps, rows)) + "\n]"


def _printable_rows(diff: Diff, limit: int | None = None) -> list[dict[str, Any]]:
    return [
        row
        | {"word": printable(row["word"])}
        | {side: [printable(word) for word in row[side]] for side in ("toward", "away")}
        for row in diff.table().select(COLUMNS).slice(0, limit).to_pylist()
    ]


def as_text(diff: Diff) -> str:
    lines = [["word", "distance", "overlap", "toward", "away"]]
    for row in _printable_rows(diff):
        numbers = (row["distance"], "#.3g"), (row["neighbor_overlap"], ".2f")
        cells = ["-" if value is None else format(value, form) for value, form in numbers]
        lists = [" ".join(row[side][:N_SHOWN_NEIGHBORS]) for side in ("toward", "away")]
        lines.append([row["word"], *cells, *lists])
    fill = textwrap.TextWrapper(
        LINE_WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    ).fill
    return "\n".join([*map(fill, findings(diff)), "", *columns(lines, widest=40)])


def as_chart(diff: Diff) -> Any:
    from wordtrace.charts import change as charts

    rows, moved = _printable_rows(diff, N_CHARTED), diff.moved[diff.moved > 0]
    typical = float(np.median(diff.moved)) if len(moved) else None
    panels = [charts.ranking(rows, diff.change.k, typical)]
    if typical is not None:
        counts, edges = np.histogram(diff.moved, N_BINS, (0, moved.max()))
        columns = zip(edges.tolist(), edges[1:].tolist(), counts.tolist(), strict=False)
        bins = [{"low": low, "high": high, "words": n} for low, high, n in columns if n]
        panels.append(charts.spread(bins, typical))
    title, *notes = findings(diff)
    return charts.page(panels, title, notes)
