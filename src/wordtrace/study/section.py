"""What all sections of study.yml have in common."""

from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    WrapValidator,
    model_validator,
)

from wordtrace.base.words import normalize


def expects(description: str) -> WrapValidator:
    """Report one plain expectation, instead of one error for each member of a union."""

    def validate(value: Any, handler: Any) -> Any:
        try:
            return handler(value)
        except ValidationError:
            raise ValueError(f"must be {description}") from None

    return WrapValidator(validate)


def _word(text: str) -> str:
    if not (word := normalize(text)):
        raise ValueError("a word can't be empty")
    return word


Name = Annotated[str, Field(min_length=1)]
Word = Annotated[str, AfterValidator(_word)]
Words = Annotated[list[Word], Field(min_length=1)]
WordPair = Annotated[tuple[Word, Word], expects("two words, as in [tumor, lesion]")]
Paths = Annotated[list[Name], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
Spelling = Literal["running-text", "bare"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _leave_out_blanks(cls, data: Any) -> Any:
        return {k: v for k, v in data.items() if v != ""} if isinstance(data, dict) else data

    def _require_one_of(self, *names: str) -> None:
        if sum(getattr(self, name) is not None for name in names) != 1:
            raise ValueError("needs exactly one of " + ", ".join(f"`{name}`" for name in names))
