"""One row per run and property of words: how much of the ages of acquisition it explains."""

from typing import Any

import numpy as np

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
    labelled, names = known["label"].astype(bool), known["predictor"][a_predictor]
    table = np.full((len(a_predictor), len(a_word)), None)
    table[predictors, words] = np.where(labelled, known["label"], known["value"])
    for row, effect in zip(a_predictor, regress(known["age"][a_word], list(table)), strict=True):
        named = {"predictor": known["predictor"][row], "is_label": labelled[row]}
        yield named | effect._asdict() | {"held_fixed": [names[list(effect.held_fixed)].tolist()]}


def model(dbt: Any, session: Any) -> Any:
    return per_run(dbt.ref("int_age_predictors"), effects, COLUMNS)
