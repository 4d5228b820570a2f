"""Random histories of a training folder, against a model of what was really trained.

Set WORDTRACE_TEST_HISTORIES for a longer trial.
"""

import json
import os
import random
import shutil

import numpy as np
import pytest
from support.models import write_checkpoint
from support.studies import WORDS

from wordtrace.ingest.store.catalog import Store
from wordtrace.ingest.store.runs import Runs

HISTORIES = int(os.environ.get("WORDTRACE_TEST_HISTORIES", 4))
TRACKED = WORDS[:6]


class Training:
    """A made-up run: a random walk from its own start, or from one that all fine-tunes share."""

    def __init__(self, seed, every, tuned):
        self.rng, self.every, self.tuned = np.random.default_rng([1, seed]), every, tuned
        start = np.random.default_rng(0) if tuned else self.rng
        self.matrix = start.standard_normal((40, 32)).astype(np.float32)
        self.step, self.log = 0, []
        self.saved, self.ingested = {}, set()

    def save(self, folder):
        pace = 0.002 if self.tuned else 0.02
        moved = pace * self.every**0.5 * self.rng.standard_normal((40, 32))
        self.matrix = (self.matrix + moved).astype(np.float32)
        self.step += self.every
        self.saved[self.step] = self.matrix
        place = write_checkpoint(folder / f"checkpoint-{self.step}", self.matrix, WORDS)
        if self.tuned:
            self.log.append({"step": self.step, "loss": self.rng.random()})
            state = {"global_step": self.step, "log_history": self.log}
            (place / "trainer_state.json").write_text(json.dumps(state))


class History:
    def __init__(self, lab, seed, tuned):
        self.lab, self.rng, self.tuned = lab, random.Random(seed), tuned
        self.entry = {"name": "run", "checkpoints": "out"}
        self.trainings, self.on_disk, self.moves = [], {}, 0
        self.restart()

    @property
    def folder(self):
        return self.lab.root / self.entry["checkpoints"]

    def save(self):
        training = self.trainings[-1]
        training.save(self.folder)
        self.on_disk[training.step] = training

    def delete(self):
        """Any step but the newest, as a trainer that keeps a few does."""
        if older := sorted(self.on_disk.keys() - {self.trainings[-1].step}):
            step = self.rng.choice(older)
            shutil.rmtree(self.folder / f"checkpoint-{step}")
            del self.on_disk[step]

    def move(self, how=shutil.move):
        if not self.tuned:  # Without a log, it takes a stored step to know a run at another path.
            self.check()
        self.moves += 1
        how(self.folder, self.lab.root / f"out{self.moves}")
        self.entry["checkpoints"] = f"out{self.moves}"
        if not self.tuned:
            self.check()

    def copy(self):
        self.move(shutil.copytree)

    def touch(self):
        for path in self.folder.glob("*/*"):
            path.touch()

    def restart(self):
        shutil.rmtree(self.folder, ignore_errors=True)
        self.on_disk.clear()
        self.begin(self.rng.choice([40, 50, 100, 300]))

    def overwrite(self):
        """Start again among the old run's checkpoints, as Trainer does in a used folder."""
        self.check()
        self.begin(self.rng.choice([n for n in (30, 40, 50, 100) if n <= self.trainings[-1].step]))

    def begin(self, every):
        self.trainings.append(Training(self.rng.randrange(10**6), every, self.tuned))
        self.save()

    def edit(self):
        key, value = self.rng.choice(
            [
                ("name", f"run{self.rng.randrange(100)}"),
                ("pattern", r"checkpoint-(\d+)"),
                ("tensor", "gpt_neox.embed_in.weight"),
                ("checkpoints", str(self.folder)),
            ]
        )
        if key == "tensor":  # Only a step that is read both ways shows that nothing changed.
            self.check()
        self.entry[key] = value
        if key == "tensor":
            self.check()

    def check(self):
        lab, current = self.lab, self.trainings[-1]
        lab.set(models=[self.entry], words=TRACKED).ingest().check()
        for step, training in self.on_disk.items():
            training.ingested.add(step)
        leftovers = dict.fromkeys(self.on_disk, "missing")
        assert lab.statuses() == leftovers | dict.fromkeys(current.ingested, "ok")
        for step in current.ingested:
            shown = lab.stored(self.entry["name"], step, TRACKED)
            np.testing.assert_array_equal(shown, current.saved[step][:6])

        store = Store(lab.root)
        stored = [
            {(step, store.rows(r.key).take(TRACKED)[0].tobytes()) for step, r in run.steps.items()}
            for run in Runs(store).all
        ]
        trained = [{(s, t.saved[s][:6].tobytes()) for s in t.ingested} for t in self.trainings]
        assert all(any(run <= real for real in trained) for run in stored), "a mixed run"
        assert all(real in stored for real in trained if real), "a run is not whole"


@pytest.mark.parametrize("tuned", [False, True])
@pytest.mark.parametrize("seed", sorted({*range(HISTORIES), 24}))
def test_no_curve_is_mixed_and_no_step_is_lost_or_invented(lab, seed, tuned):
    history = History(lab, seed, tuned)
    actions = ["save"] * 4 + ["delete"] * 2 + ["move", "copy", "touch", "edit"]
    actions += ["restart", "overwrite"]
    for _ in range(24):
        action = history.rng.choice(actions)
        print(action, end=" ")
        getattr(history, action)()
        if history.rng.random() < 0.6:
            print(history.entry, sorted(history.on_disk))
            history.check()
    history.check()
