"""Each layer's rows are the model's own, or are refused: never those of the other layer.

The models are tiny, with random weights. WORDTRACE_SWEEP=all tries every class that transformers
has for text, which takes some minutes. Otherwise a seeded sample stands for them.
"""

import json
import os
import random

import numpy as np
import pytest
import safetensors.numpy
import torch
import transformers
from support.models import random_matrix
from transformers.models.auto import modeling_auto

from wordtrace.errors import WordtraceError
from wordtrace.ingest.checkpoints.places import Place
from wordtrace.ingest.checkpoints.rows import TIED, read_rows
from wordtrace.ingest.recording.live import live_rows

IDS = np.array([0, 1, 17, 96])
TASKS = ("CAUSAL_LM", "MASKED_LM", "SEQ_TO_SEQ_CAUSAL_LM", "SEQUENCE_CLASSIFICATION")
CLASSES = {
    name: kind
    for task in TASKS
    for kind, name in getattr(modeling_auto, f"MODEL_FOR_{task}_MAPPING_NAMES").items()
}
ALWAYS = [
    "BioGptForCausalLM",
    "CpmAntForCausalLM",
    "CTRLLMHeadModel",
    "DistilBertForSequenceClassification",
    "GPT2ForSequenceClassification",
    "ProphetNetForCausalLM",
    "T5ForConditionalGeneration",
    "XLMWithLMHeadModel",
    "XLNetLMHeadModel",
]
SAMPLE = sorted({*ALWAYS, *random.Random(0).sample(sorted(CLASSES), 25)})
# These have two input matrices, one for the encoder and one for the decoder, or none for tokens.
# NomicBERT's config does not say that it is tied.
UNCLEAR = ("EncoderDecoder", "FSMT", "T5Gemma", "Perceiver", "Canine", "NomicBert")
SIZES = {
    "vocab_size src_vocab_size tgt_vocab_size vocab_size_per_layer_input": 97,
    "hidden_size d_model n_embd emb_dim embed_dim dim embedding_size word_embed_proj_dim": 64,
    "intermediate_size ffn_dim d_ff dff dim_ff d_inner hidden_dim moe_intermediate_size "
    "encoder_ffn_dim decoder_ffn_dim ffn_hidden_size shared_expert_intermediate_size": 24,
    "num_hidden_layers num_layers num_decoder_layers num_encoder_layers encoder_layers "
    "decoder_layers depth": 1,
    "num_attention_heads num_key_value_heads encoder_attention_heads decoder_attention_heads "
    "num_heads num_experts num_local_experts n_routed_experts": 4,
    "head_dim d_head": 16,
    "max_position_embeddings": 48,
    "pad_token_id pad_index": 0,
}


def shrink(config):
    depth = vars(config).get("num_hidden_layers")
    for name, value in list(vars(config).items()):
        if isinstance(value, list) and len(value) == depth:  # A setting for each layer.
            setattr(config, name, value[:1])
    for names, size in SIZES.items():
        for name in names.split():
            if type(vars(config).get(config.attribute_map.get(name, name))) is int:
                setattr(config, name, size)
    for part in vars(config).values():
        if isinstance(part, transformers.PreTrainedConfig):
            shrink(part)


def build(name, folder):
    try:
        config = transformers.AutoConfig.for_model(CLASSES[name])
        shrink(config)
        with torch.device("meta"):
            size = getattr(transformers, name)(config).num_parameters()
        assert size < 20_000_000, "it stays large"
        torch.manual_seed(0)
        model = getattr(transformers, name)(config)
        assert len(model.get_input_embeddings().weight) >= 97
        model.save_pretrained(folder)
    except Exception as error:
        if name in ALWAYS:
            raise
        pytest.skip(f"{name} does not build at this size: {type(error).__name__}")
    return model


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", sorted(CLASSES) if os.environ.get("WORDTRACE_SWEEP") else SAMPLE)
def test_both_layers_of_a_transformers_class(tmp_path, name):
    model = build(name, tmp_path)
    modules = {"input": model.get_input_embeddings(), "output": model.get_output_embeddings()}
    for layer, module in modules.items():
        classifier = layer == "output" and name.endswith("Classification")
        try:
            rows = read_rows(Place(tmp_path), IDS, layer=layer)
        except WordtraceError:
            assert classifier or module is None or name.startswith(UNCLEAR), layer
            continue
        assert not classifier
        np.testing.assert_array_equal(rows.values, module.weight.detach()[IDS], layer)
        np.testing.assert_array_equal(live_rows(model, layer, IDS)[1], rows.values)
        if TIED in rows.notes:
            assert modules["input"].weight is modules["output"].weight
    (tmp_path / "model.safetensors").unlink()


