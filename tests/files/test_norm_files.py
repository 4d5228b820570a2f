import csv

import pytest

from wordtrace.errors import WordtraceError
from wordtrace.ingest.files.norms import read_norms

TABLE = "word,size,kind\nowl,2.5,bird\nnull,1,thing\nice cream,1.5,thing\n"
EXPECTED = {
    "size": {"owl": 2.5, "null": 1, "ice cream": 1.5},
    "kind": {"owl": "bird", "null": "thing", "ice cream": "thing"},
}


@pytest.fixture
def read(tmp_path):
    def read(text, **settings):
        (tmp_path / "made-up.csv").write_text(text, encoding="utf-8")
        return read_norms(tmp_path / "made-up.csv", **settings)

    return read


def published(shared_data, name):
    path = shared_data / "norms" / name
    return path, list(csv.DictReader(path.read_text().splitlines()))


def test_glasgow_leaves_out_its_senses(shared_data):
    path, rows = published(shared_data, "glasgow.csv")
    found = read_norms(path, columns=["Concreteness.M"])
    expected = {r["Words"]: float(r["Concreteness.M"]) for r in rows if "(" not in r["Words"]}
    assert found.properties == {"Concreteness.M": expected}
    assert found.notes[0].startswith("871 words are left out for having a sense in brackets")
    assert len(read_norms(path).properties) == 10  # The length and nine means.


def test_categories_have_blank_rows(shared_data):
    path, rows = published(shared_data, "categories-ap.csv")
    found = read_norms(path)
    assert found.properties == {"category": {r["word"]: r["category"] for r in rows if r["word"]}}
    assert found.notes == ["21 of its rows have no word"]


def test_wordbank_has_months_for_names(shared_data):
    path, _ = published(shared_data, "wordbank-american-english.csv")
    assert list(read_norms(path).properties) == ["category", *map(str, range(16, 31))]
    shares = read_norms(path, columns=["16"]).properties["16"]
    assert (len(shares), shares["baa baa"]) == (680 - 28 - 14, 0.47)
    assert "mommy" in shares


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "Norms, spring 2024\n\n" + TABLE + ",,\n",
        TABLE.replace(",", ";").replace(".", ","),
        TABLE.replace("word", "Begriff").replace("kind", "class"),
        TABLE + "owl,2.5,bird\n",
        TABLE + "Total,5,\n",
        TABLE.replace("1.5,thing", "1.5,Thing."),
        "word,size,kind\n1,owl,2.5,bird\n2,null,1,thing\n3,ice cream,1.5,thing\n",
    ],
)
def test_exports_give_the_same_values(read, text):
    assert list(read(text).properties.values()) == list(EXPECTED.values())


def test_blanks_and_repeats_are_counted(read):
    found = read(TABLE + "tea,NA,drink\ncup,,thing\nowl,3,bird\n")
    assert found.properties["size"] == {"null": 1, "ice cream": 1.5}
    assert len(found.properties["kind"]) == 5
    assert found.notes == [
        'size: 2 words are left out for having no value ("tea", "cup")',
        'size: 1 word is left out for having several different values ("owl")',
    ]


def test_frequency_is_read_beside_the_columns(read):
    found = read(TABLE, columns=["kind"], frequency="Size")
    assert (found.properties, found.frequency) == (EXPECTED, "size")
    bare = read("owl 12\nword 7\n", frequency="2")
    assert bare.properties == {"column 2": {"owl": 12, "word": 7}}


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        (TABLE + "tea,big,drink\n", {}, 'line 5: "big" is not a plain number'),
        (TABLE + "tea,1,5,drink\n", {}, "line 5: .* more cells than the header"),
        ("word,count\nowl,12.000\ntea,340\n", {}, "line 2: .* decimals or thousands"),
        ("word,count\nowl,12 000\ntea,1 340\n", {}, "line 2: .* not a plain number"),
        ("word,size,size\nowl,1,2\ntea,3,4\n", {}, "two columns named"),
        ("word,size,kind\n,1,a\n,2,b\n", {}, "no word has one value"),
        ("cue,answer,size\nowl,bird,1\n", {}, "`word:`"),
        ("owl,1\ntea,2\n", {}, "no header"),
        (TABLE, {"columns": ["weight"]}, r"2 \(size\), 3 \(kind\)"),
        (TABLE, {"frequency": "kind"}, "not a count"),
        (TABLE.replace("size", "Lg10WF"), {"frequency": "Lg10WF"}, "logarithm"),
        (TABLE.replace("2.5", "-2.5"), {"frequency": "size"}, "line 2: .* negative"),
    ],
)
def test_doubt_is_refused(read, text, settings, message):
    with pytest.raises(WordtraceError, match=message):
        read(text, **settings)
