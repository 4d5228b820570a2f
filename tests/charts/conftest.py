"""Made-up studies, each built once, and a browser."""

import shutil
import subprocess
from contextlib import contextmanager
from functools import cache
from urllib.parse import urlencode

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.models import random_matrix, write_checkpoint, write_tokenizer
from support.resources import skip_unless_ci
from support.studies import BIN, WORDS, Lab, drifting, rated_pairs

from wordtrace.report import write_report

STEPS = [0, 1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1000]
AWKWARD = ["</script>", "it's", "org/name", "410", "constructor", 'a\\"b', "<img/src=x>"]
VOCABULARY = [*AWKWARD, *WORDS][:40]
LONG = "organisation/a-rather-long-name-for-a-model-deduped-v{}"
EUCLID = """
import numpy as np
from wordtrace import per_checkpoint


def nearness(checkpoint, pairs):
    gaps = checkpoint.take(pairs.pop("word_a")) - checkpoint.take(pairs.pop("word_b"))
    return pairs | {"similarity": -np.linalg.norm(gaps, axis=1)}


def model(dbt, session):
    pairs = dbt.ref("pair_coverage").filter("scored").select("benchmark, pair_id, word_a, word_b")
    return per_checkpoint(dbt, dbt.ref("embeddings"), nearness, pairs=pairs)
"""


@pytest.fixture(scope="session")
def full(tmp_path_factory):
    """Runs, seeds, a lone checkpoint and static vectors, with awkward names and every analysis."""
    lab, plain = Lab(tmp_path_factory.mktemp("full")), VOCABULARY[len(AWKWARD) :]

    def run(folder, name, matrices, **settings):
        return lab.add_run(folder, matrices, VOCABULARY) | {"name": name, **settings}

    broken = drifting(STEPS, 12)
    broken[4] = broken[4] * np.nan
    wide = drifting(STEPS, 16)
    for matrix in wide.values():
        matrix[-1] = wide[1000][-1]  # The last word never learns.
    seeds = [
        {
            step: shared + 0.5 * own
            for (step, shared), own in zip(
                drifting(STEPS, 8, 1).items(), drifting(STEPS, 8, seed).values(), strict=True
            )
        }
        for seed in (2, 3, 4)
    ]
    del seeds[2][1000]
    models = [
        run("wide", "</script>", wide, tokens_per_step=1000),
        run("broken", "it's", broken, tokens_per_step=10),
        run("lone", "410", drifting([0], 10)),
        run("s1", "org/name", seeds[0], group="<b>seeds"),
        run("s2", "constructor", seeds[1], group="<b>seeds"),
        run("s3", 'a\\"b', seeds[2], group="<b>seeds"),
    ]
    (lab.root / "broken/step8/model.safetensors").unlink()

    # People rate as the widest model ends, so that it has milestones.
    end, rng = random_matrix(40, 16, 1000, np.float64), np.random.default_rng(0)
    vectors = dict(zip(VOCABULARY, end / np.linalg.norm(end, axis=1)[:, None], strict=True))
    lines = ["Word 1,Word 2,Human (mean),1,2,3"]
    pairs = [("</script>", "it's"), ("410", "410"), ("nowhere", "410")]
    for a, b in pairs + [pair[:2] for pair in rated_pairs(60, 0, plain)]:
        ratings = 5 + 4 * vectors.get(a, vectors[b]) @ vectors[b] + rng.normal(0, 0.3, 3)
        lines.append(",".join([a, b, *(f"{value:.2f}" for value in (ratings.mean(), *ratings))]))
    (lab.root / "rated.csv").write_text("\n".join(lines) + "\n")
    questions = [" ".join(rng.choice(plain, 4, replace=False)) for _ in range(60)]
    sections = [": first", *questions[:40], ": second", *questions[40:], "nowhere waa wab wac"]
    (lab.root / "questions.txt").write_text("\n".join(sections) + "\n")
    norms = [f"{w},{9 * v[0]:.2f},{'=up' if v[1] > 0 else 'down'},{rng.integers(1, 999)}"
             for w, v in vectors.items() if w in plain]  # fmt: skip
    (lab.root / "norms.csv").write_text("\n".join(["word,it's <big>,side,count", *norms]) + "\n")
    (lab.root / "models").mkdir(exist_ok=True)
    (lab.root / "models/euclid.py").write_text(EUCLID)
    return lab.set(
        about="Made up. </script><b>Not bold</b> {{ 1 + 1 }}",
        models=models,
        vectors=[lab.add_vectors("static", random_matrix(40, 6, 5, np.float32), VOCABULARY)],
        benchmarks=[
            {"name": "rated", "path": "rated.csv"},
            lab.add_benchmark("other", rated_pairs(30, 1, plain)),
            lab.add_benchmark("empty", [("nowhere", "never", 1), ("never", "nothing", 2)]),
            {"name": "questions", "path": "questions.txt"},
        ],
        pairs=[["</script>", "it's"], ["org/name", "constructor"], ["waa wab", "waa wac"]],
        words={"<i>odd": ['a\\"b', "<img/src=x>", "410"], "plain": plain[:3]},
        bias=[
            {
                "name": "it's a test",
                "targets": {"x": [*plain[:4], "nowhere"], "y": plain[4:8]},
                "attributes": {"a": plain[8:12], "b": plain[12:16]},
                "direction": [plain[8:13:4]],
            }
        ],
        vocabulary="all",
        analyses=["neighbors", "analogies", "bias", "geometry", "alignment", "change", "probes"],
        norms=[{"name": "norms", "path": "norms.csv", "frequency": "count"}],
        metrics=["euclid"],
    ).build()


