"""Prints the tables of docs/speed.md. Name some of the parts to run only those."""

import sys
from importlib import import_module

RACES = (
    *("building", "aligning", "kendall", "neighbors", "analogies", "fetching", "vector_files"),
    *("diffing", "surprisal", "learning", "text_models", "ppmi", "exploring"),
)


def show(*cells: str, header: bool = False) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)
    if header:
        print("|---" * len(cells) + "|")


def main(parts: list[str]) -> None:
    if races := [part for part in parts if part != "scaling"]:
        show("Job (seconds, unless it says)", "Ours", "Against", "Theirs", "Ratio", header=True)
    for race in races:
        for job, peer, ours, theirs in import_module(race).run():
            show(job, f"{ours:.3g}", peer, f"{theirs:.3g}", f"{theirs / ours:.3g}×")
    if "scaling" in parts:
        print()
        for index, row in enumerate(import_module("scaling").table()):
            show(*row, header=index == 0)


if __name__ == "__main__":
    main(sys.argv[1:] or [*RACES, "scaling"])
