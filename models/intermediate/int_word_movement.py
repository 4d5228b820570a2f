"""One row per step of a run and word: how far it is from its vectors at some other steps."""

from typing import Any

from wordtrace import per_checkpoint
from wordtrace.udfs.vectors import compare_rows

COLUMNS = {
    "word": "varchar",
    "cosine_to_final": "double",
    "distance_to_final": "double",
    "distance_to_previous": "double",
    "distance_to_first": "double",
}


def aligned(checkpoint: Any, final: Any, words: tuple[str, ...]) -> Any:
    return checkpoint.in_frame_of(final, words)


def movement(checkpoint: Any, against: Any, words: Any) -> Any:
    asked = against["final"], tuple(words["word"])
    own = checkpoint.once(aligned, *asked)
    compared: dict[str, Any] = dict.fromkeys(("previous", "first"), (None, None))
    for name, other in against.items():
        compared[name] = compare_rows(*own, *other.once(aligned, *asked))
    return {
        "word": words["word"],
        "cosine_to_final": compared["final"][0],
        **{f"distance_to_{name}": distance for name, (_, distance) in compared.items()},
    }


def model(dbt: Any, session: Any) -> Any:
    dbt.config(materialized="table")
    words = dbt.ref("word_tokens").filter("n_tokens > 0 and role <> 'sense'").select("model, word")
    against = dbt.ref("int_path_counterparts")
    return per_checkpoint(
        dbt, dbt.ref("embeddings"), movement, columns=COLUMNS, against=against, words=words
    )
