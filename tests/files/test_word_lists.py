import pytest

from wordtrace.base.words import normalize
from wordtrace.errors import WordtraceError
from wordtrace.ingest.files.words import read_word_list


def test_normalize():
    assert normalize("\xa0Cafe\u0301 noir\u200b\t") == "Café noir"


def test_word_list(tmp_path):
    path = tmp_path / "words.csv"
    text = '\ufeffnull\r\n# a comment\r\n\r\n new york ,\r\n,,\r\n"a, b"\r\n#tag\r\n1990\r\nnull'
    path.write_bytes(text.encode())
    assert read_word_list(path) == ["null", "new york", "a, b", "#tag", "1990"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"owl\ntea\t12\n", "line 2: .* not one cell"),
        (b"owl,noun\n", "line 1: .* not one cell"),
        (b"owl\ncaf\xe9\n", "line 2: .*`encoding:`"),
        (b"\n", "lists no words"),
    ],
)
def test_bad_word_lists(tmp_path, content, message):
    path = tmp_path / "words.csv"
    path.write_bytes(content)
    with pytest.raises(WordtraceError, match=message):
        read_word_list(path)
