"""`wordtrace store`: every stored run, and the freeing of those that the study does not show."""

import json
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from wordtrace.base.columns import columns
from wordtrace.base.folder import Folder, locked
from wordtrace.errors import WordtraceError
from wordtrace.ingest.sources import sources_of
from wordtrace.ingest.sources.trained import Trained
from wordtrace.ingest.store.catalog import Store
from wordtrace.ingest.store.manifest import read_table
from wordtrace.ingest.store.runs import StoredRun
from wordtrace.ingest.store.surprisals import surprisal_folder
from wordtrace.study.loading import Study, load_study
from wordtrace.warehouse.catalog import snapshots

# Rows that no run lists are left alone for so long. A training loop may be about to list them.
GRACE_SECONDS = 3600


class Inventory:
    """It asks no source, so that a disk that is not mounted, or no network, frees nothing."""

    def __init__(self, study: Study) -> None:
        self.store, sources = Store(study.root), sources_of(study)
        self.runs = sources[0].runs
        self.shown_as: dict[str, list[str]] = {run.id: [] for run in self.runs.all}
        self._trained: set[Path] = set()
        for source in (*sources, *(source.base for source in sources if source.base)):
            for model, layer in source.layers.items():
                own = [run for run in self.runs.all if run.entry == source.entry.name]
                with suppress(WordtraceError):
                    own = source.own_runs(layer, {}) or own
                    if isinstance(source, Trained):
                        self._trained.add(source.folder)
                for run in own if source.one_run else own[:1]:
                    self.shown_as[run.id].append(model)
        self._in_results: set[str] = set()
        for snapshot in (self.store.manifests.current(), snapshots(study.root).current()):
            if snapshot:
                self._in_results.update(read_table(snapshot, "_files")["rows_key"].to_pylist())

    def is_kept(self, run: StoredRun) -> bool:
        if self.shown_as[run.id]:
            return True
        shown = (other.keys for other in self.runs.all if self.shown_as[other.id])
        return bool((run.keys & self._in_results).difference(*shown))

    def surprisals(self, run: StoredRun) -> set[Path]:
        """A folder for each of its checkpoints that was scored."""
        records = filter(None, [*run.records, run.start])
        return set(filter(Path.is_dir, (surprisal_folder(self.store, r.version) for r in records)))

    def size(self, run: StoredRun) -> int:
        rows = (file for key in run.keys for file in self.store.rows(key).files)
        return _size([*rows, *self.surprisals(run)])

    def table(self, runs: list[StoredRun]) -> list[str]:
        rows: list[tuple[object, ...]] = [
            ("run", "source", "layer", "steps", "surprisal", "MB", "shown as")
        ]
        for run in runs:
            first, last = min(run.steps), max(run.steps)
            steps = f"{len(run.steps)}: {first} to {last}" if first < last else str(first)
            shown = ", ".join(self.shown_as[run.id]) or (
                "in the last results" if self.is_kept(run) else "-"
            )
            described = (run.label or "?", run.layer or "?", steps if run.numbered else "final")
            scored = f"{n} step{'s' * (n > 1)}" if (n := len(self.surprisals(run))) else "-"
            rows.append((run.id, *described, scored, f"{self.size(run) / 1e6:,.1f}", shown))
        return list(columns(rows))

    def unneeded(self) -> tuple[list[StoredRun], list[Path]]:
        """The runs that nothing shows, and the files and folders that only they need."""
        runs = [run for run in self.runs.all if not self.is_kept(run)]
        needed = self._in_results.union(*(r.keys for r in self.runs.all if self.is_kept(r)))
        listed, old = set().union(*(run.keys for run in runs)), time.time() - GRACE_SECONDS
        paths = [
            path
            for path in sorted(self.store.rows_folder.glob("*.parquet"))
            if (key := _key(path)) not in needed and (key in listed or path.stat().st_mtime < old)
        ]
        paths += self._unneeded_surprisals(runs, old)
        return runs, paths + sorted(set(self.store.trained.glob("*")) - self._trained)

    def _unneeded_surprisals(self, runs: list[StoredRun], old: float) -> list[Path]:
        needed = set().union(*(self.surprisals(run) for run in self.runs.all if self.is_kept(run)))
        if manifest := self.store.manifests.current():
            files = read_table(manifest, "_surprisal_files")["file"].to_pylist()
            needed.update((self.store.surprisals / file).parent for file in files)
        listed = set().union(*map(self.surprisals, runs))
        spare = sorted(set(self.store.surprisals.glob("*")) - needed)
        return [path for path in spare if path in listed or path.stat().st_mtime < old]


def _key(file: Path) -> str:
    return file.name.partition(".")[0]


def _size(paths: list[Path]) -> int:
    return sum(f.stat().st_size for p in paths for f in (p.iterdir() if p.is_dir() else [p]))


def list_runs(folder: Folder = ".") -> str:
    inventory = Inventory(load_study(folder))
    if not (runs := sorted(inventory.runs.all, key=lambda run: (run.entry, -run.rank))):
        return "Nothing is stored yet."
    names = (json.dumps(f"{run.entry or 'run'}-{run.id[:4]}", ensure_ascii=False) for run in runs)
    lines = [f'  - {{name: {n}, stored: "{run.id}"}}' for n, run in zip(names, runs, strict=True)]
    return "\n".join(
        [
            *inventory.table(runs),
            "",
            "To show a run, add its line under `models` in study.yml:",
            *lines,
        ]
    )


def prune(folder: Folder, confirm: Callable[[str], bool]) -> str:
    """Delete what the study does not show, if `confirm` agrees to the description of it."""
    study = load_study(folder)
    with locked(study.root):
        inventory = Inventory(study)
        runs, paths = inventory.unneeded()
        if not (runs or paths):
            return "There is nothing to free: the study or its last results show every run."
        size = f"{_size(paths) / 1e6:,.1f} MB"
        question = f"Delete {'these runs' if runs else 'files that no run uses'} for good ({size})?"
        if not confirm("\n".join([*(inventory.table(runs) if runs else ()), question])):
            return "Nothing was deleted."
        # The runs go first, so that a kill leaves spare files, and never a run with holes.
        for run in runs:
            inventory.runs.forget(run)
        inventory.runs.save()
        for path in paths:
            if path.is_dir():
                (path / "steps.json").unlink(missing_ok=True)
                shutil.rmtree(path)
            else:
                inventory.store.summary_file(_key(path)).unlink(missing_ok=True)
                path.unlink()
    return f"Freed {size}."
