"""From two sources to the words that changed between them."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import pyarrow as pa

from wordtrace.base.progress import bar
from wordtrace.commands.diff.matching import NAME_TOKENIZER, Matched, match
from wordtrace.commands.diff.sides import open_side, short_names
from wordtrace.errors import WordtraceError
from wordtrace.udfs.arrays import Array, Floats, Indices, blocks
from wordtrace.udfs.change import Change, change
from wordtrace.udfs.rotation import Rotation, fit_rotation
from wordtrace.udfs.untouched import still_at_mean
from wordtrace.udfs.vectors import has_direction

Align = Literal["auto", "always", "never"]
Source = str | os.PathLike[str]

PROGRESS = "{l_bar}{bar}| {elapsed}<{remaining}"


@dataclass(frozen=True)
class Diff:
    names: tuple[str, str]
    matched: Matched
    rotation: Rotation | None  # None where aligning was turned off.
    change: Change
    never_learned: Array  # For each of the matched words.

    @property
    def has_distances(self) -> bool:
        return not np.isnan(self.change.distance).all()

    @property
    def moved(self) -> Floats:
        """The distances of all words, but for those that never learned."""
        distances = self.change.all_distances[~self.never_learned]
        return distances[~np.isnan(distances)]

    def table(self) -> pa.Table:
        found, words = self.change, pa.array(self.matched.words, pa.string())

        def lists(rows: Indices) -> pa.ListArray:
            ends = np.append(0, (rows >= 0).sum(axis=1).cumsum())
            return pa.ListArray.from_arrays(ends.astype(np.int32), words.take(rows[rows >= 0]))

        return pa.table(
            {
                "word": words.take(found.rows),
                "distance": pa.array(found.distance, from_pandas=True),
                "neighbor_overlap": pa.array(found.neighbor_overlap, from_pandas=True),
                "toward": lists(found.toward),
                "away": lists(found.away),
                "token": pa.array(self.matched.tokens, pa.string()).take(found.rows),
                "never_learned": self.never_learned[found.rows],
            }
        )


def compare(
    a: Source,
    b: Source,
    *,
    top: int | None,
    align: Align,
    tokenizer: Source | None,
    tensor: str | None,
) -> Diff:
    if align not in get_args(Align):
        raise WordtraceError(f"align is auto, always or never, not {align!r}.")
    if top is not None and top < 1:
        raise WordtraceError(f"top is at least 1, or None for every word, not {top}.")
    sources = os.fspath(a), os.fspath(b)
    typed, fallback = short_names(*sources), os.fspath(tokenizer) if tokenizer else None
    with _without_a_study():
        first, second = (open_side(sources[i], typed[i], tensor, fallback) for i in (0, 1))
        matched, names = match(first, second), (first.name, second.name)
    del first, second  # A large vocabulary's tokenizers take room that the search needs.
    before, after = matched.before, matched.after
    if not (has_direction(before) & has_direction(after)).any():
        raise WordtraceError(f"{names[0]} and {names[1]} have a vector for no word in common.")

    rotation = None if align == "never" else fit_rotation(before, after, align == "always")
    status = rotation.status if rotation else "unrotated"
    if matched.borrower and status == "undecided":
        raise WordtraceError(
            f"{matched.borrower} has no tokenizer, and its rows don't show that it has the other "
            f"side's. {NAME_TOKENIZER}"
        )
    if rotation and rotation.matrix is not None:
        before = _rotated(before, rotation.matrix)
    with bar("Neighbours", total=1 + 1e-6, bar_format=PROGRESS) as done:
        same_frame = status != "undecided"
        found = change(before, after, same_frame=same_frame, top=top, progress=done.update)

    untouched = found.never_learned & (status == "unrotated")
    new = np.flatnonzero(np.isnan(before[:, 0]))
    if len(new) and status == "unrotated" and before.shape == after.shape:
        untouched[new] = still_at_mean(before, after[new])
    return Diff(names, matched, rotation, found, untouched)


def _rotated(vectors: Array, rotation: Floats) -> Array:
    """In place where the rows are float32, since a large vocabulary leaves no room for a copy."""
    vectors = np.require(vectors, np.float32, "W")
    matrix = rotation.astype(np.float32)
    for block in blocks(len(vectors), vectors.shape[1], 1 << 20):
        with np.errstate(invalid="ignore"):
            vectors[block] = vectors[block] @ matrix
    return vectors


@contextmanager
def _without_a_study() -> Iterator[None]:
    """The readers' errors name settings of a study, and two of those are options here."""
    try:
        yield
    except WordtraceError as error:
        message = re.sub(r"`(tensor|tokenizer):` in study\.yml", r"--\1", str(error))
        message = re.sub(r"(Check the \w+) in study\.yml", r"\1", message)
        if "study.yml" in message:
            message += " That takes a study, where `analyses: [change]` gives the same ranking."
        raise type(error)(message) from None
