"""One row per checkpoint, focus word and each of its ten nearest candidates."""

from typing import Any

import numpy as np

from wordtrace import per_checkpoint
from wordtrace.udfs.neighbors import neighbors

COLUMNS = {"word": "varchar", "rank": "integer", "neighbor": "varchar", "cosine": "double"}


def nearest(checkpoint: Any, words: Any, candidates: Any) -> Any:
    # A word is looked up by its stand-in, so that it is not its own neighbour in another spelling.
    matrix, asked, among = checkpoint.locate(words["stand_in"], candidates["word"])
    found, cosines = neighbors(matrix, asked, among, 10)
    word, rank = np.nonzero(found >= 0)
    return {
        "word": words["word"][word],
        "rank": rank + 1,
        "neighbor": candidates["word"][found[word, rank]],
        "cosine": cosines[word, rank],
    }


def model(dbt: Any, session: Any) -> Any:
    return per_checkpoint(
        dbt,
        dbt.ref("embeddings"),
        nearest,
        columns=COLUMNS,
        words=dbt.ref("int_vocabulary").filter("role = 'focus'").select("model, word, stand_in"),
        candidates=dbt.ref("candidates").select("model, word"),
    )
