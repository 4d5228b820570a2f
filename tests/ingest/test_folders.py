"""Ingest from local folders: what is selected, kept, audited and said."""

import shutil

import numpy as np
import pytest
from support.models import random_matrix, write_checkpoint, write_tokenizer
from support.studies import WORDS, drifting

from wordtrace import WordtraceError
from wordtrace.commands.status import status
from wordtrace.study.steps import log_spaced

PYTHIA_STEPS = [0, *(2**i for i in range(10)), *range(1000, 143_001, 1000)]


@pytest.fixture
def run(lab, no_background):
    matrices = drifting([0, 10, 20, 30])
    lab.set(models=[lab.add_run("run", matrices)], words=WORDS[:5]).ingest()
    return matrices


def test_a_word_is_its_row_and_a_phrase_the_mean_of_its_rows(lab, run):
    lab.set(words=["wab", "waa wac", "unknown"]).ingest()
    mean = run[20][[0, 2]].astype(np.float64).mean(0).astype(np.float32)
    np.testing.assert_array_equal(lab.stored("run", 20, ["wab", "waa wac"]), [run[20][1], mean])
    tokens = {row["word"]: row["tokens"] for row in lab.manifest("word_tokens")}
    assert tokens == {"wab": ["wab"], "waa wac": ["waa", "wac"], "unknown": []}


def test_output_embeddings_are_another_model_and_tying_is_said(lab, run):
    tied = lab.add_run("tied", run, tied=True)
    lab.set(models=[{"name": "out", "checkpoints": "run", "layer": "output"}, tied]).ingest()
    np.testing.assert_array_equal(lab.stored("out", 10, WORDS[:5]), -run[10][:5])
    assert "tied" in lab.notes()


def test_renaming_removing_or_mistyping_a_model_deletes_nothing(lab, run):
    other = lab.add_run("other", drifting([0]))
    assert lab.set(models=[other]).ingest().read == 1
    assert {row["model"] for row in lab.manifest("checkpoints")} == {"other"}
    with pytest.raises(WordtraceError, match="no folder"):
        lab.set(models=[{"name": "run", "checkpoints": "rnu"}]).ingest()
    assert lab.set(models=[{"name": "new name", "checkpoints": "./run/"}]).ingest().read == 0


@pytest.mark.parametrize(
    "deleted", ["run", "run/step10", "run/step30", "run/step10/model.safetensors"]
)
def test_what_was_ingested_outlives_its_source(lab, run, deleted):
    path = lab.root / deleted
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    for words in (WORDS[:5], WORDS[:2], WORDS[:7]):
        lab.set(words=words).ingest().check()
        assert lab.statuses() == dict.fromkeys(run, "ok")
        for step, matrix in run.items():
            np.testing.assert_array_equal(lab.stored("run", step, WORDS[:5]), matrix[:5])
    absent = {row["word"]: row["absent_steps"] for row in lab.manifest("word_tokens")}
    assert (absent["waa"], absent[WORDS[6]]) == (0, 4 if deleted == "run" else 1)


def test_an_overwritten_checkpoint_is_read_again(lab, run):
    write_checkpoint(lab.root / "run/step10", random_matrix(40, seed=9), WORDS)
    assert lab.ingest().read == 1
    np.testing.assert_array_equal(lab.stored("run", 10, WORDS[:5]), random_matrix(40, seed=9)[:5])


def test_a_shorter_run_in_the_same_folder_is_not_mixed_with_the_old_one(lab, run):
    shutil.rmtree(lab.root / "run")
    lab.add_run("run", drifting([0, 10], seed=5))
    lab.ingest()
    assert lab.statuses() == {0: "ok", 10: "ok"}
    assert "An earlier run in the same place has 2 other steps, up to 30" in lab.notes()


def test_touching_the_files_does_not_retire_deleted_steps(lab, run):
    shutil.rmtree(lab.root / "run/step20")
    (lab.root / "run/step0/model.safetensors").touch()
    lab.ingest()
    assert lab.statuses() == dict.fromkeys(run, "ok")


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("final", {30: "ok"}),
        ([30, 0, 15], {0: "ok", 15: "missing", 30: "ok"}),
        ({"log": 2}, {0: "ok", 30: "ok"}),
    ],
)
def test_steps_selects(lab, run, steps, expected):
    assert lab.set(models=[{"checkpoints": "run", "steps": steps}]).ingest().read == 0
    assert lab.statuses() == expected


@pytest.mark.parametrize("count", [2, 3, 20, 100, 153, 500])
def test_log_spacing_gives_that_many_steps_with_both_ends(count):
    steps = log_spaced(PYTHIA_STEPS, count)
    assert steps == sorted(set(steps))
    assert (len(steps), steps[0], steps[-1]) == (min(count, 154), 0, 143_000)
    if count == 20:
        assert max(np.diff(np.log1p(steps))) < 0.8


