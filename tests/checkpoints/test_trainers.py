"""The files of other trainers. torch and Lightning write theirs here; the rest are imitated."""

import argparse
import collections
import copy
import random
import subprocess
import sys
from pathlib import Path

import lightning
import numpy as np
import pytest
import torch
import torch.distributed.checkpoint as dcp
from support.fuzzing import mutate
from torch.distributed.checkpoint.state_dict import get_state_dict

from wordtrace.errors import WordtraceError
from wordtrace.ingest.checkpoints.places import Place
from wordtrace.ingest.checkpoints.rows import read_rows
from wordtrace.ingest.checkpoints.trainers import file_steps, weight_files
from wordtrace.ingest.checkpoints.weights import model_weights, saved_step

pytestmark = pytest.mark.filterwarnings("ignore")
IDS = np.array([0, 3, 5, 6, 10])


class Tiny(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.transformer = torch.nn.ModuleDict({"wte": torch.nn.Embedding(11, 6)})
        self.lm_head = torch.nn.Linear(6, 11, bias=False)

    def forward(self, ids):
        return torch.nn.functional.cross_entropy(self.lm_head(self.transformer.wte(ids)), ids)


def trained():
    model = Tiny()
    optimizer = torch.optim.Adam(model.parameters())
    model(torch.arange(11)).backward()
    optimizer.step()
    return model, optimizer


def assert_holds(place, model):
    for layer, module in (("input", model.transformer.wte), ("output", model.lm_head)):
        values = read_rows(place, IDS, layer=layer).values
        assert values.tobytes() == module.weight.detach()[IDS].numpy().tobytes()


def prefixed(prefix, model):
    return {prefix + name: weight for name, weight in model.state_dict().items()}


OTHER = Tiny()
ODDS = {
    "args": argparse.Namespace(out=Path("x"), kinds={1, 2}, more=frozenset("a"), dtype=torch.half),
    "random": (random.getstate(), np.random.get_state(), np.float64(1), bytearray(b"x")),
    "counts": [collections.Counter("aab"), collections.defaultdict(list), collections.deque([1])],
}
STATES = {
    "ckpt.pt": lambda m: {"model": prefixed("_orig_mod.", m), "iter_num": 7},
    "lit_model.pth": lambda m: {"model": m.state_dict(), "iter_num": 28, "step_count": 7},
    "mp_rank_00_model_states.pt": lambda m: {"module": m.state_dict(), "global_steps": 7},
    "beside.pt": lambda m: {"ema": OTHER.state_dict(), "net": m.state_dict(), "step": 7},
    "step=7-avg_loss=0.3.ckpt": lambda m: {
        "state_dict": prefixed("model_ema.", OTHER) | prefixed("model.", m),
        "global_step": 7,
    },
    "both.pth": lambda m: {
        "slow": torch.optim.swa_utils.AveragedModel(OTHER).state_dict(),
        "fast": prefixed("module.", m),
        "step": 7,
    },
}


@pytest.mark.parametrize("protocol", [2, 5])
@pytest.mark.parametrize("name", STATES)
def test_nested_state(tmp_path, name, protocol):
    model, optimizer = trained()
    state = {"optimizer": optimizer.state_dict() | OTHER.state_dict(), **ODDS} | STATES[name](model)
    torch.save(state, tmp_path / name, pickle_protocol=protocol)
    for other in ("optimizer.pt", "rng_state.pth", "zero_pp_rank_0_mp_rank_00_optim_states.pt"):
        torch.save(OTHER.state_dict(), tmp_path / other)
    for place in (Place(tmp_path), *file_steps(Place(tmp_path))):
        assert_holds(place, model)
        assert saved_step(place) == 7
        assert weight_files(place) == [tmp_path / name]


def test_two_models_in_a_file_or_folder_are_not_guessed_between(tmp_path):
    model = Tiny()
    torch.save({"a": OTHER.state_dict(), "b": model.state_dict()}, tmp_path / "one.pt")
    with pytest.raises(WordtraceError, match="several input"):
        read_rows(Place(tmp_path), IDS, layer="input")
    rows = read_rows(Place(tmp_path), IDS, layer="input", tensor="b.transformer.wte")
    np.testing.assert_array_equal(rows.values, model.transformer.wte.weight.detach()[IDS])
    torch.save({"ema": OTHER.state_dict()}, tmp_path / "two.pt")
    with pytest.raises(WordtraceError, match="several files"):
        read_rows(Place(tmp_path), IDS, layer="input")
    with pytest.raises(WordtraceError, match="no input"):
        read_rows(Place(tmp_path, file="two.pt"), IDS, layer="input")


def test_a_pickled_model_is_refused_with_the_remedy(tmp_path):
    torch.save({"model": torch.nn.Sequential(torch.nn.Embedding(3, 2))}, tmp_path / "model.pt")
    with pytest.raises(WordtraceError, match=r"pickled model.*state_dict"):
        read_rows(Place(tmp_path), IDS, layer="input")


class Lit(lightning.LightningModule):
    def __init__(self, settings):
        super().__init__()
        self.save_hyperparameters()
        self.model, self.seen = Tiny(), {}

    def training_step(self, batch):
        return self.model(batch)

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), lr=0.1)

    def on_save_checkpoint(self, checkpoint):
        self.seen[self.global_step] = copy.deepcopy(self.model)


