"""Surprisal and hidden layers, recorded from inside a training loop."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from support.language import (
    assert_surprisals,
    language_model,
    shown_surprisals,
    tokenizer,
    write_text,
)
from support.studies import WORDS
from transformers import Trainer, TrainingArguments

import wordtrace

RUN = {"name": "mine", "recording": "mine"}
DEEP = RUN | {"layer": [1, 2], "contexts": {"templates": ["wab wac {}"]}}


@pytest.fixture
def lines(lab):
    lab.set(models=[RUN, DEEP], words=WORDS[:10], surprisal={"text": "text.txt"})
    return write_text(lab.root / "text.txt")


def train(folder, callbacks):
    text = torch.randint(40, (64, 8), generator=torch.Generator().manual_seed(1))
    arguments = TrainingArguments(
        folder, max_steps=5, save_strategy="no", learning_rate=0.01, report_to=[], use_cpu=True
    )
    model = language_model(hidden_dropout=0.2, attention_dropout=0.2)
    data = [{"input_ids": row, "labels": row} for row in text]
    options = {"train_dataset": data, "processing_class": tokenizer(), "callbacks": callbacks}
    Trainer(model, arguments, **options).train()
    return model.eval()


def test_the_callback_records_both_and_leaves_the_training_as_it_was(lab, lines, tmp_path):
    plain = train(tmp_path, [])
    traced = train(tmp_path, [wordtrace.TraceCallback(lab.root, "mine", steps={0, 2})])
    assert all(map(torch.equal, plain.parameters(), traced.parameters(), strict=True))
    lab.ingest().check()
    shown = shown_surprisals(lab, "mine")
    assert list(shown) == [0, 2, 5]
    assert_surprisals(shown[5], plain, lines, WORDS[:10])
    with torch.no_grad():
        states = plain(torch.tensor([[1, 2, 5]]), output_hidden_states=True).hidden_states
    for layer in (1, 2):
        found = lab.stored(f"mine-L{layer}", 5, [WORDS[5]])
        np.testing.assert_allclose(found[0], states[layer][0, -1], atol=1e-5)

    (lab.root / "text.txt").unlink()
    lab.set(surprisal=None).ingest().check()
    assert shown_surprisals(lab, "mine") == shown
    assert lab.manifest("settings")[0]["analyses"] == ["learning"]
    counts = {row["word"]: row["value"] for row in lab.manifest("norms")}
    assert counts == {word: " ".join(lines).split().count(word) for word in WORDS[:10]}


def test_a_step_that_is_recorded_again_has_its_new_surprisal(lab, lines):
    lab.set(models=[RUN])
    model = language_model().eval()
    other = deepcopy(model)
    other.get_output_embeddings().weight.data *= 2  # The input embeddings are the same.
    for each in (model, other):
        wordtrace.Recorder(lab.root, "mine", tokenizer()).record(each, 0)
    lab.ingest().check()
    assert_surprisals(shown_surprisals(lab, "mine")[0], other, lines, WORDS[:10])


def test_a_model_in_half_precision_is_recorded(lab, lines):
    model = language_model().bfloat16()
    wordtrace.Recorder(lab.root, "mine", tokenizer()).record(model, 0)
    model(torch.tensor([[1, 2]])).logits.sum().backward()
    lab.ingest().check()
    assert len(shown_surprisals(lab, "mine")[0]) == 10


def test_embeddings_alone_are_recorded_with_a_warning(lab, lines, caplog):
    embeddings = language_model().get_input_embeddings()
    with pytest.raises(wordtrace.WordtraceError, match="Hidden layers need"):
        wordtrace.Recorder(lab.root, "mine", tokenizer()).record(embeddings, 0)
    recorder = wordtrace.Recorder(lab.set(models=[RUN]).root, "mine", tokenizer())
    assert recorder.record(embeddings, 0)
    assert recorder.record(embeddings, 1)
    assert caplog.text.count("No surprisal is recorded") == 1
    lab.ingest().check()
    assert "It has no surprisal: it was recorded without" in lab.notes()
