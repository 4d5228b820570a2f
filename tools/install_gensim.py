"""Builds gensim, which has no wheel for this Python, and installs it. It needs a C++ compiler.

The generated C in gensim's source release is too old to compile, and can't all be generated again.
Its wheel for Python 3.13 holds the same modules' C from a newer Cython, which takes that place.
"""

import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

VERSION = "4.4.0"
WHEEL = ("--only-binary=:all:", "--python-version=3.13", "--platform=manylinux_2_28_x86_64")


def pip(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments], check=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for kind in (["--no-binary=gensim"], WHEEL):
            pip("download", "--no-deps", "--dest", folder, *kind, f"gensim=={VERSION}")
        source = folder / f"gensim-{VERSION}"
        with tarfile.open(f"{source}.tar.gz") as release:
            release.extractall(folder)
        with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
            wheel.extractall(source, [n for n in wheel.namelist() if n.endswith((".c", ".cpp"))])
        pip("install", "--no-deps", source)


if __name__ == "__main__":
    main()
