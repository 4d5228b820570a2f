"""Tracing a run from inside its training loop."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from support.models import write_tokenizer
from support.studies import WORDS
from transformers import (
    LlamaConfig,
    LlamaForCausalLM,
    PreTrainedTokenizerFast,
    Trainer,
    TrainerCallback,
    TrainingArguments,
)

import wordtrace

STEPS = [*range(9), 10, 12, 14, 16, 20, 21]


@pytest.fixture
def tokenizer(lab):
    write_tokenizer(lab.root, WORDS)
    lab.set(models=[{"name": "mine", "recording": "mine"}], pairs=[WORDS[:2], WORDS[2:4]])
    return PreTrainedTokenizerFast(
        tokenizer_file=str(lab.root / "tokenizer.json"), pad_token="[UNK]"
    )


def tiny_model():
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    return LlamaForCausalLM(
        LlamaConfig(vocab_size=41, num_hidden_layers=1, attention_dropout=0.1, **sizes)
    )


def train(folder, tokenizer, callbacks, resume=None):
    text = torch.randint(40, (64, 8), generator=torch.Generator().manual_seed(1))
    arguments = TrainingArguments(
        folder, max_steps=21, save_steps=9, learning_rate=0.01, report_to=[], use_cpu=True
    )
    data = [{"input_ids": row, "labels": row} for row in text]
    model = tiny_model()
    trainer = Trainer(
        model, arguments, train_dataset=data, processing_class=tokenizer, callbacks=callbacks
    )
    trainer.train(resume)
    return model


class At(TrainerCallback):
    def __init__(self, step, action):
        self.step, self.action = step, action

    def on_step_end(self, args, state, control, **_):
        if state.global_step == self.step:
            self.action()


def crash():
    raise MemoryError


def test_a_trainer_run_is_recorded_unchanged_through_a_crash(lab, tokenizer, tmp_path):
    plain = train(tmp_path / "plain", tokenizer, [])
    callbacks = [wordtrace.TraceCallback(lab.root, "mine"), At(4, lab.build), At(15, crash)]
    with pytest.raises(MemoryError):
        train(tmp_path / "traced", tokenizer, callbacks)
    assert lab.rows("select list(step order by step) from checkpoints") == [([0, 1, 2, 3, 4],)]
    callbacks = [wordtrace.TraceCallback(lab.root, "mine")]
    traced = train(tmp_path / "traced", tokenizer, callbacks, resume=True)
    assert all(map(torch.equal, plain.parameters(), traced.parameters(), strict=True))

    saved = {"name": "saved", "checkpoints": str(tmp_path / "plain")}
    lab.set(models=[*lab.settings["models"], saved]).ingest()
    assert lab.statuses("mine") == dict.fromkeys(sorted({*STEPS}), "ok")
    np.testing.assert_array_equal(
        lab.stored("mine", 21, WORDS[:4]), lab.stored("saved", 21, WORDS[:4])
    )


def test_the_last_step_of_a_run_that_stops_early_is_recorded(lab, tokenizer, tmp_path):
    class Stop(TrainerCallback):
        def on_evaluate(self, args, state, control, model, **_):
            self.rows = model.get_input_embeddings().weight[:4].detach().clone()
            control.should_training_stop = state.global_step == 38

    data = [{"input_ids": row, "labels": row} for row in torch.randint(40, (19, 4))]
    arguments = TrainingArguments(
        tmp_path / "out",
        num_train_epochs=5,
        per_device_train_batch_size=1,
        eval_strategy="epoch",
        save_strategy="no",
        report_to=[],
        use_cpu=True,
    )
    callbacks = [wordtrace.TraceCallback(lab.root, "mine", tokenizer), stop := Stop()]
    options = {"train_dataset": data, "eval_dataset": data[:1], "callbacks": callbacks}
    Trainer(tiny_model(), arguments, **options).train()
    lab.ingest()
    assert list(lab.statuses())[-2:] == [32, 38]
    np.testing.assert_array_equal(lab.stored("mine", 38, WORDS[:4]), stop.rows)


def test_a_plain_loop_records_a_module_and_a_restart_begins_a_new_run(lab, tokenizer):
    for seed, last in ((0, 6), (1, 3)):
        torch.manual_seed(seed)
        embedding = torch.nn.Embedding(41, 4, dtype=torch.bfloat16)
        recorder = wordtrace.Recorder(lab.root, "mine", tokenizer, steps=range(0, 100, 3))
        for step in range(last + 1):
            embedding.weight.data += 1
            assert recorder.record(embedding, step, tokens_seen=step * 8) == (step % 3 == 0)
    lab.ingest()
    assert lab.statuses() == {0: "ok", 3: "ok"}
    expected = embedding.weight.detach().float()[:4]
    np.testing.assert_array_equal(lab.stored("mine", 3, WORDS[:4]), expected)
    assert lab.manifest("checkpoints")[1]["tokens_seen"] == 24


@pytest.mark.parametrize(
    "options",
    [
        {"target_modules": ["embed_tokens"], "init_lora_weights": False},
        {"target_modules": ["q_proj"], "modules_to_save": ["embed_tokens"]},
        {"target_modules": ["q_proj"], "trainable_token_indices": {"embed_tokens": [1, 2]}},
    ],
)
def test_what_an_adapter_changes_is_recorded(lab, tokenizer, options):
    import peft

    model = peft.get_peft_model(tiny_model(), peft.LoraConfig(r=2, **options))
    for parameter in model.parameters():
        parameter.data += parameter.requires_grad
    wordtrace.Recorder(lab.root, "mine", tokenizer).record(model, 0)
    lab.ingest()
    expected = model.get_input_embeddings()(torch.arange(4)).detach()
    np.testing.assert_allclose(lab.stored("mine", 0, WORDS[:4]), expected, atol=1e-5)


RANK = """
import sys, torch, tokenizers, wordtrace
root, rank = sys.argv[1], int(sys.argv[2])
torch.distributed.init_process_group("gloo", f"file://{root}/meet", rank=rank, world_size=2)
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Embedding(41, 4))
tokenizer = tokenizers.Tokenizer.from_file(f"{root}/tokenizer.json")
print(wordtrace.Recorder(root, "mine", tokenizer).record(model, 0))
torch.distributed.destroy_process_group()
"""


def test_one_process_writes_under_distributed_training(lab, tokenizer, monkeypatch):
    if sys.platform == "linux":
        monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    command = [sys.executable, "-c", RANK, lab.root]
    ranks = [subprocess.Popen([*command, rank], stdout=subprocess.PIPE, text=True) for rank in "01"]
    assert [rank.communicate(timeout=120)[0].split()[-1] for rank in ranks] == ["True", "False"]
    assert len(list((lab.root / "store" / "rows").iterdir())) == 1


def test_mistakes_are_named_before_training_starts(lab, tokenizer):
    with pytest.raises(wordtrace.WordtraceError, match='recording: "other"'):
        wordtrace.Recorder(lab.root, "other", tokenizer)
    with pytest.raises(wordtrace.WordtraceError, match="needs `tokenizer`"):
        wordtrace.Recorder(lab.root, "mine", None)
    with pytest.raises(wordtrace.WordtraceError, match="Nothing is recorded"):
        lab.ingest()
