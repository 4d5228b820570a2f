"""The rows of the manifest's tables. dbt reads each table as a source of the same name."""

from typing import Annotated, NamedTuple

Step = Annotated[int, "64 bits"]


class SettingsRow(NamedTuple):
    about: str | None
    spelling: str
    subwords: str
    reference: str | None
    baselines: list[str]
    analyses: list[str]
    metrics: list[str]
    study_file: str


class ModelRow(NamedTuple):
    model: str
    position: int
    is_static: bool
    source: str
    entry: str
    layer: str | None
    model_group: str | None
    width: int
    notes: list[str]
    step_unit: str = "step"  # Or `year`, or `words` seen.
    align: str = "never"  # Or `auto` or `always`: whether to rotate steps into one frame.


class CheckpointRow(NamedTuple):
    model: str
    step: Step
    status: str
    reason: str | None
    commit: str | None
    tokens_seen: Step | None
    rows_key: str | None
    label: str | None = None  # What people read where `step` is only a key, such as "final".


class WordRow(NamedTuple):
    word: str
    role: str
    is_own: bool
    vocabulary_rank: int | None = None  # Its place in `vocabulary`, from 1.


class WordGroupRow(NamedTuple):
    word_group: str
    word: str


class WordTokensRow(NamedTuple):
    model: str
    word: str
    tokens: list[str]
    absent_steps: int
    zero_steps: int = 0


class BenchmarkRow(NamedTuple):
    benchmark: str
    position: int
    score_column: str | None
    notes: list[str]
    in_context: bool = False  # Each pair is one word in two sentences.


class PairRow(NamedTuple):
    benchmark: str
    pair_id: int
    word_a: str
    word_b: str
    score: float | None


class RatingRow(NamedTuple):
    benchmark: str
    pair_id: int
    rater: str
    score: float | None


class QuestionRow(NamedTuple):
    benchmark: str
    question_id: int
    section: str
    word_a: str
    word_b: str
    word_c: str
    answers: list[str]


class SenseRow(NamedTuple):
    word: str
    sense: str
    tracked_as: str


class BiasWordRow(NamedTuple):
    test: str
    role: str
    word_set: str
    position: int
    word: str


class NormRow(NamedTuple):
    norm: str
    word: str
    property: str
    value: float | None
    label: str | None
    is_frequency: bool = False  # The value is how often the word occurs, and not a logarithm.


class FileRow(NamedTuple):
    model: str
    step: Step
    rows_key: str
    file: str


class SurprisalFileRow(NamedTuple):
    model: str
    step: Step
    file: str
    n_words: int  # So that the manifest changes when the file gains words.


class ModelWordRow(NamedTuple):
    model: str
    word: str


TABLES: dict[str, type] = {
    "settings": SettingsRow,
    "models": ModelRow,
    "checkpoints": CheckpointRow,
    "words": WordRow,
    "word_groups": WordGroupRow,
    "word_tokens": WordTokensRow,
    "benchmarks": BenchmarkRow,
    "pairs": PairRow,
    "ratings": RatingRow,
    "questions": QuestionRow,
    "senses": SenseRow,
    "bias_words": BiasWordRow,
    "norms": NormRow,
    "_files": FileRow,
    "_surprisal_files": SurprisalFileRow,
    "_words": ModelWordRow,  # The words that `embeddings` shows.
    "_background": ModelWordRow,  # Words that are stored only to fit rotations and chance levels.
}
