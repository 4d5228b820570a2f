import random
import re

import pytest

from wordtrace.errors import WordtraceError
from wordtrace.ingest.text import corpus
from wordtrace.ingest.text.contexts import LEAD_IN, TEMPLATES, sentence_contexts, word_contexts


def marked(contexts):
    return [f"{text[:start]}[{text[start:end]}]{text[end:]}" for text, start, end in contexts]


@pytest.fixture
def search(tmp_path):
    def search(text, words, **options):
        path = tmp_path / "text.txt"
        path.write_text(text, encoding="utf-8")
        found = word_contexts(words, text=[path], **options)
        return {word: marked(contexts) for word, contexts in found.items()}

    return search


def test_templates():
    assert len(word_contexts(["king"])["king"]) == len(TEMPLATES)
    found = word_contexts(["{word}{}\\1"], templates=["A {} here", "The {x} {word}"])
    assert marked(*found.values()) == ["A [{word}{}\\1] here", "The {x} [{word}{}\\1]"]


@pytest.mark.parametrize("template", ["{} is here", ' "{word}" is', "no slot", "a {} and {}"])
def test_a_bad_template_gives_one_message(template):
    with pytest.raises(WordtraceError, match="`templates:`"):
        word_contexts(["king"], templates=[template])


@pytest.mark.parametrize(
    ("word", "text", "expected"),
    [
        ("king", "a walking kingdom\nthe king's men", "the [king]'s men"),
        ("can", "I can't\nI can.", "I [can]."),
        ("don't", "I don’t", "I [don’t]"),
        ("avocat", "voici l'avocat", "voici l'[avocat]"),
        ("ice cream", "an ice\ncream, ice, cream, or ice  cream", "cream, or [ice  cream]"),
        ("C++", "in C + + or C++!", "or [C++]!"),
        ("cafe\u0301", "the cafe or the café", "the [café]"),
        ("कम", "यह कमी\nयह कम", "यह [कम]"),
        ("苹果", "我吃苹果了", "我吃[苹果]了"),
        ("İzmir", "to İzmir", "to [İzmir]"),
        ("apple", "at Apple\napple pie\nan apple", "an [apple]"),
        ("Paris", "in paris", "in [paris]"),
        ("apple", "apple pie", LEAD_IN + "[apple] pie"),
    ],
)
def test_what_counts_as_an_occurrence(search, word, text, expected):
    found = search(text, [word, "absent", " "])
    assert list(found) == [word]
    assert len(found[word]) == 1
    assert found[word][0].endswith(expected)


def test_the_first_different_passages_are_taken(search):
    assert search("a x\na x\nb x\nc x", ["x"], per_word=2) == {"x": ["a [x]", "b [x]"]}


def test_contexts_depend_on_neither_other_words_nor_blocks(search, monkeypatch):
    seeded = random.Random(0)
    tokens = seeded.choices([f"w{i}" for i in range(40)] + ["W1"], k=5000)
    text = "start " + " ".join(tokens)
    words = ["w1", "W1", "w2", "w1 w2", "w1 w3", "w2 w1"]
    together = search(text, words, per_word=500)
    for word in words:
        assert len(together[word]) == len(re.findall(rf"\b{word}\b", text))
    monkeypatch.setattr(corpus, "BLOCK_CHARACTERS", 100)
    assert search(text, words, per_word=500) == together
    few = search(text, words, per_word=2)
    for word in words:
        assert search(text, [word], per_word=2)[word] == few[word] == together[word][:2]


def test_a_passage_is_short_whatever_surrounds_the_word(search):
    found = search("a" * 5000 + " king " + "b" * 5000, ["king"])
    assert len(found["king"][0]) < 700


def test_sentences_keep_their_order_and_never_start_with_the_word():
    sentences = ["Apple's shares rose.", "Apple sells an apple.", "I ate an (APPLE)."]
    assert marked(sentence_contexts("apple", sentences)) == [
        LEAD_IN + "[apple]'s shares rose.",
        "Apple sells an [apple].",
        "I ate an ( [apple]).",
    ]
    with pytest.raises(WordtraceError, match=r'"Two apples\." lacks'):
        sentence_contexts("apple", ["Two apples."])
