import csv

import pytest

from wordtrace.errors import NotFoundError, WordtraceError
from wordtrace.ingest.files import table, text
from wordtrace.ingest.files.benchmarks import BUILT_IN, read_benchmark

PAIRS = [("owl", "bird", 7.5), ("café", "tea", 6.25), ("null", "nan", 1.0), ("true", "1990", 0.5)]
BODY = "owl,bird,7.5\ncafé,tea,6.25\nnull,nan,1\ntrue,1990,0.5\n"
HEADER = "word1,word2,score\n"
GERMAN = ("Wort 1,Wort 2,Urteil\n" + BODY).replace(",", ";").replace(".", ",")


def each_row(template):
    rows = (line.split(",") for line in BODY.splitlines())
    return "".join(template.format(*row, i=i) + "\n" for i, row in enumerate(rows, 1))


@pytest.fixture
def read(tmp_path):
    def read(content, **settings):
        path = tmp_path / "made-up.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_benchmark(path, **settings)

    return read


@pytest.mark.parametrize(
    ("name", "delimiter", "count", "column", "score_column", "raters"),
    [
        ("wordsim353-combined.csv", ",", 353, 2, "Human (mean)", 0),
        ("wordsim353-set1.csv", ",", 153, 2, "Human (mean)", 13),
        ("SimLex-999.txt", "\t", 999, 3, "SimLex999", 0),
        ("MEN_dataset_natural_form_full", " ", 3000, 2, "column 3", 0),
        ("MEN_dataset_lemma_form_full", " ", 3000, 2, "column 3", 0),
        ("rw.txt", "\t", 2034, 2, "column 3", 0),
        ("SimVerb-3500.txt", "\t", 3500, 3, "column 4", 0),
        ("MTURK-771.csv", ",", 771, 2, "column 3", 0),
        ("chinese-240.txt", "\t", 240, 2, "column 3", 0),
        ("wortpaare65.gold.pos.txt", ":", 65, 2, "Goldstandard", 0),
    ],
)
def test_published_benchmarks(shared_data, name, delimiter, count, column, score_column, raters):
    path = shared_data / "benchmarks" / name
    rows = list(csv.reader(path.read_text().splitlines(), delimiter=delimiter))[-count:]
    end = -2 if "lemma" in name else None
    found = read_benchmark(path)
    assert len(found.pairs) == count
    assert found.pairs == [(row[0][:end], row[1][:end], float(row[column])) for row in rows]
    assert found.score_column == score_column
    assert list(found.raters.values()) == [[float(r[3 + n]) for r in rows] for n in range(raters)]


def test_built_in_wordsim_is_the_published_one(shared_data):
    published = read_benchmark(shared_data / "benchmarks" / "wordsim353-combined.csv")
    assert read_benchmark(BUILT_IN["wordsim353"]) == published


