"""The store's folders, and the query that shows its files as one table."""

import glob
from dataclasses import dataclass
from pathlib import Path

from wordtrace.base.atomic import Snapshots

# The tables of a manifest that select stored rows: those that are shown, and those beside them.
SELECTION = ("_files", "_words", "_background")
# An entry that failed has no row, so the first model holds its note, which opens with this.
LEFT_OUT = "Left out of the study: "


def quote(text: str) -> str:
    """Text as a SQL literal."""
    return "'" + text.replace("'", "''") + "'"


def pattern(path: Path) -> str:
    """The glob that matches just this file, since DuckDB takes every path as a glob."""
    return glob.escape(str(path))


def scan(paths: str) -> str:
    """A table function over the Parquet files that a SQL expression names."""
    return f"read_parquet({paths}, hive_partitioning = false)"


@dataclass(frozen=True)
class Layout:
    root: Path

    @property
    def folder(self) -> Path:
        return self.root / "store"

    @property
    def rows_folder(self) -> Path:
        return self.folder / "rows"

    @property
    def surprisals(self) -> Path:
        return self.folder / "surprisal"

    @property
    def trained(self) -> Path:
        return self.folder / "trained"

    @property
    def scratch(self) -> Path:
        return self.folder / "scratch"

    @property
    def manifests(self) -> Snapshots:
        return Snapshots(self.folder / "manifest")

    def row_patterns(self, snapshot: Path) -> list[str]:
        """Every file of rows that a manifest, or a published copy of its selection, shows."""
        import pyarrow.parquet as pq

        names = pq.ParquetFile(snapshot / "_files.parquet").read(["file"]).column(0)
        return [pattern(self.rows_folder / name) for name in dict.fromkeys(names.to_pylist())]

    def embeddings_query(self, rows: str, files: str, words: str) -> str:
        """The `embeddings` table. DuckDB pushes filters through the join, and so skips files."""
        return f"""
            select files.model, files.step, stored.word, stored.dim, stored.value
            from read_parquet({rows}, hive_partitioning = false, filename = true) as stored
            join (
                select model, step, {quote(str(self.rows_folder / "_")[:-1])} || file as filename
                from {files}
            ) as files using (filename)
            semi join {words} as words on words.model = files.model and words.word = stored.word
        """
