"""Kills, full disks and two runs at once. Set WORDTRACE_TEST_KILLS for a longer trial."""

import os
import resource
import subprocess
import sys
import threading

import pytest
from support.studies import BIN, WORDS, Lab, drifting, rated_pairs

import wordtrace
from wordtrace.warehouse.build import GO

KILLS = int(os.environ.get("WORDTRACE_TEST_KILLS", 5))

# Runs a command, and dies without warning just before its Nth rename or SQL statement.
DYING = """
import os, signal, sys
from dbt.adapters.duckdb.environments.local import DuckDBCursorWrapper as Cursor
from wordtrace.commands import pipeline
from wordtrace.warehouse import build
events, fatal = 0, int(sys.argv.pop(1))
def counted(function):
    def call(*arguments, **options):
        global events
        events += 1
        if events == fatal:
            os.kill(os.getpid(), signal.SIGKILL)
        return function(*arguments, **options)
    return call
os.replace, Cursor.execute = counted(os.replace), counted(Cursor.execute)
pipeline.ingest() if sys.argv[1] == "ingest" else build.main(os.devnull)
print(events)
"""


def dying(lab, command, event):
    arguments = [sys.executable, "-c", DYING, str(event), command]
    return subprocess.run(
        arguments, cwd=lab.root, input=GO, capture_output=True, text=True, check=False
    )


@pytest.fixture(scope="module")
def change(tmp_path_factory):
    """A built study whose study.yml has since changed, with its results before and after."""
    lab = Lab(tmp_path_factory.mktemp("crashes") / "study")
    inputs = Lab(lab.root.parent / "inputs")
    models = [inputs.add_run(name, drifting([0, 1, 2], 64, seed)) for seed, name in enumerate("ab")]
    models = [model | {"checkpoints": str(inputs.root / model["name"])} for model in models]
    few, many = rated_pairs(words=WORDS[:20]), rated_pairs(seed=1)
    before = lab.set(models=models[:1], benchmarks=[lab.add_benchmark("b", few)]).build().results()
    lab.set(models=models, benchmarks=[lab.add_benchmark("b", many)], words=["waa wab"])
    return lab, before, lab.from_nothing(lab.root.parent / "fresh").results()


def test_ingest_survives_kills(change, tmp_path):
    lab, before, after = change
    whole = lab.copy(tmp_path / "whole")
    events = int(dying(whole, "ingest", 0).stdout)
    for event in sorted({1 + (events - 1) * i // (KILLS - 1) for i in range(KILLS)}):
        copy = lab.copy(tmp_path / str(event))
        assert dying(copy, "ingest", event).returncode == -9
        assert copy.results() == before
        copy.ingest()
        for table in ("checkpoints", "word_tokens", "models", "_files"):
            assert copy.manifest(table) == whole.manifest(table)
    assert copy.build().results() == after


def test_build_survives_kills(change, tmp_path):
    lab, before, after = change
    lab = lab.copy(tmp_path / "ingested")
    lab.ingest()
    events = int(dying(lab.copy(tmp_path / "whole"), "build", 0).stdout)
    for event in sorted(
        {events * i // (KILLS - 1) - 4 * (i == KILLS - 1) for i in range(1, KILLS)}
    ):
        copy = lab.copy(tmp_path / str(event))
        assert dying(copy, "build", event).returncode == -9
        assert copy.results() in (before, after)
        copy.command("build")
        assert copy.results() == after


@pytest.mark.parametrize("limit", [3_000, 100_000, 400_000])
def test_a_failed_write_loses_nothing(change, tmp_path, limit):
    """No file may grow past a limit, which fails writes as a full disk does."""
    lab, before, after = change
    lab = lab.copy(tmp_path / "study")
    cap = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))  # noqa: E731
    assert "Traceback" not in lab.command("run", status=1, preexec_fn=cap).stderr
    assert lab.results() in (before, after)
    assert lab.build().results() == after


def test_a_second_run_waits_and_a_reader_never_sees_a_mix(change, tmp_path):
    lab, before, after = change
    lab = lab.copy(tmp_path / "study")
    notebook, done, seen = wordtrace.connect(lab.root), threading.Event(), []

    def read():
        while not done.wait(0.2):
            seen.append(lab.results(notebook))

    reader = threading.Thread(target=read)
    reader.start()
    options = {
        "cwd": lab.root,
        "stdout": subprocess.DEVNULL,
        "stderr": subprocess.PIPE,
        "text": True,
    }
    runs = [subprocess.Popen([BIN / "wordtrace", "run"], **options) for _ in range(2)]
    said = [run.communicate()[1] for run in runs]
    done.set()
    reader.join()
    assert [run.returncode for run in runs] == [0, 0]
    assert sum("Waiting for it" in text for text in said) >= 1
    assert all(results in (before, after) for results in seen)
    assert (seen[0], seen[-1]) == (before, after)
