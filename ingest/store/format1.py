"""Reads format 1's `series/` as runs. Nothing is rewritten, so there is no migration to interrupt.

A series was named by a digest of its source's class name, path and settings.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from wordtrace.base.atomic import read_json
from wordtrace.ingest.store.catalog import digest
from wordtrace.ingest.store.layout import Layout

Fields = dict[str, Any]


def place(series: str, recipe: str, head: bool) -> str:
    return f"format 1: {digest(series, recipe, head)}"


def fingerprint(path: Path) -> str:
    stat = path.stat()
    return digest(stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)


def runs(layout: Layout) -> Iterator[Fields]:
    groups: dict[str, list[Fields]] = defaultdict(list)
    for path in sorted((layout.folder / "series").glob("*/*.json")):
        record = read_json(path)
        groups[place(path.parent.name, record["recipe"], record["head"])].append(record)
    described = _described(layout) if groups else {}
    for where, records in groups.items():
        for age, part in enumerate(_separate(records)):
            keys = (record["key"] for record in part)
            about = next((described[key] for key in keys if key in described), {"layer": None})
            yield about | {
                "id": digest(where, age)[:8],
                "places": [where],
                "rank": -age,
                "steps": [_record(layout, record) for record in part],
            }


def _separate(records: list[Fields]) -> list[list[Fields]]:
    """The current run, then the steps that a rewrite retired, then a model that had no step."""
    records = sorted(records, key=lambda record: (record["step"], record["stored_at"]))
    current: dict[int, Fields] = {}
    retired, rewritten_at = [], 0
    lone = [record for record in records if not _is_numbered(record)]
    for record in records:
        if record in lone:
            continue
        if record["stored_at"] < rewritten_at:
            retired.append(record)
            continue
        if record["step"] in current:
            retired.append(current[record["step"]])
        current[record["step"]] = record
        if record["rewritten"]:
            rewritten_at = record["stored_at"]
    return [part for part in (list(current.values()), retired, lone) if part]


def _is_numbered(record: Fields) -> bool:
    """Format 1 gave step 0 to a checkpoint of unknown step, too. A recorded one is named `step`."""
    name = record["name"].rpartition("/")[2]
    zero = re.search(r"(?<![\d.])0+(?!\d)", name)
    return bool(record["step"] or name == "step" or zero)


def _record(layout: Layout, record: Fields) -> Fields:
    other = f"{record['key']}-other"
    has_other = any((layout.rows_folder / f"{other}.float{n}.parquet").exists() for n in (16, 32))
    kept = {name: record[name] for name in ("name", "step", "key", "commit", "tokens_seen")}
    return kept | {
        "reader": 1,
        "numbered": _is_numbered(record),
        "other": other if has_other else None,
    }


def _described(layout: Layout) -> dict[str, Fields]:
    """What the kept manifests say of each key."""
    from wordtrace.ingest.store.manifest import read_table

    described = {}
    for name in read_json(layout.manifests.folder / "kept.json") or []:
        if (snapshot := layout.manifests.folder / name).is_dir():
            models = {row["model"]: row for row in read_table(snapshot, "models").to_pylist()}
            for row in read_table(snapshot, "checkpoints").to_pylist():
                model = models[row["model"]]
                about = {"entry": model["entry"], "label": Path(model["source"]).name}
                described[row["rows_key"]] = about | {"layer": model["layer"] or "input"}
    return described
