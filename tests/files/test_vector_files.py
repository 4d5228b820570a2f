import bz2
import gzip
import io
import lzma
import pickle
import tarfile
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.test.utils import datapath

from wordtrace.errors import NotFoundError, WordtraceError
from wordtrace.ingest.files import unpack, vector_formats
from wordtrace.ingest.files.vectors import list_words, read_vectors


def read(content, words, spelling="bare", **settings):
    data = content if isinstance(content, bytes) else content.encode()
    return read_vectors(lambda: io.BytesIO(data), "made-up", words, spelling=spelling, **settings)


def zipped(data, names=("vectors.txt", "__MACOSX/._vectors.txt")):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, data)
    return buffer.getvalue()


PACKERS = [bytes, gzip.compress, bz2.compress, lzma.compress, zipped]


@pytest.fixture(params=[unpack.BLOCK_BYTES, 37])
def any_block_size(request, monkeypatch):
    monkeypatch.setattr(unpack, "BLOCK_BYTES", request.param)


@pytest.fixture(params=["glove", "text", "binary"])
def saved(request, tmp_path):
    """A made-up file that gensim wrote, and what gensim reads from it."""
    random = np.random.default_rng(0)
    model = KeyedVectors(20)
    values = random.normal(size=(300, 20)) * 10.0 ** random.integers(-9, 9, (300, 20))
    model.add_vectors([f"wört{n}" for n in range(300)], values.astype(np.float32))
    path, binary, bare = tmp_path / "v", request.param == "binary", request.param == "glove"
    model.save_word2vec_format(str(path), binary=binary, write_header=not bare)
    expected = KeyedVectors.load_word2vec_format(str(path), binary=binary, no_header=bare)
    return path.read_bytes(), expected


@pytest.mark.parametrize("pack", PACKERS)
def test_values_equal_gensim(saved, pack, any_block_size):
    data, expected = saved
    words = expected.index_to_key[::-3]
    found = read(pack(data), ["absent", *words])
    assert found.words == found.tokens == words
    assert found.values.tobytes() == expected[words].tobytes()


@pytest.mark.parametrize(
    "name", ["test_glove.txt", "lee_fasttext.vec", "euclidean_vectors.bin", "high_precision.kv.txt"]
)
def test_files_that_gensim_ships(name):
    path = datapath(name)
    expected = KeyedVectors.load_word2vec_format(
        path, binary=name.endswith("bin"), no_header="glove" in name
    )
    found = read(Path(path).read_bytes(), expected.index_to_key)
    assert found.values.tobytes() == expected.vectors.tobytes()


def test_published_glove(shared_data):
    path = shared_data / "vectors" / "glove.6B.50d.subset.txt.gz"
    expected = KeyedVectors.load_word2vec_format(str(path), no_header=True)
    steps = []
    found = read(path.read_bytes(), expected.index_to_key, progress=steps.append)
    assert found.values.tobytes() == expected.vectors.tobytes()
    assert sum(steps) == pytest.approx(path.stat().st_size, abs=8)


def test_spelling():
    text = "essen 1 0\nEssen 2 0\nking 3 0\nnew_york 4 0\ncafe\u0301 5 0\nking 6 0\nsan jose 7 0\n"
    words = ["Essen", "King", "king", "New York", "new york", "café", "san jose"]
    found = read(text, words, "running-text")
    assert found.tokens == ["Essen", "king", "king", "new_york", "new_york", "café", "san jose"]
    assert found.values[:, 0].tolist() == [2, 3, 3, 4, 4, 5, 7]
    assert read(text, words).words == ["Essen", "king", "new york", "café", "san jose"]
    assert read(text, ["absent"]).values.shape == (0, 2)


@pytest.mark.parametrize("header", [False, True])
@pytest.mark.parametrize("end", ["\n", " \n", "\r\n", " \t\r\n\r\n"])
@pytest.mark.parametrize("gap", [" ", "\t", "  "])
def test_odd_tokens_and_blanks(header, end, gap, any_block_size):
    asked = ["1990", '"', "nan", ". . .", "at name@example.org", "route 66", "a\xa0b", "#", "owl"]
    tokens = [*asked[:-1], "\x85", "\u2009", "\xa0owl", " ", "owl"]
    lines = [f"{token}{gap}{n}.5{gap}-.25e1{gap}+1.0" for n, token in enumerate(tokens)]
    found = read("\ufeff" + end.join([f"{len(tokens)} 3"] * header + lines), asked)
    assert found.words == asked
    assert found.values.tolist() == [[tokens.index(word) + 0.5, -2.5, 1] for word in asked]


