"""Remake demo/checkpoints/lm: trace the runs that train_lm.py wrote, and keep the study's tables.

The whole checkpoints are too large to ship, and would need torch. Needs the `torch` extra.
"""

import argparse
import csv
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import yaml
from tokenizers import Tokenizer
from train import wordsim_words

import wordtrace
from wordtrace.commands.pipeline import ingest

HERE = Path(__file__).resolve().parent
OUT = HERE / "checkpoints"
SEEDS, LAYERS = (1, 2), [1, 2]
FREQUENT_WORDS = 1_200
# Vectors take far more room than surprisals, so only those of words.txt and WordSim353 are kept.
VECTORS = """
select model, step::integer as step, word, dim, value from embeddings
where word in (select word from word_tokens where role = 'focus')
order by model, word, step, dim
"""
SURPRISALS = "from word_surprisal order by model, word, step"


def write_norms(run: Path, everyday: list[str]) -> None:
    """The counts of the most frequent and the everyday words, and WordNet's classes for those."""
    tokenizer = Tokenizer.from_file(str(run / "seed1/tokenizer.json"))
    lines = (run / "train.txt").read_text(encoding="utf-8").splitlines()
    counts = Counter(t for line in lines for t in tokenizer.encode(line).tokens if t.isalpha())
    words = {*everyday, *dict(counts.most_common(FREQUENT_WORDS))} & counts.keys()
    with (run / "wordnet-classes.csv").open(encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    classes = {word: labels for word, *labels in rows}
    with (OUT / "wordnet.csv").open("w", encoding="utf-8", newline="") as file:
        table = ([word, counts[word], *classes.get(word, ["", ""])] for word in sorted(words))
        csv.writer(file, lineterminator="\n").writerows([["word", "count", *header[1:]], *table])


def write_table(table: pa.Table, name: str, floats: dict[str, pa.DataType]) -> None:
    schema = pa.schema((field.name, floats.get(field.name, field.type)) for field in table.schema)
    pq.write_table(
        table.cast(schema),
        OUT / "lm" / f"{name}.parquet",
        row_group_size=len(table) // len(table["model"].unique()),
        use_dictionary=[column for column in schema.names if column not in floats],
        use_byte_stream_split=list(floats),
        compression="zstd",
        compression_level=19,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="the folder that train_lm.py wrote")
    run = parser.parse_args().run.resolve()
    own = (HERE / "words.txt").read_text(encoding="utf-8").split()
    write_norms(run, [*own, *wordsim_words()])
    entries = [{"name": f"lm-{seed}", "checkpoints": str(run / f"seed{seed}")} for seed in SEEDS]
    hidden = {"layer": LAYERS, "contexts": {"text": str(run / "train.txt")}}
    settings = {
        "models": [*entries, *(entry | hidden for entry in entries)],
        "benchmarks": ["wordsim353"],
        "words": own,
        "norms": [str(OUT / "wordnet.csv")],
        "surprisal": {"text": str(run / "held-out.txt")},
    }
    (OUT / "lm").mkdir(exist_ok=True)
    (study := run / "study").mkdir(exist_ok=True)
    (study / "study.yml").write_text(yaml.safe_dump(settings), encoding="utf-8")
    ingest(study).check()
    wordtrace.build(study)
    with wordtrace.connect(study) as con:
        write_table(con.sql(VECTORS).to_arrow_table(), "embeddings", {"value": pa.float16()})
        bits = {"surprisal": pa.float32(), "chance": pa.float32()}
        write_table(con.sql(SURPRISALS).to_arrow_table(), "word_surprisal", bits)


if __name__ == "__main__":
    main()
