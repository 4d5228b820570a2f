"""Whether the published results are what a build would give now."""

from pathlib import Path

from wordtrace.errors import WordtraceError
from wordtrace.ingest.store.layout import Layout
from wordtrace.warehouse.catalog import catalog_of, snapshots
from wordtrace.warehouse.project import code_version, own_digest


def current_manifest(root: Path) -> Path:
    manifest = Layout(root).manifests.current()
    if manifest is None:
        raise WordtraceError("Nothing is ingested yet. Run `wordtrace ingest` first.")
    return manifest


def build_id(manifest: Path) -> str:
    """What a model was built from. Marts that are published together all have the same."""
    return f"{manifest.name} {code_version()}"


def why_stale(root: Path) -> str | None:
    """Sentences on how the results fall short of the last ingest and the study's dbt files."""
    manifest, snapshot = Layout(root).manifests.current(), snapshots(root).current()
    if not manifest or not snapshot:
        return "There are no results yet: `wordtrace run` makes them."
    catalog = catalog_of(snapshot)
    if catalog["build"] != build_id(manifest):
        return "The results are stale: they predate the last ingest or upgrade. `wordtrace run`."
    if catalog["own_files"] != own_digest(root):
        return "The results are stale: the study's own dbt files have changed. `wordtrace run`."
    if catalog["omissions"]:
        return " ".join(["The results are incomplete.", *catalog["omissions"]])
    return None