@pytest.fixture(scope="session")
def layered(tmp_path_factory):
    """Hidden layers of an untrained transformer, with senses and without any rating."""
    import torch
    import transformers

    lab = Lab(tmp_path_factory.mktemp("layered"))
    config = transformers.GPTNeoXConfig(
        vocab_size=41,
        hidden_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=16,
    )
    for step in (0, 10, 100):
        torch.manual_seed(step)
        transformers.GPTNeoXForCausalLM(config).save_pretrained(lab.root / f"run/step{step}")
    write_tokenizer(lab.root / "run", WORDS)
    return lab.set(
        models=[{"name": "toy", "checkpoints": "run", "layer": [0, 1, 2]}],
        pairs=[list(pair[:2]) for pair in rated_pairs(12)],
        senses={"waa": {"one": ["wab wac waa"], "two": ["wad wae waa"]}},
    ).build()


@pytest.fixture(scope="session")
def finals(tmp_path_factory):
    """Twelve models with one step each and names that differ at the end. Three are seeds."""
    lab = Lab(tmp_path_factory.mktemp("finals"))
    for seed in range(12):
        write_checkpoint(lab.root / f"m{seed}", random_matrix(40, 20 - seed, seed), WORDS)
    models = [{"name": LONG.format(seed), "checkpoints": f"m{seed}"} for seed in range(12)]
    models[9:] = [model | {"group": "seeds"} for model in models[9:]]
    return lab.set(models=models, benchmarks=[lab.add_benchmark("rated", rated_pairs())]).build()


@pytest.fixture(scope="session")
def decades(tmp_path_factory):
    """Spaces trained apart, one for each of some years, in which "w0" goes from "w1" to "w2"."""
    lab, rng = Lab(tmp_path_factory.mktemp("decades")), np.random.default_rng(0)
    words, space = [f"w{number}" for number in range(300)], rng.normal(size=(300, 12))
    for year, share in zip((1900, 1950, 1990), (0, 0.5, 1), strict=True):
        matrix = space + rng.normal(0, 0.1, space.shape)
        matrix[0] = (1 - share) * space[1] + share * space[2]
        rotation = np.linalg.qr(rng.normal(size=(12, 12)))[0]
        lab.add_vectors(f"years/{year}", matrix @ rotation, words)
    return lab.set(
        models=[{"name": "decades", "vector_files": "years"}],
        pairs=[["w0", "w2"], ["w0", "w1"]],
        vocabulary="all",
        analyses=["change"],
    ).build()


