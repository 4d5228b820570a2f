"""A part of a package that is imported before the package can deadlock with another thread."""

import subprocess
import sys

import pytest

SCRIPT = """
import sys

asked = []
sys.addaudithook(lambda event, arguments: event == "import" and asked.append(arguments[0]))
{}
for package in ("numpy.random", "scipy.linalg"):
    print(next(name for name in asked if name.startswith(package)))
"""
MODULES = ("acquisition", "agreement", "movement", "probes", "regression", "sigmoids")


@pytest.mark.parametrize(
    "code",
    [
        "import wordtrace.udfs; wordtrace.udfs.cosine([1.0], [1.0])",
        "import wordtrace.warehouse.plugin; import scipy.stats",
        *(f"import wordtrace.udfs.{name}" for name in MODULES),
    ],
)
def test_packages_are_imported_before_their_parts(code):
    command = [sys.executable, "-c", SCRIPT.format(code)]
    assert subprocess.check_output(command, text=True).split() == ["numpy.random", "scipy.linalg"]
