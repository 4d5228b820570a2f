"""One row per checkpoint and property of words: how well the vectors predict it."""

from typing import Any

import numpy as np

from wordtrace import per_checkpoint
from wordtrace.udfs.probes import probe
from wordtrace.udfs.properties import by_property

COLUMNS = {
    "norm": "varchar",
    "property": "varchar",
    "is_label": "boolean",
    "score": "double",
    "score_low": "double",
    "score_high": "double",
    "chance": "double",
    "beyond_frequency": "double",
    "purity": "double",
    "n_words": "integer",
}


def scores(checkpoint: Any, known: Any) -> Any:
    words, properties = known["word_number"], known["property_number"]
    a_word, a_property = (np.unique(each, return_index=True)[1] for each in (words, properties))
    table = by_property(properties, words, known["value"], known["label"])
    vectors = checkpoint.take(known["word"][a_word])
    found = probe(vectors, table, known["log_frequency"][a_word])
    for row, result in zip(a_property, found, strict=True):
        names = {"norm": known["norm"][row], "property": known["property"][row]}
        if known["is_frequency"][row]:
            names["beyond_frequency"] = None
        yield result._asdict() | names | {"is_label": bool(known["label"][row])}


def model(dbt: Any, session: Any) -> Any:
    known = dbt.ref("int_probed_words")
    return per_checkpoint(dbt, dbt.ref("embeddings"), scores, columns=COLUMNS, known=known)