EXPORTS = {
    "plain": BODY,
    "no last line end": HEADER + BODY.strip(),
    "bom and crlf": "\ufeff" + BODY.replace("\n", "\r\n"),
    "cr": BODY.replace("\n", "\r"),
    "decomposed": BODY.replace("é", "e\u0301"),
    "decimal commas": GERMAN,
    "quoted decimal commas": each_row('{},{},"{}"').replace(".", ","),
    "sep line": "sep=;\n" + GERMAN,
    "title": "Ratings, spring 2024\n\n,,\n" + HEADER + BODY,
    "title with no header": "My ratings 2024,,\n" + BODY,
    "title among spaces": "Ratings that we collected in 2024\n" + BODY.replace(",", " "),
    "footnote": HEADER + BODY + "\nSource: our own survey,,\n",
    "empty rows": HEADER + BODY.replace("\n", "\n,,\n\n"),
    "padded": each_row(" {}\xa0,  {} ,\t{} ,,"),
    "aligned": each_row("{:8}{:8}{:>6}"),
    "quoted": each_row('"{}","{}","{}"'),
    "empty first column": "," + HEADER + each_row(",{},{},{}"),
    "row numbers": each_row("{i},{},{},{}"),
    "pandas index": "," + HEADER + each_row("{i},{},{},{}"),
    "r row names": HEADER + each_row('"{i}",{},{},{}'),
    "number sign": "#," + HEADER + each_row("{i},{},{},{}"),
    "text ids": each_row("p{i},{},{},{}"),
    "last id": "word1,word2,x,pair_id\n" + each_row("{},{},{},{i}"),
    "leading tag": each_row("N,{},{},{}"),
    "tag after each word": each_row("{},N,{},V,{}"),
    "comments": '# say "when\n' + HEADER + BODY + "# owl,hawk,3\n",
    "score first": each_row("{2}\t{0}\t{1}"),
    "reversed": "score,word2,word1\n" + each_row("{2},{1},{0}"),
    "notes": "word1,word2,score,note\n" + each_row('{},{},{},"one\ntwo"'),
    "named score": "word1,word2,mean frequency,Similarity (0-10),SD\n" + each_row("{},{},9,{},2"),
    "repeated header": HEADER + BODY.replace("null", HEADER + "null"),
    "markdown": "|word1|word2|score|\n|---|---|---|\n" + each_row("| {} | {} | {} |"),
    "colons": "#Word1:Word2:Gold\n" + each_row("{}:{}:{}"),
    "code fence": f"```csv\n{HEADER}{BODY}```\n",
    "a last row with only its index": "," + HEADER + each_row("{i},{},{},{}") + "5,,,\n",
    "quotes between tabs": "word1\tword2\tone\ttwo\tscore\tr1\n"
    + each_row('{}\t{}\t" Hi, he said\tand "so" on"\t{}\t9'),
    "quoted cells between tabs": each_row('"{}"\t"{}" \t{}\t"one\n""two"""'),
    "lemmas": each_row("{}-n {}-v {}"),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_exports_give_the_same_pairs(read, name):
    assert read(EXPORTS[name]).pairs == PAIRS


def test_skipped_lines_and_unusual_headers_are_noted(read):
    assert read(HEADER + BODY).notes == []
    assert "line 1" in read("Birds\n" + BODY).notes[0]
    assert "line 1 is read as the header" in read("cue,target,rating\n" + BODY).notes[0]


def test_suffixes_stay_unless_every_word_has_one(read):
    assert read("vitamin-a,pill,3\nsun-n,day-n,4\n").pairs[1] == ("sun-n", "day-n", 4)


@pytest.mark.parametrize("header", ["", HEADER])
@pytest.mark.parametrize("position", [0, 2, 4])
@pytest.mark.parametrize(
    "row",
    [
        *(
            f"left,right,{x}"
            for x in ["n/a", "nan", "inf", "1e999", "", "6.7x", "high", "no score"]
        ),
        *("left,right", "left,,3", "left,3", "left;right;3", "left right 3.5", "left,right,6,77"),
        '"left,right,3',
    ],
)
def test_a_bad_row_is_refused_with_its_line(read, header, position, row):
    lines = BODY.splitlines()
    lines.insert(position, row)
    with pytest.raises(WordtraceError, match=f"made-up.csv, line {position + 1 + bool(header)}:"):
        read(header + "\n".join(lines))


@pytest.mark.parametrize(
    "content",
    [
        each_row("{},{},{},3"),
        "word1,word2,similarity,relatedness\n" + each_row("{},{},{},3"),
        "word1,word2,age,rater1,rater2\n" + each_row("{},{},40,{},3"),
        "up,down,in,out,0\ngo,went,see,saw,0\nup,down,on,off,1\n",
        "7,owl,bird\n3,tea,cup\n12,up,down\n",
        "word1,word2,type\n" + each_row("{},{},1"),
        "".join(f"owl,bird,{n}\n" for n in range(12)),
        "one,other,liking\n" + BODY,
        each_row("{i},{},{}"),
    ],
)
def test_ambiguity_names_the_setting(read, content):
    with pytest.raises(WordtraceError, match="`score:`"):
        read(content)


@pytest.mark.parametrize("score", [4, "4", "liking", "Liking"])
def test_score_setting(read, score):
    found = read("one,other,size,Liking\n" + each_row("{},{},3,{}"), score=score)
    assert (found.pairs, found.score_column) == (PAIRS, "Liking")


@pytest.mark.parametrize("score", [0, 1, 9, "nothing"])
def test_score_setting_that_names_no_ratings(read, score):
    with pytest.raises(WordtraceError, match=r"3 \(score\)"):
        read(HEADER + BODY, score=score)


def test_raters_with_gaps_and_their_mean(read):
    found = read("word1,word2,Ann,Bo,Cy,all,SD\nowl,bird,1,2,6,3,2.6\ntea,cup,4,NA,5,4.5,0.7\n")
    assert found.score_column == "all"
    assert found.raters == {"Ann": [1, 4], "Bo": [2, None], "Cy": [6, 5]}


def test_a_lost_word_column_is_not_replaced_by_a_tag(read):
    for rest in ("", ",SYNONYMS"):
        with pytest.raises(WordtraceError, match="two columns of words"):
            read("".join(f"verb{c},V,3.5{rest}\n" for c in "abcdefg"))


def test_thousands_are_not_read_as_decimals(read):
    with pytest.raises(WordtraceError, match=r"line 2.*thousands"):
        read('owl,bird,950\ntea,cup,"1,200"\n')


@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 2), ("utf-16", 1), ("utf-16-le", 2)])
def test_encoding(read, encoding, line):
    with pytest.raises(WordtraceError, match=f"line {line}:.*`encoding:`"):
        read(BODY.encode(encoding))
    assert read(BODY.encode(encoding), encoding=encoding).pairs == PAIRS


