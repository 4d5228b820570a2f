"""The wheel, and a git URL, in a clean environment."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support.resources import skip_unless_ci

CHECKOUT = Path(__file__).resolve().parents[2]
OLD_CLIENT = """
import duckdb
assert duckdb.__version__.startswith("1.4.")
for file in ("warehouse.duckdb", "out.duckdb"):
    con = duckdb.connect(file, read_only=True)
    print(con.sql("select count(*) from pair_similarity").fetchone()[0])
    print(con.sql("select count(distinct step) from embeddings").fetchone()[0])
query = "select cosine(vector(model, step, 'king'), vector(model, step, 'queen')) from checkpoints"
print(round(con.sql(query + " where model = 'tiny-64' and step = 3000").fetchone()[0], 3))
"""


def call(*command, **options):
    result = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=False, **options
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def files(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    probe = [
        sys.executable,
        "-m",
        "pip",
        "download",
        "-q",
        "--no-deps",
        "-d",
        folder / "x",
        "hatchling",
    ]
    if subprocess.run(probe, capture_output=True, check=False).returncode:
        skip_unless_ci("needs a package index")
    call(sys.executable, "-m", "build", "--outdir", folder, CHECKOUT)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_folder(wheel):
    packed = set(zipfile.ZipFile(wheel).namelist())
    homes = {
        "ingest": "ingest",
        "udfs": "udfs",
        "demo/checkpoints": "commands/presets/demo-checkpoints",
    }
    homes |= {"models": "dbt_package/models", "macros": "dbt_package/macros"}
    for folder, home in homes.items():
        names = call("git", "ls-files", cwd=CHECKOUT / folder).splitlines()
        assert names
        assert {f"wordtrace/{home}/{name}" for name in names} <= packed
    assert sum(path.stat().st_size for path in files(CHECKOUT / "demo" / "checkpoints")) <= 12e6


def test_a_source_zip_gives_the_same_wheel(wheel, tmp_path):
    """Unpacked, it has a text file for each symbolic link, as has a clone without such links."""
    call("git", "archive", "-o", tmp_path / "source.zip", "HEAD", cwd=CHECKOUT)
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", "source.zip", cwd=tmp_path)
    names = set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())
    assert names == set(zipfile.ZipFile(wheel).namelist())
    assert not {"wordtrace/ingest", "wordtrace/udfs", "wordtrace/dbt_package/models"} & names
    demo = zipfile.ZipFile(next(tmp_path.glob("*.whl"))).read("wordtrace/commands/presets/demo.yml")
    assert b"models:" in demo


def test_an_installed_wordtrace_runs_and_writes_only_in_the_study(wheel, tmp_path):
    venv, scripts = tmp_path / "venv", tmp_path / "venv" / "bin"
    call(sys.executable, "-m", "venv", venv)
    for source, study in ((wheel, "from-wheel"), (f"git+{CHECKOUT.as_uri()}", "from-git")):
        call(scripts / "pip", "uninstall", "-y", "wordtrace")
        call(scripts / "pip", "install", source)
        before = files(venv)
        call(scripts / "wordtrace", "init", study, cwd=tmp_path)
        assert "352 of 353 pairs" in call(scripts / "wordtrace", "run", cwd=tmp_path / study)
        call(scripts / "dbt", "build", cwd=tmp_path / study)
        call(scripts / "wordtrace", "chart", "distance", "-o", "d.png", cwd=tmp_path / study)
        assert files(venv) == before
    assert not {"torch", "pandas"} & set(call(scripts / "pip", "list").split())

    call(scripts / "wordtrace", "export", "out.duckdb", "--embeddings", cwd=tmp_path / study)
    call(scripts / "pip", "install", "--target", tmp_path / "old", "duckdb==1.4.*")
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "old")}
    printed = call(scripts / "python", "-c", OLD_CLIENT, cwd=tmp_path / study, env=environment)
    assert printed.split() == [str(145 * 357), "21"] * 2 + ["0.728"]
