"""`diff` on published fine-tunes, against NumPy and SciPy on matrices that torch reads."""

import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from numpy.testing import assert_allclose
from safetensors import safe_open
from scipy.spatial.distance import cdist
from transformers import AutoTokenizer

import wordtrace
from wordtrace.commands.diff.comparing import compare

SMOL, BERT = "HuggingFaceTB/SmolLM2-135M", "distilbert/distilbert-base-uncased"


def embeddings(repo):
    with safe_open(hf_hub_download(repo, "model.safetensors"), "pt") as file:
        names = file.keys()
        (name,) = (name for name in names if "embed_tokens" in name or "word_embeddings" in name)
        return file.get_tensor(name).double().numpy()


@pytest.mark.parametrize(
    "repos", [(SMOL, f"{SMOL}-Instruct"), (BERT, f"{BERT}-finetuned-sst-2-english")]
)
def test_diff_equals_numpy_and_scipy(real_hub, repos):
    a, b = map(embeddings, repos)
    ids = AutoTokenizer.from_pretrained(repos[0]).get_vocab()
    lengths = np.linalg.norm(a, axis=1) * np.linalg.norm(b, axis=1)
    distances = 1 - (a * b).sum(axis=1) / lengths

    found = compare(*repos, top=1, align="auto", tokenizer=None, tensor=None)
    assert [ids[token] for token in found.matched.tokens] == list(range(len(a)))
    assert_allclose(found.change.all_distances, distances, atol=1e-12)
    assert (found.never_learned == (a == b).all(axis=1)).all()

    rows, words = wordtrace.diff(*repos, top=10).to_pylist(), found.matched.words
    top = [ids[row["token"]] for row in rows]
    assert top == np.argsort(-distances)[:10].tolist()
    for row, was, now in zip(rows, *(1 - cdist(m[top], m, "cosine") for m in (a, b)), strict=True):
        old, new, gain = np.argsort(-was)[1:26], np.argsort(-now)[1:26], now - was
        assert row["neighbor_overlap"] == len({*old} & {*new}) / 25
        assert row["toward"] == [words[j] for j in new[np.argsort(-gain[new])] if gain[j] > 0][:5]
        assert row["away"] == [words[j] for j in old[np.argsort(gain[old])] if gain[j] < 0][:5]
