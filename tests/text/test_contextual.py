"""Contextual vectors against plain forward passes, on real models and on tiny made-up ones."""

import shutil
from pathlib import Path

import numpy as np
import peft
import pytest
import torch
import torch.distributed.checkpoint
import transformers
from huggingface_hub import snapshot_download
from safetensors.torch import load_file, save_file
from support.hub import Hub
from tokenizers import Tokenizer, models, pre_tokenizers, processors, trainers

from wordtrace.errors import WordtraceError
from wordtrace.ingest.checkpoints.places import Place
from wordtrace.ingest.checkpoints.revisions import open_place
from wordtrace.ingest.checkpoints.speller import Speller
from wordtrace.ingest.checkpoints.tokenizer import find_tokenizer
from wordtrace.ingest.text.backbone import check_hidden_layers, load_backbone
from wordtrace.ingest.text.contexts import Context, sentence_contexts, word_contexts
from wordtrace.ingest.text.contextual import read_layers

CONTEXTS = word_contexts(["king", "hyperglycemia", "ice cream", "naïve"]) | {
    "apple": sentence_contexts(
        "apple", ["Apple shares rose.", "After a long walk in the hills we ate an apple or two."]
    )
}
CAUSAL = ["gpt_neox", "gpt2", "llama", "opt", "bloom"]
MASKED = ["bert", "roberta", "albert"]


def contextual_vectors(folder, tokenizer, contexts, layers, **options):
    return read_layers(load_backbone(folder, **options), tokenizer, contexts, layers)


def word_level(*added):
    split = pre_tokenizers.Whitespace()
    words = {w for cs in CONTEXTS.values() for c in cs for w, _ in split.pre_tokenize_str(c.text)}
    tokens = ["<s>", "<pad>", "</s>", "<unk>", *sorted(words)]
    tokens += [f"unused{i}" for i in range(100 - len(tokens))] + list(added)
    tokenizer = Tokenizer(models.WordLevel({t: i for i, t in enumerate(tokens)}, "<unk>"))
    tokenizer.pre_tokenizer = split
    tokenizer.post_processor = processors.TemplateProcessing(
        "<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    return tokenizer.to_str()


TOKENIZER = word_level()


def tiny(kind, folder, auto_class=None, **settings):
    sizes = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2}
    sizes |= {"intermediate_size": 32, "vocab_size": 100, "max_position_embeddings": 32}
    config = transformers.AutoConfig.for_model(kind, **sizes | settings)
    head = "AutoModelForCausalLM" if kind in CAUSAL else "AutoModelForMaskedLM"
    torch.manual_seed(0)
    model = getattr(transformers, auto_class or head).from_config(config).eval()
    model.save_pretrained(folder)
    return model


@torch.no_grad()
def plain(model, tokenizer_json, contexts):
    """Layers × words × dimensions, from one whole sentence at a time."""
    tokenizer = Tokenizer.from_str(tokenizer_json)

    def one(text, start, end):
        encoding = tokenizer.encode(text)
        own = sorted({encoding.char_to_token(i) for i in range(start, end)} - {None})
        states = model(torch.tensor([encoding.ids]), output_hidden_states=True).hidden_states
        return torch.cat(states)[:, own[0] : own[-1] + 1].mean(1).numpy()

    return np.stack([np.mean([one(*c) for c in found], 0) for found in contexts.values()], 1)


def assert_layers(found, expected, tolerance=1e-5):
    for layer, vectors in found.items():
        assert vectors.dtype == np.float32
        largest = np.abs(expected[layer]).max()
        np.testing.assert_allclose(vectors, expected[layer], rtol=0, atol=tolerance * largest)


