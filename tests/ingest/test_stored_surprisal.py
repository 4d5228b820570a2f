"""Surprisal from whole checkpoints into the store, against plain forward passes."""

import logging
import shutil

import peft
import pytest
import torch
import transformers
from distributed import LocalCluster
from support.hub import Hub
from support.language import assert_surprisals, load, save_run, shown_surprisals, write_text
from support.models import random_matrix
from support.studies import WORDS, drifting

from wordtrace.commands.pipeline import ingest
from wordtrace.commands.status import status
from wordtrace.commands.store import list_runs, prune
from wordtrace.errors import UnreachableError, WordtraceError
from wordtrace.ingest.sources import whole
from wordtrace.ingest.surprisal.text import SampledText

STEPS = [0, 10, 20]
RUN = {"name": "run", "checkpoints": "run"}


@pytest.fixture
def lines(lab):
    save_run(lab.root / "run", STEPS)
    lab.set(models=[RUN], words=WORDS[:10], surprisal={"text": "text.txt"})
    return write_text(lab.root / "text.txt")


@pytest.fixture
def scored(monkeypatch):
    """The words of each scoring."""
    calls, score = [], SampledText.score

    def counted(self, model, tokenizer, words):
        calls.append(list(words))
        return score(self, model, tokenizer, words)

    monkeypatch.setattr(SampledText, "score", counted)
    return calls


def test_only_new_words_and_steps_are_scored(lab, lines, scored):
    lab.set(models=[RUN | {"steps": [0, 20]}]).ingest().check()
    assert scored == [WORDS[:10]] * 2
    assert lab.manifest("settings")[0]["analyses"] == ["learning"]
    assert "would score" not in status(lab.root)
    lab.set(models=[RUN], words=WORDS[:12])
    assert "would score" in status(lab.root)
    lab.ingest().check()
    lab.ingest().check()
    assert sorted(scored[2:], key=len) == [WORDS[10:12], WORDS[10:12], WORDS[:12]]
    shown = shown_surprisals(lab, "run")
    for step in STEPS:
        assert_surprisals(shown[step], load(lab.root / f"run/step{step}"), lines, WORDS[:12])
    lab.set(surprisal=None).ingest()
    assert lab.manifest("settings")[0]["analyses"] == lab.manifest("_surprisal_files") == []


def test_it_outlives_the_text_and_the_checkpoints(lab, lines):
    lab.set(models=[RUN | {"steps": [0, 10]}]).ingest()
    (lab.root / "text.txt").unlink()
    lab.set(models=[RUN]).ingest().check()
    before = shown_surprisals(lab, "run")
    assert_surprisals(before[20], load(lab.root / "run/step20"), lines, WORDS[:10])
    shutil.rmtree(lab.root / "run")
    lab.ingest().check()
    assert shown_surprisals(lab, "run") == before
    write_text(lab.root / "text.txt")
    lab.set(words=WORDS[:12]).ingest().check()
    assert '2 words, such as "wak", lack a surprisal' in lab.notes()


def test_another_text_or_another_run_is_scored_anew_and_the_old_run_keeps_its_own(lab, lines):
    lab.ingest()
    first, (old,) = shown_surprisals(lab, "run"), (lab.root / "store/runs").iterdir()
    shutil.rmtree(lab.root / "run")
    save_run(lab.root / "run", STEPS, seed=1)
    lines = write_text(lab.root / "text.txt", seed=1)
    lab.set(models=[RUN, {"name": "old", "stored": old.stem}]).ingest().check()
    final = load(lab.root / "run/step20")
    assert_surprisals(shown_surprisals(lab, "run")[20], final, lines, WORDS[:10])
    assert shown_surprisals(lab, "old") == first
    assert "not taken in this study's contexts" in lab.notes()
    assert "3 steps" in list_runs(lab.root)

    lab.set(models=[RUN]).ingest()
    kept = shown_surprisals(lab, "run")
    assert "Freed" in prune(lab.root, lambda question: True)
    assert len(list((lab.root / "store/surprisal").iterdir())) == len(STEPS)
    assert shown_surprisals(lab, "run") == kept


def test_models_and_words_without_surprisal_are_named_and_counted(lab, lines, caplog):
    save_run(lab.root / "tagger", STEPS, kind=transformers.GPTNeoXForSequenceClassification)
    broken = save_run(lab.root / "broken", STEPS)
    for folder in broken.values():
        config = folder / "config.json"
        config.write_text(config.read_text().replace('layers": 2', 'layers": 3'))
    with (lab.root / "text.txt").open("a") as file:
        file.write(f"{WORDS[35]} waa\n{' '.join(WORDS[20:28])} strange\n")
    others = [{"name": name, "checkpoints": name} for name in ("tagger", "broken")]
    lab.set(
        models=[RUN, *others, lab.add_run("bare", drifting(STEPS))],
        vectors=[lab.add_vectors("static", random_matrix(40))],
        words=[*WORDS[:10], *WORDS[35:38], "strange"],
    )
    with caplog.at_level(logging.INFO, "wordtrace"):
        ingested = lab.ingest()
    ingested.check()
    assert not ingested.is_whole  # The one that failed to load is tried again.
    notes = {row["model"]: " ".join(row["notes"]) for row in lab.manifest("models")}
    assert "4 of 5 models have no surprisal: tagger, broken, bare, static" in caplog.text
    assert "GPTNeoXForSequenceClassification, which has no language-modelling" in notes["tagger"]
    assert "lacks weights" in notes["broken"]
    assert "holds only embeddings" in notes["bare"]
    assert "holds only vectors" in notes["static"]
    for part in (
        "4 of 14 tracked words",
        "lacks 2",
        "context for 1",
        'own for 1 (such as "strange',
    ):
        assert part in notes["run"]
    assert list(shown_surprisals(lab, "run")) == STEPS


