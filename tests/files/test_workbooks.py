import openpyxl
import pytest

from wordtrace.errors import WordtraceError
from wordtrace.ingest.files.benchmarks import read_benchmark
from wordtrace.ingest.files.norms import read_norms
from wordtrace.ingest.files.words import read_word_list

RATED = [
    ["word1", "word2", "score"],
    ["owl", "bird, big", 7.25],
    [True, 1990, 1e-7],
    ['"a', "b", 3],
]
PAIRS = [("owl", "bird, big", 7.25), ("true", "1990", 1e-7), ('"a', "b", 3)]


@pytest.fixture
def save(tmp_path):
    def save(**sheets):
        book = openpyxl.Workbook()  # Its first sheet stays empty.
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "made-up.xlsx")
        return tmp_path / "made-up.xlsx"

    return save


def test_every_kind_of_table(save):
    assert read_benchmark(save(one=[["Our ratings"], [], *RATED])).pairs == PAIRS
    assert read_word_list(save(one=[["owl"], ["ice cream"]])).words == ["owl", "ice cream"]
    norms = save(one=[[None, "word", "size"], [None, "owl", 2], [None, "tea", 0.5]])
    assert read_norms(norms).properties == {"size": {"owl": 2, "tea": 0.5}}


def test_a_message_gives_the_row(save):
    with pytest.raises(WordtraceError, match='line 6: "high"'):
        read_benchmark(save(one=[[], *RATED, ["tea", "cup", "high"]]))


def test_several_sheets_need_a_choice(save):
    path = save(old=RATED[:2], new=RATED)
    assert read_benchmark(path, sheet="new").pairs == PAIRS
    for sheet in (None, "other"):
        with pytest.raises(WordtraceError, match=r"old, new.*`sheet:`"):
            read_benchmark(path, sheet=sheet)


def test_one_far_cell_is_refused_before_the_sheet_is_loaded(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "owl"
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(WordtraceError, match="over the limit"):
        read_word_list(tmp_path / "far.xlsx")