@pytest.fixture(scope="session")
def learned(tmp_path_factory):
    """Two seeds with surprisals, in which frequent words come first and higher layers later."""
    lab, rng = Lab(tmp_path_factory.mktemp("learned")), np.random.default_rng(0)
    start, end = rng.normal(size=(2, 40, 8))
    counts, vectors, surprisals = rng.integers(1, 10_000, 40), [], []
    for model, middle in {"one": 4, "one-L1": 16, "one-L2": 64, "two": 4}.items():
        ages = 3000 / np.sqrt(counts) * rng.uniform(0.8, 1.25, 40)
        ages[-1] = 1e9
        for step in STEPS:
            share, at = step**2 / (step**2 + middle**2), {"model": model, "step": step}
            for (row, dim), value in np.ndenumerate((1 - share) * start + share * end):
                vectors.append(at | {"word": WORDS[row], "dim": dim, "value": value})
            for word, bits in zip(WORDS, 12 - 8 * step**2 / (step**2 + ages**2), strict=True):
                scored = {"word": word, "surprisal": bits, "n_contexts": 8, "chance": 12.0}
                surprisals += [at | scored] * ("L" not in model)
    (lab.root / "made").mkdir(exist_ok=True)
    for name, rows in {"embeddings": vectors, "word_surprisal": surprisals}.items():
        pq.write_table(pa.Table.from_pylist(rows), lab.root / f"made/{name}.parquet")
    lines = [f"{word},{counts[row]},{end[row, 0]}\n" for row, word in enumerate(WORDS)]
    (lab.root / "n.csv").write_text("word,count,size\n" + "".join(lines))
    pairs = [(a, b, end[WORDS.index(a)] @ end[WORDS.index(b)]) for a, b, _ in rated_pairs()]
    seeds = [{"name": name, "tables": "made", "align": "never"} for name in ("one", "two")]
    return lab.set(
        models=[*(seed | {"group": "seeds"} for seed in seeds), seeds[0] | {"layer": [1, 2]}],
        benchmarks=[lab.add_benchmark("rated", pairs)],
        norms=[{"name": "n", "path": "n.csv", "frequency": "count"}],
        analyses=["probes"],
    ).build()


@pytest.fixture(scope="session")
def report_of(request):
    """A study's report.html, by its fixture's name, written once."""
    return cache(lambda study: write_report(request.getfixturevalue(study).root))


@pytest.fixture(scope="session")
def serve():
    """`wordtrace explore` in a study, for as long as the block lasts. It gives the address."""

    @contextmanager
    def serving(lab):
        command = [BIN / "wordtrace", "explore", "--no-browser"]
        with subprocess.Popen(command, cwd=lab.root, stdout=subprocess.PIPE, text=True) as server:
            try:
                yield server.stdout.readline().strip()
            finally:
                server.terminate()

    return serving


@pytest.fixture(scope="session")
def explorer(full, serve):
    with serve(full) as address:
        yield address


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        skip_unless_ci("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Open a file or an address. Any error, warning or request for something else is a failure."""
    contexts, problems = [], []

    def open_page(place, *, width=1280, touch=False, dark=False, **view):
        address = place if isinstance(place, str) else place.as_uri()
        context = browser.new_context(
            viewport={"width": width, "height": 900},
            has_touch=touch,
            color_scheme="dark" if dark else "light",
            offline=address.startswith("file:"),
        )
        context.set_default_timeout(60_000)
        contexts.append(context)
        page, own = context.new_page(), (address, "data:", "blob:")
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("request", lambda sent: sent.url.startswith(own) or problems.append(sent.url))
        page.goto(f"{address}#{urlencode(view)}" if view else address)
        page.wait_for_selector("main[aria-busy=false], #chart svg")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []
