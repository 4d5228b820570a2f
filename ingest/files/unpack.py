"""A plain, compressed or zipped file as a stream of blocks."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Generator
from contextlib import ExitStack
from typing import Any, BinaryIO

from wordtrace.errors import NotFoundError, WordtraceError
from wordtrace.ingest.files.text import first_few

BLOCK_BYTES = 1 << 20
# zipfile raises RuntimeError for a password or an unknown method, and ValueError for a bad offset.
_DAMAGE = (
    *(OSError, EOFError, zlib.error, lzma.LZMAError),
    *(zipfile.BadZipFile, RuntimeError, ValueError),
)


class DamagedError(Exception):
    """The stream broke off. Whoever reads the blocks knows at which line."""


def read_blocks(
    open_file: Callable[[], BinaryIO],
    name: str,
    member: str | None,
    progress: Callable[[int], None] | None,
) -> Generator[bytes]:
    """The unpacked content. `progress` gets the number of stored bytes behind each block."""
    with ExitStack() as stack:
        try:
            file = stack.enter_context(open_file())
        except FileNotFoundError:
            raise NotFoundError(f"{name} does not exist. Check its path in study.yml.") from None
        except OSError as error:
            raise WordtraceError(f"{name} cannot be read: {error.strerror}.") from None
        try:
            stream = stack.enter_context(_unpacked(file, name, member))
            # read1 hands over everything that comes before a damaged place.
            read = file.read if stream is file else stream.read1
            position = file.tell()
            while block := read(BLOCK_BYTES):
                if progress:
                    before, position = position, file.tell()
                    progress(position - before)
                yield block
        except _DAMAGE as error:
            raise DamagedError(str(error)) from None


def _unpacked(file: BinaryIO, name: str, member: str | None) -> Any:
    magic = file.read(10)
    file.seek(0)
    if magic.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        archive = zipfile.ZipFile(file)
        return archive.open(_member(archive, name, member))
    if member is not None:
        raise WordtraceError(f"{name} is not a zip file. Remove `member:` from study.yml.")
    if magic.startswith(b"\x1f\x8b"):
        return gzip.open(file)
    if re.match(rb"BZh\d1AY&SY", magic):
        return bz2.open(file)
    if magic.startswith(b"\xfd7zXZ\0"):
        return lzma.open(file)
    return file


def _member(archive: zipfile.ZipFile, name: str, member: str | None) -> str:
    names = [n for n in archive.namelist() if not re.search(r"/$|(^|/)(\.[^/]|__MACOSX/)", n)]
    matches = [n for n in names if member in (None, n, n.rpartition("/")[2])]
    if member in names or len(matches) == 1:
        return member if member in names else matches[0]
    held = first_few(names) or "no files"
    cause = "" if member is None else f", and not one called {member}"
    raise WordtraceError(f"{name} holds {held}{cause}. Choose one with `member:` in study.yml.")