INPUTS, HEAD = random_matrix(97), random_matrix(97, seed=1)
V4, V5 = {"transformers_version": "4.40.0"}, {"transformers_version": "5.0.0"}
SAYS = {"tie_word_embeddings": True}
CASES = {
    "custom, version 5": ({"token_embedding": INPUTS, "lm_head": HEAD}, V5, INPUTS, HEAD),
    "unknown input, version 4": ({"table": INPUTS, "lm_head": HEAD}, V4, None, HEAD),
    "unknown head": ({"wte": INPUTS, "unembed": HEAD}, SAYS, INPUTS, None),
    "unknown transposed head": ({"wte": INPUTS, "unembed": HEAD.T.copy()}, V4, INPUTS, None),
    "unknown name of a copy": ({"wte": INPUTS, "unembed": INPUTS}, SAYS, INPUTS, INPUTS),
    "silent, version 4": ({"wte": INPUTS}, V4, INPUTS, INPUTS),
    "silent, version 5": ({"wte": INPUTS}, V5, INPUTS, None),
    "silent, no version": ({"wte": INPUTS}, {}, INPUTS, None),
    "only the head of a tied model": ({"lm_head": HEAD}, SAYS, HEAD, HEAD),
    "tied in name only": ({"wte": INPUTS, "lm_head": HEAD}, SAYS, INPUTS, HEAD),
    "compiled": ({"_orig_mod.wte": INPUTS, "_orig_mod.output": HEAD}, V4, INPUTS, HEAD),
    "a classifier": ({"wte": INPUTS, "score": HEAD[:2]}, V4, INPUTS, None),
    "a head for classes": ({"wte": INPUTS, "head": HEAD[:2]}, V4, INPUTS, None),
    "no head": ({"wte": INPUTS}, SAYS | {"architectures": ["BertModel"]}, INPUTS, None),
}


@pytest.mark.parametrize("case", CASES)
def test_a_matrix_is_tied_only_on_evidence(tmp_path, case):
    tensors, config, inputs, outputs = CASES[case]
    (tmp_path / "step1").mkdir()
    named = {f"{name}.weight": matrix for name, matrix in tensors.items()}
    safetensors.numpy.save_file(named, tmp_path / "step1" / "model.safetensors")
    (tmp_path / "config.json").write_text(json.dumps(config))  # Above the step, as in the demo.
    place = Place(tmp_path / "step1", run=tmp_path)
    for layer, expected in (("input", inputs), ("output", outputs)):
        if expected is None:
            with pytest.raises(WordtraceError, match=f"no {layer} embeddings.*`tensor:`"):
                read_rows(place, IDS, layer=layer)
        else:
            rows = read_rows(place, IDS, layer=layer)
            np.testing.assert_array_equal(rows.values, expected[IDS])
            assert (TIED in rows.notes) == (inputs is outputs)


def test_a_live_module_is_never_taken_for_the_other_layer():
    embedding, head = torch.nn.Embedding(97, 8), torch.nn.Linear(8, 97)
    model = torch.nn.ModuleDict({"wte": embedding, "lm_head": head})
    for layer, own, other in (("input", embedding, head), ("output", head, embedding)):
        for given in (own, own.weight, model, torch.nn.DataParallel(model)):
            np.testing.assert_array_equal(live_rows(given, layer, IDS)[1], own.weight.detach()[IDS])
        with pytest.raises(WordtraceError, match=f"`layer: {layer}`"):
            live_rows(other, layer, IDS)
    classifier = torch.nn.ModuleDict({"wte": embedding, "head": torch.nn.Linear(8, 2)})
    with pytest.raises(WordtraceError, match="no output embeddings"):
        live_rows(classifier, "output", IDS)
