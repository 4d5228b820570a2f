"""Whether another build from the same files is sure to end the same way.

It isn't if one of the user's models may read a file, the environment or the clock. Whatever can't
be told counts as such a read.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb

from wordtrace.warehouse import project

# Jinja and settings that reach outside the project, or that run SQL other than a model's query.
OUTSIDE = re.compile(
    rb"\b(env_var|run_started_at|invocation_\w+|thread_id|modules|random|run_query|statement"
    rb"|adapter|(pre|post)[-_]hook|on-run-\w+|(set_)?sql_header|materialization|external"
    rb"|attach|extensions|filesystems|module_paths)\b"
)
# Errors that the query alone causes, unlike a full disk or a lack of memory.
LASTING = re.compile("(Binder|Catalog|Conversion|Compilation|Parser|Out of Range) Error")
PURE_TABLE_FUNCTIONS = {"range", "generate_series", "unnest"}
VOLATILE = """
select function_name from duckdb_functions() group by function_name
having bool_and(stability <> 'CONSISTENT') and function_name <> 'error'
"""
CLOCKS = {"age", "ago", "pg_conf_load_time", "pg_postmaster_start_time"}
CLOCK_WORDS = {"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"}


def is_repeatable(root: Path, results: list[Any]) -> bool:
    """`results` are dbt's, from every run that the build took."""
    texts = (path for path in project.own_files(root) if path.suffix not in (".csv", ".md"))
    if any(OUTSIDE.search(path.read_bytes()) for path in texts):
        return False
    if any(each.status == "error" and not LASTING.search(str(each.message)) for each in results):
        return False
    nodes = [each.node for each in results if each.node.resource_type != "operation"]
    own = [
        node for node in nodes if not project.is_ours(node.package_name, node.original_file_path)
    ]
    if any(getattr(node, "language", "sql") != "sql" for node in own):
        return False
    queries = {query for node in own if (query := getattr(node, "compiled_code", None))}
    if not queries:
        return True
    built = {(node.schema, getattr(node, "alias", None)) for node in nodes}
    with duckdb.connect() as con:
        volatile = CLOCKS | {name for (name,) in con.sql(VOLATILE).fetchall()}
        parse = "select json_serialize_sql(?, skip_null := true, skip_empty := true)"
        trees = [json.loads(con.execute(parse, [query]).fetchall()[0][0]) for query in queries]
    return all(_is_pure(tree, built, volatile) for tree in trees)


def _is_pure(tree: dict[str, Any], built: set[tuple[str, Any]], volatile: set[str]) -> bool:
    """`tree` is DuckDB's parse of a query, and `built` has each schema and table that dbt made."""
    if tree["error"]:
        return tree["error_type"] == "parser"  # It fails again in the same way.
    parts = list(_parts(tree))
    ctes = {cte["key"].lower() for part in parts for cte in part.get("cte_map", {}).get("map", [])}
    for part in parts:
        if part.get("type") == "BASE_TABLE":
            schema, name = part.get("schema_name"), part["table_name"]
            is_cte = not schema and name.lower() in ctes and "." not in name
            if not (is_cte or schema == "store" or (schema, name) in built):
                return False
        elif part.get("type") == "TABLE_FUNCTION":
            if part["function"]["function_name"].lower() not in PURE_TABLE_FUNCTIONS:
                return False
        elif part.get("type") == "SHOW_REF" or part.get("function_name", "").lower() in volatile:
            return False
        if "sample" in part or CLOCK_WORDS & {n.lower() for n in part.get("column_names", [])}:
            return False
    return True


def _parts(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict):
        yield tree
    if isinstance(tree, dict | list):
        for branch in tree.values() if isinstance(tree, dict) else tree:
            yield from _parts(branch)
