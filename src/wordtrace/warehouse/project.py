"""Makes a study's folder a dbt project that imports wordtrace's models."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

import yaml

from wordtrace.base.atomic import replacing
from wordtrace.base.folder import PACKAGE, PRIVATE

# Environment variables, through which the plugin and the Python models learn what dbt can't tell.
STUDY, SCHEDULER = "WORDTRACE_STUDY", "WORDTRACE_SCHEDULER"

PARSE = Path("target", "partial_parse.msgpack")
IGNORE = ".dbtignore"
LAYERS = ("staging", "intermediate", "marts")
DBT_PACKAGE = PACKAGE / "dbt_package"
# What `dbt deps` installs from, and where it would install to.
VENDORED, IMPORTED = Path(PRIVATE, "package"), Path("dbt_packages", "wordtrace")
# A project with nothing of the user's in it, for when dbt can't load the study's.
BARE = Path(PRIVATE, "bare")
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
{#- Written by `wordtrace ingest` from study.yml. -#}
{%% macro duckdb__chosen() %%}
    {%% set metrics = %s | reject('in', var('broken_metrics', [])) | list %%}
    {{ return({'analyses': %s, 'metrics': metrics}) }}
{%% endmacro %%}
"""

# What dbt reads of a project: files at its top, and the folders that these settings name.
TOP_FILES = ("dbt_project", "profiles", "packages", "dependencies", "package-lock", "selectors")
FOLDERS = {
    "model-paths": "models",
    "macro-paths": "macros",
    "seed-paths": "seeds",
    "snapshot-paths": "snapshots",
    "test-paths": "tests",
    "analysis-paths": "analyses",
    "function-paths": "functions",
    "docs-paths": "models",
    "packages-install-path": "dbt_packages",
}
DBT_ENDINGS = (".sql", ".py", ".yml", ".yaml", ".csv", ".md", ".jinja", ".jinja2", ".j2")


def files_in(folder: Path, endings: tuple[str, ...] = DBT_ENDINGS) -> Iterator[Path]:
    for parent, _, names in os.walk(folder, followlinks=True):
        paths = (Path(parent, name) for name in names if name.lower().endswith(endings))
        yield from filter(Path.is_file, paths)


