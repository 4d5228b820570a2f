"""One row per checkpoint and bias test: the Word Embedding Association Test."""

from typing import Any

from wordtrace import per_checkpoint
from wordtrace.udfs.bias import weat

COLUMNS = {
    "test": "varchar",
    "n_targets": "bigint",
    "n_attributes": "bigint",
    "effect_size": "double",
    "p_value": "double",
}


def associations(checkpoint: Any, tests: Any) -> Any:
    for test, x, y, a, b in zip(*tests.values(), strict=True):
        effect_size, p_value = weat(*checkpoint.locate(x, y, a, b))
        sizes = {"n_targets": len(x) + len(y), "n_attributes": len(a) + len(b)}
        yield {"test": test, "effect_size": effect_size, "p_value": p_value} | sizes


def model(dbt: Any, session: Any) -> Any:
    tests = dbt.ref("int_bias_sets").select("test, x_words, y_words, a_words, b_words")
    return per_checkpoint(dbt, dbt.ref("embeddings"), associations, columns=COLUMNS, tests=tests)
