"""Stored surprisals: a folder for each version of a checkpoint, with rows for each text in it.

They are kept as rows like embeddings', with a dim for each of `VALUES`. A run's record names its
checkpoint's version, so they follow the run, and need no source.
"""

from pathlib import Path

from wordtrace.ingest.store.catalog import digest
from wordtrace.ingest.store.layout import Layout, pattern, quote
from wordtrace.ingest.store.rows import StoredRows

VALUES = ("surprisal", "n_contexts", "chance")


def surprisal_folder(layout: Layout, version: str) -> Path:
    return layout.surprisals / digest(version)


def surprisal_rows(layout: Layout, version: str, recipe: str) -> StoredRows:
    return StoredRows(surprisal_folder(layout, version), recipe)


def stored_recipes(layout: Layout, version: str) -> list[str]:
    """The recipes that a checkpoint was scored by, the latest first."""
    files = surprisal_folder(layout, version).glob("[!.]*.parquet")
    return [path.name.split(".")[0] for path in sorted(files, key=lambda p: -p.stat().st_mtime)]


def surprisal_query(layout: Layout, names: list[str], files: str) -> str:
    """The source `surprisal`. `files` is the manifest's table of these file names."""
    paths = ", ".join(quote(pattern(layout.surprisals / name)) for name in dict.fromkeys(names))
    stored = (
        f"read_parquet([{paths}], hive_partitioning = false, filename = true)"
        if names
        else "(select '' as filename, '' as word, 0 as dim, 0.0::float as value limit 0)"
    )
    values = (f"min(value) filter (dim = {dim}) as {name}" for dim, name in enumerate(VALUES))
    return f"""
        select model, step, word, {", ".join(values)}
        from {stored} as stored
        join {files} on filename = {quote(str(layout.surprisals / "_")[:-1])} || file
        group by model, step, word
    """
