"""Tiny made-up language models with whole checkpoints, a made-up text, and plain forward passes."""

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

from support.studies import WORDS


def tokenizer():
    backend = Tokenizer(models.WordLevel({w: i for i, w in enumerate([*WORDS, "[UNK]"])}, "[UNK]"))
    backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return transformers.PreTrainedTokenizerFast(tokenizer_object=backend, pad_token="[UNK]")


def language_model(seed=0, kind=transformers.GPTNeoXForCausalLM, **settings):
    torch.manual_seed(seed)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    sizes |= {"vocab_size": 41, "num_hidden_layers": 2, "initializer_range": 0.3}
    return kind(transformers.GPTNeoXConfig(**sizes | settings))


def save_run(folder, steps, seed=0, **options):
    """Whole checkpoints of a model that drifts. Returns {name: folder}."""
    model, saved = language_model(seed, **options), {}
    for step in steps:
        with torch.no_grad():
            for weight in model.parameters():
                weight += 0.03 * torch.randn_like(weight)
        saved[f"step{step}"] = folder / f"step{step}"
        model.save_pretrained(folder / f"step{step}")
        tokenizer().save_pretrained(folder / f"step{step}")
    return saved


def write_text(path, words=WORDS[:30], n_lines=90, seed=0):
    lines = [" ".join(line) for line in np.random.default_rng(seed).choice(words, (n_lines, 11))]
    path.write_text("\n".join(lines) + "\n")
    return lines


def load(folder):
    return transformers.AutoModelForCausalLM.from_pretrained(folder).eval()


@torch.no_grad()
def plain_surprisals(model, lines):
    """{word: its surprisal at each place after seven others}"""
    found = {}
    for line in lines:
        ids = [WORDS.index(word) if word in WORDS else 40 for word in line.split()]
        bits = -model(torch.tensor([ids])).logits[0].double().log_softmax(-1) / np.log(2)
        for at in range(7, len(ids)):
            found.setdefault(line.split()[at], []).append(bits[at - 1, ids[at]].item())
    return found


def shown_surprisals(lab, model):
    """{step: {word: (surprisal, n_contexts)}} as the manifest shows them, without a build."""
    import duckdb

    from wordtrace.ingest.store.layout import Layout
    from wordtrace.ingest.store.manifest import read_table
    from wordtrace.ingest.store.surprisals import surprisal_query

    layout, found = Layout(lab.root), {}
    files = read_table(layout.manifests.current(), "_surprisal_files")
    query = surprisal_query(layout, files["file"].to_pylist(), "files")
    with duckdb.connect() as con:
        con.register("files", files)
        for name, step, word, bits, n_contexts, _ in con.sql(query).fetchall():
            if name == model and n_contexts:
                found.setdefault(step, {})[word] = (bits, n_contexts)
    return dict(sorted(found.items()))


def assert_surprisals(shown, model, lines, words):
    expected = plain_surprisals(model, lines)
    assert set(shown) == set(words) & set(expected)
    for word, (bits, n_contexts) in shown.items():
        assert n_contexts == len(expected[word])
        assert abs(bits - np.mean(expected[word])) < 1e-4
