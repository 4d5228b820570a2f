"""The records of a GloVe, word2vec or fastText file, in batches, with every record checked.

A text line is checked by counting its fields, which NumPy does for a whole block at once.
Its numbers are parsed only when a caller asks for them.
"""

import codecs
import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from wordtrace.errors import WordtraceError
from wordtrace.ingest.files import vector_clues as clues
from wordtrace.ingest.files.text import SET_ENCODING, checked_encoding, line_error, quoted
from wordtrace.ingest.files.unpack import DamagedError
from wordtrace.ingest.store.rows import MAX_WIDTH

MAX_LINE_BYTES = 4 << 20
MAX_TOKEN_BYTES = 10_000
_HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,18})[ \t\r]*\n")
_TWO_LINES = re.compile(rb"\s*+[^\n]++\n\s*+[^\n]++\n")
_TOKEN = re.compile(rb"\s*(\S*)")
_FORMATS = "GloVe, word2vec (text or binary) and fastText .vec files can be read."
_REPLACE = "The file is cut short or damaged: fix it or download it again."

Values = NDArray[np.float32]


class Batch(NamedTuple):
    """Tokens in NFC, and a function from positions among them to their vectors."""

    tokens: list[str]
    values: Callable[[list[int]], Values]


class VectorStream:
    """One pass over a file. `width` is known once the first batch has come.

    `labels` is asked for the words of a file that holds numbers alone.
    """

    def __init__(
        self,
        blocks: Iterator[bytes],
        name: str,
        encoding: str | None,
        labels: Callable[[], list[str]],
    ) -> None:
        self.name = name
        self.cut_tokens: list[bytes] = []
        self._read_labels = labels
        self._labels: list[str] | None = None
        self.width = 0
        self._encoding = checked_encoding(name, encoding)
        self._blocks = blocks
        if codecs.lookup(self._encoding).name.startswith(("utf-16", "utf-32")):
            self._blocks = (text.encode() for text in codecs.iterdecode(blocks, self._encoding))
            self._encoding = "utf-8"
        self._line = 0  # lines passed; a binary record counts as one
        self._width_line = 1

    def __iter__(self) -> Iterator[Batch]:
        try:
            yield from self._batches()
        except DamagedError as error:
            raise self._error(f"reading stopped here ({error}). {_REPLACE}") from None
        except UnicodeError:
            raise self._error(f"the text cannot be decoded. {SET_ENCODING}") from None

    def _error(self, message: str) -> WordtraceError:
        return line_error(self.name, self._line + 1, message)

    def _batches(self) -> Iterator[Batch]:
        head = self._head()
        count = None
        for signature, advice in clues.OTHER_FORMATS:
            if signature.match(head):
                raise WordtraceError(f"{self.name} is {advice}.")
        if header := _HEADER.match(head):
            count, self.width = int(header[1]), int(header[2])
            self._check_width()
            self._line = self._width_line = header[0].count(b"\n")
            head = head[header.end() :]
        elif b"\0" in head.partition(b"\n")[0]:
            raise self._error(
                f"not a vector file. {_FORMATS} Unpack a tar archive, export a saved model, "
                "or set `encoding: utf-16` in study.yml for text in that encoding."
            )
        elif clues.has_no_words(head):
            self._labels = self._read_labels()
        is_binary = header and clues.is_binary(head, self.width)
        seen, last = 0, ""
        for batch in (self._binary if is_binary else self._text)(chain([head], self._blocks)):
            start, seen = seen, seen + len(batch.tokens)
            if self._labels is not None:
                batch = batch._replace(tokens=self._labels[start:seen])
            if batch.tokens:
                last = batch.tokens[-1]
                yield batch
        if self._labels is not None and len(self._labels) != seen:
            raise WordtraceError(
                f"{self.name} has {seen:,} vectors, but its metadata file has "
                f"{len(self._labels):,} words. They must match line by line."
            )
        # GloVe adds a line for <unk>, which its header does not count.
        if count is not None and count not in (seen, seen - (last == "<unk>")):
            raise line_error(
                self.name,
                self._line,
                f"the file ends after {seen:,} vectors, but its header says {count:,}. {_REPLACE}",
            )
        if not seen:
            raise WordtraceError(f"{self.name} holds no vectors. {_FORMATS}")

    def _head(self) -> bytes:
        head = b""
        for block in self._blocks:
            head += block
            if len(head) > MAX_LINE_BYTES or (len(head) > 1024 and _TWO_LINES.match(head)):
                break
        return head.removeprefix(codecs.BOM_UTF8)

    def _check_width(self) -> None:
        if not 0 < self.width <= MAX_WIDTH:
            raise self._error(f"a width of {self.width:,} is outside 1 to {MAX_WIDTH:,}.")

    def _decode(self, token: bytes, is_binary: bool = False) -> str:
        if len(token) > MAX_TOKEN_BYTES:
            raise self._error(f"a token is over the limit of {MAX_TOKEN_BYTES:,} bytes.")
        try:
            return unicodedata.normalize("NFC", token.decode(self._encoding))
        except UnicodeDecodeError as error:
            # word2vec cuts a long token at a number of bytes, which may be inside a character.
            if error.reason != "unexpected end of data" or not (is_binary or len(token) > 40):
                raise
            self.cut_tokens.append(token)
            return token.decode(self._encoding, "replace")

    def _binary(self, blocks: Iterator[bytes]) -> Iterator[Batch]:
        size = 4 * self.width
        rest = b""
        for block in chain(blocks, [b""]):
            data, start = rest + block, 0
            tokens, vectors = [], []
            end = len(data) - size - (clues.PHRASE_BYTES if block else 0)
            while 0 <= (space := data.find(b" ", start)) < end:
                if phrase := clues.PHRASE.match(data, space + 1):
                    space = clues.last_space(data, space, phrase.end(), size)
                token = data[start:space].lstrip(b"\n")
                if b"\n" in token or b"\0" in token:
                    raise self._error(f"a binary record is out of step. {_REPLACE}")
                tokens.append(self._decode(token, is_binary=True))
                start = space + 1 + size
                vectors.append(data[space + 1 : start])
                self._line += 1
            rest = data[start:]
            if len(rest) > MAX_TOKEN_BYTES + size + clues.PHRASE_BYTES + 2:
                raise self._error(f"a token is over the limit of {MAX_TOKEN_BYTES:,} bytes.")
            yield Batch(tokens, partial(_unpack, vectors))
        if rest.strip():
            raise self._error(f"the file ends inside this binary record. {_REPLACE}")

    def _text(self, blocks: Iterator[bytes]) -> Iterator[Batch]:
        rest = b""
        for block in blocks:
            data = rest + block
            if data.find(b"\n", 0, MAX_LINE_BYTES) < 0 and len(data) >= MAX_LINE_BYTES:
                raise self._error(f"over the limit of {MAX_LINE_BYTES >> 20} MiB a line.")
            yield self._lines(data)
            rest = data[data.rfind(b"\n") + 1 :]
        if rest.strip():
            last = self._lines(rest + b"\n")
            last.values([0])  # with no line end, its last number may be cut
            yield last

    def _lines(self, data: bytes) -> Batch:
        if self._labels is not None:
            data = re.sub(rb"(?m)^(?=.*\S)", b"_ ", data)  # Stands in for each line's token.
        blank = np.frombuffer(data, np.uint8) <= ord(" ")
        field_ends = blank[1:] > blank[:-1]
        tokens, spans = [], []
        start = 0
        while (end := data.find(b"\n", start)) >= 0:
            token: bytes | None
            is_plain = self.width and np.count_nonzero(field_ends[start:end]) == self.width + 1
            if is_plain and (match := _TOKEN.match(data, start, end)):
                token, numbers = match[1], match.end()
            else:
                token, offset = self._split(data[start:end])
                numbers = start + offset
            if token is not None:
                tokens.append(self._decode(token))
                spans.append((self._line + 1, numbers, end))
            self._line += 1
            start = end + 1
        return Batch(tokens, partial(self._parse, data, spans))

    def _split(self, line: bytes) -> tuple[bytes | None, int]:
        """The token of an unusual line (None for an empty one), and where its numbers start."""
        fields = line.split()
        if not fields:
            return None, 0
        if not self.width:
            if b"\r" in line.strip():
                raise self._error("lines end in CR alone. Save the file with LF or CRLF line ends.")
            self.width, self._width_line = clues.trailing_numbers(fields), self._line + 1
            if not self.width:
                shown = quoted(line.decode(self._encoding))
                raise self._error(f"{shown} is not a word followed by numbers. {_FORMATS}")
            self._check_width()
        extra = len(fields) - self.width
        if extra == 0 and line[:1].isspace() and clues.NUMBER.fullmatch(fields[0]):
            return b"", 0  # the token is a blank
        numeric = [field for field in fields[1:extra] if clues.NUMBER.fullmatch(field)]
        # `route 66` is a phrase where no value of the line is written as a whole number.
        is_phrase = all(field.isdigit() and field != b"0" for field in numeric) and not any(
            field.lstrip(b"-").isdigit() for field in fields[extra:]
        )
        if extra < 1 or (numeric and not is_phrase):
            raise self._error(
                f"{quoted(fields[0].decode(self._encoding, 'replace'))} has {len(fields) - 1} "
                f"values, but line {self._width_line} sets the width to {self.width}. {_REPLACE}"
            )
        if extra > 1 and clues.trailing_numbers(fields) < self.width:
            raise self._error(f"it does not end in {self.width} numbers. {_REPLACE}")
        token = line.rsplit(None, self.width)[0]
        return token.strip(), len(token)

    def _parse(self, data: bytes, spans: list[tuple[int, int, int]], wanted: list[int]) -> Values:
        chosen = [spans[index] for index in wanted]
        try:
            return _floats([data[start:end] for _, start, end in chosen], self.width)
        except ValueError:
            pass
        for line, start, end in chosen:
            for field in data[start:end].split():
                if not clues.NUMBER.fullmatch(field):
                    shown = quoted(field.decode(self._encoding, "replace"))
                    raise line_error(self.name, line, f"{shown} is not a number. {_REPLACE}")
        raise line_error(self.name, chosen[0][0], f"a vector from here on is ragged. {_REPLACE}")


def _unpack(vectors: list[bytes], wanted: list[int]) -> Values:
    return np.frombuffer(b"".join(vectors[i] for i in wanted), "<f4").reshape(len(wanted), -1)


def _floats(texts: list[bytes], width: int) -> Values:
    """Round each number to a double and then to a float, as gensim does."""
    fields = pc.ascii_split_whitespace(pa.array([text.strip() for text in texts], pa.string()))
    doubles = fields.flatten().cast(pa.float64()).to_numpy()
    with np.errstate(over="ignore"):
        return doubles.astype(np.float32).reshape(len(texts), width)
