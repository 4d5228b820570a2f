"""Writes format-1-all.tar.xz: a made-up study of every kind of source, as 94aa83a stored it.

    PYTHONPATH=CHECKOUT/src:CHECKOUT/tests python tests/data/make_format_1.py

CHECKOUT is that commit. The archive has the study without its sources in `study/`, and the sources
in `sources/` and `hub/`. The first step of `run`, `tuned` and `snapshots` was deleted beforehand.
"""

import json
import os
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import peft
import tokenizers
import torch
from support.hub import Hub
from support.models import write_checkpoint, write_run, write_tokenizer
from support.studies import WORDS, Lab, drifting, rated_pairs
from transformers import GPTNeoXConfig, GPTNeoXForCausalLM

import wordtrace

MADE = ("study.yml", "pairs.tsv", "store", "published")


def write_sources(lab, served):
    lab.add_run("run", drifting([0, 10, 20], 4))
    write_checkpoint(lab.root / "pre", drifting([0], 4, 1)[0], WORDS)
    *saved, (_, top) = drifting([500, 1000, 1200], 4, 2).items()
    lab.add_run("runs/tuned", dict(saved), name="checkpoint-{}")
    write_checkpoint(lab.root / "runs/tuned", top, WORDS)
    (lab.root / "runs/tuned/trainer_state.json").write_text(json.dumps({"global_step": 1200}))
    write_checkpoint(lab.root / "lone", drifting([0], 4, 3)[0], WORDS)
    for step, matrix in drifting([1, 2, 3], 4, 4).items():
        lab.add_vectors(f"snapshots/epoch{step}", matrix)
    lab.add_vectors("static", drifting([0], 3, 5)[0])
    rng = np.random.default_rng(0)
    lines = (" ".join(rng.choice(WORDS, 12)) for _ in range(200))
    (lab.root / "text.txt").write_text("\n".join(lines))

    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2}
    for step in (1, 2):
        model = GPTNeoXForCausalLM(GPTNeoXConfig(vocab_size=41, num_hidden_layers=1, **sizes))
        model.save_pretrained(lab.root / f"neox/step{step}")
        write_tokenizer(lab.root / f"neox/step{step}", WORDS)
    model = GPTNeoXForCausalLM.from_pretrained("neox/step2")
    model = peft.get_peft_model(model, peft.LoraConfig(r=2, target_modules=["embed_in"]))
    for step in (1, 2):
        for parameter in model.parameters():
            parameter.data += 0.1 * parameter.requires_grad
        model.save_pretrained(f"lora/checkpoint-{step}")

    write_run(served / "suite", drifting([0, 8, 64], 4, 6), WORDS)
    write_checkpoint(served / "single", drifting([0], 4, 7)[0], WORDS)
    Lab(served / "vectors").add_vectors("glove", drifting([0], 3, 8)[0])
    branches = {path.name: path for path in (served / "suite").iterdir()}
    return {
        "made-up/suite": branches | {"main": branches["step64"]},
        "made-up/single": {"main": served / "single"},
        "made-up/vectors": {"main": served / "vectors"},
    }


def main(folder, archive):
    lab = Lab(folder / "study")
    os.chdir(lab.root)
    repos = write_sources(lab, folder / "hub")
    contexts = {"text": "text.txt", "per_word": 2}
    lab.set(
        models=[
            {"name": "run", "checkpoints": "run"},
            {"name": "head", "checkpoints": "run", "layer": "output"},
            {"name": "tuned", "checkpoints": "runs/tuned", "base": "pre"},
            {"name": "lone", "checkpoints": "lone", "base": "pre"},
            {"name": "suite", "checkpoints": "made-up/suite"},
            {"name": "single", "checkpoints": "made-up/single", "steps": "final"},
            {"name": "lora", "checkpoints": "lora"},
            {"name": "neox", "checkpoints": "neox", "layer": [0, 1], "contexts": contexts},
            {"name": "recorded", "recording": "recorded"},
            {"name": "snapshots", "vector_files": "snapshots"},
            {"name": "w2v", "word2vec": {"text": "text.txt", "width": 4, "snapshots": 3}},
        ],
        vectors=[
            {"name": "ppmi", "ppmi": {"text": "text.txt", "width": 4}},
            {"name": "static", "path": "static.txt"},
            {"name": "glove", "hub": "made-up/vectors", "path": "glove.txt"},
        ],
        benchmarks=[lab.add_benchmark("pairs", rated_pairs(20, words=WORDS[:12])) | {"name": "b"}],
        words=["wab", "waa wac"],
        senses={"wab": {"one": ["waa wab wac", "wad wab"], "two": ["wae wab", "waf wab waa"]}},
    )
    tokenizer = tokenizers.Tokenizer.from_file("pre/tokenizer.json")
    recorder = wordtrace.Recorder(lab.root, "recorded", tokenizer)
    for step, matrix in drifting([0, 1, 2], 4, 9).items():
        recorder.record(torch.from_numpy(matrix), step)
    with Hub(repos) as hub:
        os.environ.update(hub.environment(folder))
        lab.ingest().check()
        shutil.rmtree("run/step0")
        shutil.rmtree("runs/tuned/checkpoint-500")
        Path("snapshots/epoch1.txt").unlink()
        shutil.copytree(lab.root, folder / "sources", ignore=shutil.ignore_patterns(*MADE))
        lab.build()
    kept = {"run", "pre", "runs", "lone", "snapshots", "static.txt", "text.txt", "neox", "lora"}
    with tarfile.open(archive, "w:xz") as out:
        for path in (
            *(lab.root / name for name in MADE),
            *(folder / "sources" / name for name in sorted(kept)),
            folder / "hub",
        ):
            out.add(path, path.relative_to(folder), filter=anonymous)


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name), Path(sys.argv[0]).resolve().with_name("format-1-all.tar.xz"))
