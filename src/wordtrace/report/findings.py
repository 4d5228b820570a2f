"""The answers that the report opens with. Each claims only what the marts' intervals allow."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wordtrace.charts.change import never_learned
from wordtrace.charts.distances import CHANCE
from wordtrace.charts.learning import direction
from wordtrace.charts.marts import Marts, split
from wordtrace.charts.pairs import UNRELATED
from wordtrace.charts.stages import telling_runs
from wordtrace.charts.theme import Row
from wordtrace.charts.wording import SIGNIFICANT, counted, joined, p_value, sentences

MOST_BENCHMARKS = 3
NAMED = 3  # The models that a sentence names before it counts the rest.
SHORT = 60  # The letters of names that a finding's first sentence has room for.
LISTED_WORDS = 6
MEASURES = {"similarity": "similarity on ", "probe": "the probe of ", "surprisal": ""}
HUMAN = "baseline = 'human' and metric = 'ktcos'"


class Finding(NamedTuple):
    topic: str
    answer: str
    detail: str = ""
    words: Sequence[str] = ()  # Links to these words' pages follow the detail.


def findings(marts: Marts) -> list[Finding]:
    return [finding for find in FINDERS for finding in find(marts)]


def _finals(marts: Marts) -> dict[str, list[Row]]:
    """Each rated benchmark's final distances from people, the nearest first."""
    rows = marts.rows(
        "select benchmark, model, n_pairs, distance, distance_low, distance_high "
        "from baseline_distance join models using (model) "
        "join (select benchmark, position from benchmarks) using (benchmark) "
        f"where {HUMAN} and step = final_step and distance is not null "
        "order by position, distance, size_rank"
    )
    return split(rows, "benchmark")


def _nearest(marts: Marts) -> Iterator[Finding]:
    finals = _finals(marts)
    for benchmark, rows in list(finals.items())[:MOST_BENCHMARKS]:
        best, name = rows[0], rows[0]["model"]
        topic = "Nearest to people" + (f" on {benchmark}" if len(finals) > 1 else "")
        bounded = best["distance_high"] is not None
        measured = (
            f"On {counted(best['n_pairs'], 'pair')} of {benchmark}, {name} ends at a distance of "
            f"{best['distance']:.3f} from people's ranking"
            + (" (95% interval {distance_low:.3f} to {distance_high:.3f})" * bounded).format(**best)
            + ", where 0 is the same order and 0.5 is chance."
        )
        if not any(
            row["distance_high"] is not None and row["distance_high"] < CHANCE for row in rows
        ):
            answer = "No model ranks word pairs clearly more like people than chance would."
            yield Finding(topic, answer, measured)
        elif len(rows) == 1:
            yield Finding(topic, f"{name} ranks word pairs more like people than chance.", measured)
        else:
            answer, detail = _leaders(marts, benchmark, [row["model"] for row in rows])
            yield Finding(topic, answer, sentences(detail, measured))


def _leaders(marts: Marts, benchmark: str, ranked: list[str]) -> tuple[str, str]:
    """The models that no other is significantly nearer than, and who beats each of the rest."""
    wins = marts.rows(
        "select if(difference > 0, model_b, model_a) as winner, p_holm, "
        "if(difference > 0, model_a, model_b) as loser from model_comparison "
        "where benchmark = ? and metric = 'ktcos' and p_holm < ?",
        *(benchmark, SIGNIFICANT),
    )
    wins.sort(key=lambda row: (ranked.index(row["winner"]), ranked.index(row["loser"])))
    defeats = [rows[0] for rows in split(wins, "loser").values()]
    details = [
        f"{winner} is significantly nearer than "
        f"{joined((row['loser'] + ' (' + p_value(row['p_holm']) + ')' for row in rows), 2)}."
        for winner, rows in split(defeats, "winner").items()
    ]
    beaten = split(defeats, "loser")
    leaders = [name for name in ranked if name not in beaten]
    short = len(joined(leaders)) <= SHORT
    if len(leaders) == 1:
        answer = f"{leaders[0]} ranks word pairs most like people."
    elif not beaten:
        who = joined(leaders) if short else f"the {len(leaders)} models"
        answer = f"There is no clear gap between {who} in how like people they rank word pairs."
    else:
        who = joined(leaders) if short else f"{len(leaders)} models"
        answer = f"{who} rank word pairs most like people, with no clear gap between them."
    named = "" if short or len(leaders) == 1 or not beaten else f"They are {joined(leaders, 2)}."
    return answer, sentences(named, *details[:NAMED])


