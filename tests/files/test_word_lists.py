import pytest

from wordtrace.base.words import normalize
from wordtrace.errors import WordtraceError
from wordtrace.ingest.files.words import read_word_list

WORDS = ["king", "queen", "ice cream", "owl"]
LINES = "king\nqueen\nice cream\nowl\n"


def each(template):
    return "".join(template.format(word, i) + "\n" for i, word in enumerate(WORDS, 1))


@pytest.fixture
def read(tmp_path):
    def read(content, name="words.txt", **settings):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_word_list(path, **settings)

    return read


def test_normalize():
    assert normalize("\xa0Cafe\u0301 noir\u200b\t") == "Café noir"


def test_word_list(read):
    text = '\ufeffnull\r\n# a comment\r\n\r\n new york ,\r\n,,\r\n"a, b"\r\n#tag\r\n1990\r\nnull'
    assert read(text, "words.csv").words == ["null", "new york", "a, b", "#tag", "1990"]


@pytest.mark.parametrize(
    "text",
    [
        *(
            head + LINES
            for head in ("word\n", "Word list\n", "My words\nword\n", "4\n", "Nouns:\n")
        ),
        *(head + LINES for head in ("Nouns\n\n", "Nouns\n=====\n", "Nouns of our second study\n")),
        *map(
            each,
            ("{0} {1}0", "{0} (1{1})", "{0}\t{1}", "{0},{1}", "  {1}0 {0}", "{1}. {0}", "- {0}"),
        ),
        "Nouns\n" + each("{0} {1}"),
        "word count\n" + each("{0} {1}"),
        "Our counts\n\nlemma;per million\n" + each("{0};{1},5"),
    ],
)
def test_what_is_no_word_is_dropped_with_a_note(read, text):
    found = read(text)
    assert found.words == WORDS
    assert found.notes


@pytest.mark.parametrize(
    "text", [f"```text\n{LINES}```\n", "pos,word\n" + each("noun,{0}"), each(",{0},")]
)
def test_plain_layouts_need_no_note(read, text):
    assert read(text) == (WORDS, [])


@pytest.mark.parametrize(
    "words",
    [
        ["New York", "dog", "cat"],
        ["target", "word", "cat"],
        ["word order", "dog"],
        ["route 66"],
        ["route 66", "web 2.0", "dog", "cat"],
        ["step 1", "step 2", "step 3"],
        [";)", ",", "-", "a,b", "dog"],
    ],
)
@pytest.mark.parametrize("end", ["\n", "\n\n"])
def test_words_that_look_like_more_stay(read, words, end):
    assert read(end.join(words)).words == words


def test_a_first_line_that_may_be_a_title_is_pointed_out(read):
    assert 'line 1 is read as a word: "Nouns"' in read("Nouns\n" + LINES).notes[0]


def test_a_column_by_name_or_number(read):
    text = "cue,answer\n" + each("x{1},{0}")
    assert read(text, column="Answer").words == WORDS
    assert read(each("x{1},{0}"), column="2").words == WORDS
    assert read("answer\n" + LINES, column="answer").words == WORDS
    with pytest.raises(WordtraceError, match="`column:`"):
        read(text)


def test_a_published_table(shared_data):
    found = read_word_list(shared_data / "norms" / "categories-ap.csv")
    assert (len(found.words), found.words[0], found.words[-1]) == (402, "acne", "weight")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"owl\ntea\t12\n", "line 2: .* not one cell"),
        (b'owl\n"tea\ncup"\n', "line 2: .* not one cell"),
        (b"owl,noun\n", "could be in the columns 1, 2"),
        (b"owl 1\ntea 2\ncup\n", 'line 3: "cup" lacks a number'),
        (b"owl\ncaf\xe9\n", "line 2: .*`encoding:`"),
        (b"\n", "lists no words"),
    ],
)
def test_bad_word_lists(read, content, message):
    with pytest.raises(WordtraceError, match=message):
        read(content, "words.csv")
