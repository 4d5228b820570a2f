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
from dbt_common.events.contextvars import get_node_info
from dbt_common.exceptions import DbtRuntimeError

import wordtrace.udfs.special  # noqa: F401 (before models import SciPy on several threads)
from wordtrace.base.folder import STUDY_FILE, WAREHOUSE, locked
from wordtrace.base.paths import without_folders
from wordtrace.errors import WordtraceError
from wordtrace.ingest.store.layout import Layout, quote
from wordtrace.ingest.store.manifest import SCHEMAS, read_table
from wordtrace.ingest.store.surprisals import surprisal_query
from wordtrace.udfs.register import define, register
from wordtrace.warehouse import project
from wordtrace.warehouse.failures import is_damage
from wordtrace.warehouse.freshness import current_manifest
from wordtrace.warehouse.lookups import register_lookups
from wordtrace.warehouse.memory import Memory
from wordtrace.warehouse.publish import Publisher


class Plugin(BasePlugin):
    def initialize(self, plugin_config: dict[str, Any]) -> None:
        self.project = Path(get_flags().PROJECT_DIR).resolve()
        self.root = project.study_of(self.project)
        held = ExitStack()
        held.enter_context(locked(self.root))
        weakref.finalize(self, held.close)  # When dbt lets go of the plugin, or at exit.
        os.environ[project.STUDY] = str(self.root)
        try:
            self.manifest = current_manifest(self.root)
        except WordtraceError as error:
            raise DbtRuntimeError(str(error)) from None
        (settings,) = read_table(self.manifest, "settings").to_pylist()
        if project.prepare(self.project, settings["analyses"], settings["metrics"]):
            raise DbtRuntimeError("wordtrace has updated this study's project. Run dbt again.")
        self.own_files = project.own_digest(self.root)
        text = (self.root / STUDY_FILE).read_text(encoding="utf-8-sig", errors="replace")
        if without_folders(text, self.root, text) != settings["study_file"]:
            AdapterLogger("wordtrace").warning(
                f"{STUDY_FILE} has changed since the last ingest. `wordtrace run` takes that in."
            )

    def update_connection_config(self, creds: Any, config: dict[str, Any]) -> None:
        creds.path = str(self.root / WAREHOUSE)  # And not the working directory's.
        given = {*config, *(creds.settings or {})}
        self.memory = Memory(is_set_by_user=not given.isdisjoint({"memory_limit", "max_memory"}))
        try:
            # Held until dbt has connected, so that the file is opened only once.
            self.probe: duckdb.DuckDBPyConnection | None = duckdb.connect(creds.path, config=config)
        except duckdb.Error as error:
            if is_damage(str(error)):
                advice = f"{WAREHOUSE} is damaged. Delete it, or let `wordtrace build` remake it."
                raise DbtRuntimeError(f"{error}\n{advice}") from None
            self.probe = None  # dbt meets the same error, and may be set to try again.

    def configure_connection(self, conn: duckdb.DuckDBPyConnection) -> None:
        if self.probe:
            self.probe.close()
        try:
            self._prepare(conn)
        except duckdb.Error as error:
            conn.close()  # dbt connects again, and would report only that attempt's error.
            raise DbtRuntimeError(str(error)) from None

    def configure_cursor(self, cursor: duckdb.DuckDBPyConnection) -> None:
        """dbt opens one for each node that it runs."""
        node = get_node_info()
        package = node["unique_id"].split(".")[1] if node else "wordtrace"
        # In a checkout the user's models are in our package, but not in our layers.
        is_model = bool(node) and node["resource_type"] == "model"
        is_ours = not is_model or Path(node["node_path"]).parts[0] in project.LAYERS
        self.memory.allow(cursor, for_user=package != "wordtrace" or not is_ours)

    def _prepare(self, conn: duckdb.DuckDBPyConnection) -> None:
        layout, is_bare = Layout(self.root), self.project != self.root
        register(conn)
        register_lookups(conn, layout, lambda transaction: self.manifest)
        publisher = Publisher(conn, self.memory, self.root, self.manifest, self.own_files, is_bare)
        define(conn, "wordtrace_start", publisher.start, side_effects=True)
        define(conn, "wordtrace_publish", publisher.finish, side_effects=True)

        statements = ["begin", "drop schema if exists store cascade", "create schema store"]
        for name in SCHEMAS:
            conn.register(f"manifest_{name}", read_table(self.manifest, name))
            statements.append(f"create table store.{name} as from manifest_{name}")
            statements.append(f"drop view manifest_{name}")
        files = f"[{', '.join(map(quote, layout.row_patterns(self.manifest)))}]"
        embeddings = layout.embeddings_query(files, "store._files", "store._words")
        scored = read_table(self.manifest, "_surprisal_files")["file"].to_pylist()
        surprisal = surprisal_query(layout, scored, "store._surprisal_files")
        statements.append(f"create view store.surprisal as {surprisal}")
        statements += [f"create view store.embeddings as {embeddings}", "commit"]
        conn.execute(";".join(statements)).fetchall()