def _own_pairs(marts: Marts) -> Iterator[Finding]:
    """Without ratings, the study's own pairs are what it is about."""
    model = marts.main_model()
    rows = marts.rows(
        f"from pair_similarity join models using (model) join {UNRELATED} using (model, step) "
        "where model = ? and step = final_step and cosine is not null "
        "and unrelated_high is not null order by cosine desc, pair_id",
        *("ktcos", model),
    )
    if rows and not _finals(marts):
        above = [row for row in rows if row["cosine"] > row["unrelated_high"]]
        named = (f"{row['word_a']} / {row['word_b']} ({row['cosine']:.3f})" for row in rows[:NAMED])
        yield Finding(
            "Your pairs",
            f"In {model}, {len(above):,} of {counted(len(rows), 'pair')} "
            f"{'ends' if len(above) == 1 else 'end'} more alike than 95% of unrelated words.",
            f"That level is a cosine of {rows[0]['unrelated_high']:.3f}. The most alike: "
            f"{joined(named)}.",
        )


def _learned(marts: Marts) -> Iterator[Finding]:
    for benchmark, finals in list(_finals(marts).items())[:1]:
        query = f"from milestones where {HUMAN} and benchmark = ?"
        found = {row["model"]: row for row in marts.rows(query, benchmark)}
        rows = [
            found[row["model"]]
            for row in finals
            if row["model"] in found and marts.series[row["model"]].unit != "final"
        ]
        gained = [row for row in rows if row["step_90"] is not None]
        flat = [row["model"] for row in rows if row["step_90"] is None]
        no_gain = f"{joined(flat, 2)} made no clear gain on {benchmark}." if flat else ""
        if not gained:
            answer = f"No run made a clear gain on {benchmark}."
            yield from [Finding("When it was learned", answer)] if flat else []
            continue
        (most, names), *others = _by_time(marts, gained, 90).items()
        halves = _by_time(marts, [row for row in gained if row["model"] in names], 50)
        short = len(joined(names)) <= SHORT or len(names) == 1
        who, whose = (
            joined(names) if short else f"{len(names)} models",
            "their" if names[1:] else "its",
        )
        half = joined((f"{when} in {joined(some, 2)}" for when, some in halves.items()), 2)
        yield Finding(
            "When it was learned",
            f"{who} made 90% of {whose} gain {most}.",
            sentences(
                f"Half of the gain on {benchmark} came {half if len(halves) > 1 else min(halves)}."
                if short
                else f"The table below names them. The gain is that on {benchmark}.",
                *(f"{joined(some, 2)} reached 90% {when}." for when, some in others[: 2 * short]),
                no_gain,
            ),
        )


def _by_time(marts: Marts, milestones: list[Row], share: int) -> dict[str, list[str]]:
    """The models that passed this share of their gain, by when they did."""
    models: dict[str, list[str]] = {}
    for row in milestones:
        when = marts.by(row["model"], row[f"step_{share}"], row[f"step_{share}_or_earlier"])
        models.setdefault(when, []).append(row["model"])
    return models


def _order(marts: Marts) -> Iterator[Finding]:
    """The first measure to get there, and then those that the paper's conjecture is about."""

    def when(row: Row) -> str:
        return marts.by(row["model"], row["step_90"], row["step_90_or_earlier"])

    for model, curves in list(telling_runs(marts).items())[:1]:
        rows, name = [row for row in curves if row["step_90"] is not None], marts.run_name(model)
        (_, early), *later = sorted(split(rows, "step_90").items())
        if not later:
            answer = f"In {name}, every measure that gained made 90% of it {when(early[0])}."
            yield Finding("What comes first", answer, "These checkpoints can't put them in order.")
            return
        kinds = split((row for row in rows if row not in early), "kind")
        similar = kinds.get("similarity", [])
        others = [*similar[:1], *similar[1:][-1:], *kinds.get("surprisal", [])] or later[-1][1][:1]
        first = joined((MEASURES[row["kind"]] + row["curve"] for row in early), 1)
        then = ", and ".join(
            f"{when(tied[0])} for {joined(MEASURES[row['kind']] + row['curve'] for row in tied)}"
            for _, tied in sorted(split(others, "step_90").items())
        )
        yield Finding(
            "What comes first",
            f"In {name}, 90% of the gain came first for {first}, {when(early[0])}.",
            f"It came {then}. These steps have no intervals.",
        )


def _first_words(marts: Marts) -> Iterator[Finding]:
    if not marts.has("acquisition_predictors"):
        return
    rows = marts.rows("from acquisition_predictors where r2_alone > 0 order by r2_alone desc")
    parts = marts.by_model(row for row in rows if direction(row))
    for model in marts.leading(parts)[:1]:
        best = parts[model][0]
        which = {"log_frequency": "more frequent words", "length": "longer words"}.get(
            best["predictor"], f"words with more {best['predictor']}"
        )
        query = "select word from word_acquisition where model = ? and acquired_step is not null"
        yield Finding(
            "Which words come first",
            f"In {marts.run_name(model)}, {which} are acquired {direction(best)}.",
            f"Alone, that explains {best['r2_alone']:.0%} of the variance in the log ages of "
            f"{counted(best['n_words'], 'word')}. The earliest with an age:",
            marts.column(f"{query} order by acquired_step, word limit ?", model, LISTED_WORDS),
        )


