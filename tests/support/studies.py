"""Small made-up studies, and ways to run them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import yaml

import wordtrace
from support.models import random_matrix, write_run
from wordtrace.commands.pipeline import ingest
from wordtrace.ingest.store.layout import Layout
from wordtrace.ingest.store.manifest import read_table
from wordtrace.ingest.store.rows import StoredRows

BIN = Path(sys.executable).parent
WORDS = [f"w{chr(97 + i // 26)}{chr(97 + i % 26)}" for i in range(40)]


def drifting(steps, width=8, seed=0, height=40):
    """{step: matrix}, moving from noise to a fixed end."""
    start, end = (random_matrix(height, width, seed + i, np.float32) for i in (0, 1000))
    shares = np.linspace(0, 1, len(steps)) if len(steps) > 1 else [1]
    return {
        step: ((1 - share) * start + share * end).astype(np.float16)
        for step, share in zip(steps, shares, strict=True)
    }


def rated_pairs(count=60, seed=0, words=WORDS):
    rng = np.random.default_rng(seed)
    return [
        (*map(str, rng.choice(words, 2, replace=False)), rng.integers(10)) for _ in range(count)
    ]


class Lab:
    def __init__(self, root):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)
        self.settings = {}

    def set(self, **settings):
        """Change study.yml. A setting of None is taken out."""
        self.settings = {k: v for k, v in (self.settings | settings).items() if v is not None}
        text = yaml.safe_dump(self.settings, allow_unicode=True, sort_keys=False)
        (self.root / "study.yml").write_text(text, encoding="utf-8")
        return self

    def add_run(self, folder, matrices, words=WORDS, **options):
        write_run(self.root / folder, matrices, words, **options)
        return {"name": folder, "checkpoints": folder}

    def add_benchmark(self, name, pairs):
        (self.root / f"{name}.tsv").write_text("".join(f"{a}\t{b}\t{s}\n" for a, b, s in pairs))
        return {"name": name, "path": f"{name}.tsv"}

    def add_vectors(self, name, matrix, words=WORDS):
        lines = (
            " ".join([w, *map(repr, row.tolist())]) for w, row in zip(words, matrix, strict=False)
        )
        (self.root / f"{name}.txt").parent.mkdir(exist_ok=True)
        (self.root / f"{name}.txt").write_text("\n".join(lines) + "\n")
        return {"name": name, "path": f"{name}.txt"}

    def ingest(self):
        return ingest(self.root)

    def build(self):
        self.ingest().check()
        self.command("build")
        return self

    def command(self, *arguments, program="wordtrace", status=0, **options):
        options = {"cwd": self.root, "capture_output": True, "text": True} | options
        options["env"] = os.environ | options.get("env", {})
        result = subprocess.run([BIN / program, *map(str, arguments)], check=False, **options)
        assert result.returncode == status, f"{result.stdout}\n{result.stderr}"
        return result

    def dbt(self, *arguments, **options):
        return self.command("--no-use-colors", *arguments, program="dbt", **options)

    def rows(self, query, *parameters):
        with wordtrace.connect(self.root) as con:
            return con.execute(query, parameters).fetchall()

    def manifest(self, table):
        return read_table(Layout(self.root).manifests.current(), table).to_pylist()

    def statuses(self, model=None):
        rows = [row for row in self.manifest("checkpoints") if model in (None, row["model"])]
        return {row["step"]: row["status"] for row in rows}

    def reasons(self):
        return {row["step"]: row["reason"] for row in self.manifest("checkpoints")}

    def notes(self):
        return " ".join(note for row in self.manifest("models") for note in row["notes"])

    def stored(self, model, step, words):
        """The vectors that the manifest shows, without a build."""
        (key,) = (
            row["rows_key"]
            for row in self.manifest("checkpoints")
            if (row["model"], row["step"]) == (model, step)
        )
        values, found = StoredRows(Layout(self.root).rows_folder, key).take(words)
        assert found.all()
        return values

    def results(self, con=None):
        """Every published table, in a form to compare."""
        con = con or wordtrace.connect(self.root)
        con.begin()
        rounded = lambda row: [round(v, 9) if isinstance(v, float) else v for v in row]  # noqa: E731
        tables = {
            name: list(map(rounded, con.sql(f'from "{name}" order by all').fetchall()))
            for (name,) in con.sql("show tables").fetchall()
        }
        con.rollback()
        return tables

    def from_nothing(self, folder):
        """The same study and inputs, built in a new folder."""
        made = ("store", "published", "warehouse.duckdb*", "target", "dbt_packages", ".wordtrace")
        shutil.copytree(self.root, folder, ignore=shutil.ignore_patterns(*made))
        return Lab(folder).build()

    def copy(self, folder):
        shutil.copytree(self.root, folder, symlinks=True)
        copy = Lab(folder)
        copy.settings = self.settings
        return copy
