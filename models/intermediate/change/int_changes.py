"""One row per run, word and counterpart: how the word's final vector differs from that one's."""

from typing import Any

from wordtrace import per_checkpoint
from wordtrace.warehouse.lookups import CHANGE_COLUMNS
from wordtrace.warehouse.searches import word_changes


def changes(checkpoint: Any, against: Any) -> Any:
    for name, other in against.items():
        yield {"counterpart": name} | word_changes(other, checkpoint)


def model(dbt: Any, session: Any) -> Any:
    dbt.config(materialized="table")
    return per_checkpoint(
        dbt,
        dbt.ref("embeddings"),
        changes,
        columns={"counterpart": "varchar"} | CHANGE_COLUMNS,
        against=dbt.ref("int_change_counterparts"),
    )
