"""Makes a study's folder a dbt project that imports wordtrace's models."""

import hashlib
import json
import shutil
from collections.abc import Iterable
from pathlib import Path

from wordtrace.base.atomic import replacing
from wordtrace.base.folder import PACKAGE, PRIVATE

# Environment variables, through which the plugin and the Python model learn what dbt can't tell.
STUDY, SCHEDULER, MEMORY = "WORDTRACE_STUDY", "WORDTRACE_SCHEDULER", "WORDTRACE_MEMORY"

PARSE = Path("target", "partial_parse.msgpack")
LAYERS = ("staging", "intermediate", "marts")
DBT_PACKAGE = PACKAGE / "dbt_package"
PROJECT = """\
# Put your own models in models/. They can ref() wordtrace's marts and call its SQL functions.
name: study
config-version: 2
profile: wordtrace

macro-paths: [macros, .wordtrace/macros]
clean-targets: [target]

flags:
  send_anonymous_usage_stats: false
  warn_error_options: {silence: [UnusedResourceConfigPath]}

models:
  study:
    +materialized: table  # A view that calls a SQL function fails in other clients.
"""
PACKAGES = "packages:\n  - local: .wordtrace/package\n"
CHOSEN = """\
{{#- Written by `wordtrace ingest` from study.yml. -#}}
{{% macro duckdb__chosen() %}}{{{{ return({}) }}}}{{% endmacro %}}
"""


def _digest(paths: Iterable[Path]) -> str:
    content = b"".join(path.read_bytes() for path in sorted(paths, key=lambda path: path.name))
    return hashlib.sha256(content).hexdigest()[:24]


def models_digest(package: Path) -> str:
    folders = [package / "macros", *(package / "models" / layer for layer in LAYERS)]
    return _digest(path for folder in folders for path in folder.resolve().rglob("*.[sy][qm]l"))


def numerics_version() -> str:
    """Changes with the code behind any number, so that an upgrade recomputes what it may alter."""
    return _digest([*(PACKAGE / "udfs").glob("*.py"), PACKAGE / "warehouse" / "measures.py"])


def code_version() -> str:
    return numerics_version() + models_digest(DBT_PACKAGE)


def _is_checkout(root: Path) -> bool:
    return (root / "models" / "staging" / "sources.yml").exists() and (root / "udfs").is_dir()


def has_our_models(root: Path) -> bool:
    """Whether dbt, run in this study, reads the models of the wordtrace that is running."""
    imported = models_digest(root / "dbt_packages" / "wordtrace")
    return _is_checkout(root) or imported == models_digest(DBT_PACKAGE)


def write_project(root: Path) -> None:
    """Write the dbt files that the study lacks, and link it to the installed models."""
    profiles = (DBT_PACKAGE / "profiles.yml").read_text()
    files = {"dbt_project.yml": PROJECT, "profiles.yml": profiles, "packages.yml": PACKAGES}
    if _is_checkout(root):
        return
    for name, text in files.items():
        if not (root / name).exists():
            with replacing(root / name) as scratch:
                scratch.write_text(text)
    (root / "models").mkdir(exist_ok=True)
    # The first is what `dbt deps` installs from, and the second what it would install.
    for link in (root / PRIVATE / "package", root / "dbt_packages" / "wordtrace"):
        if link.resolve() != DBT_PACKAGE.resolve():
            link.parent.mkdir(exist_ok=True)
            if link.is_symlink():
                link.unlink()
            shutil.rmtree(link, ignore_errors=True)
            link.symlink_to(DBT_PACKAGE, target_is_directory=True)


def choose(root: Path, analyses: list[str], metrics: list[str]) -> bool:
    """Tell dbt's parser which marts exist. Returns whether that has changed."""
    macro = root / PRIVATE / "macros" / "chosen_analyses.sql"
    text = CHOSEN.format(json.dumps({"analyses": sorted(set(analyses)), "metrics": metrics}))
    before = (
        macro.read_text() if macro.exists() else CHOSEN.format('{"analyses": [], "metrics": []}')
    )
    if text == before:
        return False
    (root / PARSE).unlink(missing_ok=True)
    with replacing(macro) as scratch:
        scratch.write_text(text)
    return True
