import csv

import pytest

from wordtrace.errors import WordtraceError
from wordtrace.ingest.files.benchmarks import PairBenchmark, read_benchmark

HEADER = "word,sentence1,sentence2,rating\n"


@pytest.fixture
def read(tmp_path):
    def read(text, **settings):
        (tmp_path / "made-up.csv").write_text(text, encoding="utf-8")
        return read_benchmark(tmp_path / "made-up.csv", **settings)

    return read


def test_raw_c(shared_data):
    path = shared_data / "benchmarks" / "raw-c.csv"
    rows = list(csv.DictReader(path.read_text().splitlines()))
    found = read_benchmark(path)
    assert len(found.pairs) == 672
    for pair, row in zip(found.pairs, rows, strict=True):
        assert pair[:3] == (row["string"], row["sentence1"], row["sentence2"])
        assert pair.score == float(row["mean_relatedness"])
        assert pair.sentence_a[slice(*pair.span_a)] == pair.word
        assert pair.sentence_b[slice(*pair.span_b)] == pair.word
    assert read_benchmark(path, score="median_relatedness").pairs[0].score == 2
    with pytest.raises(WordtraceError, match="hold sentences, not words"):
        read_benchmark(path, kind="pairs")


def test_spans_are_whole_words_in_any_case_and_script(read):
    found = read(HEADER + 'act,"In fact, İ act.",Act now!,3\n山,这座山很高。,山下有河。,4\n')
    assert [pair[3:5] for pair in found.pairs] == [((11, 14), (0, 3)), ((2, 3), (0, 1))]


def test_named_columns(read):
    text = "item,left,right,liking\nbat,The bat flew off.,He swung a bat.,1.5\n"
    found = read(text, word="item", sentences=["left", "right"])
    assert found.pairs == [("bat", "The bat flew off.", "He swung a bat.", (4, 7), (11, 14), 1.5)]


def test_two_words_with_their_contexts_are_pairs(read):
    found = read("word1,word2,context1,context2,score\nowl,bat,An owl flew.,A bat flew.,3\n")
    assert isinstance(found, PairBenchmark)
    assert found.pairs == [("owl", "bat", 3)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "bat,Two bats flew.,A bat.,1\n", 'line 2: "bat" is not in'),
        (HEADER + "bat,A bat hit a bat.,A bat.,1\n", 'line 2: "bat" is 2 times in'),
        (HEADER + "bat,A bat.,The bat.,1\nbat,A bat.,The bat.,\n", "line 3: a rating is missing"),
        ("sentence1,sentence2,score\nA bat flew.,He swung a bat.,1\n", "hold sentences"),
        ("bat,The bat flew off.,He swung a bat.,1\n", "`word:` and `sentences:`"),
    ],
)
def test_bad_files(read, text, message):
    with pytest.raises(WordtraceError, match=message):
        read(text)