def _probed(marts: Marts) -> Iterator[Finding]:
    if not marts.has("probe_scores"):
        return
    parts = marts.by_model(
        marts.rows(
            "from probe_scores join models using (model) where step = final_step "
            "and score is not null order by score - chance desc, norm, property"
        )
    )
    for model in marts.leading(parts)[:1]:
        rows = parts[model]
        held = [row for row in rows if row["score_low"] and row["score_low"] > row["chance"]]
        scores = (
            f"{row['norm']}.{row['property']} has {'an accuracy' if row['is_label'] else 'an R²'} "
            f"of {row['score']:.2f}, where chance is {row['chance']:z.2f}."
            for row in (held or rows)[:2]
        )
        yield Finding(
            "What the vectors hold",
            f"{len(held)} of {len(rows)} {'properties' if rows[1:] else 'property'} of words can "
            f"be read from {model} clearly better than by chance.",
            sentences(*scores),
        )


def _changed(marts: Marts) -> Iterator[Finding]:
    model = marts.main_model()
    if not marts.series[model].is_run:
        return
    first, *_, final = (marts.moment(model, step) for step in marts.steps[model])
    if marts.has("word_change"):
        rows = marts.rows(
            "from word_change where model = ? and distance > 0 order by rank, word limit ?",
            *(model, LISTED_WORDS),
        )
    elif min(marts.steps[model]) in marts.undecided.get(model, []):
        rows = []
    else:
        rows = marts.rows(
            "select word, first_cosine, null as toward from word_settling "
            "where model = ? and settled_step is not null order by first_cosine, word limit ?",
            *(model, LISTED_WORDS),
        )
    if rows:
        top = rows[0]
        untrained = marts.series[model].unit == "step" and min(marts.steps[model]) == 0
        yield Finding(
            "What changed most",
            f'In {model}, "{top["word"]}" turned furthest between {first} and {final}.',
            sentences(
                f"It moved toward {joined(top['toward'][:3])}." if top["toward"] else "",
                "If step 0 is a random start, much of that order is chance." if untrained else "",
                marts.undecided_note([model]),
                never_learned(marts, model) if marts.has("word_change") else "",
                "From the furthest:",
            ),
            [row["word"] for row in rows],
        )
    elif note := marts.undecided_note([model]):
        yield Finding("What changed most", f"How far words moved in {model} is not known.", note)


def _rotated(marts: Marts) -> Iterator[Finding]:
    rows = marts.rows("from rotations where status = 'rotated'")
    if parts := marts.by_model(rows):
        yield Finding(
            "What was rotated",
            f"{counted(len(rows), 'checkpoint')} of {joined(parts, 2)} "
            f"{'were' if rows[1:] else 'was'} rotated into the final one's frame.",
            "Spaces that were trained apart differ by a rotation, which is no change of meaning. "
            "Paths, maps and changes use the rotated vectors. Similarities need none.",
        )


def _left_out(marts: Marts) -> Iterator[Finding]:
    pairs = [
        f"{row['n_pairs'] - row['n_scored']:,} of the {counted(row['n_pairs'], 'pair')} of {name}"
        for name, row in marts.benchmarks.items()
        if row["n_scored"] < row["n_pairs"]
    ]
    steps = marts.rows("select model, step from checkpoints where status <> 'ok' order by all")
    words = marts.column(
        "select distinct word from word_tokens where is_own and n_tokens = 0 order by word"
    )
    if steps:
        pairs.append(f"{counted(len(steps), 'checkpoint')} of {joined(split(steps, 'model'), 2)}")
    unknown = f"Not every model knows {joined(words)}." if words else ""
    if pairs:
        answer = f"The results leave out {joined(pairs, NAMED)}."
        causes = marts.column(
            "select cause from pair_coverage where not scored group by 1 order by count(*) desc, 1"
        )
        reasons = sentences(
            f"For a pair, the commonest reason is that {causes[0]}." if causes else "",
            'The details are under "What the numbers rest on".',
        )
        yield Finding("What was left out", answer, sentences(unknown, reasons))
    else:
        yield Finding("What was left out", "No pair or checkpoint was left out.", unknown)


FINDERS = [
    *(_nearest, _own_pairs, _learned, _order, _first_words, _probed),
    *(_changed, _rotated, _left_out),
]