@pytest.mark.parametrize(
    ("pattern", "suspects"),
    [
        ("AABCD", []),
        ("ABCDD", []),
        ("DABCD", [0]),
        ("DADDD", [0, 2, 3]),
        ("ABACD", [0, 2]),
        ("ABNCD", [2]),
        ("ABCDN", [4]),
        ("ABICD", [2]),
        ("AAAAA", [0, 1, 2, 3]),
    ],
)
def test_the_audit(lab, pattern, suspects):
    matrices = {step: random_matrix(40, seed=ord(letter)) for step, letter in enumerate(pattern)}
    for step, letter in enumerate(pattern):
        matrices[step][1, 3] = {"N": np.nan, "I": np.inf}.get(letter, 1)
    lab.set(models=[lab.add_run("run", matrices)], words=WORDS[:5]).ingest()
    assert [step for step, state in lab.statuses().items() if state == "suspect"] == suspects
    assert {row["step"] for row in lab.manifest("_files")} == set(matrices) - set(suspects)
    if pattern == "AAAAA":
        assert "frozen or the files are copies" in lab.reasons()[0]


def test_a_suspect_step_is_read_from_its_other_weight_file(lab):
    import torch

    true = drifting([0, 1, 2, 3, 4])
    model = lab.add_run("run", true | {0: true[4], 3: true[4]})
    for step, matrix in ((0, true[0]), (3, true[4])):
        tensors = {"gpt_neox.embed_in.weight": torch.from_numpy(matrix)}
        torch.save(tensors, lab.root / f"run/step{step}/pytorch_model.bin")
    lab.set(models=[model], words=WORDS[:5]).ingest()
    for _ in range(2):
        assert lab.statuses() == {0: "ok", 1: "ok", 2: "ok", 3: "suspect", 4: "ok"}
        np.testing.assert_array_equal(lab.stored("run", 0, WORDS[:5]), true[0][:5])
        shutil.rmtree(lab.root / "run", ignore_errors=True)
        assert lab.ingest().read == 0


def test_damaged_and_empty_steps_are_missing_and_status_names_them(lab, run):
    (lab.root / "run/step40").mkdir()
    file = write_checkpoint(lab.root / "run/step50", run[0], WORDS) / "model.safetensors"
    file.write_bytes(file.read_bytes()[:300])
    lab.ingest()
    assert lab.statuses() == dict.fromkeys(run, "ok") | {40: "missing", 50: "missing"}
    text = status(lab.root)
    assert "step 40 is missing" in text
    assert "step 50 is missing" in text


def test_status_says_what_ingest_would_fetch_and_fetches_nothing(lab, run):
    before = {path: path.stat().st_size for path in (lab.root / "store/rows").iterdir()}
    lab.set(words=WORDS[:8])
    assert "would fetch 3 words at step 0, 10, 20, 30" in status(lab.root)
    assert before == {path: path.stat().st_size for path in (lab.root / "store/rows").iterdir()}


def test_status_tells_apart_two_entries_of_one_name(lab):
    gone = {"name": "lm", "checkpoints": "./gone"}
    lab.set(models=[gone, gone | {"layer": [1, 2]}], words=WORDS[:5])
    remarks = [line.split(": ")[0] for line in status(lab.root).splitlines() if "gone" in line]
    assert remarks == ["lm", "lm-L*"]


def test_a_fine_tune_starts_from_its_base_and_borrows_its_tokenizer(lab):
    matrices = drifting([0, 500, 1000])
    write_checkpoint(lab.root / "pre", matrices.pop(0), WORDS)
    model = lab.add_run("tuned", matrices, None, name="checkpoint-{}")
    with pytest.raises(WordtraceError, match="has no tokenizer"):
        lab.set(models=[model], words=WORDS[:5]).ingest()
    lab.set(models=[model | {"base": "pre", "tokens_per_step": 10}]).ingest()
    np.testing.assert_array_equal(lab.stored("tuned", 0, WORDS[:5]), drifting([0, 1])[0][:5])
    assert [row["tokens_seen"] for row in lab.manifest("checkpoints")] == [0, 5000, 10_000]
    assert "borrows pre's" in lab.notes()
    shutil.rmtree(lab.root / "pre")
    lab.ingest()
    assert lab.statuses() == {0: "ok", 500: "ok", 1000: "ok"}


def test_a_token_that_the_run_added_is_absent_from_its_base(lab):
    write_checkpoint(lab.root / "pre", random_matrix(39), WORDS[:39])
    models = [lab.add_run("tuned", drifting([5, 9])) | {"base": "start"}]
    lab.set(models=[*models, {"name": "start", "checkpoints": "pre"}], words=WORDS[-2:]).ingest()
    absent = [r["absent_steps"] for r in lab.manifest("word_tokens") if r["model"] == "tuned"]
    assert absent == [0, 1]


