"""Rows equal what transformers and peft load. The models are tiny, with random weights."""

import json
import shutil

import numpy as np
import peft
import pytest
import torch
import transformers

from wordtrace.errors import NotFoundError, WordtraceError
from wordtrace.ingest.checkpoints.places import Place
from wordtrace.ingest.checkpoints.revisions import open_place
from wordtrace.ingest.checkpoints.rows import TIED, adapter_base, read_rows
from wordtrace.ingest.recording.live import live_rows

IDS = np.array([0, 1, 2, 17, 40, 96])
SIZES = {
    "vocab_size": 97,
    "hidden_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "bos_token_id": 0,
    "eos_token_id": 0,
}


def tiny(kind, **options):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **SIZES, intermediate_size=32, **options)
    auto = "AutoModelForMaskedLM" if kind == "bert" else "AutoModelForCausalLM"
    return getattr(transformers, auto).from_config(config)


def save(model, folder, form, sharded):
    if form == "safetensors":
        model.save_pretrained(folder, max_shard_size="3KB" if sharded else "1GB")
        assert (folder / "model.safetensors.index.json").exists() == sharded
        return
    model.config.save_pretrained(folder)
    state = model.state_dict()
    if not sharded:
        torch.save(state, folder / "pytorch_model.bin")
        return
    files = {name: f"pytorch_model-{n % 3}.bin" for n, name in enumerate(state)}
    for file in set(files.values()):
        torch.save({name: state[name] for name in state if files[name] == file}, folder / file)
    index = {"metadata": {}, "weight_map": files}
    (folder / "pytorch_model.bin.index.json").write_text(json.dumps(index))


def assert_same_bits(rows, module, ids=IDS):
    weight = module.weight.detach()[ids]
    expected = (weight if weight.dtype == torch.float16 else weight.float()).numpy()
    assert rows.values.dtype == expected.dtype
    assert rows.values.shape == expected.shape
    assert rows.values.tobytes() == expected.tobytes()


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16], ids=str)
@pytest.mark.parametrize("sharded", [False, True], ids=["single", "sharded"])
@pytest.mark.parametrize("form", ["safetensors", "bin"])
@pytest.mark.parametrize("kind", ["gpt_neox", "gpt2", "llama", "bert"])
def test_rows_are_what_transformers_loads(hub, tmp_path, kind, form, sharded, dtype):
    model, folder = tiny(kind).to(dtype), tmp_path / "model"
    save(model, folder, form, sharded)
    loaded = type(model).from_pretrained(folder, dtype=dtype)
    hub.repos[f"org/{kind}"] = {"main": folder}
    modules = {"input": loaded.get_input_embeddings(), "output": loaded.get_output_embeddings()}
    for place in (Place(folder), open_place(f"org/{kind}", tmp_path)):
        for layer, module in modules.items():
            rows = read_rows(place, np.append(IDS, [97, 500]), layer=layer)
            assert rows.ids.tolist() == IDS.tolist()
            assert_same_bits(rows, module)
            assert (TIED in rows.notes) == model.config.tie_word_embeddings


@pytest.mark.parametrize("repo", ["EleutherAI/pythia-14m", "distilbert/distilgpt2"])
def test_published_rows(real_hub, tmp_path, monkeypatch, repo):
    loaded = transformers.AutoModelForCausalLM.from_pretrained(repo)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    place, ids = open_place(repo, tmp_path), np.array([0, 4351, 6963, 6964, 50256])
    assert_same_bits(read_rows(place, ids, layer="input"), loaded.get_input_embeddings(), ids)
    assert_same_bits(read_rows(place, ids, layer="output"), loaded.get_output_embeddings(), ids)


def test_a_model_without_a_head_has_no_output_embeddings(tmp_path):
    tiny("gpt_neox").gpt_neox.save_pretrained(tmp_path)
    assert read_rows(Place(tmp_path), IDS, layer="input").notes == ()
    with pytest.raises(WordtraceError, match=r"no output embeddings.*`tensor:`.*embed_in"):
        read_rows(Place(tmp_path), IDS, layer="output")