def test_a_text_that_is_not_there_stops_before_any_model_is_read(lab, lines):
    with pytest.raises(WordtraceError, match=r'no file "other\.txt"'):
        lab.set(surprisal={"text": "other.txt"}).ingest()
    assert not (lab.root / "store/rows").exists()


def test_the_base_model_is_scored_as_step_0(lab, lines):
    (lab.root / "run/step0").rename(lab.root / "base")
    lab.set(models=[RUN | {"base": "base"}]).ingest().check()
    assert_surprisals(shown_surprisals(lab, "run")[0], load(lab.root / "base"), lines, WORDS[:10])


def test_an_adapter_is_scored_on_its_base_with_its_hidden_layers(lab, lines):
    base = lab.root / "run/step20"
    for step in (1, 2):
        settings = peft.LoraConfig(target_modules=["dense"], init_lora_weights=False)
        adapted = peft.get_peft_model(load(base), settings).eval()
        adapted.save_pretrained(lab.root / f"lora/checkpoint-{step}")
    lora = {"name": "lora", "checkpoints": "lora", "base": "run/step20"}
    lab.set(models=[lora]).ingest().check()
    assert "give it a hidden layer" in lab.notes()  # Its embeddings are frozen.
    lab.set(models=[lora, lora | {"layer": [2]}]).ingest().check()
    shown = shown_surprisals(lab, "lora-L2")
    assert list(shown) == [0, 1, 2]
    assert_surprisals(shown[0], load(base), lines, WORDS[:10])
    assert_surprisals(shown[2], adapted, lines, WORDS[:10])


def test_a_step_whose_main_weight_file_is_a_copy_is_not_scored_from_it(lab, lines):
    torch.save(load(lab.root / "run/step0").state_dict(), lab.root / "run/step0/pytorch_model.bin")
    shutil.copy(lab.root / "run/step20/model.safetensors", lab.root / "run/step0")
    lab.ingest().check()
    assert set(lab.statuses().values()) == {"ok"}
    assert list(shown_surprisals(lab, "run")) == [10, 20]
    assert "Step 0: its main weight file is not that step's" in lab.notes()


def test_a_study_without_surprisal_does_not_look_for_heads(lab, lines, monkeypatch):
    monkeypatch.setattr(whole.WholeModel, "lacks_head", None)
    lab.set(surprisal=None).ingest().check()
    assert lab.notes() == ""


def test_a_checkpoint_is_announced_downloaded_and_loaded_once(
    lab, lines, tmp_path, monkeypatch, caplog
):
    branches = save_run(tmp_path / "big", STEPS, intermediate_size=8000)
    size = sum((folder / "model.safetensors").stat().st_size for folder in branches.values())
    loads, plain_load = [], whole.load_language_model
    monkeypatch.setattr(whole, "load_backbone", None)
    monkeypatch.setattr(
        whole, "load_language_model", lambda *a, **k: loads.append(a) or plain_load(*a, **k)
    )
    entry = {"name": "run", "checkpoints": "org/model"}
    with Hub({"org/model": branches}) as hub, caplog.at_level(logging.INFO, "wordtrace"):
        hub.use(monkeypatch, tmp_path)
        lab.set(models=[entry, entry | {"layer": [1, 2]}]).ingest().check()
        assert size < hub.counts["bytes"] < 1.3 * size
        hub.reset()
        lab.ingest().check()
        assert hub.counts["cdn"] == 0
    assert len(loads) == len(STEPS)
    assert caplog.text.count("will download") == 1
    assert f"3 whole checkpoints, about {size / 1e6:.1f} MB" in caplog.text
    assert {row["model"] for row in lab.manifest("_surprisal_files")} == {"run"}
    final = load(branches["step20"])
    assert_surprisals(shown_surprisals(lab, "run")[20], final, lines, WORDS[:10])
    assert not list((lab.root / "store/scratch").glob("*"))


def test_a_lost_connection_is_a_failure_that_the_next_run_resumes(lab, lines, monkeypatch, scored):
    surprisals = whole.WholeModel.surprisals

    def unreachable(self, *arguments):
        if self.place.folder.name == "step10":
            raise UnreachableError("The line is down.")
        return surprisals(self, *arguments)

    with monkeypatch.context() as patch, pytest.raises(UnreachableError, match="line is down"):
        patch.setattr(whole.WholeModel, "surprisals", unreachable)
        lab.ingest().check()
    assert "no surprisal at 1 of 3 steps. Step 10: The line is down." in lab.notes()
    lab.ingest().check()
    assert (len(scored), lab.notes()) == (3, "")


def test_a_cluster_scores_as_the_threads_do(lab, lines, tmp_path):
    save_run(lab.root / "other", STEPS, seed=1)
    lab.set(models=[RUN, {"name": "deep", "checkpoints": "other", "layer": 1}])
    options = {"n_workers": 1, "threads_per_worker": 2, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster:
        ingest(lab.root, scheduler=cluster.scheduler_address).check()
    for model, folder in (("run", "run"), ("deep", "other")):
        for step, shown in shown_surprisals(lab, model).items():
            assert_surprisals(shown, load(lab.root / folder / f"step{step}"), lines, WORDS[:10])
        assert step == STEPS[-1]