def digest(base: Path, paths: Iterable[Path]) -> str:
    """Of these files' contents, and of their names from `base` on."""
    total = hashlib.sha256()
    for name, path in sorted((os.path.relpath(path, base), path) for path in paths):
        with path.open("rb") as file:
            total.update(os.fsencode(name) + hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()[:24]


def _package_files(package: Path) -> list[Path]:
    """Our dbt package. In a checkout, the user's models lie beside ours and are no part of it."""
    folders = [package / "macros", *(package / "models" / layer for layer in LAYERS)]
    settings = filter(Path.is_file, [package / "dbt_project.yml"])
    return [*settings, *(path for folder in folders for path in files_in(folder))]


def models_digest(package: Path) -> str:
    return digest(package, _package_files(package))


def code_version() -> str:
    """Changes with the code behind any published number."""
    folders = (PACKAGE / name for name in ("base", "udfs", "ingest/store", "warehouse"))
    code = (path for folder in folders for path in files_in(folder, (".py",)))
    return digest(PACKAGE, code) + models_digest(DBT_PACKAGE)


def is_ours(package: str | None, file: str) -> bool:
    """Whether the dbt node that a package has in this file is wordtrace's, and not the user's."""
    return package == "wordtrace" and Path(file).parts[:2] in [("models", each) for each in LAYERS]


def is_checkout(root: Path) -> bool:
    return (root / "models" / "staging" / "sources.yml").exists() and (root / "udfs").is_dir()


def own_files(root: Path) -> list[Path]:
    """Every file of the study's dbt project that the user may have written."""
    paths = {*(root / f"{name}.yml" for name in TOP_FILES), root / IGNORE}
    try:
        settings = dict(yaml.safe_load((root / "dbt_project.yml").read_bytes()))
    except OSError, yaml.YAMLError, TypeError, ValueError:  # dbt says what is wrong.
        settings = {}
    for setting, default in FOLDERS.items():
        named = settings.get(setting, default)
        for folder in named if isinstance(named, list) else [named]:
            paths.update(files_in(root / str(folder)))
    if is_checkout(root):
        paths -= {*_package_files(root), root / IGNORE}
    written = (root / PRIVATE, root / IMPORTED)
    return [path for path in paths if path.is_file() and not any(map(path.is_relative_to, written))]


def own_digest(root: Path) -> str:
    return digest(root, own_files(root))


def _first_files() -> dict[str, str]:
    profiles = (DBT_PACKAGE / "profiles.yml").read_text(encoding="utf-8")
    return {"dbt_project.yml": PROJECT, "profiles.yml": profiles, "packages.yml": PACKAGES}


def has_own_part(root: Path) -> bool:
    """Whether the user has added to the dbt project, or changed it."""
    first = {root / name: text for name, text in _first_files().items()}
    return any(
        path not in first or path.read_text(encoding="utf-8", errors="replace") != first[path]
        for path in own_files(root)
    )


def study_of(project: Path) -> Path:
    return project.parents[1] if project.parts[-2:] == BARE.parts else project


def write_project(root: Path) -> bool:
    """Write the dbt files that are lacking. Returns whether our models had to be replaced."""
    if is_checkout(root):
        return False
    for name, text in _first_files().items():
        if not (root / name).exists():
            _write(root / name, text)
    (root / "models").mkdir(exist_ok=True)
    installed = models_digest(DBT_PACKAGE)
    differing = [each for each in (VENDORED, IMPORTED) if models_digest(root / each) != installed]
    if IMPORTED in differing:
        (root / PARSE).unlink(missing_ok=True)
    for each in (VENDORED, IMPORTED):
        if each in differing or (root / each).is_symlink():
            _copy_package(root / each)
    return IMPORTED in differing


def _copy_package(target: Path) -> None:
    ignored = _lines(target / IGNORE)
    if target.is_symlink():  # As `dbt deps` leaves it. The link would outlive a move of the study.
        target.unlink()
    shutil.rmtree(target, ignore_errors=True)
    for path in _package_files(DBT_PACKAGE):
        copy = target / path.relative_to(DBT_PACKAGE)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    _write(target / IGNORE, "".join(ignored))


def _lines(path: Path) -> list[str]:
    text = path.read_text(encoding="utf-8") if path.exists() else ""
    return [f"{line}\n" for line in text.splitlines()]


def prepare(root: Path, analyses: list[str], metrics: list[str]) -> bool:
    """Bring the project up to date. Returns whether a parse from before would be wrong."""
    changes = [write_project(root), _choose(root, analyses, metrics), _ignore(root, analyses)]
    return _has_moved_seeds(root) or any(changes)


def _choose(root: Path, analyses: list[str], metrics: list[str]) -> bool:
    """Tell the macros what the study has switched on. Returns whether that has changed."""
    macro = root / PRIVATE / "macros" / "chosen_analyses.sql"
    text = CHOSEN % (json.dumps(metrics), json.dumps(sorted(set(analyses))))
    if text == (macro.read_text(encoding="utf-8") if macro.exists() else CHOSEN % ("[]", "[]")):
        return False
    (root / PARSE).unlink(missing_ok=True)
    _write(macro, text)
    return True


def _ignore(root: Path, analyses: list[str]) -> bool:
    """Hide the folders of analyses that are off, since no macro can disable a Python model."""
    from wordtrace.study.analyses import ANALYSES

    folders = {f"/models/{layer}/{name}/\n": name for name in ANALYSES for layer in LAYERS[1:]}
    changed = False
    for package in [root] if is_checkout(root) else [root / VENDORED, root / IMPORTED]:
        old = _lines(package / IGNORE)
        new = [line for line in old if line not in folders]
        new += (folder for folder, name in folders.items() if name not in analyses)
        if changed := new != old:
            _write(package / IGNORE, "".join(new))
    if changed:
        (root / PARSE).unlink(missing_ok=True)
    return changed


def _has_moved_seeds(root: Path) -> bool:
    """dbt's saved parse knows a seed by its absolute path, so a copy would load the original's."""
    marker, place = root / PRIVATE / "place", hashlib.sha256(os.fsencode(root)).hexdigest()
    before = marker.read_text(encoding="utf-8") if marker.exists() else None
    moved = before != place and any(path.suffix == ".csv" for path in own_files(root))
    if moved:
        (root / PARSE).unlink(missing_ok=True)
    if before != place:
        _write(marker, place)
    return moved and before is not None


def _write(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
