"""Writes a new study from a preset."""

import shutil
from pathlib import Path

from wordtrace.base.folder import PACKAGE, STUDY_FILE, Folder
from wordtrace.errors import WordtraceError

PRESETS = ("demo", "pythia-final", "paper", "empty")
# The store is left out too: it is large. Keep a copy of it if its sources may be deleted.
IGNORED = (
    "/store/ /published/ /warehouse.duckdb* /report.html /.wordtrace/ /dbt_packages/ /target/ "
    "/logs/ /.user.yml"
)


def init(folder: Folder, preset: str = "demo") -> Path:
    """Write a study into a folder, and return its path. No existing file is overwritten."""
    from wordtrace.warehouse.project import prepare

    root = Path(folder).expanduser().resolve()
    if preset not in PRESETS:
        raise WordtraceError(f'There is no preset "{preset}". Choose from {", ".join(PRESETS)}.')
    checkpoints = root / "demo" / "checkpoints"
    for taken in (root / STUDY_FILE, root / "dbt_project.yml", checkpoints):
        if taken.exists():
            raise WordtraceError(f"{taken} already exists. Choose another folder.")
    root.mkdir(parents=True, exist_ok=True)
    if preset == "demo":
        shutil.copytree(PACKAGE / "commands" / "presets" / "demo-checkpoints", checkpoints)
    if not (root / ".gitignore").exists():
        (root / ".gitignore").write_text(IGNORED.replace(" ", "\n") + "\n")
    prepare(root, [], [])
    shutil.copyfile(PACKAGE / "commands" / "presets" / f"{preset}.yml", root / STUDY_FILE)
    return root