def test_a_download_loads_and_is_deleted(hub, tmp_path):
    model = tiny("llama")
    save(model, tmp_path / "model", "safetensors", sharded=True)
    save(model, tmp_path / "model", "bin", sharded=False)
    hub.repos["org/model"] = {"main": tmp_path / "model"}
    with open_place("org/model", tmp_path).local_copy(scratch=tmp_path / "scratch") as folder:
        assert not list(folder.glob("*.bin"))
        loaded = type(model).from_pretrained(folder).state_dict()
        assert all(torch.equal(loaded[name], value) for name, value in model.state_dict().items())
    assert not list((tmp_path / "scratch").iterdir())


def adapt(tmp_path, config, tied=False, vocabulary=None, **saving):
    """Save a base model and an adapter with random weights, and return the adapted model."""
    tiny("llama", tie_word_embeddings=tied).save_pretrained(tmp_path / "base")
    base = transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "base")
    if vocabulary:
        base.resize_token_embeddings(vocabulary, mean_resizing=False)
    model = peft.get_peft_model(base, config)
    for parameter in model.parameters():
        if parameter.requires_grad:
            parameter.data += 0.1 * torch.randn_like(parameter)
    model.save_pretrained(tmp_path / "adapter", **saving)
    return model.eval()


def adapted_rows(tmp_path, layer, ids=IDS):
    place = Place(tmp_path / "adapter")
    return read_rows(place, ids, layer=layer, base=adapter_base(place, tmp_path))


