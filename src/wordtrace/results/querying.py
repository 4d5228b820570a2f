"""`wordtrace sql`: runs a query and writes its result."""

import re
import shutil
import sys
import tempfile
from pathlib import Path

import duckdb

from wordtrace.base.atomic import replacing
from wordtrace.errors import WordtraceError
from wordtrace.ingest.store.layout import quote
from wordtrace.results.published import connect
from wordtrace.warehouse.catalog import identifier

TABLE_ROWS = 1_000
COPY_OPTIONS = {"csv": "format csv", "json": "format json, array true", "parquet": "format parquet"}


def read_query(query: str | None, file: Path | None) -> str:
    if query and query.endswith(".sql") and not query.lower().startswith(("select ", "from ")):
        file = Path(query)
    elif query and query != "-":
        return query
    try:
        return (file.read_bytes() if file else sys.stdin.buffer.read()).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise WordtraceError(f"{file or 'The query'} is not UTF-8. Save it as UTF-8.") from None


def write_result(root: Path, query: str, form: str | None, output: Path | None) -> None:
    form = form or (output.suffix.lower().lstrip(".") if output else "table")
    if output and form not in COPY_OPTIONS:
        raise WordtraceError(
            "--output takes a .csv, .json or .parquet file, or one of those formats."
        )
    if form == "parquet" and not output and sys.stdout.isatty():
        raise WordtraceError("Parquet is not for a terminal. Name a file with --output.")
    try:
        with connect(root) as con:
            con.execute("set enable_progress_bar = false")
            result: duckdb.DuckDBPyRelation | None = con.sql(query)
            if result is None:
                return
            if form == "table":
                width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 10_000
                result.show(max_rows=TABLE_ROWS, max_width=width)
            elif output:
                with replacing(output) as scratch:
                    _copy(con, result, form, scratch)
            else:
                with tempfile.TemporaryDirectory() as folder:
                    _copy(con, result, form, Path(folder, "result"))
                    with Path(folder, "result").open("rb") as file:
                        shutil.copyfileobj(file, sys.stdout.buffer)
    except duckdb.Error as error:
        raise WordtraceError(_explain(root, str(error))) from None


def _copy(
    con: duckdb.DuckDBPyConnection, result: duckdb.DuckDBPyRelation, form: str, path: Path
) -> None:
    # DuckDB finds this variable by its name. A view would be among the tables that a query lists.
    wordtrace_result = result  # noqa: F841
    view = con.sql("from wordtrace_result")
    cells = [
        f"{_cell(identifier(name), str(kind), form)} as {identifier(name)}"
        for name, kind in zip(view.columns, view.types, strict=True)
    ]
    query = f"select {', '.join(cells)} from wordtrace_result"
    con.execute(f"copy ({query}) to {quote(str(path.absolute()))} ({COPY_OPTIONS[form]})")


def _cell(column: str, kind: str, form: str) -> str:
    if form == "json" and kind in ("FLOAT", "DOUBLE"):  # JSON has no NaN or infinity.
        return f"if(isfinite({column}), {column}, null)"
    if form == "csv" and kind == "VARCHAR":
        # A spreadsheet would run a cell such as =A1 or -ing as a formula, but for an apostrophe.
        formula = (
            rf"regexp_matches({column}, '^\s*[=+@-].') and try_cast({column} as double) is null"
        )
        return f"if({formula}, '''' || {column}, {column})"
    return column


def _explain(root: Path, message: str) -> str:
    """Without the traceback that DuckDB appends to an error in a SQL function."""
    message = message.split("\n\nAt:\n")[0]
    if missing := re.search(r"Table with name (\S+) does not exist", message.replace('"', "")):
        from wordtrace.warehouse.failures import why_absent
        from wordtrace.warehouse.freshness import why_stale

        return why_absent(missing[1].lower()) or f"{message}\n{why_stale(root) or ''}".strip()
    return message
