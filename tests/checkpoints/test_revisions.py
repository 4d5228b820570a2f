"""Steps of folders and of suites. Only the names are real."""

import json
import pickle

import pytest
import yaml
from support.models import random_matrix, write_checkpoint, write_run, write_tokenizer

from wordtrace.errors import NotFoundError, UnreachableError, WordtraceError
from wordtrace.ingest.checkpoints.revisions import list_revisions, open_place

MATRIX = random_matrix(4)
SMOL = "HuggingFaceTB/SmolLM2-{}-intermediate-checkpoints"


@pytest.fixture
def publish(hub, tmp_path):
    folder = write_checkpoint(tmp_path / "files", MATRIX)
    return lambda repo, *names: hub.repos.update({repo: dict.fromkeys(("main", *names), folder)})


def steps(*arguments, **options):
    return [revision.step for revision in list_revisions(*arguments, **options)]


@pytest.mark.parametrize(
    ("repo", "expected"),
    [
        ("EleutherAI/pythia-1.4b", {"step0": (0, 0), "step2": (2, 4_194_304)}),
        ("EleutherAI/pythia-70m-seed3", {"step512": (512, 2**30), "step1000": (1000, 2097152000)}),
        ("allenai/OLMo-2", {"stage1-step300-tokens1B": (300, 10**9)}),
        (SMOL.format("135M"), {"step-240000": (240_000, 251_658_240_000)}),
        (SMOL.format("360M"), {"step-160000": (160_000, 251_658_240_000)}),
        ("stanford-crfm/alias", {"checkpoint-90": (90, None), "checkpoint-400": (400, None)}),
        ("LLM360/Amber", {"ckpt_000": (0, None), "ckpt_359": (359, None)}),
        ("google/multiberts-seed_0-step_20k", {"main": (20_000, None)}),
        ("bigscience/bloom-560m-intermediate", {"global_step1000": (1000, None)}),
        ("babylm/entry", {"chck_9M": (9_000_000,) * 2, "chck_10M": (10_000_000,) * 2}),
        (
            "HuggingFaceTB/SmolLM3-3B-checkpoints",
            {
                "stage1-step-40000": (40_000, 94_371_840_000),
                "stage2-step-80000": (80_000, 188_743_680_000),
            },
        ),
        ("swiss-ai/Apertus", {"step50000-tokens210B": (50_000, 210 * 10**9)}),
        ("allenai/Olmo-3", {"stage1-step1000": (1000, None)}),
        ("org/plain", {"main": (0, None)}),
    ],
)
def test_suites(hub, publish, tmp_path, repo, expected):
    hub.tags = {"global_step1000"}
    publish(repo, "onnx", *reversed(expected))
    found = list_revisions(repo, tmp_path)
    assert [(r.name, (r.step, r.tokens_seen)) for r in found] == list(expected.items())
    assert {r.commit for r in found} == {r.version for r in found} == {hub.commit(repo, "main")}
    assert (hub.counts["api"], hub.counts["resolve"]) == (1, 0)
    assert set(pickle.loads(pickle.dumps(found))) == set(found)


def test_final_and_named_revisions_need_no_branch_list(hub, publish, tmp_path):
    repo = "EleutherAI/pythia-70m"
    publish(repo, "step8", "refs/pr/1")
    hub.list_branches = False
    assert steps(repo, tmp_path, final=True) == [143_000]
    assert steps(repo, tmp_path, revision="step8") == [8]
    assert steps(repo, tmp_path, revision="refs/pr/1") == [0]
    with pytest.raises(NotFoundError, match="revision step9"):
        steps(repo, tmp_path, revision="step9")
    with pytest.raises(UnreachableError, match="steps: final"):
        steps(repo, tmp_path)