@pytest.mark.parametrize(
    "line",
    ["b 0.1 0.2", "b 0.1  0.2 ", "b", "b 0.1 0.2 0.3 0.4", "b 1 2 3 4", "b .1 .2 .3c .1 .2 .3"],
)
@pytest.mark.parametrize("header", ["", "3 3\n"])
def test_a_ragged_line_is_refused_though_it_is_not_wanted(line, header, any_block_size):
    with pytest.raises(WordtraceError, match=f"made-up, line {2 + bool(header)}:"):
        read(f"{header}a 0.1 0.2 0.3\n{line}\nc 0.1 0.2 0.3\n", ["a"])


@pytest.mark.parametrize("pack", PACKERS)
def test_a_truncated_file_is_refused(saved, pack):
    with pytest.raises(WordtraceError, match=r"made-up, line \d+:.*cut short"):
        read(pack(saved[0])[:-50], ["wört0"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("3 2\na 1 2\nb 1 2\n", "line 3: .* 2 vectors, but its header says 3"),
        ("1 2\na 1 2\nb 1 2\n", "2 vectors, but its header says 1"),
        ("2 3\na 1 2\nb 1 2\n", "line 2: .* line 1 sets the width to 3"),
        ("b 1 2\na 1 x\n", 'line 2: "x" is not a number'),
        ("a 1 2\nb 1 -", 'line 2: "-" is not a number'),
        ("a 1 2\n\0\0\0\0", "line 2"),
        ("a 1 2\rb 1 2\r", "CR alone"),
        ("a,1,2\n", "not a word followed by numbers"),
        ("", "no vectors"),
        (f"1 {vector_formats.MAX_WIDTH + 1}\n", "width"),
        ("a" + " 1" * (vector_formats.MAX_WIDTH + 1), "width"),
        ("a" * (vector_formats.MAX_LINE_BYTES + 1), "over the limit"),
    ],
    ids=range(12),
)
def test_bad_files(content, message):
    with pytest.raises(WordtraceError, match=message):
        read(content, ["a"])


def test_a_tar_archive_and_a_missing_file(tmp_path):
    (tmp_path / "v.txt").write_text("a 1 2\nb 1 2\n")
    with tarfile.open(tmp_path / "v.tgz", "w:gz") as archive:
        archive.add(tmp_path / "v.txt")
    with pytest.raises(WordtraceError, match="Unpack a tar"):
        read((tmp_path / "v.tgz").read_bytes(), ["b"])
    with pytest.raises(NotFoundError):
        list_words(lambda: (tmp_path / "absent").open("rb"), "absent", 1)


def test_zip_members():
    data = zipped(b"a 1 2\n", ["glove/50d.txt", "glove/100d.txt"])
    assert read(data, ["a"], member="glove/50d.txt").words == ["a"]
    assert read(data, ["a"], member="50d.txt").words == ["a"]
    for member in (None, "300d.txt"):
        with pytest.raises(WordtraceError, match=r"glove/50d.txt, glove/100d.txt.*`member:`"):
            read(data, ["a"], member=member)


@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 2), ("utf-16", 1)])
def test_encoding(encoding, line):
    data = "a 1 2\ncafé 3 4\n".encode(encoding)
    with pytest.raises(WordtraceError, match=f"line {line}:.*`encoding:"):
        read(data, ["a"])
    assert read(data, ["café"], encoding=encoding).values.tolist() == [[3, 4]]


def test_list_words():
    tokens = ["</s>", "the", ",", "1990", "the", "-lrb-", "it's", "3.5", "हिन्दी", "<unk>", "e-mail"]
    data = "".join(f"{token} 1 2\n" for token in tokens).encode()
    assert list_words(lambda: io.BytesIO(data), "v", None) == ["the", "it's", "हिन्दी", "e-mail"]
    assert list_words(lambda: io.BytesIO(data), "v", 2) == ["the", "it's"]


