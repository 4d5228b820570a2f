"""One row per checkpoint and scored pair: how alike the two words' vectors are."""

from typing import Any

from wordtrace import per_checkpoint
from wordtrace.udfs.pairs import pair_scores, standardized_cosines

COLUMNS = {
    "benchmark": "varchar",
    "pair_id": "integer",
    "word_a": "varchar",
    "word_b": "varchar",
    "cosine": "double",
    "kendall_tau": "double",
    "standardized_cosine": "double",
    "shared_tokens": "integer",
}


def similarities(checkpoint: Any, pairs: Any, population: Any) -> Any:
    matrix, a, b, among = checkpoint.locate(pairs["word_a"], pairs["word_b"], *population["words"])
    cosine, kendall_tau = pair_scores(matrix, a, b)
    return pairs | {
        "cosine": cosine,
        "kendall_tau": kendall_tau,
        "standardized_cosine": standardized_cosines(matrix, a, b, among) if len(among) else None,
    }


def model(dbt: Any, session: Any) -> Any:
    return per_checkpoint(
        dbt,
        dbt.ref("embeddings"),
        similarities,
        columns=COLUMNS,
        pairs=dbt.ref("int_model_pairs"),
        population=dbt.ref("int_populations"),
    )
