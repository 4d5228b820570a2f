"""One row per step of a model that may be aligned: whether it was, and on what evidence."""

from typing import Any

from wordtrace import per_checkpoint

COLUMNS = {
    "status": "varchar",
    "cosine_before": "double",
    "cosine_after": "double",
    "n_words": "integer",
}


def rotation(checkpoint: Any, against: Any) -> Any:
    fitted = checkpoint.rotation_to(against["final"])
    return {column: getattr(fitted, column) for column in COLUMNS}


def model(dbt: Any, session: Any) -> Any:
    against = dbt.ref("int_final_counterparts").filter("align <> 'never' and step <> other_step")
    return per_checkpoint(dbt, dbt.ref("embeddings"), rotation, columns=COLUMNS, against=against)
