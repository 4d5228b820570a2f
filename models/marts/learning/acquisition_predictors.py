"""One row per run and property of words: how much of the ages of acquisition it explains."""

from typing import Any

import numpy as np

from wordtrace.udfs.properties import by_property
from wordtrace.udfs.regression import regress
from wordtrace.warehouse.per_run import per_run

COLUMNS = {
    "predictor": "varchar",
    "is_label": "boolean",
    "coefficient": "double",
    "coefficient_low": "double",
    "coefficient_high": "double",
    "r2_alone": "double",
    "r2_added": "double",
    "n_words": "integer",
    "held_fixed": "varchar[]",
}


def effects(known: Any) -> Any:
    words, predictors = known["word_number"], known["predictor_number"]
    a_word, a_predictor = (np.unique(each, return_index=True)[1] for each in (words, predictors))
    names = known["predictor"][a_predictor]
    table = by_property(predictors, words, known["value"], known["label"])
    for row, effect in zip(a_predictor, regress(known["age"][a_word], table), strict=True):
        named = {"predictor": known["predictor"][row], "is_label": bool(known["label"][row])}
        yield named | effect._asdict() | {"held_fixed": [names[list(effect.held_fixed)].tolist()]}


def model(dbt: Any, session: Any) -> Any:
    return per_run(dbt.ref("int_age_predictors"), effects, COLUMNS)
