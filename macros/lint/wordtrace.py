"""Stands in for wordtrace's macros while sqlfluff lints the models that call them."""


def wants(*analyses: str) -> bool:
    return True


def own_metrics() -> list[str]:
    return ["euclid"]


def all_metrics() -> list[dict[str, str]]:
    return [{"name": "ktcos", "title": "Cosine", "model": "pair_similarity", "column": "cosine"}]


def steps_reached(shares: str, key: str) -> str:
    return f"select {key} from {shares}"
