"""The report: one page that needs no network. `server.py` serves the same page from the tables."""

from pathlib import Path

from altair.utils.schemapi import debug_mode
from threadpoolctl import threadpool_limits

from wordtrace.base.atomic import replacing
from wordtrace.base.folder import REPORT
from wordtrace.charts.marts import opened
from wordtrace.charts.saving import vega_bundle
from wordtrace.report.findings import findings
from wordtrace.report.frozen import freeze
from wordtrace.report.rendering import render


def write_report(root: Path) -> Path:
    """Write the study's report.html from its latest results, and return its path."""
    # Its products are small, and BLAS's idle threads would spin on the cores that DuckDB needs.
    with opened(root) as marts, debug_mode(False), threadpool_limits(1):
        found = findings(marts)
        answers, omissions = freeze(marts, [word for each in found for word in each.words])
        page = render(root, marts, found, vega_bundle(), answers=answers, omissions=omissions)
    with replacing(root / REPORT) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")
    return root / REPORT
