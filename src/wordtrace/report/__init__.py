"""The report: one page that needs no network."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jinja2
from altair.utils.schemapi import debug_mode

from wordtrace.base.atomic import replacing
from wordtrace.base.folder import REPORT
from wordtrace.charts.saving import vega_bundle
from wordtrace.charts.tables import opened
from wordtrace.report.explorer import explorer
from wordtrace.report.figures import Figures
from wordtrace.report.overview import overview, short_count
from wordtrace.report.sections import sections


def write_report(root: Path) -> Path:
    """Write the study's report.html from its latest results, and return its path."""
    # Bundling Vega takes about as long as the charts do, and leaves Python free.
    with ThreadPoolExecutor(1) as pool, opened(root) as tables, debug_mode(False):
        vega = pool.submit(vega_bundle)
        figures = Figures(tables)
        content = {**overview(tables), "sections": sections(figures)}
        data = {"explorer": explorer(figures), "specs": figures.specs, "datasets": figures.datasets}
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["short_count"] = short_count
    pages.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    page = pages.get_template("report.html.jinja").render(
        name=root.resolve().name,
        vega=vega.result(),
        data=data,
        omissions=figures.omissions,
        trained=bool(figures.runs),
        rated=bool(figures.rated),
        **content,
    )
    with replacing(root / REPORT) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")
    return root / REPORT
