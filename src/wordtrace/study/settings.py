"""The settings of study.yml, and the rules that they must keep."""

from collections import Counter
from pathlib import PurePath
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from wordtrace.study.analyses import ANALYSES, Analysis, ModelName
from wordtrace.study.models import Model, Vectors
from wordtrace.study.section import Name, Paths, Section, Spelling, Word, WordPair, Words, expects

OWN_PAIRS = "pairs"
OWN_NORM = "words"  # The norm that the named groups under `words` form.
TEXT_NORM = "surprisal"  # The norm that the counts in the text of `surprisal` form.
FIXED_BASELINES = ("human", "own_final", "reference_final", "reference_same_step")

BenchmarkKind = Literal["pairs", "in-context", "analogies"]
TwoColumns = Annotated[tuple[Name, Name], expects("two columns, by name or number, as in [2, 3]")]
_KIND_SETTINGS: dict[BenchmarkKind, set[str]] = {
    "pairs": {"words", "score", "score_file"},
    "in-context": {"word", "sentences", "score"},
    "analogies": set(),
}


class TableFile(Section):
    encoding: str | None = None
    sheet: str | None = None


class WordFile(TableFile):
    path: Name
    column: Name | None = None


def _or_word_file(value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
    """A mapping with a `path` is a file, whose own mistakes are reported."""
    is_file = isinstance(value, dict) and isinstance(value.get("path"), str)
    return WordFile.model_validate(value) if is_file else handler(value)


class Benchmark(TableFile):
    name: Name
    path: Name | None = None
    kind: BenchmarkKind | None = None
    score: str | None = None
    score_file: Name | None = None
    words: TwoColumns | None = None
    word: Name | None = None
    sentences: TwoColumns | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name_or_path(cls, data: Any) -> Any:
        if not isinstance(data, str):
            return data
        stem = PurePath(data).stem
        return {"name": data} if stem == data else {"name": stem, "path": data}

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = self.model_fields_set & set().union(*_KIND_SETTINGS.values())
        kinds = [self.kind] if self.kind else list(_KIND_SETTINGS)
        if {"score", "score_file"} <= given or not any(given <= _KIND_SETTINGS[k] for k in kinds):
            names = [f"`{name}`" for name in sorted(given)] + [f"`kind: {self.kind}`"] * bool(
                self.kind
            )
            raise ValueError(f"can't have {' and '.join(names)} in one entry: remove one")
        if any(both and both[0] == both[1] for both in (self.words, self.sentences)):
            raise ValueError("names one column twice")
        return self


class Norm(TableFile):
    name: Name
    path: Name
    columns: Paths = []
    word: Name | None = None
    frequency: Name | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, data: Any) -> Any:
        return {"name": PurePath(data).stem, "path": data} if isinstance(data, str) else data


class Surprisal(Section):
    text: Annotated[Paths, Field(min_length=1)]
    per_word: PositiveInt = 32
    encoding: str | None = None


TwoSets = Annotated[dict[str, Words], Field(min_length=2, max_length=2)]


class BiasTest(Section):
    name: Name
    targets: TwoSets
    attributes: TwoSets
    direction: list[WordPair] = []


class Settings(Section):
    about: str | None = None
    models: list[Model] = []
    vectors: list[Vectors] = []
    benchmarks: list[Benchmark] = []
    pairs: list[WordPair] = []
    words: Annotated[
        list[Word] | dict[str, list[Word]] | Name | WordFile,
        expects("a list of words, named lists of words, or a file"),
        WrapValidator(_or_word_file),
    ] = []
    norms: list[Norm] = []
    surprisal: Surprisal | None = None
    senses: dict[Word, Annotated[dict[Name, Words], Field(min_length=2)]] = {}
    bias: list[BiasTest] = []
    vocabulary: Annotated[
        NonNegativeInt | Name | WordFile,
        Field(union_mode="left_to_right"),
        expects("a number, all, a file, or {path: FILE, column: NAME}"),
        WrapValidator(_or_word_file),
    ] = 0
    encoding: str | None = None
    spelling: Spelling = "running-text"
    subwords: Literal["skip", "mean"] = "skip"
    reference: str | None = None
    baselines: list[str] = []
    analyses: list[Analysis] = []
    metrics: list[ModelName] = []

    @model_validator(mode="after")
    def _check(self) -> Self:
        names = [name for model in self.models for name in model.layers]
        names += [vectors.name for vectors in self.vectors]
        if not names:
            raise ValueError("list at least one entry under `models` or `vectors`")
        _require_own_names("models and vectors", names, FIXED_BASELINES)
        _require_own_names("benchmarks", [b.name for b in self.benchmarks], (OWN_PAIRS,))
        _require_own_names("norms", [norm.name for norm in self.norms], (OWN_NORM, TEXT_NORM))
        if sum(norm.frequency is not None for norm in self.norms) > 1:
            raise ValueError("only one entry under `norms` can have `frequency`")
        _require_own_names("bias tests", [test.name for test in self.bias], ())
        for setting, wanted in (("reference", [self.reference]), ("baselines", self.baselines)):
            for name in wanted:
                if name is not None and name not in names:
                    raise ValueError(f'`{setting}` names "{name}", not one of {", ".join(names)}')
        needy = [name for name in self.analyses if ANALYSES[name].needs_vocabulary]
        if needy and not self.vocabulary:
            raise ValueError(
                f"the analysis `{min(needy)}` needs words to choose among: "
                "set `vocabulary`, as in `vocabulary: 20000`"
            )
        if self.senses and not any(model.hidden_layers for model in self.models):
            raise ValueError("`senses` needs a model with a hidden layer, as in `layer: [1, 3]`")
        return self


def _require_own_names(what: str, names: list[str], reserved: tuple[str, ...]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f'{count} {what} are named "{name}": give each its own `name`')
        if name in reserved:
            raise ValueError(f'wordtrace uses the name "{name}" itself: choose another')
