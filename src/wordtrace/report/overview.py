"""The report's opening: the main numbers, and all that was left out."""

from typing import Any

from wordtrace.charts.distances import baseline_title, baselines_of
from wordtrace.charts.marts import Marts, split
from wordtrace.results.summary import caveats

LISTED_PAIRS = 500


def overview(marts: Marts) -> dict[str, Any]:
    return {
        "about": marts.study["about"],
        "study_file": marts.study["study_file"],
        "results": _results(marts),
        "coverage": _coverage(marts),
        "caveats": caveats(marts.con),
        "trained": any(marts.series[name].unit != "final" for name in marts.runs),
    }


def _results(marts: Marts) -> list[dict[str, Any]]:
    """Final distances from people or, for unrated pairs alone, from another fixed baseline."""
    known = {name: baselines_of(marts, name) for name in marts.benchmarks}
    chosen = {name: "human" for name, found in known.items() if "human" in found} or {
        name: next((each for each in found if each != "own_final"), found[0])
        for name, found in known.items()
        if found
    }
    results = []
    for benchmark, baseline in chosen.items():
        rows = marts.rows(
            "from baseline_distance join models using (model) "
            "left join milestones using (model, benchmark, baseline, metric) "
            "where benchmark = ? and baseline = ? and metric = 'ktcos' and step = final_step "
            "and distance is not null and baseline_model is distinct from model order by size_rank",
            benchmark,
            baseline,
        )
        for row in rows:
            model, series = row["model"], marts.series[row["model"]]
            row |= {"color": series.color, "label": marts.label(model, row["step"])}
            for share in (50, 90):
                step, or_earlier = row[f"step_{share}"], row[f"step_{share}_or_earlier"]
                if not series.is_run or series.unit == "final":
                    row[f"by_{share}"] = None
                else:
                    reached = step is not None
                    row[f"by_{share}"] = marts.by(model, step, or_earlier) if reached else ""
        if rows:
            title = baseline_title(marts, baseline)
            results.append({"benchmark": benchmark, "baseline": title, "rows": rows})
    return results


def _coverage(marts: Marts) -> list[dict[str, Any]]:
    left_out = split(
        marts.rows("from pair_coverage where not scored order by pair_id"), "benchmark"
    )
    coverage = []
    for name, row in marts.benchmarks.items():
        pairs = left_out.get(name, [])
        causes = [(len(rows), cause) for cause, rows in split(pairs, "cause").items()]
        coverage.append(
            row | {"causes": sorted(causes, reverse=True), "left_out": pairs[:LISTED_PAIRS]}
        )
    return coverage
