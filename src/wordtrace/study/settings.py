"""The settings of study.yml, and the rules that they must keep."""

from collections import Counter
from pathlib import PurePath
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    NonNegativeInt,
    model_validator,
)

from wordtrace.study.analyses import ANALYSES, Analysis, ModelName
from wordtrace.study.models import Model, Vectors
from wordtrace.study.section import Name, Pair, Section, Spelling, Word, Words, expects

OWN_PAIRS = "pairs"
FIXED_BASELINES = ("human", "own_final", "reference_final", "reference_same_step")


class Benchmark(Section):
    name: Name
    path: Name | None = None
    score: str | None = None
    kind: Literal["pairs", "analogies"] | None = None
    encoding: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name_or_path(cls, data: Any) -> Any:
        if not isinstance(data, str):
            return data
        stem = PurePath(data).stem
        return {"name": data} if stem == data else {"name": stem, "path": data}


TwoSets = Annotated[dict[str, Words], Field(min_length=2, max_length=2)]


class BiasTest(Section):
    name: Name
    targets: TwoSets
    attributes: TwoSets
    direction: list[Pair] = []


class Settings(Section):
    about: str | None = None
    models: list[Model] = []
    vectors: list[Vectors] = []
    benchmarks: list[Benchmark] = []
    pairs: list[Pair] = []
    words: Annotated[
        list[Word] | dict[str, list[Word]], expects("a list of words, or named lists of words")
    ] = []
    senses: dict[Word, Annotated[dict[Name, Words], Field(min_length=2)]] = {}
    bias: list[BiasTest] = []
    vocabulary: Annotated[NonNegativeInt | Name, Field(union_mode="left_to_right")] = 0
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
