"""Describes a study's settings, words and benchmarks as rows of the manifest's tables."""

from typing import Any

from wordtrace.ingest.files.benchmarks import AnalogyBenchmark
from wordtrace.ingest.files.in_context import ContextPair
from wordtrace.ingest.store.manifest import Manifest
from wordtrace.ingest.store.tables import (
    BenchmarkRow,
    BiasWordRow,
    NormRow,
    PairRow,
    QuestionRow,
    RatingRow,
    SenseRow,
    SettingsRow,
    WordGroupRow,
    WordRow,
)
from wordtrace.ingest.tracked import Tracked
from wordtrace.study.loading import Study
from wordtrace.study.settings import OWN_PAIRS


def add_tracked(tables: Manifest, study: Study, tracked: Tracked) -> None:
    settings = study.settings
    tables["settings"].append(
        SettingsRow(
            about=settings.about and study.shareable(settings.about),
            spelling=settings.spelling,
            subwords=settings.subwords,
            reference=settings.reference,
            baselines=settings.baselines,
            analyses=sorted(set(settings.analyses)),
            metrics=list(dict.fromkeys(settings.metrics)),
            study_file=study.shareable(study.text),
        )
    )
    _add_words(tables, study, tracked)
    _add_benchmarks(tables, study, tracked)
    _add_norms(tables, tracked)


def _add_words(tables: Manifest, study: Study, tracked: Tracked) -> None:
    own = set(tracked.own)
    ranks = {word: rank for rank, word in enumerate(tracked.vocabulary, 1)}
    tables["words"] += (
        WordRow(word, str(role), word in own, ranks.get(word))
        for word, role in tracked.roles.items()
    )
    tables["senses"] += (
        SenseRow(word, sense, name) for name, (word, sense) in tracked.senses.items()
    )
    if isinstance(groups := study.settings.words, dict):
        tables["word_groups"] += (
            WordGroupRow(g, w) for g, words in groups.items() for w in dict.fromkeys(words)
        )
    for test in tracked.bias_tests:
        named = [*test.targets.items(), *test.attributes.items()]
        sets = [(role, *words) for role, words in zip("xyab", named, strict=True)]
        direction = test.direction or list(zip(*test.attributes.values(), strict=False))
        for role, words in zip(("plus", "minus"), zip(*direction, strict=True), strict=True):
            sets.append((role, role, list(words)))
        tables["bias_words"] += (
            BiasWordRow(test.name, role, name, position, word)
            for role, name, words in sets
            for position, word in enumerate(words, 1)
        )


def _add_norms(tables: Manifest, tracked: Tracked) -> None:
    tables["norms"] += (
        NormRow(name, word, column, None, value)
        if isinstance(value, str)
        else NormRow(name, word, column, value, None, column == norm.frequency)
        for name, norm in tracked.norms.items()
        for column, values in norm.properties.items()
        for word, value in values.items()
    )


def _add_benchmarks(tables: Manifest, study: Study, tracked: Tracked) -> None:
    names, read = (
        [b.name for b in study.settings.benchmarks],
        tracked.benchmarks | tracked.in_context,
    )
    for position, name in enumerate(names, 1):
        benchmark = read[name]
        if isinstance(benchmark, AnalogyBenchmark):
            tables["questions"] += (
                QuestionRow(name, i, q.section, q.a, q.b, q.c, list(q.answers))
                for i, q in enumerate(benchmark.questions, 1)
            )
            continue
        in_context = name in tracked.in_context
        tables["benchmarks"].append(
            BenchmarkRow(name, position, benchmark.score_column, benchmark.notes, in_context)
        )
        tables["pairs"] += (PairRow(name, i, *_named(p)) for i, p in enumerate(benchmark.pairs, 1))
        tables["ratings"] += (
            RatingRow(name, pair_id, rater, score)
            for rater, scores in benchmark.raters.items()
            for pair_id, score in enumerate(scores, 1)
        )
    if pairs := study.settings.pairs:
        tables["benchmarks"].append(BenchmarkRow(OWN_PAIRS, len(names) + 1, None, []))
        tables["pairs"] += (PairRow(OWN_PAIRS, i, *pair, None) for i, pair in enumerate(pairs, 1))


def _named(pair: Any) -> tuple[str, str, float]:
    if isinstance(pair, ContextPair):
        return pair.uses[0].name, pair.uses[1].name, pair.score
    return pair
