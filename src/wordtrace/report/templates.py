"""Charts that the page fills in for whichever word, pair or step is chosen.

They are drawn by the code of `wordtrace.charts` on stand-in values, which the page replaces.
"""

from typing import Any

from wordtrace.charts import atlas, lives, pairs
from wordtrace.charts.curves import trace
from wordtrace.charts.marts import Marts
from wordtrace.charts.uses import neighbor_table
from wordtrace.report.figures import portable


def metric_templates(marts: Marts, metric: str) -> dict[str, Any]:
    column = pairs.value_column(marts, metric)
    rows = marts.over_training(
        None,
        "step",
        f"from (select model, step, 0.0::double as {column} from checkpoints) "
        f"left join {pairs.UNRELATED} using (model, step)",
        metric,
    )
    measure, note = pairs.pair_measure(marts, metric, rows, banded=True)
    point = {"model": "", "pair": "", "rating": 0.0, "similarity": 0.0, "shares_tokens": True}
    return {
        "pair": portable(trace(rows, marts.series, measure, "step", "", note)) | {"field": column},
        "agreement": portable(pairs.scatter(marts, [point], metric, "", "", (400, 260))),
    }


def curve_template(marts: Marts, table: str) -> dict[str, Any]:
    column = lives.CURVES[table][0].column
    query = f"select distinct model, step, 0.0::double as {column} from {table}"
    panel = lives.curve_panel(marts, table, marts.over_training(None, "step", query))
    return portable(panel) | {"field": column, "table": table}


def model_templates(marts: Marts, model: str) -> dict[str, Any]:
    step = marts.models[model]["final_step"]
    place = {"word": "", "x": 0.0, "y": 0.0}
    near = {"label": "", "word": "", "rank": 1, "neighbor": "", "cosine": 0.0, "column": ""}
    trail = place | {"step": step, "label": ""}
    run = model if marts.series[model].is_run else ""
    return {
        "map": portable(atlas.map_panel(marts, model, step, [place], [trail], [[0, 1], [0, 1]])),
        "neighbors": portable(neighbor_table(marts, [near], run, "step")),
    }