def test_unusable_files(read, tmp_path):
    with pytest.raises(NotFoundError):
        read_benchmark(tmp_path / "absent.csv")
    with pytest.raises(WordtraceError, match="not a known text encoding"):
        read(BODY, encoding="hex")
    with pytest.raises(WordtraceError, match="Save it as CSV"):
        read(b"PK\x03\x04")
    with pytest.raises(WordtraceError, match="is empty"):
        read("\n")


@pytest.mark.parametrize(
    ("piece", "times"),
    [
        ("x", text.MAX_TEXT_BYTES + 1),
        ("x", text.MAX_LINE_CHARACTERS + 1),
        ("a,b,1\n", text.MAX_LINES + 1),
        ("1,", table.MAX_COLUMNS + 1),
    ],
)
def test_limits(read, piece, times):
    with pytest.raises(WordtraceError, match="over the limit"):
        read(piece * times)


def test_an_unreadable_score_column_is_not_replaced_by_another(read):
    with pytest.raises(WordtraceError, match='line 2: "high" is not a rating'):
        read("word1,word2,similarity,frequency\n" + each_row("{},{},high,{}"))


def test_raters_without_a_mean(shared_data):
    path = shared_data / "benchmarks" / "SimVerb-3500-ratings.txt"
    rows = [line.split() for line in path.read_text().splitlines()[1:]]
    found = read_benchmark(path)
    assert [pair[:2] for pair in found.pairs] == [tuple(row[:2]) for row in rows]
    means = [sum(map(int, row[2:])) / len(row[2:]) for row in rows]
    assert [pair.score for pair in found.pairs] == pytest.approx(means, abs=1e-12)


def test_a_published_index_column(shared_data):
    pairs = read_benchmark(shared_data / "benchmarks" / "vecto-wordsim353-sim.csv").pairs
    assert (len(pairs), pairs[0], pairs[-1][2]) == (203, ("tiger", "cat", 7.35), 0.23)


def test_published_scores_in_a_second_file(shared_data):
    data, gold = sorted((shared_data / "benchmarks").glob("semeval17*"))
    pairs = read_benchmark(data, score_file=gold).pairs
    assert (len(pairs), pairs[3]) == (18, ("computer science", "mathematics", 3.1))
    for path in (data, gold):
        with pytest.raises(WordtraceError, match="`score_file:`"):
            read_benchmark(path)


def test_a_second_file_must_match(read, tmp_path):
    gold = tmp_path / "gold.txt"
    gold.write_text("score\n7,5\n6.25\n1\n0.5\n")
    assert read("word1,word2\n" + each_row("{},{}"), score_file=gold).pairs == PAIRS
    with pytest.raises(WordtraceError, match=r"has 1 pairs, but .* has 4 scores"):
        read("owl,bird\n", score_file=gold)


def test_words_setting(read):
    text = "kind,cue,answer,score\n" + each_row("made up,{},{},{}")
    assert read(text, words=["cue", "answer"]).pairs == PAIRS
    years = "1990,owl,3\n1991,tea,4\n"
    with pytest.raises(WordtraceError, match="`words:"):
        read(years)
    assert read(years, words=["1", "2"]).pairs == [("1990", "owl", 3), ("1991", "tea", 4)]


def test_a_quote_never_swallows_a_comma_unnoticed(read):
    with pytest.raises(WordtraceError, match="line 2: a quote"):
        read('word1,word2,one,two,score,r1\nowl,bird,"Hi,"so on,3,9\n')


def test_the_raters_mean_hides_no_bad_cell(read):
    with pytest.raises(WordtraceError, match='line 3: "x" is not a rating'):
        read("word1,word2,r1,r2\nowl,bird,2,4\ntea,cup,x,4\n")
    found = read("word1,word2,r1,r2\nowl,bird,2,NA\ntea,cup,3,5,4\n")
    assert [pair.score for pair in found.pairs] == [2, 4]
    assert "in 1 of the rows" in found.notes[0]


def test_two_last_words_are_no_footnote_and_abbreviations_no_sentences(read):
    with pytest.raises(WordtraceError, match="line 5:"):
        read(BODY + "left right\n")
    assert read("St. Louis;Acme Inc.;3\n").pairs == [("St. Louis", "Acme Inc.", 3)]
