"""Charts as the page takes them: panel by panel, with their rows stored by column."""

from collections.abc import Callable
from itertools import chain
from typing import Any

from wordtrace import charts
from wordtrace.charts.marts import Marts, NothingToDrawError
from wordtrace.charts.theme import Figure, Row
from wordtrace.report.limits import MOST_PANELS, MOST_WORDS
from wordtrace.study.settings import OWN_PAIRS

Drawn = dict[str, Any]


class Figures:
    def __init__(self, marts: Marts) -> None:
        self.marts = marts
        self._drawn: dict[str, Drawn | None] = {}
        self.scored = [name for name, row in marts.benchmarks.items() if row["n_scored"]]
        self.rated = [name for name in self.scored if name != OWN_PAIRS]
        # The words of pairs come first, side by side, so that a cut leaves pairs whole.
        paired = marts.column("select unnest([word_a, word_b]) from shown_pairs")
        words = dict.fromkeys(marts.column("select distinct word from word_projection order by 1"))
        self.words = [word for word in dict.fromkeys([*paired, *words]) if word in words]

    def plane(self, model: str) -> Drawn | None:
        return self.draw(charts.projection, models=model, words=self.words[:MOST_WORDS])

    def draw(self, chart: Callable[..., Figure], **options: Any) -> Drawn | None:
        """The chart's panels and the call that makes it, or None if it has nothing to draw."""
        key = repr((chart.__name__, sorted(options.items())))
        if key not in self._drawn:
            try:
                figure = chart(self.marts, **options)
            except NothingToDrawError:
                self._drawn[key] = None
            else:
                panels = getattr(figure, "concat", [figure])
                call = {"name": chart.__name__, "options": options}
                self._drawn[key] = {"call": call, "panels": [portable(each) for each in panels]}
        return self._drawn[key]


def cut(items: list[Any], what: str, most: int = MOST_PANELS) -> str:
    """A caption's word on the items past the first `most`."""
    return f"These are {most} of the {len(items):,} {what}." if len(items) > most else ""


def portable(panel: Any) -> dict[str, Any]:
    """A panel's specification, with names in the place of its rows, which Altair is slow on."""
    names: dict[int, str] = {}
    datasets, held = {}, []
    for part in (panel, *panel.layer):
        if isinstance(part.data, dict) and (rows := part.data.get("values")) is not None:
            if id(rows) not in names:
                held.append(rows)
                names[id(rows)] = f"rows{len(names)}"
                datasets[names[id(rows)]] = by_column(rows)
            part.data = {"name": names[id(rows)]}
    return {"spec": panel.to_dict(validate=False), "columns": datasets}


def by_column(rows: list[Row]) -> dict[str, list[Any]]:
    names = dict.fromkeys(chain.from_iterable(rows))
    return {name: [row.get(name) for row in rows] for name in names}
