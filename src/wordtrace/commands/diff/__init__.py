"""`wordtrace diff`: the words that changed between two models or vector files, with no study."""

import logging
import os

import pyarrow as pa

from wordtrace.commands.diff.comparing import Align, compare
from wordtrace.commands.diff.wording import findings

logger = logging.getLogger("wordtrace")


def diff(
    a: str | os.PathLike[str],
    b: str | os.PathLike[str],
    *,
    top: int | None = None,
    align: Align = "auto",
    tokenizer: str | os.PathLike[str] | None = None,
    tensor: str | None = None,
) -> pa.Table:
    """The `top` words, or all, that changed from `a` to `b`, the most changed first.

    Each side is a hub repository, a checkpoint or a vector file. The columns are `word`,
    `distance`, `neighbor_overlap`, `toward`, `away`, `token` and `never_learned`.
    """
    found = compare(a, b, top=top, align=align, tokenizer=tokenizer, tensor=tensor)
    for finding in findings(found):
        logger.info(finding)
    return found.table()
