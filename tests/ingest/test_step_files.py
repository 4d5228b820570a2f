"""Runs whose steps are a trainer's own files, from study.yml to stored rows."""

import json

import numpy as np
import pytest
import torch
import torch.distributed.checkpoint as dcp
from support.models import random_matrix, write_tokenizer
from support.studies import WORDS

from wordtrace import WordtraceError

START = random_matrix(40, 16, 0, np.float32)
MATRICES = {step: START + step / 100 * random_matrix(40, 16, 1, np.float32) for step in (5, 10, 20)}


def save(lab, name, step, key="iter_num"):
    path = lab.root / "out" / name
    write_tokenizer(lab.root / "out", WORDS)
    path.parent.mkdir(exist_ok=True)
    weights = {"_orig_mod.transformer.wte.weight": torch.from_numpy(MATRICES[step])}
    state = {"model": weights, key: step}
    torch.save(state, path) if path.suffix else dcp.save(state, checkpoint_id=path, no_dist=True)


def shown(lab, source="out", **settings):
    lab.set(models=[{"name": "m", "checkpoints": source, **settings}], words=WORDS[:3]).ingest()
    for step in lab.statuses():
        np.testing.assert_array_equal(lab.stored("m", step, WORDS[:3]), MATRICES[step][:3])
    return list(lab.statuses())


@pytest.mark.filterwarnings("ignore:torch.distributed is")
@pytest.mark.parametrize(
    "name",
    [
        "epoch={index}-step={step}.ckpt",
        "epoch={index}-val_loss=0.{left}-step={step}.ckpt",
        "epoch={index}.ckpt",
        "ckpt_{index}.pt",
        "step-{step:08}/lit_model.pth",
        "global_step{step}/mp_rank_00_model_states.pt",
        "step-{step}",
    ],
)
def test_steps_come_from_the_name_or_from_the_file(lab, name):
    for index, step in enumerate(MATRICES):
        save(lab, name.format(index=index, step=step, left=99 - step), step)
    save(lab, "last.ckpt", 20)
    torch.save({"tokens": torch.arange(3)}, lab.root / "out/train.pt")
    assert shown(lab) == [5, 10, 20]


@pytest.mark.parametrize("source", ["out", "out/ckpt.pt"])
def test_a_file_that_is_overwritten_adds_a_step_each_time(lab, source):
    for count, step in enumerate(MATRICES, 1):
        save(lab, "ckpt.pt", step)
        assert shown(lab, source) == [*MATRICES][:count]


def test_numbers_that_may_be_steps_need_a_pattern(lab):
    for step in MATRICES:
        save(lab, f"model_{step}.pt", step, key="other")
    with pytest.raises(WordtraceError, match=r"pattern: 'model_\(\\d\+\)\\\.pt'"):
        shown(lab)
    assert shown(lab, pattern=r"model_(\d+)\.pt") == [5, 10, 20]


@pytest.mark.parametrize(
    "files", [{"small.pt": 5, "large.pt": 10}, {"step=5.ckpt": 5, "step=5-v1.ckpt": 5}]
)
def test_files_of_two_runs_are_not_merged(lab, files):
    for name, step in files.items():
        save(lab, name, step)
    with pytest.raises(WordtraceError, match="pattern"):
        shown(lab)


def test_diff_takes_the_last_file_of_a_run(lab):
    for step in MATRICES:
        save(lab, f"step={step}.ckpt", step)
    result = lab.command("diff", "out/step=5.ckpt", "out", "--format", "json", "--top", 40)
    a, b = (m / np.linalg.norm(m, axis=1, keepdims=True) for m in (MATRICES[5], MATRICES[20]))
    distances = {row["word"]: row["distance"] for row in json.loads(result.stdout)}
    np.testing.assert_allclose([distances[w] for w in WORDS], 1 - (a * b).sum(1), atol=1e-5)
