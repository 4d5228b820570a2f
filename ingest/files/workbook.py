"""One sheet of an Excel or OpenDocument workbook, as lines of tab-separated text."""

import io
import re
import zipfile
import zlib
from functools import partial
from pathlib import Path

from wordtrace.errors import WordtraceError

WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
MAX_UNPACKED_BYTES = 256 << 20
MAX_CELLS = 20_000_000
_CELL = re.compile(rb"""\sr=["']([A-Za-z]{1,9})(\d{1,12})["']""")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


def sheet_lines(path: Path, data: bytes, sheet: str | None) -> list[str]:
    """A line for each row of the named sheet, or of the only visible one that is not empty."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        if data.startswith(b"PK"):
            _check_extent(path, zipfile.ZipFile(io.BytesIO(data)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        load = partial(book.get_sheet_by_name, load_merged_cells=False)
        names = [sheet] if sheet else [name for name in visible if load(name).height]
        if len(names) > 1 or (sheet and sheet not in book.sheet_names):
            raise WordtraceError(
                f"{path} has the sheets {', '.join(book.sheet_names)}. "
                "Choose one with `sheet:` in study.yml."
            )
        rows = load(names[0]).to_python(skip_empty_area=False) if names else []
    except (CalamineError, *_DAMAGE):
        raise WordtraceError(
            f"{path} is an archive, or a workbook that is damaged or has a password. "
            "Save it as CSV, or unpack it."
        ) from None
    return ["\t".join(map(_text, row)) for row in rows] or [""]


def _check_extent(path: Path, archive: zipfile.ZipFile) -> None:
    """A sheet is loaded as a full rectangle, so one far cell could exhaust the memory."""
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise WordtraceError(
            f"{path} is over the limit of {MAX_UNPACKED_BYTES >> 20} MiB unpacked."
        )
    for member in archive.infolist():
        height, columns = 0, set()
        for cell in _CELL.finditer(archive.read(member)):
            height = max(height, int(cell[2]))
            columns.add(cell[1].upper())
        if height * max(map(_column_number, columns), default=0) > MAX_CELLS:
            raise WordtraceError(
                f"{path} is over the limit of {MAX_CELLS:,} cells a sheet, empty ones included."
            )


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()  # A spreadsheet turns the word "true" into a truth value.
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return re.sub(r"[\t\r\n]+", " ", str(value))
