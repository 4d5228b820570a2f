"""The entries of `models` and `vectors`."""

from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeInt,
    PositiveInt,
    model_validator,
)

from wordtrace.study.section import Name, Paths, Section, expects


class LogSteps(Section):
    log: Annotated[int, Field(ge=2)]


class Contexts(Section):
    text: Paths = []
    templates: Annotated[list[Name], Field(min_length=1)] | None = None
    per_word: PositiveInt = 8
    encoding: str | None = None


class Corpus(Section):
    text: Annotated[Paths, Field(min_length=1)]
    vocabulary: PositiveInt = 100_000
    lowercase: bool = True
    encoding: str | None = None


class Ppmi(Corpus):
    window: PositiveInt = 3
    context: Literal["symmetric", "preceding"] = "symmetric"
    width: PositiveInt = 300


class Word2vec(Corpus):
    algorithm: Literal["cbow", "skip-gram"] = "skip-gram"
    window: PositiveInt = 5
    width: PositiveInt = 100
    epochs: PositiveInt = 5
    min_count: PositiveInt = 5
    snapshots: Annotated[int, Field(ge=2)] = 20
    seed: NonNegativeInt = 0


class Model(Section):
    name: Name
    checkpoints: Name | None = None
    recording: Name | None = None
    vector_files: Name | None = None
    word2vec: Word2vec | None = None
    stored: Name | None = None
    tables: Name | None = None
    steps: Annotated[
        Literal["all", "final"] | Annotated[list[NonNegativeInt], Field(min_length=1)] | LogSteps,
        expects("all, final, a list of steps, or {log: N} with N of 2 or more"),
    ] = "all"
    layer: Annotated[
        Literal["input", "output"]
        | NonNegativeInt
        | Annotated[list[NonNegativeInt], Field(min_length=1)],
        expects("input, output, a hidden layer's number, or a list of numbers"),
    ] = "input"
    contexts: Contexts = Contexts()
    pattern: str | None = None
    revision: str | None = None
    tokenizer: str | None = None
    tensor: str | None = None
    tokens_per_step: PositiveInt | None = None
    base: str | None = None
    group: str | None = None
    align: Literal["auto", "always", "never"] = "auto"
    one_run: bool = False
    encoding: str | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._require_one_of(
            "checkpoints", "recording", "vector_files", "word2vec", "stored", "tables"
        )
        if self.checkpoints is None:
            unused = {"revision", "tokenizer", "tensor", "base"} & self.model_fields_set
            if unused or (self.layer != "input" and not (self.recording or self.tables)):
                raise ValueError(f"`{min(unused, default='layer')}` needs `checkpoints`")
        if "contexts" in self.model_fields_set and self.tables:
            raise ValueError("`contexts` needs `checkpoints` or `recording`")
        if "contexts" in self.model_fields_set and not self.hidden_layers:
            raise ValueError("`contexts` needs a hidden layer's number under `layer`")
        return self

    @property
    def hidden_layers(self) -> list[int]:
        if isinstance(self.layer, str):
            return []
        return self.layer if isinstance(self.layer, list) else [self.layer]

    @property
    def layers(self) -> dict[str, str]:
        """The models that this entry stands for, each with its layer."""
        if isinstance(self.layer, list):
            return {f"{self.name}-L{layer}": str(layer) for layer in self.layer}
        return {self.name: str(self.layer)}


class Vectors(Section):
    name: Name
    path: Name | None = None
    ppmi: Ppmi | None = None
    hub: str | None = None
    revision: str = "main"
    member: str | None = None
    encoding: str | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._require_one_of("path", "ppmi")
        return self
