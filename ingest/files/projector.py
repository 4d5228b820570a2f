"""The two files of TensorBoard's projector: values in one, and their words in another beside it."""

import re
from pathlib import Path

from wordtrace.base.words import normalize
from wordtrace.errors import WordtraceError
from wordtrace.ingest.files import headers
from wordtrace.ingest.files.text import read_lines

_VALUES = re.compile(r"vec(tor)?s?|tensors?|embeddings?", re.IGNORECASE)
_METADATA = re.compile(r"meta(data)?", re.IGNORECASE)


def metadata_file(path: Path) -> Path | None:
    """The file with the words: `meta.tsv` for `vecs.tsv`, or else a plain `metadata.tsv`."""
    if ".tsv" not in path.suffixes:
        return None
    files = [f for f in path.parent.glob("*.tsv") if _METADATA.search(f.stem) and f != path]
    stem = path.name.partition(".tsv")[0]
    alike = [file for file in files if _rest(file.stem) == _rest(stem)]
    found = alike or [file for file in files if not _rest(file.stem)]
    return found[0] if len(found) == 1 else None


def read_metadata(local: Path | None, name: str, encoding: str | None) -> list[str]:
    """A word for each vector. Metadata has a header exactly if it has several columns."""
    path = metadata_file(local) if local else None
    if path is None:
        raise WordtraceError(
            f"{name} holds numbers and no words. If it is for TensorBoard's projector, keep it in "
            "a local folder with its words beside it, as vectors.tsv with one metadata.tsv."
        )
    lines = read_lines(path, encoding)
    while lines and not lines[-1]:
        lines.pop()
    if not lines or "\t" not in lines[0].strip():
        return [normalize(line) for line in lines]
    names = [normalize(title).lower() for title in lines[0].split("\t")]
    named = [c for c, title in enumerate(names) if headers.is_word(title)]
    named = named or [c for c, title in enumerate(names) if title in ("label", "name")]
    if len(named) != 1:
        raise WordtraceError(f'{name}: head the column of words in {path.name} "word".')
    return [normalize("".join(line.split("\t")[named[0] :][:1])) for line in lines[1:]]


def _rest(stem: str) -> str:
    return re.sub(r"[\W_]", "", _VALUES.sub("", _METADATA.sub("", stem)))
