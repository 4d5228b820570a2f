"""Gives a new study dbt's saved parse of an equal project, so that it need not parse its own.

The file is copied whole. dbt holds it against the study, and parses again whatever differs.
"""

import shutil
import tempfile
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from wordtrace.base.atomic import replacing
from wordtrace.base.caches import user_cache
from wordtrace.warehouse import project
from wordtrace.warehouse.fingerprint import fingerprint


def provide_parse(root: Path, analyses: list[str]) -> None:
    if (root / project.PARSE).exists() or project.has_own_part(root) or project.is_checkout(root):
        return
    if not (folder := user_cache("parses")):
        return
    sources = project.models_digest(project.DBT_PACKAGE), project.own_digest(root)
    kept = folder / fingerprint(sources, set(analyses), version("dbt-core"), version("dbt-duckdb"))
    with suppress(OSError):  # The build then parses, and meets the cause if it matters.
        if not kept.exists():
            _parse(analyses, kept)
        _copy(kept, root / project.PARSE)


def _parse(analyses: list[str], kept: Path) -> None:
    """In a folder of its own, since a parse names its folder and other studies will get it."""
    from dbt.cli.main import dbtRunner

    with tempfile.TemporaryDirectory() as folder:
        project.prepare(Path(folder), analyses, [])
        arguments = ["parse", "--project-dir", folder, "--profiles-dir", folder, "--no-write-json"]
        arguments += ["--target-path", "target", "--log-level", "none", "--log-level-file", "none"]
        dbtRunner().invoke(arguments)
        _copy(Path(folder, project.PARSE), kept)


def _copy(source: Path, target: Path) -> None:
    with replacing(target) as scratch:
        shutil.copyfile(source, scratch)
