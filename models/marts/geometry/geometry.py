"""One row per checkpoint: the shape of the space of its candidates."""

from typing import Any

from wordtrace import per_checkpoint
from wordtrace.udfs.geometry import geometry

COLUMNS = {
    "n_words": "bigint",
    "mean_cosine": "double",
    "top1_share": "double",
    "top3_share": "double",
    "top_dim": "integer",
    "effective_rank": "double",
}


def shape(checkpoint: Any, candidates: Any) -> Any:
    found = geometry(checkpoint.take(candidates["word"]))
    top_dim = found.top_dim if found.top_dim >= 0 else None
    return found._asdict() | {"n_words": len(candidates["word"]), "top_dim": top_dim}


def model(dbt: Any, session: Any) -> Any:
    candidates = dbt.ref("candidates").select("model, word")
    return per_checkpoint(dbt, dbt.ref("embeddings"), shape, columns=COLUMNS, candidates=candidates)
