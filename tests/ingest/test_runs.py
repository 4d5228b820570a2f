"""Which run and step a checkpoint is, and the commands that list and free runs."""

import json
import shutil

import numpy as np
import pytest
import yaml
from support.hub import Hub
from support.models import random_matrix, write_checkpoint
from support.studies import WORDS, drifting

from wordtrace import WordtraceError
from wordtrace.commands.status import status
from wordtrace.commands.store import list_runs, prune

FEW = WORDS[:5]


def walk(steps, seed=0, start=None, pace=0.1):
    """{step: matrix}, each a small move from the last."""
    matrix = random_matrix(40, 32, seed, np.float32) if start is None else start
    moves = (pace * random_matrix(40, 32, [seed, step], np.float32) for step in steps)
    return {step: (matrix := matrix + move) for step, move in zip(steps, moves, strict=True)}


def assert_shows(lab, model, matrices, words=FEW):
    assert lab.statuses(model) == dict.fromkeys(matrices, "ok")
    for step, matrix in matrices.items():
        rows = matrix[[WORDS.index(word) for word in words]]
        np.testing.assert_array_equal(lab.stored(model, step, words), rows)


def column(lab, name):
    return [row[name] for row in lab.manifest("checkpoints")]


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with Hub() as hub:
        yield hub.use(monkeypatch, tmp_path)


@pytest.fixture
def restarted(lab):
    """A folder that held one experiment, and now holds another."""
    old, new = walk([500, 1000, 1500]), walk([400, 800, 1200], seed=1)
    lab.set(models=[lab.add_run("out", old, name="checkpoint-{}")], words=FEW).ingest()
    shutil.rmtree(lab.root / "out")
    lab.add_run("out", new, name="checkpoint-{}")
    lab.ingest()
    return old, new


def test_each_stored_run_has_a_line_that_shows_it(lab, restarted):
    old, new = restarted
    assert_shows(lab, "out", new)
    lines = yaml.safe_load(list_runs(lab.root).split("study.yml:\n")[1])
    lab.set(models=lines).ingest()
    assert_shows(lab, lines[0]["name"], new)
    assert_shows(lab, lines[1]["name"], old)


def test_prune_asks_and_frees_only_what_is_not_shown(lab, restarted):
    rows, new = lab.root / "store/rows", restarted[1]
    assert "3: 500 to 1500" in lab.command("store", "prune", input="n\n").stdout
    assert len(list(rows.iterdir())) == 6
    shutil.rmtree(lab.root / "out")
    assert "Freed" in lab.command("store", "prune", input="y\n").stdout
    assert len(list(rows.iterdir())) == 3
    assert "1500" not in list_runs(lab.root)
    lab.ingest()
    assert_shows(lab, "out", new)
    assert "nothing to free" in prune(lab.root, lambda question: True)


def test_a_pruned_run_is_read_again_when_it_comes_back(lab):
    one, other = lab.add_run("one", walk([1, 2])), lab.add_run("other", walk([1], 1))
    lab.set(models=[one], words=FEW).ingest()
    lab.set(models=[other]).ingest()
    assert "Freed" in prune(lab.root, lambda question: True)
    lab.set(models=[one]).ingest()
    assert_shows(lab, "one", walk([1, 2]))


def test_two_fine_tunes_of_one_base_without_logs_are_told_apart(lab):
    start = random_matrix(40, 32, 9, np.float32)
    write_checkpoint(lab.root / "pre", start, WORDS)
    lab.set(models=[lab.add_run("out", walk([50], 1, start)) | {"base": "pre"}], words=FEW).ingest()
    shutil.rmtree(lab.root / "out")
    lab.add_run("out", new := walk([100], 2, start, 0.14))
    lab.ingest()
    assert_shows(lab, "out", {0: start} | new)


def test_a_resumed_run_keeps_the_steps_before_the_branch(lab):
    old = walk([10, 20, 30, 40])
    lab.set(models=[lab.add_run("out", old)], words=FEW).ingest()
    shutil.rmtree(lab.root / "out/step10")
    shutil.rmtree(lab.root / "out/step40")
    lab.add_run("out", branch := walk([30], 1, old[20]))
    lab.ingest()
    assert_shows(lab, "out", {10: old[10], 20: old[20]} | branch)
    assert "4: 10 to 40" in list_runs(lab.root)


