"""When words become predictable, which come first, and what the vectors hold."""

from typing import Literal

import altair as alt

from wordtrace.charts import clouds, theme
from wordtrace.charts.curves import Measure, marks, present, span, trace, traces, word_traces
from wordtrace.charts.marts import AnyStudy, Axis, Marts, Names, needed, opened, pick, split
from wordtrace.charts.theme import Figure, Panel, Row
from wordtrace.charts.wording import counted, joined, sentences

TEXT = "`surprisal: {text: FILE}` in study.yml"
AGES = f"words with an age of acquisition: {TEXT}, and five steps or more after 0"
SURPRISAL = Measure("surprisal", "Surprisal in bits")
PROBED = {
    "score": "Score",
    "beyond_frequency": "Gain over frequency alone",
    "purity": "Purity of clusters",
}
NO_AGE = {
    "before the first step": "acquired before the first step",
    "not acquired": "not acquired",
    "unclear": "too unclear to date",
}


def surprisal(
    study: AnyStudy = ".", *, models: Names = None, words: Names = None, x: Axis = "step"
) -> Figure:
    """The tracked words' mean surprisal, or a curve for each of `words`."""
    with opened(study) as marts:
        marts.need("word_surprisal", TEXT)
        models = marts.pick_runs(models)
        if words:
            query = "select model, step, word, surprisal, n_contexts from word_surprisal"
            names = marts.pick_words(words, "word_surprisal")
            rows = marts.over_training(models, x, f"{query} where word in ?", names)
            needed(rows, "a model that has scored these words")
            return word_traces(marts, rows, SURPRISAL, x, "word")
        rows = needed(marts.over_training(models, x, "from mean_surprisal"), TEXT)
        series = present(marts.series, rows)
        interval, chance = marks(series, "Band", "Bar"), marks(series, "Dashes", "Open dot")
        note = (
            f"The mean of {joined(f'{n:,}' for n in sorted(split(rows, 'n_words')))} words. "
            f"{interval}: 95% interval. {chance}: a uniform guess."
        )
        band = "surprisal_low", "surprisal_high"
        measure = Measure(SURPRISAL.column, SURPRISAL.title, band, "chance")
        return trace(rows, series, measure, x, "How well words are predicted", note)


def acquisition(
    study: AnyStudy = ".", *, models: Names = None, by: Literal["frequency", "seed"] = "frequency"
) -> Figure:
    """Each word's age of acquisition against its frequency, or against its age in another seed."""
    with opened(study) as marts:
        marts.need("word_acquisition", AGES)
        names = marts.pick_runs(models)
        if pick("`by`", by, ("frequency", "seed")) == ["frequency"]:
            panels = [_by_frequency(marts, name) for name in names]
            return theme.grid(needed([*filter(None, panels)], AGES))
        query = "from acquisition_agreement where list_has_all(?, [model_a, model_b])"
        couples = marts.rows(f"{query} and n_acquired > 0 order by all", names)
        needed(couples, "two runs of one `group`, with ages for the same words")
        return theme.grid([_by_seed(marts, couple) for couple in couples])


def _by_frequency(marts: Marts, model: str) -> Panel | None:
    rows, sampled = clouds.sample(
        marts,
        "select word, acquired_step, frequency, n_contexts from word_acquisition "
        "join word_frequencies using (word) where model = ? and acquired_step is not null",
        model,
    )
    if not rows:
        return None
    query = "select status, count(*) from word_acquisition where model = ? group by 1"
    counts = dict(marts.con.execute(query, [model]).fetchall())
    undated = [f"{counts[status]:,} {why}" for status, why in NO_AGE.items() if status in counts]
    title = f"Age of acquisition ({marts.x_title(model, 'step').lower()})"
    return clouds.cloud(
        rows,
        clouds.log_axis(alt.X, "frequency", clouds.FREQUENCY, [row["frequency"] for row in rows]),
        clouds.log_axis(alt.Y, "acquired_step", title, [row["acquired_step"] for row in rows]),
        marts.series[model].color,
        f"When words are acquired in {marts.run_name(model)}",
        [
            f"{counted(counts['acquired'], 'word')} with an age.",
            f"Without one: {joined(undated)}." if undated else "",
            sampled,
        ],
    )