def test_vector_files_one_per_step_are_a_trajectory(lab):
    matrices = drifting([1, 2, 10])
    for step, matrix in matrices.items():
        lab.add_vectors(f"node2vec/v2-epoch{step}.8d", matrix)
    lab.set(models=[{"name": "n", "vector_files": "node2vec"}], words=["wab", "Wac"]).ingest()
    for step, matrix in matrices.items():
        np.testing.assert_array_equal(lab.stored("n", step, ["wab", "Wac"]), matrix[1:3])
    assert lab.manifest("word_tokens")[0]["tokens"] == ["wac"]


def test_ppmi_and_word2vec_are_trained_once_and_again_when_the_text_changes(lab, no_background):
    rng, text = np.random.default_rng(0), lab.root / "text.txt"
    text.write_text("\n".join(" ".join(rng.choice(WORDS, 12)) for _ in range(300)))
    lab.set(
        models=[{"name": "w2v", "word2vec": {"text": "text.txt", "width": 6, "snapshots": 4}}],
        vectors=[{"name": "ppmi", "ppmi": {"text": "text.txt", "width": 5}}],
        words=WORDS[:3],
    )
    assert "would train ppmi on text.txt" in status(lab.root)
    lab.ingest()
    steps, before = lab.statuses("w2v"), lab.stored("ppmi", 0, WORDS[:3])
    assert len(steps) >= 4
    assert before.shape == (3, 5)
    text.write_text(text.read_text()[:5000])
    lab.ingest()
    assert max(lab.statuses("w2v")) < max(steps)
    assert not np.array_equal(lab.stored("ppmi", 0, WORDS[:3]), before)
    text.unlink()
    assert lab.set(words=None, vocabulary="all").ingest().read > 0
    assert lab.stored("ppmi", 0, WORDS).shape == (40, 5)


@pytest.mark.parametrize("target", ["embed_in", "dense"])
def test_a_run_of_lora_adapters(lab, target):
    import peft
    import torch
    from transformers import GPTNeoXConfig, GPTNeoXForCausalLM

    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2}
    config = GPTNeoXConfig(vocab_size=41, num_hidden_layers=1, **sizes)
    GPTNeoXForCausalLM(config).save_pretrained(lab.root / "pre")
    write_tokenizer(lab.root / "pre", WORDS)
    base = GPTNeoXForCausalLM.from_pretrained(lab.root / "pre")
    model = peft.get_peft_model(base, peft.LoraConfig(r=2, target_modules=[target]))
    for step in (1, 2):
        for parameter in model.parameters():
            parameter.data += 0.1 * parameter.requires_grad
        model.save_pretrained(lab.root / f"lora/checkpoint-{step}")
    lab.set(models=["lora"], words=WORDS[:3]).ingest()
    expected = model.get_input_embeddings()(torch.arange(3)).detach()
    np.testing.assert_allclose(lab.stored("lora", 2, WORDS[:3]), expected, atol=1e-6)
    assert ("changes no input embeddings" in lab.notes()) == (target == "dense")
    assert lab.statuses()[1] == ("suspect" if target == "dense" else "ok")

    lab.set(models=[{"checkpoints": "lora", "base": "pre", "layer": 1}]).ingest()
    assert lab.statuses() == {0: "ok", 1: "ok", 2: "ok"}


def test_checkpoints_with_equal_sizes_and_times_are_told_apart(lab, monkeypatch):
    monkeypatch.setattr("wordtrace.ingest.checkpoints.revisions.version_of", lambda place: "same")
    matrices = drifting([0, 1, 2])
    lab.set(models=[lab.add_run("run", matrices)], words=WORDS[:2]).ingest()
    for step, matrix in matrices.items():
        np.testing.assert_array_equal(lab.stored("run", step, WORDS[:2]), matrix[:2])


def test_a_model_that_knows_no_tracked_word_says_so(lab, run):
    with pytest.raises(WordtraceError, match=r"^run: it knows none of the tracked words"):
        lab.set(words=["Hund"]).ingest()


def test_a_sense_shows_the_tokens_that_the_model_read(lab):
    from transformers import GPTNeoXConfig, GPTNeoXModel

    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2}
    model = GPTNeoXModel(GPTNeoXConfig(vocab_size=5, num_hidden_layers=1, **sizes))
    model.save_pretrained(lab.root / "m")
    write_tokenizer(lab.root / "m", ["the", "a", "apple", "Apple"])
    senses = {"apple": {"fruit": ["a apple"], "firm": ["the Apple"]}}
    lab.set(models=[{"checkpoints": "m", "layer": 0}], senses=senses).ingest()
    tokens = {row["word"]: row["tokens"] for row in lab.manifest("word_tokens")}
    assert tokens == {"apple#fruit": ["apple"], "apple#firm": ["apple"]}
    row = model.get_input_embeddings().weight[2].detach()
    np.testing.assert_allclose(lab.stored("m", 0, list(tokens)), [row, row], atol=1e-7)
