"""Lets new studies that hold only our models start from one parse of them.

dbt checks a saved parse against its own version and the project's files before it uses one.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgpack

from wordtrace.base.atomic import replacing
from wordtrace.base.caches import user_cache
from wordtrace.warehouse.project import DBT_PACKAGE, PARSE, models_digest

OWN_FOLDERS = ("models", "macros", "seeds", "snapshots", "tests", "analyses")
ANY_STUDY = "/STUDY"


@contextmanager
def shared_parse(root: Path, analyses: list[str]) -> Iterator[None]:
    is_new = not (root / PARSE).exists() and not any(any(root.glob(f"{d}/*")) for d in OWN_FOLDERS)
    cache = user_cache(f"dbt-{models_digest(DBT_PACKAGE)}") if is_new else None
    saved = cache and cache / "-".join(["parse", *analyses])
    if saved:
        _move(saved, ANY_STUDY, root / PARSE, str(root))
    yield
    if saved:
        _move(root / PARSE, str(root), saved, ANY_STUDY)


def _move(source: Path, old_root: str, target: Path, new_root: str) -> None:
    """Copy a parse, which names its study's folder."""
    with suppress(OSError, ValueError), replacing(target) as scratch:
        parse = msgpack.unpackb(source.read_bytes())
        for file in parse["files"].values():
            folder = Path(file["path"]["project_root"])
            if folder.is_relative_to(old_root):
                file["path"]["project_root"] = str(new_root / folder.relative_to(old_root))
        scratch.write_bytes(msgpack.packb(parse))