def _by_seed(marts: Marts, couple: Row) -> Panel:
    a, b = couple["model_a"], couple["model_b"]
    rows, sampled = clouds.sample(
        marts,
        "select word, a.acquired_step as first_age, b.acquired_step as second_age "
        "from word_acquisition as a join word_acquisition as b using (word) "
        "where a.model = ? and b.model = ? and first_age is not null and second_age is not null",
        *(a, b),
    )
    ages = [row[name] for row in rows for name in ("first_age", "second_age")]
    x = clouds.log_axis(alt.X, "first_age", "Age in the first run", ages)
    y = clouds.log_axis(alt.Y, "second_age", "Age in the second run", ages)
    ends = [{"first_age": age, "second_age": age} for age in (min(ages), max(ages))]
    rho = couple["spearman"]
    notes = [
        f"{counted(couple['n_acquired'], 'word')} with an age in both.",
        "" if rho is None else f"Spearman's correlation is {rho:.2f}.",
        f"A word's later age is typically {couple['median_ratio']:.2f} times its earlier one.",
        "Dashes: the same age.",
        sampled,
    ]
    equal = theme.source(ends).mark_line(color=theme.MUTED, strokeWidth=1, strokeDash=[3, 3])
    title = f"Ages in {marts.run_name(a)} and in {marts.run_name(b)}"
    return clouds.cloud(rows, x, y, marts.series[a].color, title, notes, [equal.encode(x, y)])


def predictors(study: AnyStudy = ".", *, models: Names = None) -> Figure:
    """How much of the ages each property of words explains, alone and beyond the others."""
    with opened(study) as marts:
        marts.need("acquisition_predictors", AGES)
        rows = marts.rows(
            "select model, predictor, r2_alone, r2_added, coefficient, coefficient_low, "
            "coefficient_high, n_words from acquisition_predictors "
            "where list_contains(?, model) and r2_alone is not null order by r2_alone desc, 2",
            marts.pick_runs(models),
        )
        parts = marts.by_model(needed(rows, AGES))
        shares = [row[name] or 0 for row in rows for name in ("r2_alone", "r2_added")]
        share = Measure("r2_alone", "Share of the variance explained", domain=span([0, *shares]))
        return theme.grid([_predictor_panel(marts, part, share) for part in parts.values()])


def direction(row: Row) -> str:
    """When words with more of a predictor come, if its coefficient's interval tells."""
    low, high = row["coefficient_low"], row["coefficient_high"]
    return "" if low is None or low <= 0 <= high else "later" if low > 0 else "earlier"


def _predictor_panel(marts: Marts, rows: list[Row], share: Measure) -> Panel:
    model, tips = rows[0]["model"], theme.tooltip(rows)
    for row in rows:
        row["row"] = f"{row['predictor']} ({direction(row)})".removesuffix(" ()")
    base = alt.Chart().encode(theme.names_y("row", (row["row"] for row in rows)), tooltip=tips)
    color, from_0 = marts.series[model].color, alt.datum(0)
    return theme.layered(
        rows,
        base.mark_bar(color=color, opacity=0.3, size=16).encode(share.on(alt.X), x2=from_0),
        base.mark_bar(color=color, size=6).encode(share.on(alt.X, "r2_added"), x2=from_0),
        title=f"What predicts a word's age in {marts.run_name(model)}",
        note=sentences(
            "Wide bar: adjusted R² alone. Narrow bar: what it adds to the others.",
            "In brackets: when words with more of it come, where the 95% interval tells."
            * any(map(direction, rows)),
        ),
        size=(theme.SIZE[0], theme.ROW_HEIGHT * len(rows)),
    )


def probed(marts: Marts) -> list[str]:
    """The properties that have scores, each as NORM.PROPERTY."""
    query = "select distinct norm || '.' || property from probe_scores where score is not null"
    return marts.column(f"{query} order by 1") if marts.has("probe_scores") else []


def probes(
    study: AnyStudy = ".",
    *,
    models: Names = None,
    properties: Names = None,
    measure: str = "score",
    x: Axis = "step",
) -> Figure:
    """How well the vectors predict each property of words, a panel per property."""
    with opened(study) as marts:
        marts.require("probes")
        [column] = pick("measure", measure, PROBED)
        rows = marts.over_training(
            models,
            x,
            "select * exclude (norm) replace (norm || '.' || property as property) "
            f"from probe_scores where {column} is not null and not (? and (norm, property) in "
            "(select (norm, property) from word_norms where is_frequency))",
            column == "beyond_frequency",
        )
        parts = split(rows, "property")
        names = [name for name in pick("property", properties, probed(marts)) if name in parts]
        needed(names, "`norms` or named groups under `words`, with ten words or more")
        series, drawn = present(marts.series, rows), Measure(column, PROBED[column])
        key = ""
        if column == "score":
            drawn = Measure(column, drawn.title, ("score_low", "score_high"), "chance")
            key = marks(series, "Band: 95% interval. Dashes:", "Bar: 95% interval. Open dot:")
            key += " chance."
        panels = [(name, sentences(_probe_note(parts[name]), key), parts[name]) for name in names]
        return traces(panels, marts.series, drawn, x)


def _probe_note(rows: list[Row]) -> str:
    counts = sorted({rows_of[-1]["n_words"] for rows_of in split(rows, "model").values()})
    words = "–".join(f"{count:,}" for count in dict.fromkeys([counts[0], counts[-1]]))
    return f"{'Accuracy' if rows[0]['is_label'] else 'R²'} on {words} words."
