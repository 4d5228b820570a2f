"""The page, with its styles and scripts inside."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
import pydantic_core

from wordtrace.charts.marts import Marts
from wordtrace.charts.wording import short_count
from wordtrace.report.findings import Finding
from wordtrace.report.overview import overview

PAGE = Path(__file__).parent / "page"


def to_json(value: Any) -> bytes:
    return pydantic_core.to_json(value, inf_nan_mode="null")


def render(
    root: Path,
    marts: Marts,
    findings: Sequence[Finding],
    vega: str,
    *,
    answers: bytes = b"",
    omissions: Sequence[str] = (),
    version: str = "",
) -> str:
    """With `answers` the page stands alone. Without, it asks the server, at this `version`."""
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(PAGE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["short_count"] = short_count
    # An import map lets the modules import each other from within one file.
    modules = {
        f"page/{path.name}": f"data:text/javascript;base64,{_base64(path.read_bytes())}"
        for path in sorted(PAGE.glob("*.js"))
    }
    return pages.get_template("report.html.jinja").render(
        name=root.resolve().name,
        vega=vega,
        modules={"imports": modules},
        answers=_base64(answers),
        version=version,
        omissions=omissions,
        findings=findings,
        **overview(marts),
    )


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
