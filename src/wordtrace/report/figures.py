"""The report's charts as specifications, with their rows stored once, by column."""

from collections.abc import Callable
from typing import Any

from wordtrace import charts
from wordtrace.charts.tables import NothingToDrawError, Tables
from wordtrace.charts.theme import Figure, Row
from wordtrace.report.limits import MOST_PANELS, MOST_WORDS, thin_steps
from wordtrace.study.settings import OWN_PAIRS


class Figures:
    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self.specs: list[dict[str, Any]] = []
        self.datasets: list[dict[str, list[Any]]] = []
        self._drawn: dict[str, int | None] = {}
        self.omissions = thin_steps(tables)
        self.runs = [name for name, each in tables.series.items() if each.is_run]
        self.scored = [name for name, row in tables.benchmarks.items() if row["n_scored"]]
        self.rated = [name for name in self.scored if name != OWN_PAIRS]
        # The words of pairs come first, side by side, so that a cut leaves pairs whole.
        paired = tables.column("select unnest([word_a, word_b]) from shown_pairs")
        words = tables.column("select distinct word from word_projection order by word")
        ordered = [word for word in dict.fromkeys(paired + words) if word in words]
        self.words = self.first(ordered, "words in two dimensions", MOST_WORDS)

    def first(self, items: list[Any], what: str, most: int = MOST_PANELS) -> list[Any]:
        if len(items) > most:
            self.omissions.append(f"The report shows {most} of the {len(items):,} {what}.")
        return items[:most]

    def plane(self, model: str) -> int | None:
        return self.draw(charts.projection, models=model, words=self.words)

    def draw(self, chart: Callable[..., Figure], **options: Any) -> int | None:
        """The number of this chart's specification, or None if it has nothing to draw."""
        key = repr((chart.__name__, sorted(options.items())))
        if key not in self._drawn:
            try:
                self._drawn[key] = self.add(chart(self.tables, **options))
            except NothingToDrawError:
                self._drawn[key] = None
        return self._drawn[key]

    def add(self, figure: Figure) -> int:
        self._take_rows(figure, {})
        self.specs.append(figure.to_dict(validate=False))
        return len(self.specs) - 1

    def _take_rows(self, chart: Any, numbers: dict[int, tuple[int, list[Row]]]) -> None:
        """Leave a number in the place of the rows, which Altair is slow to convert."""
        if isinstance(chart.data, dict) and (rows := chart.data.get("values")) is not None:
            if id(rows) not in numbers:
                numbers[id(rows)] = len(self.datasets), rows
                self.datasets.append(by_column(rows))
            chart.data = {"name": str(numbers[id(rows)][0])}
        for part in getattr(chart, "layer", None) or getattr(chart, "concat", []):
            self._take_rows(part, numbers)


def by_column(rows: list[Row]) -> dict[str, list[Any]]:
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [_short(row.get(name)) for row in rows] for name in names}


def _short(value: Any) -> Any:
    return float(f"{value:.5g}") if isinstance(value, float) else value
