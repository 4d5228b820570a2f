"""Train the demo's language model on WordNet's glosses, with a full softmax and every word left in.

For each seed it writes whole transformers checkpoints. Beside them go the training text, a held-out
text and WordNet's word classes. Needs Debian's wordnet-base and the `torch` and `word2vec` extras.
It uses one core.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import GPTNeoXConfig, GPTNeoXForCausalLM, PreTrainedTokenizerFast, logging
from wordnet import write_classes, write_corpus

HERE = Path(__file__).resolve().parent
SEEDS = (1, 2)
STEPS = (0, 1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1000, 2000, 4000, 8000, 16000)
VOCABULARY, WIDTH, LAYERS = 5_000, 32, 2
BATCH, LENGTH = 12, 32
LEARNING_RATE, WARM_UP = 6e-3, 100
HELD_OUT_SHARE = 0.1
UNKNOWN, LINE_START = "[UNK]", "[BOS]"


def split_text(wordnet: Path, out: Path) -> list[str]:
    """Write train.txt and held-out.txt, which share no line, and return the lines to train on."""
    write_corpus(wordnet, out / "train.txt")
    lines = list(dict.fromkeys((out / "train.txt").read_text(encoding="utf-8").splitlines(True)))
    held = np.random.default_rng(0).random(len(lines)) < HELD_OUT_SHARE
    for name, chosen in (("held-out.txt", held), ("train.txt", ~held)):
        part = [lines[i] for i in np.flatnonzero(chosen)]
        (out / name).write_text("".join(part), encoding="utf-8")
    return part


def make_tokenizer(lines: list[str]) -> Tokenizer:
    """One token for each word: the words of the other demo models, then the most frequent."""
    splitter = pre_tokenizers.BertPreTokenizer()
    counts = Counter(word for line in lines for word, _ in splitter.pre_tokenize_str(line.lower()))
    shared = Tokenizer.from_file(str(HERE / "checkpoints/tiny-16/tokenizer.json")).get_vocab()
    wanted = [UNKNOWN, LINE_START, *sorted(shared), *(word for word, _ in counts.most_common())]
    tokens = list(dict.fromkeys(wanted))[:VOCABULARY]
    tokenizer = Tokenizer(models.WordLevel({t: i for i, t in enumerate(tokens)}, UNKNOWN))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = splitter
    tokenizer.post_processor = processors.TemplateProcessing(
        single=f"{LINE_START} $A", special_tokens=[(LINE_START, tokens.index(LINE_START))]
    )
    return tokenizer


def batches(lines: list[list[int]], seed: int) -> Iterator[torch.Tensor]:
    """Endless batches of shuffled lines, packed end to end."""
    random = np.random.default_rng(seed)
    size = BATCH * (LENGTH + 1)
    while True:
        ids = np.concatenate([lines[i] for i in random.permutation(len(lines))])
        yield from torch.from_numpy(ids[: len(ids) // size * size]).view(-1, BATCH, LENGTH + 1)


def train(lines: list[list[int]], seed: int, folder: Path) -> None:
    torch.manual_seed(seed)
    config = GPTNeoXConfig(
        vocab_size=VOCABULARY,
        hidden_size=WIDTH,
        intermediate_size=4 * WIDTH,
        num_hidden_layers=LAYERS,
        num_attention_heads=2,
        max_position_embeddings=LENGTH,
        tie_word_embeddings=True,
        bos_token_id=1,
        eos_token_id=1,
    )
    model = GPTNeoXForCausalLM(config)
    optimizer = torch.optim.AdamW(model.parameters(), LEARNING_RATE, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / WARM_UP, 1 - step / STEPS[-1])
    )
    for step, batch in enumerate(batches(lines, seed)):
        logits = model(batch[:, :-1], use_cache=False).logits
        loss = torch.nn.functional.cross_entropy(logits.flatten(0, 1), batch[:, 1:].flatten())
        if step in STEPS:
            model.save_pretrained(folder / f"step{step}")
            print(f"{folder.name}: step {step}, {loss.item() / np.log(2):.2f} bits", flush=True)
        if step == STEPS[-1]:
            return
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the folder to write")
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"))
    options = parser.parse_args()
    if not (options.wordnet / "data.noun").is_file():
        parser.error(f"no WordNet in {options.wordnet}. Install wordnet-base, or set --wordnet.")

    torch.set_num_threads(1)
    logging.disable_progress_bar()
    options.out.mkdir(parents=True, exist_ok=True)
    text = split_text(options.wordnet, options.out)
    tokenizer = make_tokenizer(text)
    write_classes(options.wordnet, tokenizer.get_vocab(), options.out / "wordnet-classes.csv")
    lines = [tokenizer.encode(line).ids for line in text]
    for seed in SEEDS:
        folder = options.out / f"seed{seed}"
        PreTrainedTokenizerFast(
            tokenizer_object=tokenizer, unk_token=UNKNOWN, bos_token=LINE_START
        ).save_pretrained(folder)
        train(lines, seed, folder)


if __name__ == "__main__":
    main()
