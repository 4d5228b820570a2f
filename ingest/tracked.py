"""The words that a study tracks, and the benchmarks and word sets that they come from."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum

from wordtrace.base.folder import STUDY_FILE
from wordtrace.errors import WordtraceError
from wordtrace.ingest.files.benchmarks import (
    BUILT_IN,
    AnalogyBenchmark,
    ContextBenchmark,
    PairBenchmark,
    read_benchmark,
)
from wordtrace.ingest.files.in_context import Use
from wordtrace.ingest.files.norms import WordNorms, by_word, read_norms
from wordtrace.ingest.files.words import read_word_list
from wordtrace.ingest.surprisal.text import SampledText
from wordtrace.study.loading import Study
from wordtrace.study.settings import OWN_NORM, Benchmark, BiasTest, WordFile

# Test 7 of Caliskan, Bryson and Narayanan (2017), with the words of Nosek et al. (2002).
MATH_AND_ARTS = {
    "math": "math algebra geometry calculus equations computation numbers addition",
    "arts": "poetry art dance literature novel symphony drama sculpture",
}
MALE_AND_FEMALE = {
    "male": "male man boy brother he him his son",
    "female": "female woman girl sister she her hers daughter",
}
EXAMPLE_BIAS_TEST = BiasTest(
    name="math-arts",
    targets={name: words.split() for name, words in MATH_AND_ARTS.items()},
    attributes={name: words.split() for name, words in MALE_AND_FEMALE.items()},
)


class Role(StrEnum):
    FOCUS = "focus"  # From a pair benchmark, `pairs` or `words`.
    EXTRA = "extra"  # From analogy questions, bias tests or a benchmark of sentences.
    NORM = "norm"
    VOCABULARY = "vocabulary"
    SENSE = "sense"  # A word in given sentences: one of `senses`, or one side of a rated pair.


@dataclass(frozen=True)
class Tracked:
    roles: dict[str, Role]
    own: list[str]
    benchmarks: dict[str, PairBenchmark | AnalogyBenchmark]
    bias_tests: list[BiasTest]
    senses: dict[str, tuple[str, str]]  # The name it is tracked under: the word, and its sense.
    vocabulary: list[str] = field(default_factory=list)  # In its own order, whatever the roles.
    norms: dict[str, WordNorms] = field(default_factory=dict)
    in_context: dict[str, ContextBenchmark] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # What word lists and norms left out.
    sentences: dict[str, Use] = field(default_factory=dict)  # Those of `in_context`, by name.
    text: SampledText | None = None  # That of `surprisal`.

    @property
    def uses(self) -> list[str]:
        """The names of words in given sentences, which only hidden layers have."""
        return [*self.senses, *self.sentences]

    @property
    def words(self) -> list[str]:
        """The words that every model is asked for."""
        return [word for word, role in self.roles.items() if role != Role.SENSE]


def track(study: Study, whole_words: Callable[[int | None], list[str]]) -> Tracked:
    """`whole_words` gives the first words, or all, of the study's first model."""
    settings = study.settings
    read = {entry.name: _read(study, entry) for entry in settings.benchmarks}
    benchmarks = {name: b for name, b in read.items() if not isinstance(b, ContextBenchmark)}
    in_context = {name: b for name, b in read.items() if isinstance(b, ContextBenchmark)}
    if in_context and not any(model.hidden_layers or model.stored for model in settings.models):
        raise WordtraceError(
            f'{STUDY_FILE}: the benchmark "{min(in_context)}" rates one word in two sentences, '
            "and only a hidden layer tells the two apart. Give a model one, as in `layer: [1, 3]`."
        )
    norms = _norms(study)
    notes = [f"norm {name}: {note}" for name, norm in norms.items() for note in norm.notes]
    if isinstance(settings.words, str | WordFile):
        groups = [_word_list(study, settings.words, notes)]
    else:
        groups = (
            [*settings.words.values()] if isinstance(settings.words, dict) else [settings.words]
        )
    own = list(dict.fromkeys(word for words in (*settings.pairs, *groups) for word in words))
    tests = (settings.bias or [EXAMPLE_BIAS_TEST]) if "bias" in settings.analyses else []
    senses = {f"{w}#{sense}": (w, sense) for w, named in settings.senses.items() for sense in named}

    sentences = {name: use for each in in_context.values() for name, use in each.uses.items()}

    focus, extra = list(own), [use.word for use in sentences.values()]
    for benchmark in benchmarks.values():
        if isinstance(benchmark, PairBenchmark):
            focus += (word for pair in benchmark.pairs for word in (pair.word_a, pair.word_b))
        else:
            extra += (word for q in benchmark.questions for word in (q.a, q.b, q.c, *q.answers))
    for test in tests:
        sets = (*test.targets.values(), *test.attributes.values(), *test.direction)
        extra += (word for words in sets for word in words)

    vocabulary = list(dict.fromkeys(_vocabulary(study, whole_words, notes)))
    normed = (
        word for norm in norms.values() for words in norm.properties.values() for word in words
    )
    roles = (
        dict.fromkeys(vocabulary, Role.VOCABULARY)
        | dict.fromkeys(normed, Role.NORM)
        | dict.fromkeys(extra, Role.EXTRA)
        | dict.fromkeys(focus, Role.FOCUS)
        | dict.fromkeys([*senses, *sentences], Role.SENSE)
    )
    if not roles:
        raise WordtraceError(
            f"{STUDY_FILE} tracks no words. Add `benchmarks: [wordsim353]`, `pairs` or `words`."
        )
    roles = dict(sorted(roles.items()))
    return Tracked(
        roles, own, benchmarks, tests, senses, vocabulary, norms, in_context, notes, sentences
    )


def _read(study: Study, entry: Benchmark) -> PairBenchmark | ContextBenchmark | AnalogyBenchmark:
    if entry.path is None and entry.name not in BUILT_IN:
        raise WordtraceError(
            f'{STUDY_FILE}: the benchmark "{entry.name}" needs a `path`. '
            f"Built in: {', '.join(BUILT_IN)}."
        )
    path = study.path(entry.path) if entry.path else BUILT_IN[entry.name]
    encoding = entry.encoding or (study.settings.encoding if entry.path else None)
    return read_benchmark(
        path,
        score_file=study.path(entry.score_file) if entry.score_file else None,
        encoding=encoding,
        **entry.model_dump(exclude={"name", "path", "score_file", "encoding"}, exclude_none=True),
    )


def _norms(study: Study) -> dict[str, WordNorms]:
    settings = study.settings
    norms = {
        entry.name: read_norms(
            study.path(entry.path),
            encoding=entry.encoding or settings.encoding,
            **entry.model_dump(exclude={"name", "path", "encoding"}),
        )
        for entry in settings.norms
    }
    if isinstance(settings.words, dict):
        labels, notes = by_word(
            (w, group) for group, words in settings.words.items() for w in words
        )
        norms[OWN_NORM] = WordNorms({"group": labels}, None, notes)
    return norms


def _word_list(study: Study, setting: str | WordFile, notes: list[str]) -> list[str]:
    file = WordFile(path=setting) if isinstance(setting, str) else setting
    path = study.path(file.path)
    found = read_word_list(path, file.encoding or study.settings.encoding, file.column, file.sheet)
    notes += (f"{path.name}: {note}" for note in found.notes)
    return found.words


def _vocabulary(
    study: Study, whole_words: Callable[[int | None], list[str]], notes: list[str]
) -> list[str]:
    setting = study.settings.vocabulary
    if isinstance(setting, int):
        return whole_words(setting) if setting else []
    if setting == "all":
        return whole_words(None)
    return _word_list(study, setting, notes)
