"""What the bytes of a vector file show about its format and about where its tokens end."""

import codecs
import re
from itertools import takewhile

import numpy as np

NUMBER = re.compile(rb"[-+]?((\d++\.?\d*+|\.\d++)(e[-+]?\d+)?|nan|inf(inity)?)", re.IGNORECASE)
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
PHRASE_BYTES = 256
PHRASE = re.compile(rb"[^\x00-\x1f]{0,%d} " % (PHRASE_BYTES - 1))
OTHER_FORMATS = (
    (
        re.compile(rb"\x80[\x02-\x05]|ccopy_reg\n|\(?[ci]gensim\."),
        "a pickle, such as a model that gensim saved, and opening one can run its code. If you "
        "trust it, load it in gensim and export it with `model.wv.save_word2vec_format(path)`",
    ),
    (re.compile(rb"\xba\x16\x4f\x2f"), "a fastText model. Use the .vec file that comes with it"),
    (re.compile(rb"\x93NUMPY"), "a NumPy array, with no words. Write a word and its values a line"),
)


def is_binary(head: bytes, width: int) -> bool:
    """Whether what follows the first token is neither a line of numbers nor other text."""
    if trailing_numbers(head.lstrip().partition(b"\n")[0].split()) >= width:
        return False
    vector = head.partition(b" ")[2][: 4 * width + 256]
    text = codecs.getincrementaldecoder("utf-8")("replace").decode(vector)
    return bool(_CONTROL.search(vector)) or "\ufffd" in text


def has_no_words(head: bytes) -> bool:
    """Whether the lines start with values. Whole numbers may be the names of a graph's nodes."""
    firsts = [fields[0] for line in head.split(b"\n", 20)[:20] if (fields := line.split(None, 1))]
    fractions = sum(not first.isdigit() for first in firsts)
    return all(map(NUMBER.fullmatch, firsts)) and fractions * 2 > len(firsts)


def last_space(data: bytes, first: int, end: int, size: int) -> int:
    """Where a binary token ends, if its first space is followed by text and more spaces.

    That text may be the vector's first bytes or more of the token, as in `web 2.0`. The
    values tell, since bytes that are read from the wrong place have wild exponents.
    """
    for space in range(first, min(end, len(data) - size)):
        if data[space] == ord(" "):
            values = np.frombuffer(data[space + 1 : space + 1 + size], "<u4") & 0x7FFFFFFF
            if np.all((values == 0) | ((values >> 23 > 127 - 50) & (values >> 23 < 127 + 50))):
                return space
    return first


def trailing_numbers(fields: list[bytes]) -> int:
    return sum(1 for _ in takewhile(NUMBER.fullmatch, reversed(fields[1:])))
