from types import SimpleNamespace

import numpy as np
import pytest
from support.brute import SHARED
from support.models import random_matrix
from support.studies import WORDS, Lab, drifting, rated_pairs


@pytest.fixture(scope="session")
def made(tmp_path_factory):
    """A made-up study with a planted case for each mart, and the arrays behind it."""
    lab, rng = Lab(tmp_path_factory.mktemp("marts")), np.random.default_rng(0)
    steps = [0, 1, 2, 4, 8, 16]
    runs = {
        "seed-1": drifting(steps, 12, seed=1),
        "seed-2": drifting([*steps[:3], 3, *steps[3:]], 12, seed=2),
        "wide": drifting(steps, 24, seed=3),
        "single": drifting([16], 16, seed=4),
    }
    for matrix in runs["seed-2"].values():
        matrix += rng.normal(0, 0.3, matrix.shape).astype(np.float16)
    runs["seed-1"][2][5] = 0
    # One word jumps to its final vector at step 4, and another never moves.
    for step in steps:
        runs["wide"][step][0] = runs["wide"][0 if step < 4 else 16][0]
        runs["wide"][step][1] = runs["wide"][0][1]
    static = random_matrix(39, 10, seed=5, dtype=np.float32)

    final = runs["wide"][16].astype(float)
    final /= np.linalg.norm(final, axis=1, keepdims=True)
    pairs = [
        (a, b, round(5 + 10 * final[WORDS.index(a)] @ final[WORDS.index(b)]))
        for a, b, _ in rated_pairs(150)
    ]
    pairs += [pairs[0], ("waa", "waa", 10), ("waa wab", "wac", 3), ("waa", "nothing", 1)]
    raters = np.array([score + rng.integers(-2, 3, 3) for *_, score in pairs])
    lines = [
        f"{a},{b},{r.mean():.4f},{r[0]},{r[1]},{r[2]}"
        for (a, b, _), r in zip(pairs, raters, strict=True)
    ]
    (lab.root / "rated.csv").write_text("\n".join(["Word 1,Word 2,Human (mean),1,2,3", *lines]))
    models = [
        lab.add_run(name, matrices) | {"tokens_per_step": 100} for name, matrices in runs.items()
    ]
    for model in models[:3]:
        model["group"] = "seeds"
    lab.set(
        models=models,
        vectors=[lab.add_vectors("static", static)],
        benchmarks=[lab.add_benchmark("bench", pairs), {"name": "rated", "path": "rated.csv"}],
        pairs=[["waa", "wab"], ["wac", "wad"], ["wae", "wag"]],
        words={"first": WORDS[:3], "second": WORDS[3:5]},
        baselines=["single"],
        vocabulary="all",
        bias=[
            {
                "name": "test",
                "targets": {"x": WORDS[6:10], "y": [*WORDS[10:14], "nothing"]},
                "attributes": {"a": WORDS[14:17], "b": WORDS[17:20]},
            }
        ],
        analyses=["geometry", "alignment", "bias", "neighbors"],
    ).build()
    runs["static"] = {0: static}
    scored = [i for i, (a, b, _) in enumerate(pairs) if {a, b} <= {WORDS[w] for w in SHARED}]
    return SimpleNamespace(
        lab=lab,
        runs={name: {s: m.astype(float) for s, m in run.items()} for name, run in runs.items()},
        pairs=[(WORDS.index(pairs[i][0]), WORDS.index(pairs[i][1])) for i in scored],
        pair_ids=[i + 1 for i in scored],
        scores=np.array([pairs[i][2] for i in scored]),
        raters=raters[scored],
    )
