"""What a run learns first: the milestones of its layers, probes and surprisal on one axis."""

from typing import Any

import altair as alt

from wordtrace.charts import theme
from wordtrace.charts.distances import baseline_title, baselines_of
from wordtrace.charts.marts import AnyStudy, Axis, Marts, Names, needed, opened, pick
from wordtrace.charts.summaries import in_words, milestone_key, milestone_marks
from wordtrace.charts.theme import Figure, Panel, Row

KINDS = {"similarity": theme.COLORS[0], "probe": theme.COLORS[2], "surprisal": theme.COLORS[5]}
MOST_PROBE_ROWS = 12  # Past so many, only the lowest and the highest layer's probes are shown.
REACHED = "model, step_50, tokens_50, step_90, tokens_90, step_50_or_earlier, step_90_or_earlier"


def timeline(
    study: AnyStudy = ".",
    *,
    models: Names = None,
    baseline: str | None = None,
    metric: str = "ktcos",
    x: Axis = "step",
) -> Figure:
    """When each layer, each probe and surprisal make half and 90% of their gain, run by run."""
    with opened(study) as marts:
        pick("x axis", x, theme.X_AXES)
        timed = [name for name in marts.pick_models(models) if name in marts.timed]
        runs = dict.fromkeys(tuple(marts.layers_of(name)) for name in timed)
        found = [(run, stages(marts, run, baseline, metric)) for run in runs]
        panels = [_panel(marts, run, rows, x) for run, rows in found if rows]
        figure = theme.grid(needed(panels, "a model with several known steps"))
        return figure.resolve_scale(color="independent") if panels[1:] else figure


def telling_runs(marts: Marts) -> dict[str, list[Row]]:
    """The `stages` of the runs with gains of several kinds or layers, the fullest first."""
    runs = dict.fromkeys(tuple(marts.layers_of(name)) for name in marts.leading(marts.timed))
    found = {run[0]: stages(marts, run) for run in runs}
    counts = {
        name: len({(row["kind"], row["model"]) for row in rows if row["step_90"] is not None})
        for name, rows in found.items()
    }
    return {
        name: found[name] for name in sorted(found, key=lambda n: -counts[n]) if counts[name] > 1
    }


def stages(
    marts: Marts, run: tuple[str, ...], baseline: str | None = None, metric: str = "ktcos"
) -> list[Row]:
    """A row for each curve of one run's models, with its `kind` and its name as a `curve`."""
    rows = []

    def add(kind: str, name: str, query: str, *parameters: Any, among: Any = run) -> None:
        found = {row["model"]: row for row in marts.rows(query, *parameters)}
        for model in (model for model in among if model in found):
            layer = "" if kind == "surprisal" or len(run) == 1 else f" ({marts.layer_name(model)})"
            rows.append({"kind": kind, "curve": name + layer, **found[model]})

    known = {name: baselines_of(marts, name) for name in marts.benchmarks}
    offered = [each for names in known.values() for each in names if each != "reference_same_step"]
    for chosen in pick("baseline", baseline, sorted(offered, key="human".__ne__))[:1]:
        query = f"select {REACHED} from milestones where (benchmark, baseline, metric) = (?, ?, ?)"
        for benchmark in known:
            add("similarity", benchmark, query, benchmark, chosen, marts.pick_metric(metric))
        for row in rows:
            row["baseline"] = baseline_title(marts, chosen)
    if marts.has("probe_milestones"):
        source = "(select *, norm || '.' || property as name from probe_milestones)"
        names = marts.column(f"select distinct name from {source} order by 1")
        few = len(names) * len(run) <= MOST_PROBE_ROWS
        for name in names:
            query = f"select {REACHED} from {source} where name = ? and final_score is not null"
            add("probe", name, query, name, among=run if few else dict.fromkeys([run[0], run[-1]]))
    if marts.has("surprisal_milestones"):
        query = f"select {REACHED} from surprisal_milestones where model in ? order by 1 limit 1"
        add("surprisal", "surprisal", query, run)
    return rows


def _panel(marts: Marts, run: tuple[str, ...], rows: list[Row], x: Axis) -> Panel:
    against = {row.pop("baseline", None) for row in rows} - {None}
    rows = [in_words(marts, row, x) for row in rows]
    tips = theme.tooltip([{k: row[k] for k in ("curve", "half", "most")} for row in rows])
    kinds = {kind: color for kind, color in KINDS.items() if any(r["kind"] == kind for r in rows)}
    names = [row["curve"] for row in rows]
    base = alt.Chart().encode(theme.names_y("curve", names, grid=True), tooltip=tips)
    note = [milestone_key(rows), *map("Similarity is held against {}.".format, against)]
    return theme.layered(
        rows,
        *milestone_marks(marts, run, base, theme.color(kinds, "kind"), x),
        title=f"What {marts.run_name(run[0])} learns when",
        note=" ".join(note),
        size=(theme.SIZE[0], theme.ROW_HEIGHT * len(rows)),
    )
