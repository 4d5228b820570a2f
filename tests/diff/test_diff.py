"""`wordtrace diff` on made-up checkpoints and vector files."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose
from scipy import stats
from scipy.spatial.distance import cosine
from support.models import INPUT, random_matrix, write_checkpoint, write_run
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

import wordtrace
from wordtrace.cli.diff import diff as command
from wordtrace.commands.diff.matching import readable

WORDS = [f"w{i}" for i in range(199)]
BASE = random_matrix(200, 16, dtype=np.float32)


def tuned(matrix=BASE):
    """Every row moves a little, and the row of w7 moves next to that of w9."""
    moved = matrix + 0.1 * random_matrix(*matrix.shape, seed=1)
    moved[7] = moved[9] + 0.1
    return moved


def write_vectors(path, words, matrix):
    rows = (" ".join([word, *map(str, row)]) for word, row in zip(words, matrix, strict=False))
    path.write_text("\n".join(rows) + "\n", encoding="utf-8")
    return path


def run(*arguments):
    result = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def said(*arguments):
    return " ".join(run(*arguments).stdout.split())


@pytest.fixture
def base(tmp_path):
    return write_checkpoint(tmp_path / "base", BASE, WORDS)


def test_json_python_and_scipy_agree(base, tmp_path):
    other = write_checkpoint(tmp_path / "tuned", tuned(), WORDS)
    rows = json.loads(run(base, other, "--format", "json", "--top", 0).stdout)
    assert list(rows[0]) == ["word", "distance", "neighbor_overlap", "toward", "away"]
    assert rows[0]["word"] == "w7" and "w9" in rows[0]["toward"]
    assert rows == wordtrace.diff(base, other).select(list(rows[0])).to_pylist()
    assert rows[:20] == json.loads(run(base, other, "--format", "json").stdout)
    found = {row["word"]: row["distance"] for row in rows}
    expected = [cosine(a, b) for a, b in zip(BASE.astype(float), tuned(), strict=True)]
    assert_allclose([found[word] for word in [*WORDS, "[UNK]"]], expected, atol=1e-7)
    assert f"The typical token moved {np.median(expected):.3g}." in said(base, other)


def test_tokens_are_matched_by_their_text_and_not_their_ids(base, tmp_path):
    order = [*range(198, -1, -1), 199]
    other = write_checkpoint(tmp_path / "reversed", BASE[order], WORDS[::-1])
    assert "Nothing changed." in said(base, other)


def test_a_runs_folder_means_the_model_at_its_top_or_else_its_last_step(base, tmp_path):
    write_run(tmp_path / "run", {5: tuned(), 10: BASE}, WORDS, name="checkpoint-{}")
    assert "to run/checkpoint-10: 200 tokens" in said(base, tmp_path / "run")
    write_checkpoint(tmp_path / "run", tuned())
    assert wordtrace.diff(base, tmp_path / "run", top=1)["word"].to_pylist() == ["w7"]


def test_a_checkpoint_that_is_one_file(base, tmp_path):
    import torch

    torch.save({"model": {INPUT: torch.from_numpy(tuned())}}, tmp_path / "ckpt.pt")
    table = wordtrace.diff(base / "model.safetensors", tmp_path / "ckpt.pt", top=1)
    assert table["word"].to_pylist() == ["w7"]


def test_separate_trainings_are_rotated_and_unrelated_ones_get_no_distance(tmp_path):
    rotation = stats.ortho_group.rvs(16, random_state=0)
    a = write_vectors(tmp_path / "1900.txt", WORDS, BASE)
    b = write_vectors(tmp_path / "1990.txt", ["radio", *WORDS[1:]], tuned() @ rotation)
    first, second = wordtrace.diff(a, b, top=2).to_pylist()
    assert first["word"] == "w7" and second["distance"] < 0.05
    text = said(a, b)
    assert "1900.txt is rotated" in text and "1 word only in 1990.txt: radio" in text
    assert wordtrace.diff(a, b, align="never")["distance"][100].as_py() > 0.5

    noise = write_vectors(tmp_path / "noise.txt", WORDS, random_matrix(200, 16, seed=5))
    assert wordtrace.diff(a, noise)["distance"].null_count == 199
    assert "no rotation lines them up" in said(a, noise)


def test_a_model_against_a_file_of_another_width(base, tmp_path):
    wider = write_vectors(tmp_path / "wide.txt", WORDS, np.pad(tuned(), [(0, 0), (0, 4)]))
    (row,) = json.loads(run(base, wider, "--top", 1, "--format", "json").stdout)
    assert (row["word"], row["distance"]) == ("w7", None)
    assert "The widths differ (16 and 20)" in said(base, wider, "-o", tmp_path / "wide.svg")


@pytest.mark.parametrize("spare_rows", [0, 2])
def test_added_tokens_that_never_learned_are_named(tmp_path, spare_rows):
    start = np.vstack([BASE, random_matrix(2, 16, 3) if spare_rows else [BASE.mean(axis=0)] * 2])
    end = tuned(start)
    end[[3, 200]] = 0.97 * start[[3, 200]]
    a = write_checkpoint(tmp_path / "a", start[: 200 + spare_rows], WORDS)
    b = write_checkpoint(tmp_path / "b", end, WORDS)
    tokenizer = Tokenizer.from_file(str(b / "tokenizer.json"))
    tokenizer.add_tokens(["<tool>", "<user>"])
    tokenizer.save(str(b / "tokenizer.json"))
    text = said(a, b)
    assert "1 new token never learned: <tool> 1 other token never learned: w3" in text
    assert "2 tokens only in b: <tool> <user>" in text and "left out" not in text


def test_every_token_of_a_byte_level_tokenizer_is_covered_and_printed_safely(tmp_path):
    odd = ["king", "Ċ", "ĠĠ", "ě[2J", "Ã", "ĠcafÃ©", "Ġ</script>", "ĠâĢ®"]
    tokens = ["Ġking", *odd, *(f"Ġ{word}" for word in WORDS[:191])]
    tokenizer = Tokenizer(models.BPE({token: i for i, token in enumerate(tokens)}, []))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(), decoders.ByteLevel()
    a, b = (write_checkpoint(tmp_path / n, m) for n, m in (("a", BASE), ("b", tuned())))
    tokenizer.save(str(a / "tokenizer.json"))
    table = wordtrace.diff(a, b).to_pydict()
    words = dict(zip(table["token"], table["word"], strict=True))
    expected = ["king", "##king", "\n", "  ", "##\x1b[2J", "Ã", "café", "</script>", "\u202e"]
    assert len(words) == 200 and [words[token] for token in tokens[:9]] == expected
    page = tmp_path / "diff.html"
    text = run(a, b, "--top", 0, "-o", page).stdout
    assert all(line.isprintable() for line in text.split("\n")) and "b has no tokenizer" in text
    data = page.read_text(encoding="utf-8").rpartition("vegaEmbed(")[2]
    assert data.count("</script>") == 1 and "w9" in data and str(tmp_path) not in data


def test_tokens_that_would_read_alike_keep_their_own_text():
    assert readable(["▁###", "#", "▁a", "a"], set()) == ["▁###", "#", "a", "##a"]


def test_zero_vectors_are_named_and_left_out(tmp_path):
    early = BASE.copy()
    early[4] = 0
    a, b = (write_vectors(tmp_path / n, WORDS, m) for n, m in (("a", early), ("b", tuned())))
    text = said(a, b)
    assert "198 words compared" in text and "non-finite vector: w4" in text


def test_a_missing_tokenizer_is_asked_for(base, tmp_path):
    bare = write_checkpoint(tmp_path / "bare", tuned())
    unrelated = write_checkpoint(tmp_path / "unrelated", random_matrix(200, 16, seed=5))
    for pair in ((bare, bare), (base, unrelated)):
        with pytest.raises(wordtrace.WordtraceError, match=r"has no tokenizer.*--tokenizer"):
            wordtrace.diff(*pair)
    assert wordtrace.diff(bare, unrelated, tokenizer=base).num_rows == 200


def test_mistakes_get_one_message(base, tmp_path):
    other = write_vectors(tmp_path / "other.txt", ["cat", "dog"], BASE)
    for b, options, message in [
        (other, {}, "no word in common"),
        (tmp_path / "absent", {}, "absent"),
        (tmp_path / "typo.vec", {}, "There is no file"),
        (base, {"tensor": "nothing"}, "--tensor"),
        (base, {"top": 0}, "at least 1"),
        (base, {"align": "yes"}, "auto, always or never"),
    ]:
        with pytest.raises(wordtrace.WordtraceError, match=message) as caught:
            wordtrace.diff(base, b, **options)
        assert "study.yml" not in str(caught.value)
