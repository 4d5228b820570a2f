"""One row per checkpoint and baseline that has vectors: how alike the two whole spaces are."""

from typing import Any

from wordtrace import per_checkpoint
from wordtrace.udfs.alignment import Space, alignment

COLUMNS = {
    "baseline": "varchar",
    "baseline_model": "varchar",
    "n_words": "integer",
    "cka": "double",
    "procrustes": "double",
    "procrustes_shuffled": "double",
    "neighbor_overlap": "double",
}


def space(checkpoint: Any, words: tuple[str, ...]) -> Any:
    return Space(checkpoint.take(words))


def likeness(checkpoint: Any, other: Any, words: tuple[str, ...]) -> Any:
    return alignment(checkpoint.once(space, words), other.once(space, words))


def compare_spaces(checkpoint: Any, against: Any, shared: Any) -> Any:
    for baseline, baseline_model, words in zip(*shared.values(), strict=True):
        if baseline in against:
            found = checkpoint.once(likeness, against[baseline], tuple(words))._asdict()
            yield {"baseline": baseline, "baseline_model": baseline_model} | found


def model(dbt: Any, session: Any) -> Any:
    return per_checkpoint(
        dbt,
        dbt.ref("embeddings"),
        compare_spaces,
        columns=COLUMNS,
        against=dbt.ref("int_baseline_counterparts"),
        shared=dbt.ref("int_alignment_words").select("model, baseline, baseline_model, words"),
    )
