"""`per_run`: a dbt Python model from a function of all of one model's rows."""

from collections.abc import Callable, Mapping

import numpy as np
import pyarrow as pa

from wordtrace.warehouse.inputs import Relation, equals
from wordtrace.warehouse.returned import Returned, as_table, schema_of


def per_run(
    rows: Relation,
    function: Callable[[dict[str, np.ndarray]], Returned],
    columns: Mapping[str, str],
) -> pa.Table:
    """The table of `model` and the function's `columns`. One model is in memory at a time."""
    schema = schema_of(columns)
    tables = [pa.schema([("model", pa.string()), *schema]).empty_table()]
    for (model,) in rows.select("model").distinct().order("model").fetchall():
        own = rows.filter(equals("model", model)).to_arrow_table().drop_columns("model")
        returned = function({name: own[name].to_numpy() for name in own.column_names})
        table = as_table(returned, schema, {})
        tables.append(table.add_column(0, "model", pa.repeat(model, len(table))))
    return pa.concat_tables(tables, promote_options="permissive")