BOTH = ["embed_tokens", "lm_head"]
ADAPTERS = {
    "attention": {},
    "embedding": {"target_modules": ["embed_tokens"]},
    "head": {"target_modules": ["lm_head"]},
    "rslora": {"target_modules": BOTH, "use_rslora": True},
    "patterns": {
        "target_modules": BOTH,
        "rank_pattern": {"embed_tokens": 2},
        "alpha_pattern": {"embed_.*": 5, "^lm_head": 3},
    },
    "saved modules": {"modules_to_save": BOTH},
    "saved input": {"modules_to_save": ["embed_tokens"]},
    "tokens": {"trainable_token_indices": [40, 1, 5]},
    "tokens by layer": {"trainable_token_indices": {"embed_tokens": [17, 2]}},
    "kept tied": {"target_modules": ["embed_tokens"], "ensure_weight_tying": True},
    "saved and kept tied": {"modules_to_save": ["embed_tokens"], "ensure_weight_tying": True},
    "dora elsewhere": {"use_dora": True},
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("embeddings_saved", [False, True])
@pytest.mark.parametrize("tied", [False, True], ids=["untied", "tied"])
@pytest.mark.parametrize("name", ADAPTERS)
def test_adapters_apply_as_in_peft(tmp_path, name, tied, embeddings_saved):
    config = peft.LoraConfig(**{"r": 4, "target_modules": ["q_proj"], **ADAPTERS[name]})
    model = adapt(tmp_path, config, tied, save_embedding_layers=embeddings_saved)
    found = {layer: adapted_rows(tmp_path, layer).values for layer in ("input", "output")}
    with torch.no_grad():
        inputs = model.get_input_embeddings()(torch.tensor(IDS))
        outputs = model.get_output_embeddings()(torch.eye(16)).T[IDS]
    np.testing.assert_allclose(found["input"], inputs, atol=1e-6)
    np.testing.assert_allclose(found["output"], outputs, atol=1e-6)
    for layer, values in found.items():
        np.testing.assert_allclose(live_rows(model, layer, IDS)[1], values, atol=1e-7)
    with model.disable_adapter():
        plain = read_rows(Place(tmp_path / "base"), IDS, layer="input").values
        np.testing.assert_array_equal(live_rows(model, "input", IDS)[1], plain)
    if not tied:  # Merging into a tied matrix changes both layers, unlike running the adapter.
        model.merge_adapter()
        for layer, values in found.items():
            np.testing.assert_allclose(live_rows(model, layer, IDS)[1], values, atol=1e-6)
        merged = model.merge_and_unload()
        for layer, values in found.items():
            weight = getattr(merged, f"get_{layer}_embeddings")().weight.detach()
            np.testing.assert_allclose(values, weight[IDS], atol=1e-6)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("safetensors", [True, False])
def test_an_adapter_brings_its_added_tokens(tmp_path, safetensors):
    config = peft.LoraConfig(target_modules=["q_proj"], trainable_token_indices=[98])
    model = adapt(tmp_path, config, vocabulary=99, safe_serialization=safetensors)
    ids = np.array([3, 97, 98])
    expected = model.get_input_embeddings()(torch.tensor(ids)).detach()
    np.testing.assert_array_equal(adapted_rows(tmp_path, "input", ids).values, expected)


def test_a_classifiers_adapter_has_no_output_embeddings(tmp_path):
    tiny("llama").save_pretrained(tmp_path / "base")
    base = transformers.AutoModelForSequenceClassification.from_pretrained(tmp_path / "base")
    model = peft.get_peft_model(base, peft.LoraConfig(task_type="SEQ_CLS"))
    model.save_pretrained(tmp_path / "adapter")
    assert_same_bits(adapted_rows(tmp_path, "input"), model.get_input_embeddings())
    with pytest.raises(WordtraceError, match="no output embeddings"):
        adapted_rows(tmp_path, "output")
    with pytest.raises(WordtraceError, match="no output embeddings"):
        live_rows(model, "output", IDS)


def test_an_adapter_that_changes_no_embeddings_says_so(hub, tmp_path):
    adapt(tmp_path, peft.LoraConfig(target_modules=["q_proj"]))
    hub.repos["org/adapter"] = {"main": tmp_path / "adapter"}
    base = Place(tmp_path / "base")
    rows = read_rows(open_place("org/adapter", tmp_path), IDS, layer="input", base=base)
    assert "changes no input embeddings" in rows.notes[0]
    np.testing.assert_array_equal(rows.values, read_rows(base, IDS, layer="input").values)
    assert adapter_base(base, tmp_path) is None

    shutil.rmtree(tmp_path / "base")
    with pytest.raises(NotFoundError, match="`base:`"):
        adapted_rows(tmp_path, "input")
    with pytest.raises(WordtraceError, match="`base:`"):
        read_rows(Place(tmp_path / "adapter"), IDS, layer="input")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("config", "layer"),
    [
        (peft.LoraConfig(target_modules=["embed_tokens"], use_dora=True), "input"),
        (peft.LoraConfig(target_modules=["lm_head"], init_lora_weights="pissa"), "output"),
        (peft.IA3Config(target_modules=["lm_head"], feedforward_modules=[]), "output"),
        (peft.LoHaConfig(target_modules=["lm_head"]), "output"),
        (peft.OFTConfig(target_modules=["lm_head"], oft_block_size=4), "output"),
    ],
    ids=["dora", "pissa", "ia3", "loha", "oft"],
)
def test_what_cannot_be_applied_is_refused(tmp_path, config, layer):
    model = adapt(tmp_path, config, save_embedding_layers=False)
    if getattr(config, "init_lora_weights", None) == "pissa":  # In memory the base is as changed.
        expected = model.get_output_embeddings()(torch.eye(16)).detach().T[IDS]
        np.testing.assert_allclose(live_rows(model, layer, IDS)[1], expected, atol=1e-6)
    else:
        with pytest.raises(WordtraceError, match=r"Cannot apply.*merge_and_unload"):
            live_rows(model, layer, IDS)
    with pytest.raises(WordtraceError, match=r"Cannot apply.*merge_and_unload"):
        adapted_rows(tmp_path, layer)
