"""What the name of a column says about it."""

import re

_SCORE = re.compile(
    "scores?|ratings?|sim(ilarity|lex|verb)?|rel(atedness)?|association|human|gold|mean|average|"
    "avg|judge?ment|value|ähnlichkeit|bewertung|(mittel)?wert|similarité|moyenne|similitud|media"
)
_QUALIFIERS = {"semantic", "standard", "overall", "final", "of", "to", "word", "lex"}
_SPREAD = {"sd", "std", "stdev", "se", "var", "variance", "n", "count", "min", "max", "median"}
_ID = {"id", "index", "idx", "no", "nr", "num", "number", "row", "item", "pair", "unnamed"}
_LABEL = {"pos", "category", "class", "relation", "type", "group", "set", "split", "language"}
_WORD = re.compile("(word|token|term|lemma|string|target|mot|palabra)s?|wort|wörter|vocab(ulary)?")
_WORD_PAIRS = {("a", "b"), ("x", "y"), ("word", "word"), ("first word", "second word")}
_RATER = re.compile(r"(rater|annotator|judge|subject|participant|coder)\b.*|(r|s|rating) \d+")


def terms(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", name.lower())


def is_score(name: str) -> bool:
    """`Human (mean)` and `score (0-10)` are, `SD(SimLex)` and `mean frequency` are not."""
    rest = set(terms(name)) - _QUALIFIERS
    return bool(rest) and all(map(_SCORE.fullmatch, rest))


def is_spread(name: str) -> bool:
    return not _SPREAD.isdisjoint(terms(name))


def is_id(name: str) -> bool:
    return name == "#" or set() < set(terms(name)) <= _ID or terms(name)[-1:] == ["id"]


def is_label(name: str) -> bool:
    return is_id(name) or set() < set(terms(name)) <= _LABEL


def is_word(name: str) -> bool:
    return all(map(_WORD.fullmatch, name.lower().replace("_", " ").split() or [""]))


def is_rater(name: str) -> bool:
    return bool(_RATER.fullmatch(" ".join(re.findall(r"[^\W\d_]+|\d+", name.lower()))))


def are_words(first: str, second: str) -> bool:
    """Whether two names head a pair's words: `Wort 1` and `Wort 2`, `word_a` and `word_b`."""
    stem, ends = first[:-1], first[-1:] + second[-1:]
    if not stem or stem != second[:-1] or first == second:
        return (first.lower(), second.lower()) in _WORD_PAIRS
    return ends in ("12", "AB") or (ends == "ab" and (stem[-1] in " _-." or stem.lower() == "word"))
