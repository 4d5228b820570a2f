"""One row per checkpoint of a hidden layer and two senses of a word: their vectors' cosine."""

from typing import Any

from wordtrace import per_checkpoint
from wordtrace.udfs.pairs import pair_cosines

COLUMNS = {"word": "varchar", "sense_a": "varchar", "sense_b": "varchar", "cosine": "double"}


def separation(checkpoint: Any, senses: Any) -> Any:
    located = checkpoint.locate(senses.pop("tracked_a"), senses.pop("tracked_b"))
    return senses | {"cosine": pair_cosines(*located)}


def model(dbt: Any, session: Any) -> Any:
    senses = dbt.ref("int_sense_pairs")
    return per_checkpoint(dbt, dbt.ref("embeddings"), separation, columns=COLUMNS, senses=senses)
