"""Which charts the report shows, and how to read them.

A section is a function that yields blocks, listed in SECTIONS. A block with nothing to draw is
dropped, and so is a section without blocks. What a mark means is said in its own chart's note.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from wordtrace import charts
from wordtrace.charts.distances import baselines_of
from wordtrace.charts.learning import probed
from wordtrace.charts.pairs import shown_pairs
from wordtrace.charts.spaces import aligned_baselines
from wordtrace.charts.stages import telling_runs
from wordtrace.charts.uses import neighbor_words
from wordtrace.charts.wording import sentences
from wordtrace.report.figures import Drawn, Figures, cut
from wordtrace.report.limits import MOST_PANELS, MOST_RANKINGS, MOST_RUNS, MOST_WORDS

BUILT_IN = ("ktcos", "ktkt")


class Block(NamedTuple):
    caption: str
    figures: list[Drawn | None]


def sections(figures: Figures) -> list[dict[str, Any]]:
    # Without ratings, the study's own pairs are what it is about.
    titles = dict.fromkeys([*([] if figures.rated else ["Pairs", "Words in 2D"]), *SECTIONS])
    found = []
    for title in titles:
        blocks = [
            {"caption": block.caption, "figures": drawn}
            for block in SECTIONS[title](figures)
            if (drawn := [figure for figure in block.figures if figure])
        ]
        found += [{"title": title, "blocks": blocks}] if blocks else []
    return found


def _timeline(figures: Figures) -> Iterator[Block]:
    rich = list(telling_runs(figures.marts))
    yield Block(
        sentences(
            "The steps from which each measure stays past half and nine tenths of its own gain. "
            "Rows further right are learned later. A milestone is no finer than the checkpoints, "
            "and has no interval.",
            cut(rich, "runs", MOST_RUNS),
        ),
        [figures.draw(charts.timeline, models=name) for name in rich[:MOST_RUNS]],
    )


def _acquisition(figures: Figures) -> Iterator[Block]:
    marts = figures.marts
    yield Block(
        "A word's surprisal is −log₂ of the probability that the model gives it in held-out text. "
        "Lower is better.",
        [figures.draw(charts.surprisal)],
    )
    query = "select distinct model from word_acquisition where acquired_step is not null"
    runs = marts.leading(marts.column(query) if marts.has("word_acquisition") else [])
    yield Block(
        sentences(
            "A word's age of acquisition is the step at which its fitted surprisal has fallen "
            "halfway from chance to its lowest (Chang and Bergen 2022). R² is the share of the "
            "variance in the ages' logarithms that a property explains. It shows no cause.",
            cut(runs, "runs", MOST_RUNS),
        ),
        [
            figures.draw(chart, models=name)
            for name in runs[:MOST_RUNS]
            for chart in (charts.acquisition, charts.predictors)
        ],
    )
    query = "select [model_a, model_b] from acquisition_agreement order by all"
    couples = marts.column(query) if marts.has("acquisition_agreement") else []
    yield Block(
        sentences(
            "An age has no interval, so two seeds show how far it can be trusted.",
            cut(couples, "couples of seeds", MOST_RUNS),
        ),
        [figures.draw(charts.acquisition, models=each, by="seed") for each in couples[:MOST_RUNS]],
    )


def _probes(figures: Figures) -> Iterator[Block]:
    names = probed(figures.marts)
    yield Block(
        sentences(
            "A probe predicts a property of each word from its vector, after learning from all "
            "the other words. It shows that the property can be read, not that the model uses it.",
            cut(names, "properties"),
        ),
        [figures.draw(charts.probes, properties=names[:MOST_PANELS])],
    )
    yield Block(
        "Each score, less that of the same probe on a word's log frequency alone.",
        [figures.draw(charts.probes, properties=names[:MOST_PANELS], measure="beyond_frequency")],
    )


def _changes(figures: Figures) -> Iterator[Block]:
    runs = figures.marts.leading(figures.marts.runs)
    yield Block(
        sentences(
            "A word's distance is 1 − the cosine of its first and final vectors. It moved toward "
            "the neighbours whose cosine with it rose most, and away from those whose cosine fell.",
            cut(runs, "runs", MOST_RANKINGS),
        ),
        [figures.draw(charts.changes, models=name) for name in runs[:MOST_RANKINGS]],
    )
    yield Block(
        "Frequency sways how far a word seems to move, so hold a word against others of its own.",
        [figures.draw(charts.changes, models=n, by="frequency") for n in runs[:MOST_RANKINGS]],
    )


def _comparisons(figures: Figures) -> Iterator[Block]:
    yield Block(
        "Final distances from people, compared on the same pairs. The result concerns these very "
        "models, and not their size as such.",
        [figures.draw(charts.comparison, benchmark=name) for name in figures.rated],
    )


def _timing(figures: Figures) -> Iterator[Block]:
    marts = figures.marts
    runs = marts.runs if marts.has("word_group_trajectory") else []
    yield Block(
        "The steps from which a curve stays past half and nine tenths of its whole gain. They can "
        "only be as fine as the checkpoints. A gain within the noise of the pairs has none.",
        [figures.draw(charts.milestones, benchmark=n) for n in figures.rated or figures.scored],
    )
    yield Block(
        "How soon single words take their final direction, and how straight they go there. More "
        "checkpoints find more bends, so compare only paths with the same number of steps.",
        [figures.draw(charts.settling), figures.draw(charts.straightness)],
    )
    yield Block(
        sentences(
            "Each curve is a named group's mean cosine between its words and their final vectors.",
            cut(runs, "runs"),
        ),
        [figures.draw(charts.settling, by="group", models=runs[:MOST_PANELS])] if runs else [],
    )


def _distances(figures: Figures) -> Iterator[Block]:
    marts = figures.marts
    yield Block(
        "Lower is nearer. Each baseline is drawn twice: with pairs ranked by cosine, and by "
        "Kendall's tau between the two vectors' entries, which a few large dimensions can't sway. "
        "Intervals are over the choice of pairs.",
        [
            figures.draw(charts.distance, benchmark=name, baseline=baseline, metric=metric)
            for name in figures.scored
            for baseline in baselines_of(marts, name)
            if name == figures.scored[0] or baseline == "human"
            if baseline != "reference_final" or len(marts.models) > 1
            for metric in BUILT_IN
        ],
    )
    yield Block(
        "The same distance, with the pairs ranked by the study's further metrics.",
        [
            figures.draw(charts.distance, benchmark=name, metric=metric)
            for name in figures.rated or figures.scored
            for metric in marts.metrics
            if metric not in BUILT_IN
        ],
    )


def _planes(figures: Figures) -> Iterator[Block]:
    yield Block(
        sentences(
            "A few words, on the two directions in which their final vectors differ most.",
            "Each model has its own axes, so compare shapes between panels and not positions."
            if len(figures.marts.models) > 1
            else "",
            cut(figures.words, "words", MOST_WORDS),
        ),
        [figures.plane(name) for name in figures.marts.models],
    )


def _pairs(figures: Figures) -> Iterator[Block]:
    pairs = shown_pairs(figures.marts)
    yield Block(
        sentences("Similarity in the full space. Higher is more alike.", cut(pairs, "pairs")),
        [figures.draw(charts.pair, pairs=pairs[:MOST_PANELS])] if pairs else [],
    )


def _layers(figures: Figures) -> Iterator[Block]:
    yield Block(
        "The distance in each hidden layer."
        + " If upper rows turn bright later than lower ones, learning moves to later layers."
        * bool(figures.marts.runs),
        [
            figures.draw(charts.layers, benchmark=name, baseline=baseline)
            for name in (figures.rated or figures.scored)[:1]
            for baseline in baselines_of(figures.marts, name)
            if baseline in ("human", "own_final")
        ],
    )


def _senses(figures: Figures) -> Iterator[Block]:
    yield Block(
        "One word in two sets of sentences. The lower the cosine, the further a layer tells the "
        "senses apart.",
        [figures.draw(charts.senses)],
    )


def _neighbors(figures: Figures) -> Iterator[Block]:
    words = neighbor_words(figures.marts) if figures.marts.has("neighbors") else []
    yield Block(
        "A few words' nearest neighbours by cosine, among the words that all models know.",
        [figures.draw(charts.neighbors, words=word) for word in words[:3]],
    )


def _analogies(figures: Figures) -> Iterator[Block]:
    query = "select distinct benchmark, section from analogy_accuracy where n_questions > 0"
    count = len(figures.marts.rows(query)) if figures.marts.has("analogy_accuracy") else 0
    levels = ["benchmark", "section"] if 1 < count <= 2 * MOST_PANELS else ["benchmark"]
    yield Block(
        "For a : b :: c : ?, the guess is the candidate nearest to b − a + c. Fewer candidates "
        "make the task easier, and few questions make it noisy.",
        [figures.draw(charts.analogies, by=by) for by in levels],
    )


def _bias(figures: Figures) -> Iterator[Block]:
    yield Block(
        "The Word Embedding Association Test (WEAT) asks whether two sets of words lean to "
        "different attributes. Its p-values are not adjusted for the number of checkpoints.",
        [figures.draw(charts.bias)],
    )
    yield Block(
        "Each word's cosine with the test's direction.", [figures.draw(charts.bias, by="word")]
    )


def _geometry(figures: Figures) -> Iterator[Block]:
    yield Block(
        "Where a few dimensions carry most of a high mean cosine, cosine says little about "
        "meaning: check it against Kendall's tau and the standardised cosine. A share can pass 1, "
        "and swings widely while the mean is near 0.",
        [figures.draw(charts.geometry)],
    )


def _alignment(figures: Figures) -> Iterator[Block]:
    on = figures.marts.has("alignment")
    yield Block(
        "The whole space against a baseline's, without any ratings. CKA is centred kernel "
        "alignment. A Procrustes distance is what is left after the best rotation, and means "
        "something only by its gap from the shuffled level.",
        [
            figures.draw(charts.alignment, baseline=baseline)
            for baseline in (aligned_baselines(figures.marts) if on else [])
        ],
    )


SECTIONS: dict[str, Callable[[Figures], Iterator[Block]]] = {
    "What comes first": _timeline,
    "How sure": _comparisons,
    "How early": _timing,
    "When words are learned": _acquisition,
    "What the vectors hold": _probes,
    "What changed": _changes,
    "Distances": _distances,
    "Words in 2D": _planes,
    "Pairs": _pairs,
    "Layers": _layers,
    "Senses": _senses,
    "Neighbours": _neighbors,
    "Analogies": _analogies,
    "Bias": _bias,
    "Geometry": _geometry,
    "Alignment": _alignment,
}
