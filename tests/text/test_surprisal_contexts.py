"""Which occurrences of a word are scored, in made-up texts."""

import gzip
import json
import tracemalloc
from collections import Counter

import numpy as np
import pytest

from wordtrace.errors import WordtraceError
from wordtrace.ingest.text import corpus, surprisal_contexts
from wordtrace.ingest.text.surprisal_contexts import Sample, sample_contexts

SEVEN = "one two three four five six seven"
RANDOM = np.random.default_rng(0)
LINES = [" ".join(f"w{i}" for i in RANDOM.zipf(1.3, RANDOM.integers(1, 30))) for _ in range(300)]
WORDS = [f"w{i}" for i in range(1, 60)]


@pytest.fixture
def sample(tmp_path):
    def sample(words, lines, **options):
        (tmp_path / "text.txt").write_text("\n".join(lines), encoding="utf-8")
        return sample_contexts(words, [tmp_path / "text.txt"], **options)

    return sample


def written(contexts):
    return [line[start:end] for line, start, end in contexts]


def test_contexts_and_counts_equal_brute_force(sample):
    found, few = sample(WORDS, LINES, per_word=10_000), sample(WORDS, LINES, per_word=5)
    for word in WORDS:
        expected = [
            (line, len(" ".join(line.split()[:at])) + 1, len(" ".join(line.split()[: at + 1])))
            for line in LINES
            for at, other in enumerate(line.split())
            if other == word and at >= 7
        ]
        assert found.contexts[word] == expected
        assert found.counts[word] == " ".join(LINES).split().count(word)
        assert len(few.contexts[word]) == min(5, len(expected))
        assert set(few.contexts[word]) <= set(expected)
    assert len({context.text for context in few.contexts["w1"]}) == 5


def test_only_the_seed_changes_a_words_contexts(sample):
    alone = sample(["w1"], LINES, per_word=5).contexts["w1"]
    assert sample(WORDS[::-1], LINES, per_word=5).contexts["w1"] == alone
    assert sample(["w1"], LINES, per_word=5, seed=1).contexts["w1"] != alone
    assert set(alone) < set(sample(["w1"], LINES, per_word=9).contexts["w1"])


def test_every_line_and_every_place_in_it_is_as_likely(sample):
    lines = [f"{SEVEN} cat cat {i}" for i in range(5)]
    drawn = Counter(
        sample(["cat"], lines, per_word=1, seed=seed).contexts["cat"][0] for seed in range(400)
    )
    assert len(drawn) == 10
    assert 20 < min(drawn.values()) <= max(drawn.values()) < 60


def test_cases_phrases_and_absent_words(sample):
    lines = [f"The {SEVEN} the catalog, The ice  cream (in May) may PARIS’s", "early words"]
    found = sample(["the", "May", "paris", "ice cream", "cat", "early"], lines)
    assert {word: written(contexts) for word, contexts in found.contexts.items()} == {
        "the": ["the"],
        "May": ["May"],
        "paris": ["PARIS"],
        "ice cream": ["ice  cream"],
        "cat": [],
        "early": [],
    }
    assert found.counts == {"the": 3, "May": 1, "paris": 1, "ice cream": 1, "cat": 0, "early": 1}
    assert Sample(*json.loads(json.dumps(found))).contexts["May"] == [[*found.contexts["May"][0]]]


def test_three_characters_of_a_script_without_spaces_count_as_a_word(sample):
    (context,) = sample(["山"], ["我" * 20 + "山山水"]).contexts["山"]
    assert context.start == 21


def test_a_file_as_windows_saves_it_gives_the_same_sample(sample, tmp_path):
    path = tmp_path / "windows.txt.gz"
    path.write_bytes(gzip.compress(" \r\n\r\n ".join(LINES).encode("utf-8-sig")))
    assert sample_contexts(WORDS, [path], per_word=3) == sample(WORDS, LINES, per_word=3)


def test_a_long_line_is_cut_between_words_wherever_the_blocks_end(sample, monkeypatch):
    monkeypatch.setattr(surprisal_contexts, "LONGEST_LINE", 200)
    lines = [" ".join(LINES), *LINES[:5]]
    found = sample(WORDS, lines)
    assert found.counts["w1"] == " ".join(lines).split().count("w1")
    assert max(len(context.text) for context in found.contexts["w1"]) <= 200
    monkeypatch.setattr(corpus, "BLOCK_CHARACTERS", 77)
    assert sample(WORDS, lines) == found


@pytest.mark.parametrize("separator", ["\n", " "])
def test_memory_does_not_grow_with_the_text(tmp_path, monkeypatch, separator):
    monkeypatch.setattr(corpus, "BLOCK_CHARACTERS", 10_000)
    peaks = []
    for repeats in (2, 12):
        (tmp_path / "text.txt").write_text(separator.join(LINES * repeats))
        tracemalloc.start()
        sample_contexts(["w5"], [tmp_path / "text.txt"], per_word=2)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]


@pytest.mark.parametrize("lines", [[], ["cat", "a cat"], [f"{SEVEN} dog"]])
def test_a_text_without_contexts_is_refused(sample, lines):
    with pytest.raises(WordtraceError, match="no tracked word comes after seven"):
        sample(["cat"], lines)
