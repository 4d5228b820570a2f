"""One row per checkpoint and shown word: its place in the plane of its model's final vectors."""

from typing import Any

from wordtrace import per_checkpoint
from wordtrace.warehouse.searches import plane

COLUMNS = {"word": "varchar"} | dict.fromkeys(("x", "y", "scaled_x", "scaled_y"), "double")


def projection(checkpoint: Any, against: Any, words: Any) -> Any:
    places = plane(checkpoint, against["final"], tuple(words["word"]), scaled=[False, True])
    return dict(zip(COLUMNS, (words["word"], *places), strict=True))


def model(dbt: Any, session: Any) -> Any:
    return per_checkpoint(
        dbt,
        dbt.ref("embeddings"),
        projection,
        columns=COLUMNS,
        against=dbt.ref("int_final_counterparts"),
        words=dbt.ref("int_shown_words"),
    )
