"""Surprisal against plain forward passes and minicons, on real models and tiny made-up ones."""

import json
from pathlib import Path

import numpy as np
import peft
import pytest
import torch
import transformers
from accelerate.utils import convert_outputs_to_fp32
from huggingface_hub import snapshot_download
from minicons import scorer
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from wordtrace.errors import WordtraceError
from wordtrace.ingest.text.backbone import load_backbone
from wordtrace.ingest.text.contexts import Context
from wordtrace.ingest.text.contextual import read_layers
from wordtrace.ingest.text.surprisal import word_surprisals
from wordtrace.ingest.text.surprisal_model import lacks_head, load_language_model

LINES = [
    "After a long walk in the hills the king ate ice cream with the queen .",
    "The doctor said that the old man had hyperglycemia , and told the king .",
    "On the wall of the shop someone wrote 山 beside a naïve picture of ice cream .",
]
WORDS = ["king", "queen", "ice cream", "hyperglycemia", "naïve", "山"]
CONTEXTS = {
    word: [Context(line, line.index(word), line.index(word) + len(word)) for line in found]
    for word in WORDS
    if (found := [line for line in LINES if word in line])
}
CAUSAL = {
    "gpt_neox": {},
    "gpt2": {},
    "opt": {"word_embed_proj_dim": 8, "ffn_dim": 32},
    "gemma2": {"final_logit_softcapping": 0.5, "num_key_value_heads": 2, "head_dim": 8},
    "cohere": {"logit_scale": 3.0},
    "granite": {"logits_scaling": 4.0},
    "mamba": {},
}
MASKED = ["bert", "roberta", "albert", "distilbert", "electra", "mobilebert", "deberta-v2"]


def word_level(mask="<mask>", split=None):
    tokens = ["<s>", "<pad>", "</s>", "<unk>", mask, *sorted(set(" ".join(LINES).split()))]
    tokenizer = Tokenizer(models.WordLevel({t: i for i, t in enumerate(tokens)}, "<unk>"))
    tokenizer.pre_tokenizer = split or pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing(
        "<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    return tokenizer.to_str()


TOKENIZER = word_level()


def tiny(kind, auto_class=None, **settings):
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "vocab_size": 64}
    sizes |= {"intermediate_size": 32, "max_position_embeddings": 32, "initializer_range": 0.3}
    if kind == "mobilebert":
        sizes |= {"embedding_size": 8, "intra_bottleneck_size": 8}
    config = transformers.AutoConfig.for_model(kind, **sizes | CAUSAL.get(kind, {}) | settings)
    head = "AutoModelForCausalLM" if kind in CAUSAL else "AutoModelForMaskedLM"
    torch.manual_seed(0)
    return getattr(transformers, auto_class or head).from_config(config).eval()


@torch.no_grad()
def plain(model, tokenizer_json=TOKENIZER, mask=None, crop=lambda ids, own: (ids, own)):
    """One whole line at a time. A word's tokens are those that it adds to the text before it."""
    tokenizer = Tokenizer.from_str(tokenizer_json)

    def bits(line, start, end):
        encoding = tokenizer.encode(line)
        a, b = (
            len(tokenizer.encode(line[:at], add_special_tokens=False)) for at in (start - 1, end)
        )
        ids, own = crop(encoding.ids, np.arange(a, b) + encoding.special_tokens_mask.index(0))
        seen = [mask if mask and at in own else token for at, token in enumerate(ids)]
        scores = model(torch.tensor([seen])).logits[0].double().log_softmax(-1)
        return -sum(scores[at if mask else at - 1, ids[at]].item() for at in own) / np.log(2)

    return [np.mean([bits(*context) for context in found]) for found in CONTEXTS.values()]


def ours(model, tokenizer=TOKENIZER):
    return word_surprisals(model, tokenizer, CONTEXTS).surprisal


def real(name):
    files = ["config.json", "tokenizer*.json", "model.safetensors"]
    folder = Path(snapshot_download(name, allow_patterns=files))
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    return load_language_model(folder), tokenizer, tokenizer.backend_tokenizer.to_str()


@pytest.mark.parametrize("name", ["EleutherAI/pythia-70m", "distilbert/distilgpt2"])
def test_real_causal_models_equal_a_forward_pass_and_minicons(real_hub, name):
    model, tokenizer, description = real(name)
    found = ours(model, description)
    assert found == pytest.approx(plain(model, description), abs=0.02)
    peer = scorer.IncrementalLMScorer(model, tokenizer=tokenizer)
    for bits, (word, contexts) in zip(found, CONTEXTS.items(), strict=True):
        before = [line[: start - 1] for line, start, _ in contexts]
        scores = peer.conditional_score(
            before, [word] * len(before), reduction=lambda x: -x.sum().item(), base_two=True
        )
        assert bits == pytest.approx(np.mean(scores), abs=0.02)


