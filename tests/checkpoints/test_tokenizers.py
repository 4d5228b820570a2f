import csv
import gzip
import json
import unicodedata
from functools import cache
from pathlib import Path

import pytest
import transformers
from support.models import random_matrix, write_run, write_tokenizer
from tokenizers import Regex, Tokenizer, models, pre_tokenizers

from wordtrace.errors import WordtraceError
from wordtrace.ingest.checkpoints.places import Place
from wordtrace.ingest.checkpoints.revisions import open_place
from wordtrace.ingest.checkpoints.speller import Speller, is_unspaced
from wordtrace.ingest.checkpoints.tokenizer import find_tokenizer

PYTHIA, GPT2 = "EleutherAI/pythia-14m", "openai-community/gpt2"
BERT, T5 = "google-bert/bert-base-uncased", "google-t5/t5-small"
WORDS = ["king", "Paris", "hyperglycemia", "New York", "café", "it's", "a", "x-ray", "410", "null"]


@cache
def published(repo):
    return find_tokenizer([open_place(repo, Path())])[0]


def made_up(model, pre_tokenizer=None, added=()):
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer = pre_tokenizer or pre_tokenizers.WhitespaceSplit()
    tokenizer.add_tokens(list(added))
    return Speller(tokenizer.to_str())


def ids(speller, words, spelling="running-text"):
    return {word: list(spelled.ids) for word, spelled in speller.spell(words, spelling).items()}


@pytest.mark.parametrize("repo", [PYTHIA, GPT2, BERT, T5])
def test_words_are_spelled_as_in_a_sentence(real_hub, repo):
    oracle = transformers.AutoTokenizer.from_pretrained(repo)
    speller = Speller(published(repo))
    running, bare = ids(speller, WORDS), ids(speller, WORDS, "bare")

    def encode(text):
        return oracle.encode(text, add_special_tokens=False)

    for word in WORDS:
        assert encode(f"We saw {word}") == encode("We saw") + running[word]
        assert encode(word) == bare[word]
    assert ("𓀀" in ids(speller, ["𓀀"])) == (repo in (PYTHIA, GPT2))
    assert ids(speller, ["", " ", "\ud800"]) == {}

    whole = speller.whole_words(None)
    assert len(whole) == len(set(whole)) > 15_000
    assert {"the", "water"} <= set(whole)
    assert not {"##ing", ".", "410", "t", *oracle.all_special_tokens} & set(whole)
    spaced = [f"see {word}" for word in whole if not is_unspaced(word)]
    encoded = oracle(spaced, add_special_tokens=False).input_ids
    assert encoded == sorted(encoded)
    assert {len(tokens) for tokens in encoded} == {2}
    assert speller.whole_words(100) == whole[:100]


@pytest.mark.parametrize(("spelling", "expected"), [("bare", 96), ("running-text", 305)])
def test_the_pairs_of_the_paper(real_hub, shared_data, spelling, expected):
    with gzip.open(shared_data / "vectors/glove.6B.50d.subset.txt.gz") as lines:
        glove = {line.split(b" ")[0].decode() for line in lines}
    with (shared_data / "benchmarks/wordsim353-combined.csv").open() as file:
        pairs = [row[:2] for row in csv.reader(file)][1:]
    spelled = ids(Speller(published(PYTHIA)), [word for pair in pairs for word in pair], spelling)
    fold = str if spelling == "bare" else str.lower
    known = {word for word, tokens in spelled.items() if len(tokens) == 1 and fold(word) in glove}
    assert sum(known.issuperset(pair) for pair in pairs) == expected


@pytest.mark.parametrize("repo", [GPT2, BERT, "google-bert/bert-base-cased"])
def test_vocabulary_files_with_added_tokens(real_hub, tmp_path, repo):
    full = Tokenizer.from_str(published(repo))
    full.model.save(str(tmp_path))
    full.add_tokens(["Zyxomab"])
    added = full.token_to_id("Zyxomab")
    (tmp_path / "added_tokens.json").write_text(json.dumps({"Zyxomab": added}))
    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"do_lower_case": repo == BERT}))
    words = [*WORDS, "Zyxomab", "take Zyxomab"]
    built = ids(Speller(find_tokenizer([Place(tmp_path)])[0]), words)
    assert built == ids(Speller(full.to_str()), words)
    assert built["Zyxomab"] == [added]
    assert built["take Zyxomab"][1:] == [added]


@pytest.mark.parametrize(
    "model",
    [
        models.BPE({"a": 0, "b": 1, "ab": 2}, [("a", "b")], dropout=0.99),
        models.WordLevel({"a": 0, "b": 1, "ab": 2}),
        models.WordPiece({"a": 0, "?": 1, "ab": 2}, unk_token="?"),
        models.Unigram([("a", -1.0), ("b", -1.0), ("ab", -1.0)]),
        models.Unigram([("a", -1.0), ("?", -1.0), ("ab", -1.0)], unk_id=1),
    ],
)
@pytest.mark.parametrize("spelling", ["running-text", "bare"])
def test_unknown_words_are_left_out(model, spelling):
    speller = made_up(model, added=["new"])
    words = ["ab", "abz", "z", "a ab", "a z", "new", "?"]
    assert ids(speller, words, spelling) == {"ab": [2], "a ab": [0, 2], "new": [3]}
    assert speller.whole_words(None) == ["a", "ab", "new"]


def test_characters_that_splitting_drops_make_a_word_unknown():
    letters = pre_tokenizers.Split(Regex("[^a-z]+"), "removed")
    assert ids(made_up(models.WordLevel({"c": 0}), letters), ["c", "c++", "4"]) == {"c": [0]}


def test_a_tokenizer_that_does_not_split_at_spaces():
    tokenizer = Tokenizer(models.WordLevel({"the": 0, "new york": 1, "?": 2}, unk_token="?"))
    assert ids(Speller(tokenizer.to_str()), ["new york", "york"]) == {"new york": [1]}


def test_a_vocabulary_of_segmented_text_keeps_its_spaces():
    pieces = [("?", 0.0), ("▁the", -1.0), ("▁语言", -1.0), ("言", -1.0)]
    speller = made_up(models.Unigram(pieces, 0), pre_tokenizers.Metaspace())
    assert ids(speller, ["语言", "山言"]) == {"语言": [2]}


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_either_normal_form_matches(form):
    words = ["über", "한국", "हिंदी"]
    vocab = {unicodedata.normalize(form, word): index for index, word in enumerate(words)}
    speller = made_up(models.WordLevel(vocab))
    assert ids(speller, words) == {word: [index] for index, word in enumerate(words)}
    assert speller.whole_words(None) == words


def test_a_runs_own_tokenizer_comes_before_its_bases(tmp_path):
    write_run(tmp_path / "run", {5: random_matrix(2)}, name="checkpoint-{}")
    places = [open_place("run", tmp_path), Place(tmp_path / "base")]
    assert find_tokenizer(places) is None
    write_tokenizer(tmp_path / "base", ["old"])
    assert find_tokenizer(places)[1] == places[1]
    write_tokenizer(tmp_path / "run", ["old", "new"])
    text, place = find_tokenizer(places)
    assert place == places[0]
    assert ids(Speller(text), ["new"]) == {"new": [1]}


@pytest.mark.parametrize("name", ["tokenizer.model", "tokenizer.json", "vocab.txt"])
def test_a_tokenizer_that_cannot_be_used(tmp_path, name):
    (tmp_path / name).write_text("{")
    with pytest.raises(WordtraceError, match="`tokenizer:`"):
        find_tokenizer([Place(tmp_path)])