def test_memory_is_flat():
    data = b"".join(b"w%d%b\n" % (n, b" 0.12345" * 300) for n in range(20_000))
    tracemalloc.start()
    found = read(data, [f"w{n}" for n in range(0, 20_000, 100)])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(found.words) == 200
    assert peak < len(data) / 4


def binary(tokens, values, end=b""):
    records = (
        token + b" " + row.tobytes() + end for token, row in zip(tokens, values, strict=True)
    )
    return b"%d %d\n" % values.shape + b"".join(records)


@pytest.mark.parametrize("end", [b"", b"\n"])
@pytest.mark.parametrize("odd", ["web 2.0", " ", "web a", "web of all things", "web site", "web "])
def test_binary_tokens_with_spaces(odd, end, any_block_size):
    for seed in range(20):
        values = np.random.default_rng(seed).normal(size=(4, 25)).astype(np.float32)
        tokens = ["a", "b", "web"]
        tokens.insert(seed % 4, odd)
        asked = [token for token in tokens if token.strip() == token]
        found = read(binary([token.encode() for token in tokens], values, end), asked)
        assert found.words == asked
        assert found.values.tobytes() == values[[tokens.index(word) for word in asked]].tobytes()


def test_binary_values_that_look_like_text_stay_values():
    values = np.random.default_rng(0).normal(size=(5_000, 8)).astype(np.float32)
    values.view(np.uint8)[::2, :2] = list(b"x ")
    words = [f"w{n}" for n in range(len(values))]
    found = read(binary([word.encode() for word in words], values), words)
    assert found.values.tobytes() == values.tobytes()


def test_a_token_that_is_cut_inside_a_character():
    data = binary([b"a", "日本".encode()[:-1], b"caf\xe9", b"b"], np.float32([[1], [2], [3], [4]]))
    assert read(data, ["b", "日"]).values.tolist() == [[4]]
    assert list_words(lambda: io.BytesIO(data), "v", None) == ["a", "b"]
    with pytest.raises(WordtraceError, match="`encoding:`"):
        read(data, ["café"])


def test_glove_does_not_count_its_unknown_token():
    assert read("2 1\na 1\nb 2\n<unk> 3\n", ["b"]).values.tolist() == [[2]]


def test_a_dotted_capital_finds_its_lower_case():
    for token in ("istanbul", "İstanbul".lower()):
        assert read(f"{token} 1 2\n", ["İstanbul"], "running-text").tokens == [token]


def test_the_published_projector_files(shared_data):
    path = shared_data / "vectors" / "projector-vecs.tsv"
    words = path.with_name("projector-meta.tsv").read_text().splitlines()
    found = read_vectors(lambda: path.open("rb"), "v", words, spelling="bare")
    assert found.words == words
    assert found.values.tobytes() == np.loadtxt(path).astype(np.float32).tobytes()


def test_projector_metadata(tmp_path, any_block_size):
    path = tmp_path / "tensors.tsv"
    path.write_text("0\t0\t0\n" + "0.5\t1.5\t1\n-2.5\t3\t1\n" * 9)

    def find():
        return read_vectors(lambda: path.open("rb"), "v", ["w 18"], spelling="bare").values.tolist()

    with pytest.raises(WordtraceError, match=r"numbers and no words.*metadata\.tsv"):
        find()
    rows = [f"{n}\tw {n}\n" for n in range(19)]
    (tmp_path / "metadata.tsv").write_text("".join(["count\tword\n", *rows]))
    assert find() == [[-2.5, 3, 1]]
    (tmp_path / "metadata.tsv").write_text("".join(["count\tword\n", *rows[1:]]))
    with pytest.raises(WordtraceError, match=r"19 vectors, but .* 18 words"):
        find()


def test_saved_models_are_named():
    old = Path(datapath("word2vec_pre_kv_py2")).read_bytes()
    for data in (old, pickle.dumps(KeyedVectors(2))):
        with pytest.raises(WordtraceError, match=r"gensim.*save_word2vec_format"):
            read(data, ["a"])
    with pytest.raises(WordtraceError, match="fastText model"):
        read(Path(datapath("lee_fasttext_new.bin")).read_bytes(), ["a"])
