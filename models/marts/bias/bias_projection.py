"""One row per checkpoint, bias test and target word: its cosine with the test's direction."""

from typing import Any

from wordtrace import per_checkpoint
from wordtrace.udfs.bias import direction_cosines

COLUMNS = {
    "test": "varchar",
    "word_set": "varchar",
    "word": "varchar",
    "projection": "double",
    "n_direction_pairs": "bigint",
}


def projections(checkpoint: Any, tests: Any) -> Any:
    for test, x_name, x, y_name, y, plus, minus in zip(*tests.values(), strict=True):
        for word_set, words in sorted([(x_name, sorted(set(x))), (y_name, sorted(set(y)))]):
            yield {
                "test": test,
                "word_set": word_set,
                "word": words,
                "projection": direction_cosines(*checkpoint.locate(words, plus, minus)),
                "n_direction_pairs": len(plus),
            }


def model(dbt: Any, session: Any) -> Any:
    columns = "test, x_name, x_words, y_name, y_words, plus_words, minus_words"
    tests = dbt.ref("int_bias_sets").select(columns)
    return per_checkpoint(dbt, dbt.ref("embeddings"), projections, columns=COLUMNS, tests=tests)