@pytest.mark.parametrize("state", [{"global_step": 1200}, None])
def test_the_final_model_never_becomes_step_0(lab, state):
    matrices = walk([0, 500, 1000, 1200])
    write_checkpoint(lab.root / "pre", matrices[0], WORDS)
    model = lab.add_run("out", {s: matrices[s] for s in (500, 1000)}, name="checkpoint-{}")
    write_checkpoint(lab.root / "out", matrices[1200], WORDS)
    if state:
        (lab.root / "out/trainer_state.json").write_text(json.dumps(state))
    else:
        del matrices[1200]
    lab.set(models=[model | {"base": "pre"}], words=FEW).ingest()
    assert_shows(lab, "out", matrices)
    for step in (500, 1000):
        shutil.rmtree(lab.root / f"out/checkpoint-{step}")
    lab.ingest()
    assert_shows(lab, "out", matrices)


@pytest.mark.parametrize("on_hub", [False, True])
def test_a_lone_model_is_called_final_and_follows_its_base(lab, hub, tmp_path, on_hub):
    matrices = walk([0, 1])
    for name, matrix in zip(("org/pre", "org/tuned"), matrices.values(), strict=True):
        folder = write_checkpoint((tmp_path if on_hub else lab.root) / name, matrix, WORDS)
        hub.repos[name] = {"main": folder}
    model = {"checkpoints": "org/tuned", "steps": "final"}
    lab.set(models=[model], words=FEW).ingest()
    assert (column(lab, "step"), column(lab, "label")) == ([0], ["final"])
    lab.set(models=[model | {"base": "org/pre"}]).ingest()
    assert_shows(lab, "tuned", matrices)
    assert column(lab, "label") == [None, "final"]


def test_tokens_seen_come_from_the_trainers_state(lab):
    model = lab.add_run("out", walk([5, 10]), name="checkpoint-{}")
    for step in (5, 10):
        state = {"global_step": step, "num_input_tokens_seen": 7 * step}
        (lab.root / f"out/checkpoint-{step}/trainer_state.json").write_text(json.dumps(state))
    lab.set(models=[model], words=FEW).ingest()
    assert column(lab, "tokens_seen") == [35, 70]


@pytest.mark.parametrize("on_hub", [False, True])
@pytest.mark.parametrize("frozen", [False, True])
def test_another_tensor_tells_copies_from_frozen_embeddings(lab, hub, tmp_path, frozen, on_hub):
    matrices, home = walk([0, 16, 128, 600, 3000]), tmp_path if on_hub else lab.root
    hub.repos["org/run"] = {
        f"step{step}": write_checkpoint(
            home / f"org/run/step{step}",
            matrices[3000] if step > 16 else matrix,
            WORDS,
            output=matrix if frozen or step <= 16 else matrices[3000],
        )
        for step, matrix in matrices.items()
    }
    lab.set(models=["org/run"], words=FEW).ingest()
    suspects = [step for step, state in lab.statuses().items() if state == "suspect"]
    assert suspects == ([] if frozen else [128, 600])


@pytest.mark.parametrize("on_hub", [False, True])
@pytest.mark.parametrize("odd", [0, 1, 3])
def test_each_checkpoint_and_base_is_read_with_its_own_tokenizer(lab, hub, tmp_path, odd, on_hub):
    matrices, home = walk([0, 1, 2, 3]), tmp_path if on_hub else lab.root
    folders = {}
    for step, matrix in matrices.items():
        order = slice(None, None, -1 if step == odd else 1)
        folder = home / (f"org/run/step{step}" if step else "org/pre")
        folders[f"step{step}"] = write_checkpoint(folder, matrix[order], WORDS[order])
    hub.repos |= {"org/pre": {"main": folders.pop("step0")}, "org/run": folders}
    lab.set(models=[{"checkpoints": "org/run", "base": "org/pre"}], words=FEW).ingest()
    assert_shows(lab, "run", matrices)


