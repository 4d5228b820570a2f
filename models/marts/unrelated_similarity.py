"""One row per checkpoint and metric: how alike two words are that have nothing in common."""

from typing import Any

from wordtrace import per_checkpoint
from wordtrace.udfs.pairs import level, pair_scores

COLUMNS = {
    "metric": "varchar",
    "n_pairs": "integer",
    "similarity": "double",
    "similarity_low": "double",
    "similarity_high": "double",
}


def levels(checkpoint: Any, pairs: Any) -> Any:
    scores = pair_scores(*checkpoint.locate(pairs["word_a"], pairs["word_b"]))
    columns = [("ktcos", "ktkt"), *zip(*map(level, scores), strict=True)]
    return dict(zip(COLUMNS, columns, strict=True))


def model(dbt: Any, session: Any) -> Any:
    pairs = dbt.ref("int_unrelated_pairs")
    return per_checkpoint(dbt, dbt.ref("embeddings"), levels, columns=COLUMNS, pairs=pairs)
