"""A measure's fingerprint follows whatever its function can reach, and nothing else."""

import importlib
import shutil
import subprocess
import sys
import weakref

import numpy as np
import pytest

from wordtrace.base.folder import PACKAGE
from wordtrace.warehouse.fingerprint import fingerprint, numeric_code
from wordtrace.warehouse.vectors import CheckpointVectors, InMemory

MODEL = """
import dataclasses, functools, re, typing
import numpy as np
from math import sqrt as root

LIMIT, WORDS, TABLE = 3, {"cat", "dog", "emu"}, np.arange(4)
UNUSED = 1

class Scaler:
    factor = 2
    @staticmethod
    def twice(x):
        return 2 * x
    @property
    def size(self):
        return 5

SCALER = Scaler()

@dataclasses.dataclass
class Options:
    depth: int = 17

class Pair(typing.NamedTuple):
    left: int = 19

@functools.cache
def helper(x, shift=7):
    return helper(x - 1) if x > LIMIT else x + shift

def make(power):
    def measure(checkpoint):
        inner = lambda w: w in WORDS and re.match("a+", w)
        return helper(TABLE.sum()) ** power, SCALER.size, inner, TABLE[:21], Options(), Pair(), root
    return measure

function = functools.partial(make(11), 13)
"""


def of(text):
    names = {"__name__": "a_model"}
    exec(text, names)
    return fingerprint(names["function"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("= 3,", "= 4,"),
        ('"emu"', '"elk"'),
        ("arange(4)", "arange(5)"),
        ("factor = 2", "factor = 2.0"),
        ("2 * x", "3 * x"),
        ("return 5", "return 6"),
        ("shift=7", "shift=8"),
        ("x + shift", "x - shift"),
        ('"a+"', '"b+"'),
        ("make(11)", "make(12)"),
        ("13)", "14)"),
        ("= 17", "= 18"),
        ("= 19", "= 20"),
        (":21]", ":22]"),
        ("sqrt", "cbrt"),
    ],
)
def test_any_change_within_reach_counts(old, new):
    assert old in MODEL
    assert of(MODEL) == of(MODEL) != of(MODEL.replace(old, new))


@pytest.mark.parametrize("file", ["udfs/kendall.py", "ingest/store/rows.py", "warehouse/jobs.py"])
def test_a_fix_between_the_store_and_a_measure_counts(file, tmp_path, monkeypatch):
    shutil.copytree((PACKAGE / file).parent, (tmp_path / file).parent)
    monkeypatch.setattr("wordtrace.warehouse.fingerprint.PACKAGE", tmp_path)
    before = numeric_code.__wrapped__()
    (tmp_path / file).write_text("FIXED = True\n")
    assert numeric_code.__wrapped__() != before


def test_comments_and_unused_values_do_not():
    assert of(MODEL) == of("# A comment.\n\n" + MODEL.replace("UNUSED = 1", "UNUSED = 2"))


def test_it_is_the_same_in_every_process():
    script = (
        "from wordtrace.warehouse.fingerprint import fingerprint\n"
        f"names = {{'__name__': 'a_model'}}; exec({MODEL!r}, names)\n"
        "print(fingerprint(names['function']))"
    )
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert printed.strip() == of(MODEL)


@pytest.mark.parametrize(
    "text",
    [
        "from own_helpers import f\nfunction = lambda c: f(c)",
        "def function(c):\n    import own_helpers\n    return own_helpers.f(c)",
    ],
)
def test_a_users_own_modules_count_by_their_text(tmp_path, monkeypatch, text):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "own_helpers.py").write_text("from own_deeper import g\ndef f(c): return g(c)")
    found = []
    for body in ("c", "c + 1"):
        (tmp_path / "own_deeper.py").write_text(f"def g(c): return {body}")
        importlib.invalidate_caches()
        found.append(of(text))
        del sys.modules["own_helpers"], sys.modules["own_deeper"]
    assert found[0] != found[1]


def test_a_checkpoint_that_is_held_against_itself_is_freed_at_once():
    final = CheckpointVectors(("m", 0), InMemory(("a",), np.ones((1, 2))))
    assert final.once(lambda own, other: own is other, final)
    held = weakref.ref(final)
    del final
    assert held() is None