def test_a_damaged_or_deleted_source_shows_its_stored_rows_and_no_path(lab, hub):
    matrices = walk([1, 2])
    lab.add_run("runs/secret", matrices)
    whole = {"name": "whole", "checkpoints": str(lab.root / "runs/secret")}
    lab.set(models=["runs/secret", whole], words=FEW).ingest()
    (lab.root / "runs/secret/step2/model.safetensors").write_bytes(b"")
    for _ in range(2):
        lab.ingest().check()
        assert_shows(lab, "secret", matrices)
        assert_shows(lab, "whole", matrices)
        assert str(lab.root.parent) not in str([lab.manifest("models"), lab.reasons()])
        shutil.rmtree(lab.root / "runs", ignore_errors=True)
    assert not hub.log


def test_words_that_left_the_study_survive_a_copy_of_the_source(lab, no_background):
    matrices = walk([1, 2])
    lab.set(models=[lab.add_run("out", matrices)], words=WORDS[:20]).ingest()
    shutil.copytree(lab.root / "out", lab.root / "copy")
    lab.set(models=[{"name": "out", "checkpoints": "copy"}], words=FEW).ingest()
    shutil.rmtree(lab.root / "copy")
    lab.set(words=WORDS[:20]).ingest()
    assert_shows(lab, "out", matrices, WORDS[:20])


def test_an_entry_that_fails_leaves_the_others(lab):
    models = [{"name": "typo", "checkpoints": "./rnu"}, lab.add_run("run", drifting([0, 1]))]
    lab.set(models=models, pairs=[FEW[:2], FEW[1:3], FEW[2:4]], vocabulary=3, reference="typo")
    result = lab.command("run", status=1)
    assert "Left out of the study: typo: There is no folder ./rnu" in result.stderr
    assert "\nLeft out of the study: typo: " in result.stdout
    assert lab.rows("select model, step from checkpoints order by all") == [("run", 0), ("run", 1)]
    assert lab.rows("select distinct baseline from baseline_distance") == [("own_final",)]
    assert "up to date" not in status(lab.root)


def test_what_a_model_cannot_give_is_refused_before_its_download(lab, hub, tmp_path):
    folder = write_checkpoint(tmp_path / "model", random_matrix(40), WORDS)
    (folder / "config.json").write_text('{"model_type": "gpt_neox", "num_hidden_layers": 2}')
    hub.repos["org/model"] = {"main": folder}
    with pytest.raises(WordtraceError, match="has layers 0 to 2, so no layer 9"):
        lab.set(models=[{"checkpoints": "org/model", "layer": 9}], words=FEW).ingest()
    assert not [path for _, _, _, path, _ in hub.log if "safetensors" in path]


def test_a_moved_run_that_cannot_be_recognized_is_named(lab):
    matrices = walk([1, 2])
    lab.set(models=[lab.add_run("out", {1: matrices[1]})], words=FEW).ingest()
    shutil.rmtree(lab.root / "out")
    lab.set(models=[lab.add_run("moved", {2: matrices[2]}) | {"name": "out"}]).ingest()
    assert_shows(lab, "out", {2: matrices[2]})
    assert "An earlier run under this name has 1 other step, up to 1" in lab.notes()


def test_an_early_step_that_is_added_later_joins_its_run(lab):
    matrices = walk([10, 20, 30, 40])
    lab.set(models=[lab.add_run("out", {s: matrices[s] for s in (20, 40)})], words=FEW).ingest()
    lab.add_run("out", {s: matrices[s] for s in (10, 30)})
    lab.ingest()
    assert_shows(lab, "out", matrices)


def test_status_says_up_to_date_only_while_the_results_are(lab):
    matrices = walk([1, 2])
    lab.set(models=[lab.add_run("out", {1: matrices[1]})], pairs=[FEW[:2]]).build()
    assert status(lab.root).endswith("The results are up to date.")
    (own := lab.root / "models/mine.sql").parent.mkdir(exist_ok=True)
    own.write_text("select 1 as one")
    assert "own dbt files have changed" in status(lab.root)
    own.unlink()
    lab.add_run("out", {2: matrices[2]})
    assert "the study or its sources have changed" in status(lab.root)
    lab.ingest()
    assert "they predate the last ingest" in status(lab.root)


def test_a_step_that_differs_only_by_rounding_fills_its_gap(lab):
    steps = walk([10, 40])
    late, steps[30] = {20: steps[10].astype(np.float16)}, steps[10] * np.float32(1.03)
    lab.set(models=[lab.add_run("out", steps)], words=FEW).ingest()
    lab.add_run("out", late)
    lab.ingest()
    assert_shows(lab, "out", steps | late)
