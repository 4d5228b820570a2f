"""Start-up, the kernel cache and other processors, each in a fresh process."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import wordtrace

COSINE = "from wordtrace.udfs import cosine; assert cosine([1, 0], [2, 0]) == 1"


def python(code, **environment):
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    settings = {name: str(value) for name, value in environment.items()}
    subprocess.run([sys.executable, "-c", code], env=inherited | settings, check=True, timeout=300)


@pytest.fixture
def site(tmp_path):
    """A copy of the package, as if installed."""
    source, package = Path(wordtrace.__file__).parent, tmp_path / "site" / "wordtrace"
    for name in ("udfs", "base"):
        shutil.copytree(source / name, package / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(source / "errors.py", package)
    (package / "__init__.py").touch()
    return package.parent


def test_registering_loads_no_compiler():
    python(
        "import sys, duckdb; from wordtrace.udfs.register import register;"
        "register(duckdb.connect()); assert not {'numba', 'scipy'} & set(sys.modules)"
    )


def test_cache_lies_outside_the_package_and_follows_every_source_file(site, tmp_path):
    cache = tmp_path / "cache"
    python(COSINE, PYTHONPATH=site, XDG_CACHE_HOME=cache)
    reused = "; from wordtrace.udfs.vectors import _compare_rows as k; assert k.stats.cache_hits"
    python(COSINE + reused, PYTHONPATH=site, NUMBA_CACHE_DIR=cache)
    with (site / "wordtrace" / "udfs" / "intrinsics.py").open("a") as callee:
        callee.write("# Edited.\n")
    python(COSINE + reused + " == {}", PYTHONPATH=site, NUMBA_CACHE_DIR=cache)
    assert not list(site.rglob("*.nb?"))


def test_unwritable_cache(site, tmp_path):
    (tmp_path / "file").touch()
    python(COSINE, PYTHONPATH=site, NUMBA_CACHE_DIR=tmp_path / "file")
    assert not list(site.rglob("*.nb?"))


def test_a_processor_without_vector_extensions(tmp_path):
    code = """
import numpy as np
from wordtrace.udfs.pairs import pair_scores
scores = pair_scores(np.array([[1, 2, 2], [2, 1, 2]], np.float16), [0], [1])
np.testing.assert_allclose(scores, [[8 / 9], [-0.5]])
"""
    python(code, NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="", NUMBA_CACHE_DIR=tmp_path)
