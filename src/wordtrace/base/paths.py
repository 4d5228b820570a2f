"""Paths as users type them, and as they are shared: without this machine's folders."""

import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import yaml

ROOT = r"(?:/|[A-Za-z]:[\\/])"
WRITTEN_FOLDER = rf"{ROOT}.+[/\\](?=.)"
ANY_FOLDER = rf"{ROOT}(?:[^\s/\\]+[/\\])+"


def typed_path(text: str, root: Path = Path()) -> Path:
    # Unlike Path's, this expanduser leaves the name of an unknown user as it is.
    return (root / os.path.expanduser(text)).absolute()  # noqa: PTH111


def without_folders(text: str, root: Path, study_file: str) -> str:
    """Absolute paths become relative inside the study, and are cut to their last name outside."""
    return _folders(study_file).sub("…/", text.replace(f"{root}{os.sep}", ""))


@lru_cache(maxsize=1)
def _folders(study_file: str) -> re.Pattern[str]:
    """Only the study file tells where a path with spaces ends."""
    written = set()
    with suppress(yaml.YAMLError):
        for token in yaml.scan(study_file) if re.search(ROOT, study_file) else ():
            if found := re.match(WRITTEN_FOLDER, str(getattr(token, "value", ""))):
                written.add(found[0])
    known = [*map(re.escape, sorted(written, key=len, reverse=True)), ANY_FOLDER]
    return re.compile(rf"(?<![\w.:/~<}}…])(?:{'|'.join(known)})")
