"""The SQL functions, registered in DuckDB. Nothing is compiled or loaded until one is called."""

from collections.abc import Callable
from contextlib import suppress
from inspect import Parameter, Signature
from typing import Any

import duckdb
from duckdb.func import FunctionNullHandling, PythonUDFType

_RETURN_TYPES = {
    "cosine": "DOUBLE",
    "euclidean": "DOUBLE",
    "kendall_tau": "DOUBLE",
    "kendall_distance": "DOUBLE",
    "spearman": "DOUBLE",
    "rank_agreement": "STRUCT(n_pairs INTEGER, distance DOUBLE, spearman DOUBLE,"
    " distance_low DOUBLE, distance_high DOUBLE)",
    "distance_difference": "STRUCT(n_pairs INTEGER, difference DOUBLE,"
    " difference_low DOUBLE, difference_high DOUBLE, p_value DOUBLE)",
}


# DuckDB drops its reference to a function when the registering connection closes, though that
# connection's cursors can still call it.
_ALIVE: list[Callable[..., Any]] = []


def define(
    con: duckdb.DuckDBPyConnection, name: str, function: Callable[..., Any], *types: Any, **how: Any
) -> None:
    """`con.create_function`, for a function that outlives the connection."""
    _ALIVE.append(function)
    con.create_function(name, function, *types, **how)


def define_arrow(
    con: duckdb.DuckDBPyConnection,
    name: str,
    function: Callable[..., Any],
    parameters: list[str] | None,
    returns: str,
) -> None:
    """Define a function over Arrow batches, which sees NULLs and may return them."""
    types = [con.sqltype(parameter) for parameter in parameters] if parameters else None
    how = {"type": PythonUDFType.ARROW, "null_handling": FunctionNullHandling.SPECIAL}
    if parameters:  # DuckDB takes the number of arguments from the signature.
        kind = Parameter.POSITIONAL_ONLY
        names = [Parameter(f"column{index}", kind) for index in range(len(parameters))]
        vars(function)["__signature__"] = Signature(names)
    define(con, name, function, types, con.sqltype(returns), **how)


def register(con: duckdb.DuckDBPyConnection) -> None:
    """Add the functions to a database. They use its present `threads` setting."""
    ((threads,),) = con.execute("select current_setting('threads')").fetchall()
    for name, return_type in _RETURN_TYPES.items():
        # Untyped parameters take every kind of list as it is. A typed one is cast first, slowly.
        with suppress(
            duckdb.CatalogException, duckdb.NotImplementedException
        ):  # It has it already.
            define_arrow(con, name, _udf(name, threads), None, return_type)


def _udf(name: str, threads: int) -> Callable[..., Any]:
    def call(*columns: Any) -> Any:
        from wordtrace.udfs.arrow import evaluate

        return evaluate(name, columns, threads)

    # DuckDB takes the number of arguments from the signature.
    if name == "distance_difference":
        return lambda a, b, baseline: call(a, b, baseline)
    return lambda a, b: call(a, b)
