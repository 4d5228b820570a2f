"""`wordtrace diff` from local files, beside a script with transformers and faiss.

As a program, this file is that script: python diffing.py A B TOP OUTPUT.json
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from timing import Result, command

SMOL, XLMR = "HuggingFaceTB/SmolLM2-135M", "FacebookAI/xlm-roberta-base"
FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
K, NAMED = 25, 5


def plain_diff(a: str, b: str, top: int) -> list[dict]:
    import faiss
    import torch
    from transformers import AutoModel, AutoTokenizer

    def units(folder: str) -> np.ndarray:
        model = AutoModel.from_pretrained(folder, dtype="auto")
        matrix = model.get_input_embeddings().weight.detach().to(torch.float32, copy=True).numpy()
        faiss.normalize_L2(matrix)
        return matrix

    before, after = units(a), units(b)
    tokens = np.array(AutoTokenizer.from_pretrained(a).convert_ids_to_tokens(range(len(before))))
    distances = 1 - np.einsum("ij,ij->i", before, after)
    ranked = np.argsort(-distances)[: top or None]
    olds, news = (
        faiss.knn(side[ranked], side, K + 1, faiss.METRIC_INNER_PRODUCT)[1][:, 1:]
        for side in (before, after)
    )

    def named(row: int, others: np.ndarray, sign: int) -> list[str]:
        gains = sign * (after[others] @ after[row] - before[others] @ before[row])
        order = np.argsort(-gains)[:NAMED]
        return tokens[others[order][gains[order] > 0]].tolist()

    return [
        {
            "token": tokens[row],
            "distance": float(distances[row]),
            "neighbor_overlap": len({*old} & {*new}) / K,
            "toward": named(row, new, 1),
            "away": named(row, old, -1),
        }
        for row, old, new in zip(ranked, olds, news, strict=True)
    ]


def race(scratch: Path, a: str, b: str, top: int, what: str) -> Iterator[Result]:
    from wordtrace.commands.diff.comparing import compare

    # This also compiles the kernels, and brings the files into memory for both sides.
    found = compare(a, b, top=top or None, align="auto", tokenizer=None, tensor=None)
    rows = found.table().to_pylist()
    word_of = dict(zip(found.matched.tokens, found.matched.words, strict=True))
    del found
    ours = command(scratch, "wordtrace", "diff", a, b, "--top", top, "--format", "json")
    peer = command(scratch, "python", Path(__file__).resolve(), a, b, top, "peer.json")

    theirs = {row["token"]: row for row in json.loads((scratch / "peer.json").read_text())}
    equal = []
    for row in rows:
        other = theirs[row["token"]]
        assert abs(row["distance"] - other["distance"]) < 1e-5
        lists = (row[side] == [word_of[t] for t in other[side]] for side in ("toward", "away"))
        equal.append(row["neighbor_overlap"] == other["neighbor_overlap"] and all(lists))
    assert np.mean(equal) >= 0.95  # In float32, the script swaps near ties.
    job, against = f"`diff`, {what}, {f'top {top}' if top else 'all'}", "transformers and faiss"
    yield job, against, ours.seconds, peer.seconds
    yield f"{job}: peak MB", against, ours.megabytes, peer.megabytes


def made_up_fine_tune(base: str, folder: Path) -> str:
    """A copy of a model, with noise added to its embeddings."""
    from safetensors.numpy import load_file, save_file

    tensors = load_file(Path(base, "model.safetensors"))
    matrix = next(value for name, value in tensors.items() if "word_embeddings" in name)
    matrix += 0.01 * np.random.default_rng(0).standard_normal(matrix.shape, np.float32)
    folder.mkdir()
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    for name in {*FILES} - {"model.safetensors"}:
        (folder / name).write_bytes(Path(base, name).read_bytes())
    return str(folder)


def run() -> Iterator[Result]:
    from huggingface_hub import snapshot_download

    base, tuned, large = (
        snapshot_download(repo, allow_patterns=FILES) for repo in (SMOL, f"{SMOL}-Instruct", XLMR)
    )
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for top in (20, 0):
            yield from race(scratch, base, tuned, top, "SmolLM2-135M and its Instruct version")
        copy = made_up_fine_tune(large, scratch / "noisy")
        yield from race(scratch, large, copy, 20, "XLM-R and a noisy copy")


if __name__ == "__main__":
    Path(sys.argv[4]).write_text(json.dumps(plain_diff(*sys.argv[1:3], int(sys.argv[3]))))
