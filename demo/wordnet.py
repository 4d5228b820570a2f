"""What the demo takes from WordNet 3.0: a text, everyday words and word classes."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

import regex
from gensim.parsing.preprocessing import STOPWORDS

# A sense key holds the number of its part of speech, and that of its lexicographer file.
PARTS = {"1": "noun", "2": "verb", "3": "adjective", "4": "adverb", "5": "adjective"}
NOUN_CLASSES = dict(
    enumerate(
        "act animal artifact attribute body cognition communication event feeling food group "  # noqa: SIM905
        "location motive object person phenomenon plant possession process quantity relation "
        "shape state substance time".split(),
        start=4,
    )
)
CLEAR_SHARE, FEWEST_USES = 2 / 3, 3


def write_corpus(wordnet: Path, out: Path) -> None:
    """One line per synset: its words, then its gloss."""
    with out.open("w", encoding="utf-8") as file:
        for part in ("noun", "verb", "adj", "adv"):
            for line in (wordnet / f"data.{part}").read_text(encoding="utf-8").splitlines():
                if line.startswith(" "):  # the licence
                    continue
                head, gloss = line.split(" | ", 1)
                fields = head.split()
                lemmas = " ".join(fields[4 : 4 + 2 * int(fields[3], 16) : 2])
                lemmas = regex.sub(r"\(\w+\)", "", lemmas).replace("_", " ")
                file.write(f"{lemmas}: {gloss.strip()}\n")


def everyday_words(wordnet: Path) -> list[str]:
    """Words by their frequency in WordNet's sense-tagged prose. Its glosses favour `genus`."""
    counts: Counter[str] = Counter()
    for line in (wordnet / "cntlist.rev").read_text(encoding="utf-8").splitlines():
        counts[line.split("%")[0]] += int(line.split()[-1])
    return [word for word, _ in counts.most_common() if word.isalpha() and len(word) > 2]


def write_classes(wordnet: Path, words: Iterable[str], out: Path) -> None:
    """Each word's part of speech and, for a noun, its class, where its tagged uses clearly agree.

    WordNet has no function words, and would take `in` for an inch, so stop words are left out.
    """
    parts: dict[str, Counter[str]] = defaultdict(Counter)
    classes: dict[str, Counter[str]] = defaultdict(Counter)
    for line in (wordnet / "cntlist.rev").read_text(encoding="utf-8").splitlines():
        word, part, file, *_, count = regex.split("[%: ]", line)
        parts[word][PARTS[part]] += int(count)
        classes[word][NOUN_CLASSES.get(int(file), "")] += int(count)
    kept = sorted(word for word in set(words) - STOPWORDS if parts[word].total() >= FEWEST_USES)
    rows = [(word, _clear(parts[word]), _clear(classes[word])) for word in kept if len(word) > 1]
    lines = [("word", "part_of_speech", "noun_class"), *(row for row in rows if row[1])]
    out.write_text("".join(",".join(line) + "\n" for line in lines), encoding="utf-8")


def _clear(counts: Counter[str]) -> str:
    return next((name for name, n in counts.items() if n >= CLEAR_SHARE * counts.total()), "")
