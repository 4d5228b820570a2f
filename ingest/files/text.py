"""Small text files and workbooks as lines, and the wording of errors about a file's line."""

import re
from itertools import islice
from pathlib import Path

from wordtrace.errors import NotFoundError, WordtraceError
from wordtrace.ingest.files.workbook import WORKBOOK_STARTS, sheet_lines

MAX_TEXT_BYTES = 64 << 20
MAX_LINES = 1_000_000
MAX_LINE_CHARACTERS = 100_000
LINE_BREAK = re.compile(r"\r*\n|\r")
_COMMENTS = ("# ", "#\t", "##", "```", "|--", "|:-", "| --", "| :-")
SET_ENCODING = (
    "Save it as UTF-8, or name its encoding with `encoding:` in study.yml "
    "(such as cp1252 or utf-16)."
)


def line_error(name: object, line: int, message: str) -> WordtraceError:
    return WordtraceError(f"{name}, line {line}: {message}")


def quoted(text: str) -> str:
    """A piece of a file, short and printable enough for a message."""
    shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text[:60])
    return f'"{shown}…"' if len(text) > 60 else f'"{shown}"'


def first_few(names: list[str], most: int = 30) -> str:
    return ", ".join(names[:most]) + (", …" if len(names) > most else "")


def is_comment(line: str) -> bool:
    """`# text` is a comment, as are Markdown's fences and rules. `#hashtag` is a word."""
    return line.lstrip().startswith(_COMMENTS) or line.strip() == "#"


def check_size(path: Path, lines: list[str]) -> None:
    """Refuse a table that is empty or too large."""
    if len(lines) > MAX_LINES:
        raise WordtraceError(f"{path} is over the limit of {MAX_LINES:,} lines for a table.")
    for line, text in enumerate(lines, 1):
        if len(text) > MAX_LINE_CHARACTERS:
            raise line_error(path, line, f"over the limit of {MAX_LINE_CHARACTERS:,} characters.")
    if not any(line.strip() for line in lines):
        raise WordtraceError(f"{path} is empty.")


def checked_encoding(name: object, encoding: str | None) -> str:
    try:
        "a".encode(encoding or "utf-8")
    except LookupError, ValueError:
        raise WordtraceError(
            f"{name}: `encoding: {encoding}` in study.yml is not a known text encoding. "
            "Try utf-8, cp1252 or utf-16."
        ) from None
    return encoding or "utf-8"


def read_lines(path: Path, encoding: str | None, sheet: str | None = None) -> list[str]:
    """The lines without their ends or a byte-order mark. A sheet's cells are joined by tabs."""
    encoding = checked_encoding(path, encoding)
    try:
        with path.open("rb") as file:
            blocks = iter(lambda: file.read(1 << 20), b"")
            data = b"".join(islice(blocks, (MAX_TEXT_BYTES >> 20) + 1))
    except FileNotFoundError:
        raise NotFoundError(f"{path} does not exist. Check its path in study.yml.") from None
    except OSError as error:
        raise WordtraceError(f"{path} cannot be read: {error.strerror}.") from None
    if len(data) > MAX_TEXT_BYTES:
        raise WordtraceError(
            f"{path} is over the limit of {MAX_TEXT_BYTES >> 20} MiB for a table or word list."
        )
    if data.startswith(WORKBOOK_STARTS):
        return sheet_lines(path, data, sheet)
    if sheet is not None:
        raise WordtraceError(f"{path} is not a workbook. Remove `sheet:` from study.yml.")
    if data.startswith(b"\x1f\x8b"):
        raise WordtraceError(f"{path} is compressed. Unpack it.")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        before = data[: error.start].decode(encoding, "replace")
    else:
        if "\0" not in text:
            return [line.lstrip("\ufeff") for line in LINE_BREAK.split(text.rstrip("\x1a"))]
        before = text.partition("\0")[0]
    raise line_error(path, len(LINE_BREAK.split(before)), f"not {encoding} text. {SET_ENCODING}")