@pytest.mark.parametrize("name", ["EleutherAI/pythia-70m", "google-bert/bert-base-uncased"])
def test_real_models(real_hub, name):
    files = ["config.json", "tokenizer.json", "model.safetensors"]
    folder = Path(snapshot_download(name, allow_patterns=files))
    tokenizer = (folder / "tokenizer.json").read_text(encoding="utf-8")
    model = transformers.AutoModel.from_pretrained(folder, dtype="float32")
    expected = plain(model, tokenizer, CONTEXTS)
    for layers in (range(len(expected)), [3]):
        found = contextual_vectors(folder, tokenizer, CONTEXTS, layers)
        assert list(found) == list(layers)
        assert_layers(found, expected, 2e-4)


def test_a_tokenizers_dropout_is_switched_off(tmp_path):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    texts = [context.text for found in CONTEXTS.values() for context in found]
    tokenizer.train_from_iterator(texts, trainers.BpeTrainer(vocab_size=100, show_progress=False))
    model = tiny("gpt_neox", tmp_path, max_position_embeddings=128)
    expected = plain(model, tokenizer.to_str(), CONTEXTS)
    tokenizer.model.dropout = 0.5
    assert_layers(contextual_vectors(tmp_path, tokenizer.to_str(), CONTEXTS, [0, 3]), expected)


@pytest.mark.parametrize("kind", CAUSAL + MASKED)
def test_made_up_models(tmp_path, capfd, kind):
    expected = plain(tiny(kind, tmp_path), TOKENIZER, CONTEXTS)
    capfd.readouterr()
    for layers in ([0], [2, 1], [3], [0, 1, 2, 3]):
        found = contextual_vectors(tmp_path, TOKENIZER, CONTEXTS, layers)
        assert list(found) == layers
        assert_layers(found, expected)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("kind", "tokens"), [("gpt_neox", 3), ("bert", 6)])
def test_no_needless_layer_or_token_is_computed(tmp_path, kind, tokens):
    tiny(kind, tmp_path)
    model = load_backbone(tmp_path)
    blocks = model.layers if kind == "gpt_neox" else model.encoder.layer
    calls = []
    for number, block in enumerate(blocks):
        block.register_forward_hook(lambda _, a, __, n=number: calls.append((n, *a[0].shape[:2])))
    texts = [f"{first} king ate apple" for first in ("the", "ice", "for", "two", "day")]
    contexts = {"king": [Context(text, 4, 8) for text in texts]}
    contexts["first"] = [Context(text, 0, 3) for text in texts]  # These take no pass of their own.
    read_layers(model, TOKENIZER, contexts, [1])
    assert [call for call in calls if call[1] > 1] == [(0, 5, tokens)]


@pytest.mark.parametrize(("kind", "before", "after"), [("gpt2", 30, 0), ("roberta", 14, 13)])
def test_a_long_sentence_is_cut_around_the_word(tmp_path, kind, before, after):
    def around(before, after):
        return {"king": sentence_contexts("king", ["the " * before + "king" + " day" * after])}

    model = tiny(kind, tmp_path, max_position_embeddings=32)
    found = contextual_vectors(tmp_path, TOKENIZER, around(99, 99), [3])
    tokenizer = Tokenizer.from_str(TOKENIZER)
    if kind == "gpt2":
        tokenizer.post_processor = processors.TemplateProcessing(
            "<s> $A", special_tokens=[("<s>", 0)]
        )
    assert_layers(found, plain(model, tokenizer.to_str(), around(before, after)))


def adapt(model, folder, save_embeddings=False, **settings):
    adapted = peft.get_peft_model(model, peft.LoraConfig(r=2, **settings)).eval()
    for parameter in adapted.parameters():
        if parameter.requires_grad:
            torch.nn.init.normal_(parameter, std=0.2)
    adapted.save_pretrained(folder, save_embedding_layers=save_embeddings)
    return model.base_model


