"""The report's opening: the main numbers, and all that was left out."""

from typing import Any

from wordtrace.charts.distances import baseline_title, baselines_of
from wordtrace.charts.tables import Tables, split
from wordtrace.results.summary import caveats

LISTED_PAIRS = 500


def overview(tables: Tables) -> dict[str, Any]:
    return {
        "study": tables.study,
        "results": _results(tables),
        "coverage": _coverage(tables),
        "caveats": caveats(tables.con),
    }


def _results(tables: Tables) -> list[dict[str, Any]]:
    """Final distances from people or, for unrated pairs alone, from another fixed baseline."""
    known = {name: baselines_of(tables, name) for name in tables.benchmarks}
    chosen = {name: "human" for name, found in known.items() if "human" in found} or {
        name: next((each for each in found if each != "own_final"), found[0])
        for name, found in known.items()
        if found
    }
    results = []
    for benchmark, baseline in chosen.items():
        rows = tables.rows(
            "from baseline_distance join models using (model) "
            "left join milestones using (model, benchmark, baseline, metric) "
            "where benchmark = ? and baseline = ? and metric = 'ktcos' and step = final_step "
            "and distance is not null and baseline_model is distinct from model order by size_rank",
            benchmark,
            baseline,
        )
        for row in rows:
            row["color"] = tables.series[row["model"]].color
        if rows:
            title = baseline_title(tables, baseline)
            results.append({"benchmark": benchmark, "baseline": title, "rows": rows})
    return results


def _coverage(tables: Tables) -> list[dict[str, Any]]:
    left_out = split(
        tables.rows("from pair_coverage where not scored order by pair_id"), "benchmark"
    )
    coverage = []
    for name, row in tables.benchmarks.items():
        pairs = left_out.get(name, [])
        causes = [(len(rows), cause) for cause, rows in split(pairs, "cause").items()]
        coverage.append(
            row | {"causes": sorted(causes, reverse=True), "left_out": pairs[:LISTED_PAIRS]}
        )
    return coverage


def short_count(count: int) -> str:
    """299,892,736,000 as 300B."""
    rounded = float(f"{count:.3g}")
    for unit, size in (("T", 1e12), ("B", 1e9), ("M", 1e6), ("k", 1e3)):
        if rounded >= size:
            return f"{rounded / size:g}{unit}"
    return str(count)
