"""Files that list words."""

import re
import unicodedata
from pathlib import Path

from wordtrace.base.words import normalize
from wordtrace.errors import WordtraceError
from wordtrace.ingest.files.text import line_error, quoted, read_lines

# Inside a word: hyphens, apostrophes, the underscore of a phrase and zero-width joiners.
_JOINERS = "-'’_\u200c\u200d"
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')


def is_whole_word(token: str) -> bool:
    """Whether a token is a word, rather than punctuation, a number or a marker such as </s>."""
    return token.isalpha() or (
        token[:1].isalpha()
        and token[-1] not in _JOINERS
        and all(c in _JOINERS or unicodedata.category(c)[0] in "LMN" for c in token)
    )


def is_comment(line: str) -> bool:
    """`# text` is a comment, and `#hashtag` is a word."""
    return line.lstrip().startswith(("# ", "#\t", "##")) or line.strip() == "#"


def read_word_list(path: Path, encoding: str | None = None) -> list[str]:
    """The distinct words or phrases of a file with one on each line, in order."""
    words: dict[str, None] = {}
    for number, line in enumerate(read_lines(path, encoding), 1):
        if is_comment(line) or (number == 1 and line.startswith("sep=")):
            continue
        word = normalize(line)
        # A spreadsheet pads a row with separators, and quotes a cell that holds one.
        word = normalize(word.rstrip(",;")) or (word if len(word) == 1 else "")
        if cell := _QUOTED.fullmatch(word):
            word = normalize(cell[1].replace('""', '"'))
        elif "\t" in word or (path.suffix.lower() == ".csv" and re.search(r'[,;"].', word)):
            raise line_error(
                path, number, f"{quoted(word)} is not one cell. Keep one word or phrase a line."
            )
        if word:
            words[word] = None
    if not words:
        raise WordtraceError(f"{path} lists no words. Put one word or phrase on each line.")
    return list(words)