@pytest.mark.parametrize(
    ("kind", "auto_class", "settings"),
    [
        ("gpt_neox", None, {"task_type": "CAUSAL_LM"}),
        ("gpt2", None, {"task_type": "CAUSAL_LM", "fan_in_fan_out": True}),
        ("llama", "AutoModel", {"use_dora": True}),
        ("roberta", None, {}),
        ("bert", "AutoModelForSequenceClassification", {"task_type": "SEQ_CLS"}),
    ],
)
def test_lora(tmp_path, kind, auto_class, settings):
    model = adapt(tiny(kind, tmp_path / "base", auto_class), tmp_path / "lora", **settings)
    found = contextual_vectors(
        tmp_path / "lora", TOKENIZER, CONTEXTS, [1, 3], base=tmp_path / "base"
    )
    assert_layers(found, plain(model, TOKENIZER, CONTEXTS))
    unadapted = contextual_vectors(tmp_path / "base", TOKENIZER, CONTEXTS, [3])
    assert np.abs(found[3] - unadapted[3]).max() > 0.01


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize(
    "settings",
    [
        {"save_embeddings": True},
        {"save_embeddings": True, "target_modules": ["embed_tokens", "q_proj"]},
        {"save_embeddings": True, "trainable_token_indices": [100]},
        {"modules_to_save": ["embed_tokens", "lm_head"]},
    ],
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_lora_with_a_larger_vocabulary(tmp_path, settings, tied):
    model = tiny("llama", tmp_path / "base", tie_word_embeddings=tied)
    model.resize_token_embeddings(101, mean_resizing=False)
    model = adapt(model, tmp_path / "lora", task_type="CAUSAL_LM", **settings)
    tokenizer, contexts = word_level("wug"), word_contexts(["wug", "king"])
    found = contextual_vectors(
        tmp_path / "lora", tokenizer, contexts, [0, 3], base=tmp_path / "base"
    )
    assert_layers(found, plain(model, tokenizer, contexts))


def test_an_adapter_needs_its_own_base(tmp_path):
    adapt(tiny("llama", tmp_path / "base"), tmp_path / "lora")
    with pytest.raises(WordtraceError, match="`base:`"):
        contextual_vectors(tmp_path / "lora", TOKENIZER, CONTEXTS, [1])
    for depth in (2, 4):
        tiny("llama", tmp_path / "other", num_hidden_layers=depth)
        with pytest.raises(WordtraceError, match="does not fit"):
            contextual_vectors(tmp_path / "lora", TOKENIZER, CONTEXTS, [1], base=tmp_path / "other")


def published_tokenizer(name, files=("*token*.json", "config.json")):
    return find_tokenizer([Place(Path(snapshot_download(name, allow_patterns=list(files))))])[0]


@pytest.mark.parametrize("name", ["FacebookAI/xlm-roberta-base", "EleutherAI/pythia-14m"])
def test_layer_0_holds_the_rows_of_a_words_own_tokens(real_hub, tmp_path, name):
    """So it is the same in every sense, and for Chinese in an English template."""
    tokenizer = published_tokenizer(name)
    model = tiny("gpt_neox", tmp_path, vocab_size=250_002)
    contexts = word_contexts(["山", "语言", "ภาษา", "king"]) | {
        "苹果": sentence_contexts("苹果", ["苹果，很好吃", "我吃苹果。"]),
        "apple": sentence_contexts("apple", ["We bought Apple", 'An "apple" fell', "Apple rose"]),
    }
    spelled = Speller(tokenizer).spell(list(contexts), "running-text")
    matrix = model.get_input_embeddings().weight.detach()
    expected = np.stack([matrix[list(spelled[word].ids)].mean(0) for word in contexts])
    assert_layers(contextual_vectors(tmp_path, tokenizer, contexts, [0]), [expected])


@pytest.mark.parametrize(
    ("kind", "saved_as"),
    [("t5", "T5ForConditionalGeneration"), ("t5", "T5EncoderModel"), ("bart", "BartModel")],
)
def test_an_encoder_decoder_gives_its_encoders_layers(tmp_path, kind, saved_as):
    sizes = {"d_model": 16, "vocab_size": 100, "num_layers": 3, "encoder_layers": 3}
    sizes |= {"d_ff": 8, "encoder_ffn_dim": 8, "decoder_ffn_dim": 8, "decoder_layers": 1}
    model = getattr(transformers, saved_as)(transformers.AutoConfig.for_model(kind, **sizes))
    model.eval().save_pretrained(tmp_path)
    expected = plain(model.encoder, TOKENIZER, CONTEXTS)
    check_hidden_layers(Place(tmp_path), [0, 3])
    for layers in ([1], [0, 3]):
        assert_layers(contextual_vectors(tmp_path, TOKENIZER, CONTEXTS, layers), expected)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", ["llama", "gpt_neox", "bert"])
@pytest.mark.parametrize("form", ["compiled", "lightning", "distributed"])
def test_layers_from_a_trainers_files(tmp_path, kind, form):
    model, path = tiny(kind, tmp_path), tmp_path
    (tmp_path / "model.safetensors").unlink()
    state = model.state_dict()
    if form == "compiled":
        save_file(
            {f"_orig_mod.{n}": w.clone() for n, w in state.items()}, path / "model.safetensors"
        )
    elif form == "lightning":
        path = tmp_path / "epoch=0-step=10.ckpt"
        torch.save({"state_dict": {f"model.{n}": w for n, w in state.items()}, "x": Path()}, path)
    else:
        path = tmp_path / "step-10"
        torch.distributed.checkpoint.save({"model": state}, checkpoint_id=path)
    found = contextual_vectors(path, TOKENIZER, CONTEXTS, [1, 3])
    assert_layers(found, plain(model, TOKENIZER, CONTEXTS))


def test_a_request_is_checked_before_any_download(tmp_path, monkeypatch):
    tiny("gpt2", tmp_path / "model")
    with Hub() as served:
        hub = served.use(monkeypatch, tmp_path)
        hub.repos["org/model"] = {"main": tmp_path / "model"}
        place = open_place("org/model", tmp_path)
        check_hidden_layers(place, [0, 3])
        with pytest.raises(WordtraceError, match="layers 0 to 3, so no layer 4"):
            check_hidden_layers(place, [0, 4])
        assert "safetensors" not in str(hub.log)
    (tmp_path / "config.json").write_text('{"model_type": "mine"}')
    with pytest.raises(WordtraceError, match=r"transformers lacks \(mine\)"):
        check_hidden_layers(Place(tmp_path), [0])


def test_checkpoints_may_share_a_configuration(tmp_path):
    expected = plain(tiny("gpt2", tmp_path / "step1"), TOKENIZER, CONTEXTS)
    shutil.move(tmp_path / "step1" / "config.json", tmp_path)
    assert_layers(contextual_vectors(tmp_path / "step1", TOKENIZER, CONTEXTS, [2]), expected)


def test_bad_checkpoints_and_requests_give_one_message(tmp_path):
    folder = tmp_path / "model"

    def fails(message, contexts=CONTEXTS, layer=1):
        with pytest.raises(WordtraceError, match=message) as caught:
            contextual_vectors(folder, word_level("wug"), contexts, [layer])
        assert str(tmp_path) not in str(caught.value)

    tiny("gpt_neox", folder)
    fails("layers 0 to 3, so no layer 4", layer=4)
    fails("no embedding for token 100", word_contexts(["wug"]))
    fails("has no sentences", {"king": []})
    fails("no token for", word_contexts([" "]))
    fails("too long", word_contexts(["king " * 40]))

    path = folder / "model.safetensors"
    weights = load_file(path)
    save_file(weights | {"gpt_neox.embed_in.weight": torch.zeros(7, 16)}, path)
    fails(r"another shape.*embed_in")
    save_file({"gpt_neox.embed_in.weight": torch.zeros(100, 16)}, path)
    fails("lacks weights")
    path.write_bytes(b"cut short")
    fails("is damaged")
    (folder / "config.json").write_text('{"model_type": "x", "auto_map": {"AutoConfig": "x.X"}}')
    fails("custom code")
    (folder / "config.json").unlink()
    fails(r"no config\.json")
