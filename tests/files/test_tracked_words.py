from collections import defaultdict

import pytest

from wordtrace.errors import WordtraceError
from wordtrace.ingest.describe_tracked import add_tracked
from wordtrace.ingest.tracked import track
from wordtrace.study.loading import load_study

FILES = {
    "n.csv": "word,count,kind\nowl,3,bird\ntea,5,drink\ncup,,thing\n",
    "v.txt": "Word list\nthe\ntea\nowl\nthe\nof\n",
    "c.csv": "word,sentence1,sentence2,score\nbat,A bat flew.,He swung a bat.,1\n",
    "p.txt": "owl\ttea\nice cream\tcup\n",
    "gold.txt": "1.5\n3\n",
}


@pytest.fixture
def describe(tmp_path):
    def describe(text, layer="input"):
        for name, content in FILES.items():
            (tmp_path / name).write_text(content)
        (tmp_path / "study.yml").write_text(f"models: [{{checkpoints: m, layer: {layer}}}]\n{text}")
        study, tables = load_study(tmp_path), defaultdict(list)
        tracked = track(study, lambda limit: ["zoo", "owl", "ant"][:limit])
        add_tracked(tables, study, tracked)
        return tracked, tables

    return describe


def test_roles_and_ranks(describe):
    tracked, tables = describe("words: [owl]\nnorms: [n.csv]\nvocabulary: v.txt")
    assert tables["words"] == [
        ("cup", "norm", False, None),
        ("of", "vocabulary", False, 4),
        ("owl", "focus", True, 3),
        ("tea", "norm", False, 2),
        ("the", "vocabulary", False, 1),
    ]
    assert [note.partition(":")[0] for note in tracked.notes] == ["norm n", "v.txt"]
    _, tables = describe("words: [owl]\nvocabulary: 2")
    assert tables["words"] == [("owl", "focus", True, 2), ("zoo", "vocabulary", False, 1)]


def test_norms_and_groups(describe):
    tracked, tables = describe(
        "norms: [{name: n, path: n.csv, frequency: count}]\nwords: {a: [x, y], b: [y, z]}"
    )
    assert tables["norms"] == [
        ("n", "owl", "count", 3, None, True),
        ("n", "tea", "count", 5, None, True),
        ("n", "owl", "kind", None, "bird", False),
        ("n", "tea", "kind", None, "drink", False),
        ("n", "cup", "kind", None, "thing", False),
        ("words", "x", "group", None, "a", False),
        ("words", "z", "group", None, "b", False),
    ]
    assert '"y"' in tracked.notes[-1]


def test_words_from_a_file(describe):
    assert describe("words: n.csv")[0].own == ["owl", "tea", "cup"]
    assert describe("words: {path: n.csv, column: kind}")[0].own == ["bird", "drink", "thing"]
    assert describe("words: {path: [road, trail]}")[0].own == ["road", "trail"]
    assert describe("vocabulary: {path: n.csv, column: 3}")[0].vocabulary[0] == "bird"


def test_scores_in_a_second_file(describe):
    _, tables = describe("benchmarks: [{name: b, path: p.txt, score_file: gold.txt}]")
    assert tables["pairs"] == [("b", 1, "owl", "tea", 1.5), ("b", 2, "ice cream", "cup", 3)]


def test_words_in_context_need_a_hidden_layer(describe):
    with pytest.raises(WordtraceError, match=r'"c" rates one word in two sentences.*hidden layer'):
        describe("benchmarks: [c.csv]")
    tracked, _ = describe("benchmarks: [c.csv]\nwords: [owl]", layer=1)
    assert tracked.in_context["c"].pairs[0].span_b == (11, 14)
    assert (tracked.benchmarks, tracked.words) == ({}, ["bat", "owl"])