@pytest.mark.parametrize(
    "groups",
    [
        [
            ["stage1-step300-tokens1B", "stage1-step1000-tokens5B"],
            ["stage2-ingredient1-step1000-tokens5B"],
            ["stage2-ingredient2-step1000-tokens5B", "stage2-ingredient2-step2000-tokens9B"],
        ],
        [["stage1-step300-tokens1B"], ["stage2-ingredient1-step1000-tokens5B"]],
        [["stage1-step1000", "stage1-step3000"], ["stage2-step2000"]],
        [["step50000-tokens210B"], ["longctx-step50"]],
        [["epoch_1", "epoch_2"]],
        [["step1", "step2"], ["step01"]],
        [["checkpoint-5"], ["step5"]],
    ],
)
def test_rival_runs_are_never_merged(publish, tmp_path, groups):
    publish("org/model", *(name for group in groups for name in group))
    with pytest.raises(WordtraceError) as caught:
        steps("org/model", tmp_path)
    offers = [yaml.safe_load(line) for line in str(caught.value).splitlines()[1:]]
    chosen = [[r.name for r in list_revisions("org/model", tmp_path, **offer)] for offer in offers]
    assert sorted(chosen) == sorted(groups)


def test_a_studys_own_pattern(tmp_path):
    write_run(tmp_path / "run", {10: MATRIX, 9: MATRIX}, name="it's [{}]")
    found = list_revisions("run", tmp_path, pattern=r"it's \[(\d+)\]")
    assert [(r.step, r.tokens_seen, r.commit) for r in found] == [(9, None, None), (10, None, None)]
    mistakes = {"(": "no regular", "it.*": "needs a group", "(it).*": "must be", "(9)": "Among"}
    for pattern, message in mistakes.items():
        with pytest.raises(WordtraceError, match=message):
            steps("run", tmp_path, pattern=pattern)


def test_a_trainers_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    run = write_checkpoint(tmp_path / "run", MATRIX)
    assert steps("~/run", tmp_path / "elsewhere") == [0]
    write_run(run, {500: MATRIX, 1000: MATRIX}, name="checkpoint-{}")
    (run / "tmp-checkpoint-1500").mkdir()
    assert steps("run", tmp_path) == [500, 1000]
    assert steps("run", tmp_path, final=True) == [1000]
    assert steps("run", tmp_path, revision="checkpoint-500") == [500]
    assert steps("run/checkpoint-500", tmp_path) == [500]
    for state, expected in [
        ({"global_step": 1000}, [500, 1000]),
        ({"global_step": 1200}, [500, 1000, 1200]),
        ({"global_step": 1200, "best_model_checkpoint": "checkpoint-500"}, [500, 1000]),
    ]:
        (run / "trainer_state.json").write_text(json.dumps(state))
        assert steps("run", tmp_path) == expected


def test_a_folders_version_follows_its_weights_and_not_its_path(tmp_path):
    write_checkpoint(tmp_path / "a", MATRIX)
    version = list_revisions("a", tmp_path)[0].version
    (tmp_path / "a").rename(tmp_path / "b")
    (tmp_path / "b" / "optimizer.bin").touch()
    assert list_revisions("b", tmp_path)[0].version == version
    write_checkpoint(tmp_path / "b", -MATRIX)
    assert list_revisions("b", tmp_path)[0].version != version


@pytest.mark.parametrize("final", [False, True])
def test_what_does_not_exist(hub, tmp_path, final):
    with pytest.raises(NotFoundError, match=r"no folder .*a/b.*no model a/b.*HF_TOKEN"):
        steps("a/b", tmp_path, final=final)
    hub.reset()
    (tmp_path / "empty").mkdir()
    (tmp_path / "file").touch()
    for source in ("./a/b", "a/b/c", "empty", "file", "x" * 300, "nul\0", "~nobody-here/x"):
        with pytest.raises(WordtraceError):
            steps(source, tmp_path, final=final)
    assert not hub.log


def test_a_path_that_cannot_be_reached_is_not_looked_up_on_the_hub(hub, tmp_path):
    (tmp_path / "runs").symlink_to("runs")  # Permissions would not stop root.
    with pytest.raises(WordtraceError, match=r"Cannot read .*runs/mine"):
        steps("runs/mine", tmp_path)
    assert not hub.log


def test_a_place_for_a_tokenizer(tmp_path):
    write_tokenizer(tmp_path / "words", ["a"])
    for source in ("words", "words/tokenizer.json"):
        assert open_place(source, tmp_path).folder == tmp_path / "words"
