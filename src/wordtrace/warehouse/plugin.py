"""The dbt-duckdb plugin: gives every dbt command the store, the SQL functions and publishing."""

import os
import weakref
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import duckdb
from dbt.adapters.duckdb.plugins import BasePlugin
from dbt.adapters.events.logging import AdapterLogger
from dbt.flags import get_flags
from dbt_common.exceptions import DbtRuntimeError

from wordtrace.base.folder import STUDY_FILE, WAREHOUSE, locked
from wordtrace.errors import WordtraceError
from wordtrace.ingest.store.layout import Layout, pattern, quote, scan
from wordtrace.ingest.store.manifest import SCHEMAS, read_table
from wordtrace.udfs.register import define, register
from wordtrace.warehouse import project
from wordtrace.warehouse.lookups import register_vector
from wordtrace.warehouse.publish import Publisher


def current_manifest(root: Path) -> Path:
    manifest = Layout(root).manifests.current()
    if manifest is None:
        raise WordtraceError("Nothing is ingested yet. Run `wordtrace ingest` first.")
    return manifest


class Plugin(BasePlugin):
    def initialize(self, plugin_config: dict[str, Any]) -> None:
        self.root = Path(get_flags().PROJECT_DIR).resolve()
        held = ExitStack()
        held.enter_context(locked(self.root))
        weakref.finalize(self, held.close)  # When dbt lets go of the plugin, or at exit.
        os.environ[project.STUDY] = str(self.root)
        try:
            self.manifest = current_manifest(self.root)
        except WordtraceError as error:
            raise DbtRuntimeError(str(error)) from None
        (settings,) = read_table(self.manifest, "settings").to_pylist()
        outdated = project.choose(self.root, settings["analyses"], settings.get("metrics", []))
        if outdated or not project.has_our_models(self.root):
            project.write_project(self.root)
            raise DbtRuntimeError("wordtrace has updated this study's models. Run dbt again.")
        text = (self.root / STUDY_FILE).read_text(encoding="utf-8-sig", errors="replace")
        if text != settings["study_file"]:
            AdapterLogger("wordtrace").warning(
                f"{STUDY_FILE} has changed since the last ingest. `wordtrace run` takes that in."
            )

    def update_connection_config(self, creds: Any, config: dict[str, Any]) -> None:
        creds.path = str(self.root / WAREHOUSE)  # And not the working directory's.
        if limit := os.environ.get(project.MEMORY):
            config.setdefault("memory_limit", limit)

    def configure_connection(self, conn: duckdb.DuckDBPyConnection) -> None:
        try:
            self._prepare(conn)
        except duckdb.Error as error:
            conn.close()  # dbt connects again, and would report only that attempt's error.
            raise DbtRuntimeError(str(error)) from None

    def _prepare(self, conn: duckdb.DuckDBPyConnection) -> None:
        layout = Layout(self.root)
        register(conn)
        register_vector(conn, layout, lambda transaction: self.manifest)
        publisher = Publisher(conn, self.root, self.manifest)
        define(conn, "wordtrace_publish", publisher.finish, side_effects=True)

        statements = ["begin", "create schema if not exists store"]
        for name in SCHEMAS:
            file = scan(quote(pattern(self.manifest / f"{name}.parquet")))
            statements.append(f"create or replace table store.{name} as from {file}")
        files = f"[{', '.join(map(quote, layout.row_patterns(self.manifest)))}]"
        embeddings = layout.embeddings_query(files, "store._files", "store._words")
        version = quote(project.numerics_version())
        statements += [
            f"create or replace view store.embeddings as {embeddings}",
            f"create or replace table store.code as select {version} as version",
            "commit",
        ]
        conn.execute(";".join(statements))
