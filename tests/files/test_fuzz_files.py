"""Seeded damage to made-up files: every outcome is a sound result or a WordtraceError."""

import bz2
import gzip
import io
import lzma
import math
import random
import zipfile

import numpy as np
import openpyxl
import pytest

from wordtrace.errors import WordtraceError
from wordtrace.ingest.files.benchmarks import ContextBenchmark, PairBenchmark, read_benchmark
from wordtrace.ingest.files.norms import read_norms
from wordtrace.ingest.files.vectors import read_vectors
from wordtrace.ingest.files.words import read_word_list

ROUNDS = 1000
PIECES = [bytes([byte]) for byte in b'\n\r\t ,;|"#:/-.e09\0\x0b\x1c\xff'] + [
    *(b"nan", b"1e999", b"9" * 30, b"sep=;\n", b"# ", b"score", b"\xef\xbb\xbf", "é\x85".encode())
]
TEXTS = [
    b"Title\nid,word1,word2,mean,1,2\n1,owl,bird,1.5,1,2\n2,tea,cup,3,2,4\n3,up,down,5,5,5\n",
    b"owl;bird;7,5\ntea;cup;3\n",
    b"# Word 1\tWord 2\tscore\nowl\tbird\tN\t7.5\ntea\tcup\tN\t3\n",
    b"owl-n bird-n 7.5 7 8 7 8 9\ntea-n cup-n 3 2 4 3 3 3\n",
    b": one\nup down in out\n: two\ngo went see saw\n",
    b"up\tdown/under\nin\tout\non\toff\n",
    b"s up down in out\ns go went see saw\n",
    b",type,word1,word2,word3,target\n0,0,up,down,in,out\n",
    b"word1:word2:r1:r2\nowl:bird:1:2\ntea:cup:3:4:5\n",
    b'word,sentence1,sentence2,score\nbat,A bat flew.,"Hit, bat!",1\nowl,An owl.,The owl.,2\n',
]
WORD_TABLES = [
    b"Title\nid,word,mean,kind\n1,owl,1.5,bird\n2,tea (hot),3,drink\n3,cup*,,thing\nTotal,,4.5\n",
    b"word\tmean\nowl\t12\ntea\t7\ntotal\t19\n",
    b"Word list\n\n- owl 12\n- ice cream 7\n",
]
GLOVE = b"a 0.1 -0.2 3e-1\nb c 1.5 2.5 3.5\nd 4 5 6\n"
BINARY = b"2 3\n" + b"".join(w + np.float32([0.1, 2, -3]).tobytes() + b"\n" for w in (b"a ", b"d "))


def archive():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as file:
        file.writestr(zipfile.ZipInfo("v.txt"), GLOVE, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


PACKED = [gzip.compress(GLOVE, mtime=0), bz2.compress(GLOVE), lzma.compress(GLOVE), archive()]


def damaged(rng, samples):
    data = bytearray(rng.choice(samples))
    for _ in range(rng.randint(1, 4)):
        start = rng.randint(0, len(data))
        piece = rng.choice([b"", rng.choice(PIECES), rng.choice(PIECES), data[:start][-12:]])
        data[start : start + rng.choice([0, 0, 1, len(piece), 8, 999])] = piece
    return bytes(data)


def outcome(reader, *arguments, **settings):
    try:
        return reader(*arguments, **settings)
    except WordtraceError as error:
        assert "fuzzed" in str(error)
        return None


@pytest.mark.parametrize("seed", range(2))
def test_benchmarks(tmp_path, seed, capped):
    rng, path, results = random.Random(seed), tmp_path / "fuzzed.txt", 0
    (gold := tmp_path / "gold.txt").write_text("1\n2\n3\n")
    chosen = [{"score": 3}, {"score": "mean"}, {"kind": "analogies"}, {"score_file": gold}]
    chosen += [{"words": ["1", "2"]}, {"word": "1", "sentences": ["2", "3"]}]
    for _ in range(ROUNDS):
        path.write_bytes(damaged(rng, TEXTS))
        settings = rng.choice([{}] * 4 + chosen)
        found = outcome(read_benchmark, path, **settings)
        if isinstance(found, PairBenchmark):
            assert found.pairs
            assert all(a and b and math.isfinite(score) for a, b, score in found.pairs)
            assert all(len(ratings) == len(found.pairs) for ratings in found.raters.values())
        elif isinstance(found, ContextBenchmark):
            assert all(
                p.sentence_a[slice(*p.span_a)].lower() == p.word.lower() for p in found.pairs
            )
        elif found:
            assert all(all(question) for question in found.questions)
        results += found is not None
    assert 0 < results < ROUNDS


def test_word_lists_and_norms(tmp_path, capped):
    rng, path, results = random.Random(0), tmp_path / "fuzzed.txt", 0
    for _ in range(ROUNDS):
        path.write_bytes(damaged(rng, rng.choice([WORD_TABLES, TEXTS])))
        listed = outcome(read_word_list, path, column=rng.choice([None, None, "word", "2"]))
        assert not listed or all(listed.words)
        settings = rng.choice([{}, {}, {"frequency": "mean"}, {"word": "1", "columns": ["2"]}])
        if found := outcome(read_norms, path, **settings):
            for values in found.properties.values():
                assert values and all(values) and len(set(map(type, values.values()))) == 1
            results += 1
    assert 0 < results < ROUNDS


def test_workbooks(tmp_path, capped):
    rng, path, results = random.Random(0), tmp_path / "fuzzed.xlsx", 0
    book = openpyxl.Workbook()
    for row in (["word1", "word2", "score"], ["owl", "bird", 7.5], ["tea", "cup", 3]):
        book.active.append(row)
    book.save(path)
    with zipfile.ZipFile(path) as file:
        parts = {name: file.read(name) for name in file.namelist()}
    for _ in range(300):
        chosen = rng.choice([*parts, *["xl/worksheets/sheet1.xml"] * 9])
        with zipfile.ZipFile(path, "w") as file:
            for name, data in parts.items():
                file.writestr(
                    zipfile.ZipInfo(name), damaged(rng, [data]) if name == chosen else data
                )
        if rng.random() < 0.2:
            path.write_bytes(damaged(rng, [path.read_bytes()]))
        results += outcome(read_benchmark, path) is not None
    assert 0 < results < 300


@pytest.mark.parametrize("seed", range(2))
def test_vectors(seed, capped):
    rng, results = random.Random(seed), 0
    for _ in range(ROUNDS):
        file = io.BytesIO(
            damaged(rng, [GLOVE, GLOVE, b"0.5\t1\n" * 3, b"3 3\n" + GLOVE, BINARY, *PACKED])
        )
        encoding = rng.choice([None, None, None, "cp1252", "utf-16"])
        found = outcome(
            read_vectors, lambda f=file: f, "fuzzed", ["a", "d"], spelling="bare", encoding=encoding
        )
        if found:
            assert len(found.words) == len(found.tokens) == len(found.values)
            assert found.values.dtype == np.float32
            results += 1
    assert 0 < results < ROUNDS
