"""What is published: a series of snapshots, each with Parquet files and their catalog."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from wordtrace.base.atomic import Snapshots, read_json
from wordtrace.errors import NotFoundError
from wordtrace.ingest.store.layout import quote

CATALOG = "catalog.json"
EMBEDDINGS = "embeddings"


def snapshots(root: Path) -> Snapshots:
    return Snapshots(root / "published")


def current_snapshot(root: Path) -> Path:
    if snapshot := snapshots(root).current():
        return snapshot
    raise NotFoundError(f"The study in {root} has no results yet. Run `wordtrace run` there first.")


@lru_cache(maxsize=4)
def catalog_of(snapshot: Path) -> dict[str, Any]:
    """`tables`, the `build` and `own_files` that they came from, and sentences on `omissions`."""
    return {"own_files": None, "omissions": []} | (read_json(snapshot / CATALOG) or {})


def tables_in(snapshot: Path) -> dict[str, Any]:
    return catalog_of(snapshot)["tables"]


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def comments(kind: str, relation: str, table: dict[str, Any]) -> str:
    """The statements that give a table or view, and its columns, their descriptions."""
    statements = [f"comment on {kind} {relation} is {quote(table['description'])}"]
    for column, text in table["columns"].items():
        statements.append(f"comment on column {relation}.{identifier(column)} is {quote(text)}")
    return ";".join(statements)