@pytest.mark.parametrize("averaging", [False, True])
def test_lightning(tmp_path, averaging):
    callbacks = lightning.pytorch.callbacks
    saving = callbacks.ModelCheckpoint(tmp_path, save_top_k=-1, every_n_train_steps=2)
    module = Lit(ODDS["args"])
    lightning.Trainer(
        max_steps=4,
        accelerator="cpu",
        logger=False,
        enable_progress_bar=False,
        enable_model_summary=False,
        callbacks=[saving, *[callbacks.WeightAveraging()] * averaging],
    ).fit(module, torch.utils.data.DataLoader([torch.arange(11)] * 4, batch_size=None))
    places = file_steps(Place(tmp_path))
    assert [saved_step(place) for place in places] == [2, 4]
    for place in places:
        assert_holds(place, module.seen[saved_step(place)])


SHARDED = """
import sys, torch, torch.distributed as dist, torch.distributed.checkpoint as dcp
from torch.distributed.tensor import Shard, distribute_tensor, init_device_mesh
folder, rank = sys.argv[1], int(sys.argv[2])
dist.init_process_group("gloo", f"file://{folder}/meeting", rank=rank, world_size=2)
mesh, whole = init_device_mesh("cpu", (2,)), torch.load(f"{folder}/whole")
split = {n: distribute_tensor(w, mesh, [Shard(axis)]) for axis, (n, w) in enumerate(whole.items())}
dcp.save({"model": split, "step": 7}, checkpoint_id=f"{folder}/step")
dist.destroy_process_group()
"""


def test_tensors_that_two_ranks_split_by_rows_and_by_columns(tmp_path):
    model = Tiny()
    torch.save(model.state_dict(), tmp_path / "whole")
    ranks = [subprocess.Popen([sys.executable, "-c", SHARDED, tmp_path, n]) for n in "01"]
    assert [rank.wait(200) for rank in ranks] == [0, 0]
    place = Place(tmp_path / "step")
    assert len(model_weights(place).tensor("lm_head.weight").blocks) == 2
    assert_holds(place, model)
    assert (saved_step(place), len(weight_files(place))) == (7, 3)
    (tmp_path / "step" / "__1_0.distcp").unlink()
    with pytest.raises(WordtraceError, match="has no __1_0"):
        read_rows(place, IDS, layer="input")


@pytest.mark.parametrize("inner", ["", "model"])
def test_a_distributed_checkpoint_with_an_optimizer(tmp_path, inner):
    model, optimizer = trained()
    weights, moments = get_state_dict(model, optimizer)
    state = {"app": {"model": weights, "optim": moments, "ema": OTHER.state_dict()}}
    dcp.save(state, checkpoint_id=tmp_path / inner)
    assert_holds(Place(tmp_path), model)
    assert (saved_step(Place(tmp_path)), file_steps(Place(tmp_path))) == (None, [])


def test_no_torch_is_needed(tmp_path):
    torch.save({"model": OTHER.state_dict(), **ODDS}, tmp_path / "ckpt.pt")
    script = (
        "import sys, pathlib; sys.modules['torch'] = None\n"
        "from wordtrace.ingest.checkpoints.rows import Place, read_rows\n"
        "print(read_rows(Place(pathlib.Path(sys.argv[1])), [1], layer='input').values.shape)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path]).strip() == b"(1, 6)"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ("mp_rank_00/model_optim_rng.pt", "Megatron.*Convert"),
        ("zero_pp_rank_0_mp_rank_00_model_states.pt", "ZeRO-3.*zero_to_fp32"),
        ("mp_rank_00_model_states.pt mp_rank_01_model_states.pt", "model-parallel"),
        ("mp_rank_00_model_states.pt layer_00-model_00-model_states.pt", "GPT-NeoX"),
        ("consolidated.00.pth consolidated.01.pth", "split over ranks"),
        ("model_world_size_2_rank_0.pt", "each rank"),
        ("model.Q4.gguf", "GGUF.*gguf_file"),
        ("flax_model.msgpack", "Flax"),
        ("_CHECKPOINT_METADATA", "Orbax"),
        ("tf_model.h5", "TensorFlow"),
    ],
)
def test_other_formats_are_refused_by_name(tmp_path, files, message):
    for name in files.split():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        torch.save({"module": OTHER.state_dict()}, tmp_path / name)
    first = tmp_path / files.split()[0]
    for place in (Place(tmp_path), Place(first.parent, file=first.name)):
        with pytest.raises(WordtraceError, match=message):
            read_rows(place, IDS, layer="input")


@pytest.mark.parametrize("target", [".metadata", "__0_0.distcp", "ckpt.pt"])
def test_fuzzed_files_give_rows_or_a_clear_error(tmp_path, target, request, rounds=600):
    state = {"model": OTHER.state_dict(), "args": ODDS["args"], "step": 7}
    if target == "ckpt.pt":
        torch.save(state, tmp_path / target)
    else:
        dcp.save(state, checkpoint_id=tmp_path)
    request.getfixturevalue("capped")
    original, rng, refused = (tmp_path / target).read_bytes(), random.Random(0), 0
    for _ in range(rounds):
        (tmp_path / target).write_bytes(mutate(original, rng))
        try:
            saved_step(Place(tmp_path))
            rows = read_rows(Place(tmp_path), IDS, layer="input")
            assert len(rows.values) == len(rows.ids)
        except WordtraceError as error:
            assert tmp_path.name in str(error)
            refused += 1
    assert 0 < refused < rounds


def test_a_state_that_holds_itself_many_times_over(tmp_path):
    state = {"model": OTHER.state_dict()}
    bomb = state
    for _ in range(100):
        bomb = {"a": bomb, "b": bomb}
    state["bomb"] = bomb
    torch.save(state, tmp_path / "ckpt.pt")
    assert_holds(Place(tmp_path), OTHER)
