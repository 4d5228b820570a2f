"""One row per run and word: the sigmoid through its surprisals, and where that meets the cutoff."""

from typing import Any

import numpy as np

from wordtrace.udfs.acquisition import acquisition
from wordtrace.warehouse.per_run import per_run

COLUMNS = {
    "word": "varchar",
    "upper": "double",
    "lower": "double",
    "midpoint": "double",
    "scale": "double",
    "cutoff": "double",
    "acquired_step": "double",
    "status": "varchar",
}


def fits(points: Any) -> Any:
    named = np.flatnonzero(points["word"])
    a_word = named[np.argsort(points["word_number"][named])]
    steps, columns = np.unique(points["step"], return_inverse=True)
    curves = np.full((len(a_word), len(steps)), np.nan)
    curves[points["word_number"], columns] = points["surprisal"]
    found = acquisition(steps, curves, points["chance"][a_word])
    return {"word": points["word"][a_word]} | found._asdict()


def model(dbt: Any, session: Any) -> Any:
    dbt.config(materialized="table")
    return per_run(dbt.ref("int_surprisal_curves"), fits, COLUMNS)
