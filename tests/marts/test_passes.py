"""Measures that wait together read each checkpoint once, and can't disturb each other."""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.studies import WORDS, drifting

from wordtrace.base.workers import CORES
from wordtrace.ingest.store.rows import Part
from wordtrace.warehouse import passes
from wordtrace.warehouse.inputs import Stored
from wordtrace.warehouse.jobs import Task
from wordtrace.warehouse.kept import KeptResults

RUN = drifting(range(6 * CORES))
SUMS = {step: matrix[:3].astype(float).sum() for step, matrix in RUN.items()}


def total(checkpoint):
    return {"value": checkpoint.vectors.astype(float).sum()}


def named(checkpoint):
    return {"value": total(checkpoint)["value"] + checkpoint.step}


@pytest.fixture
def work(lab):
    lab.set(models=[lab.add_run("run", RUN)], words=WORDS[:3]).ingest()
    stored = Stored(lab.root)

    def make(function, steps=RUN):
        keys = [("run", step) for step in steps]
        tasks = {key: Task(function, None, key, None, {}, str(key[1])) for key in keys}
        kept = KeptResults(lab.root / f"{function.__name__}.sqlite")
        return passes.Work(function.__name__, tasks, stored, kept, None)

    return make


@pytest.fixture
def reads(monkeypatch):
    paths, read = [], Part._read
    monkeypatch.setattr(Part, "_read", lambda *given: paths.append(given[0].path) or read(*given))
    return paths


def wait_for(n_waiting):
    deadline = time.monotonic() + 60
    while len(passes._WAITING) < n_waiting:
        assert time.monotonic() < deadline
        time.sleep(0.005)


def together(lab, *works):
    """Each one's error, or None."""
    with ThreadPoolExecutor(len(works)) as pool, passes._PASSING:
        futures = [pool.submit(passes.compute, lab.root, each) for each in works]
        wait_for(len(works))
    assert not passes._WAITING
    return [future.exception() for future in futures]


def values(work):
    return {int(key): work.kept.read(key)["value"][0].as_py() for key in work.kept.keys}


def test_one_reading_serves_all_and_each_result_keeps_its_own_kind_of_key(lab, work, reads):
    first, second = work(named), work(total)
    assert together(lab, first, second) == [None, None]
    assert list(Counter(reads).values()) == [1] * len(RUN)
    assert values(second) == pytest.approx(SUMS)
    assert first.kept.keys.isdisjoint(map(str, RUN))
    found = sorted(first.kept.read(key)["value"][0].as_py() for key in first.kept.keys)
    assert found == pytest.approx(sorted(value + step for step, value in SUMS.items()))


def test_a_latecomer_joins_the_rest_of_the_pass_and_then_catches_up(lab, work, reads):
    started = threading.Event()

    def held_up(checkpoint):
        started.set()
        if early.tasks and late.tasks:
            wait_for(2)
        return total(checkpoint)

    early, late = work(held_up), work(total)
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(passes.compute, lab.root, early)
        assert started.wait(60)
        passes.compute(lab.root, late)
        future.result()
    assert values(early) == values(late) == pytest.approx(SUMS)
    assert len(RUN) < len(reads) <= len(RUN) + CORES + 1


def fails_late(checkpoint):
    return {"value": 1 / (checkpoint.step - max(RUN))}


def scribbles(checkpoint):
    matrix, _ = checkpoint.locate([*checkpoint.words, *checkpoint.background] * 9)
    matrix *= 0


def renumbers(checkpoint):
    _, rows = checkpoint.locate(WORDS)
    rows[:] = 0


@pytest.mark.parametrize(
    ("function", "error"),
    [(fails_late, ZeroDivisionError), (scribbles, ValueError), (renumbers, ValueError)],
)
@pytest.mark.parametrize("place", [0, 1])
def test_a_faulty_measure_fails_alone(lab, work, monkeypatch, function, error, place):
    read = Part._read  # A file of several row groups is read into an array that could be written.
    monkeypatch.setattr(Part, "_read", lambda *given: np.array(read(*given)))
    works = [sound := work(total)]
    works.insert(place, work(function))
    errors = together(lab, *works)
    assert isinstance(errors.pop(place), error)
    assert errors == [None]
    assert values(sound) == pytest.approx(SUMS)


def test_a_few_tasks_do_not_join_the_long_jobs_of_many(work, monkeypatch):
    monkeypatch.setattr(passes, "CORES", 1)
    many = work(total)
    assert many.goes_with(work(named))
    monkeypatch.setattr(passes, "CHECKPOINTS_PER_JOB", 2)
    assert not work(total).goes_with(work(named, steps=[0, 1]))
