"""The waits in `wordtrace explore`, in Chromium, for 30,000 made-up words at 20 steps."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from statistics import median
from string import ascii_lowercase

import numpy as np
import yaml
from playwright.sync_api import Page, sync_playwright
from safetensors.numpy import save_file
from timing import BIN, Result, command
from tokenizers import Tokenizer, models, pre_tokenizers

import wordtrace

WORDS, WIDTH = 30_000, 576
STEPS = [0, *(2**power for power in range(19))]
N_VISITS = 10
TARGETS = {"Moving the map's step": 0.2, "A word's page": 1.0}
# Milliseconds from an action until the page is complete and has been painted.
WAIT = """async ([selector, value]) => {
    const [start, main] = [performance.now(), document.querySelector("main")];
    const done = new Promise((resolve) => new MutationObserver(
        () => main.ariaBusy === "false" && resolve()).observe(main, { attributes: true }));
    if (selector) {
        const field = [...document.querySelectorAll(selector)].find((each) => each.offsetParent);
        field.value = value;
        field.dispatchEvent(new Event("change"));
    } else {
        location.hash = value;
    }
    await done;
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    return performance.now() - start;
}"""


def write_study(root: Path, n_words: int = WORDS) -> list[str]:
    words = ["".join(letters) for letters in product(ascii_lowercase, repeat=4)][:n_words]
    start, end = np.random.default_rng(0).standard_normal((2, n_words, WIDTH), np.float32)
    for step, share in zip(STEPS, np.linspace(0, 1, len(STEPS), dtype=np.float32), strict=True):
        (folder := root / f"run/step{step}").mkdir(parents=True)
        matrix = ((1 - share) * start + share * end).astype(np.float16)
        save_file({"gpt_neox.embed_in.weight": matrix}, folder / "model.safetensors")
    ids = {word: index for index, word in enumerate([*words, "[UNK]"])}
    tokenizer = Tokenizer(models.WordLevel(ids, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.save(str(root / "run/tokenizer.json"))
    study = {
        "about": "Made-up checkpoints, for timing. They are no model's real training.",
        "models": [{"checkpoints": "run"}],
        "pairs": [words[:2]],
        "vocabulary": "all",
    }
    (root / "study.yml").write_text(yaml.safe_dump(study))
    return words


def word_pages(page: Page, root: Path, words: list[str]) -> list[float]:
    waits = []
    for word in words[:: len(words) // N_VISITS]:
        waits.append(page.evaluate(WAIT, [None, f"view=word&word={word}"]))
        shown = page.locator(".neighbors ol").last.locator("li").all_inner_texts()
    with wordtrace.connect(root) as con:
        nearest = con.execute("select neighbor from nearest('run', null, ?) order by rank", [word])
        assert shown == [name for (name,) in nearest.fetchall()]
    return waits


def map_moves(page: Page) -> list[float]:
    """Backwards, so that no step has been fetched ahead."""
    waits = []
    for index in reversed(range(len(STEPS) - 1)):
        waits.append(page.evaluate(WAIT, ["[name=step]", index]))
        assert page.inner_text("#word-map h3").endswith(f"step {STEPS[index]:,}")
    return waits


def waits(root: Path, words: list[str]) -> list[list[float]]:
    explore = [BIN / "wordtrace", "explore", "--no-browser"]
    with (
        sync_playwright() as playwright,
        subprocess.Popen(explore, cwd=root, stdout=subprocess.PIPE, text=True) as server,
    ):
        try:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(f"{server.stdout.readline().strip()}#view=map", timeout=0)
            page.wait_for_selector("main[aria-busy=false]", timeout=0)
            return [map_moves(page), word_pages(page, root, words)]
        finally:
            server.terminate()


def run(n_words: int = WORDS) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        words = write_study(root := Path(folder), n_words)
        for verb in ("ingest", "build"):
            command(root, "wordtrace", verb)
        found = waits(root, words)
    size = f"{n_words:,} words × {len(STEPS)} steps × {WIDTH}"
    for (job, target), milliseconds in zip(TARGETS.items(), found, strict=True):
        yield (
            f"{job} in `explore`, {size}, median",
            "the target",
            median(milliseconds) / 1000,
            target,
        )