def test_bert_equals_a_forward_pass_and_minicons(real_hub):
    model, tokenizer, description = real("google-bert/bert-base-uncased")
    found = dict(zip(WORDS, ours(model, description), strict=True))
    expected = plain(model, description, tokenizer.mask_token_id)
    assert list(found.values()) == pytest.approx(expected, abs=0.02)
    tokenizer.batch_encode_plus = tokenizer.__call__  # minicons uses transformers 4's name
    peer = scorer.MaskedLMScorer(model, tokenizer=tokenizer)
    lines = [dict(s) for s in peer.token_score(LINES[:2], surprisal=True, base_two=True)]
    assert found["king"] == pytest.approx(np.mean([line["king"] for line in lines]), abs=0.02)
    assert found["queen"] == pytest.approx(lines[0]["queen"], abs=0.02)


@pytest.mark.parametrize("kind", [*CAUSAL, *MASKED])
def test_every_kind_of_head_equals_a_forward_pass_once_saved_and_loaded(kind, tmp_path):
    model = tiny(kind)
    model.save_pretrained(tmp_path)
    assert problem(tmp_path) is None
    found = word_surprisals(load_language_model(tmp_path), TOKENIZER, CONTEXTS)
    expected = plain(model, mask=4 if kind in MASKED else None)
    assert found.surprisal == pytest.approx(expected, rel=1e-4)
    assert list(found.n_contexts) == [2, 1, 2, 1, 1, 1]
    assert list(found.chance) == [6, 6, 12, 6, 6, 6]


def test_a_line_takes_one_causal_pass_and_only_scored_positions_reach_the_head():
    model, lines, scores = tiny("gpt_neox"), [], []
    model.get_input_embeddings().register_forward_hook(lambda _, i, o: lines.append(len(o)))
    model.get_output_embeddings().register_forward_hook(lambda _, i, o: scores.append(o.shape[1]))
    ours(model)
    assert (sum(lines[2:]), sum(scores[2:])) == (3, 10)  # after two trial passes


def test_a_line_longer_than_the_window_keeps_the_nearest_tokens_and_the_special_ones():
    def last_ten(ids, own):
        cut = max(own[-1] + 1 - 10, 0)
        return [ids[0], *ids[1 + cut : own[-1] + 1]], own - cut

    def nearest_ten(ids, own):
        inner = sorted(range(1, len(ids) - 1), key=lambda at: np.abs(own - at).min())[:8]
        return [ids[0], *ids[min(inner) : max(inner) + 1], ids[-1]], own - min(inner) + 1

    model = tiny("gpt2", max_position_embeddings=10)
    assert ours(model) == pytest.approx(plain(model, crop=last_ten), abs=1e-4)
    model = tiny("roberta", max_position_embeddings=12)
    assert ours(model) == pytest.approx(plain(model, mask=4, crop=nearest_ten), abs=1e-4)


def test_words_without_contexts_or_tokens_of_their_own_are_counted_out():
    contexts = {"none": [], "odd": [["the odd man", 4, 7]], "que": [["the queen .", 4, 7]]}
    contexts["king"] = [["the king .", 4, 8], ["the king.", 4, 8]]
    tokenizer = word_level(split=pre_tokenizers.WhitespaceSplit())
    found = word_surprisals(tiny("gpt2"), tokenizer, contexts)
    assert list(found.n_contexts) == [0, 0, 0, 1]
    assert np.isnan([found.surprisal, found.chance]).tolist() == [[True, True, True, False]] * 2


@pytest.mark.parametrize("kind", ["gpt2", "bert"])
def test_scoring_in_mid_training_changes_nothing(kind):
    def train(scoring):
        model, found = tiny(kind).train(), []
        model.get_input_embeddings().eval()
        modes = [module.training for module in model.modules()]
        optimizer = torch.optim.AdamW(model.parameters())
        for _ in range(3):
            ids = torch.randint(64, (2, 8))
            with torch.autocast("cpu"):
                loss = model(ids, labels=ids).loss
                found += [ours(model)] if scoring else []
            loss.backward()
            found += [ours(model)] if scoring else []
            optimizer.step()
        assert modes == [module.training for module in model.modules()]
        return list(model.parameters()), found

    (weights, found), (undisturbed, _) = train(True), train(False)
    assert all(map(torch.equal, weights, undisturbed, strict=True))
    assert list(found[0]) == list(ours(tiny(kind)))


def test_wrappers_and_accelerates_autocast_are_passed_by():
    model = tiny("gpt2")
    expected = list(ours(model))
    assert list(ours(torch.compile(model, backend=lambda *_: pytest.fail("compiled")))) == expected
    model._original_forward = model.forward
    model.forward = convert_outputs_to_fp32(torch.autocast("cpu")(model.forward))
    assert list(ours(torch.nn.DataParallel(model))) == expected


def adapter(model, folder, **settings):
    config = peft.LoraConfig(target_modules=["dense"], init_lora_weights=False, **settings)
    adapted = peft.get_peft_model(model, config).eval()
    adapted.save_pretrained(folder, save_embedding_layers=False)
    return adapted


@pytest.mark.parametrize("kind", ["gpt_neox", "bert"])
def test_an_adapter_is_loaded_once_for_surprisal_and_hidden_layers(kind, tmp_path):
    tiny(kind).save_pretrained(tmp_path / "base")
    live = adapter(tiny(kind), tmp_path / "lora")
    model = load_language_model(tmp_path / "lora", tmp_path / "base")
    expected = plain(live, mask=4 if kind in MASKED else None)
    assert ours(model) == pytest.approx(expected, abs=1e-4)
    assert ours(live) == pytest.approx(expected, abs=1e-4)
    backbone = load_backbone(tmp_path / "lora", tmp_path / "base")
    layers = [read_layers(m, TOKENIZER, CONTEXTS, [2])[2] for m in (model.base_model, backbone)]
    assert np.array_equal(*layers)


def test_a_trainers_single_file_is_loaded_with_its_head(tmp_path):
    model = tiny("gpt_neox")
    model.config.save_pretrained(tmp_path)
    weights = {f"_orig_mod.{key}": value for key, value in model.state_dict().items()}
    torch.save({"model": weights}, tmp_path / "ckpt.pt")
    assert ours(load_language_model(tmp_path / "ckpt.pt")) == pytest.approx(plain(model), abs=1e-4)


def problem(folder):
    config = json.loads((folder / "config.json").read_text())
    return lacks_head(config, load_file(folder / "model.safetensors"))


@pytest.mark.parametrize("kind", ["gpt_neox", "gpt2", "bert"])
@pytest.mark.parametrize("auto_class", ["AutoModel", "AutoModelForSequenceClassification"])
def test_a_model_without_a_head_is_refused(kind, auto_class, tmp_path):
    model = tiny(kind, auto_class)
    model.save_pretrained(tmp_path)
    assert "no language-modelling head" in problem(tmp_path)
    with pytest.raises(WordtraceError, match="take `surprisal:` out"):
        load_language_model(tmp_path)
    with pytest.raises(WordtraceError, match="with its head"):
        ours(model)


@pytest.mark.parametrize("kind", ["gpt_neox", "bert"])
def test_a_head_that_was_not_saved_is_never_made_up(kind, tmp_path):
    base = tmp_path / "base"
    tiny(kind).save_pretrained(base)
    weights = load_file(base / "model.safetensors")
    save_file({k: v for k, v in weights.items() if k.startswith(kind)}, base / "model.safetensors")
    adapter(tiny(kind), tmp_path / "lora")
    assert "saved without" in problem(base)
    for folders in ([base], [tmp_path / "lora", base]):
        with pytest.raises(WordtraceError, match="lacks weights that surprisal needs"):
            load_language_model(*folders)


def test_adapters_that_lack_their_part_of_the_head_are_refused(tmp_path):
    tiny("gpt_neox").save_pretrained(tmp_path / "base")
    classifier = tiny("gpt_neox", "AutoModelForSequenceClassification")
    adapter(classifier, tmp_path / "classifier", task_type="SEQ_CLS")
    adapter(tiny("gpt_neox", "AutoModel"), tmp_path / "bare")
    adapter(tiny("gpt_neox", vocab_size=70), tmp_path / "grown", modules_to_save=["embed_in"])
    for name in ("classifier", "bare", "grown"):
        with pytest.raises(WordtraceError, match=r"not trained with the|adds tokens, but lacks"):
            load_language_model(tmp_path / name, tmp_path / "base")


def test_models_that_would_give_wrong_numbers_are_refused():
    prompt = peft.PromptTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=2)
    for model, tokenizer, message in [
        (tiny("bert", "AutoModelForCausalLM"), TOKENIZER, "sees the words"),
        (tiny("bert"), word_level(mask="other"), "one mask token"),
        (tiny("gpt2", vocab_size=20), TOKENIZER, "not this model's"),
        (peft.get_peft_model(tiny("gpt2"), prompt), TOKENIZER, "learned prompt"),
        (torch.nn.Embedding(4, 4), TOKENIZER, "Embedding is not one"),
    ]:
        with pytest.raises(WordtraceError, match=message):
            ours(model, tokenizer)
