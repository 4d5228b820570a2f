"""Charts as files."""

import io
import os
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import jinja2
import vl_convert

from wordtrace.base.atomic import replacing
from wordtrace.base.caches import user_cache
from wordtrace.errors import WordtraceError

ENDINGS = (".svg", ".png", ".pdf", ".html")
VEGA = "window.vegaEmbed = vegaEmbed;"
# Altair's own page pastes the chart into a script unescaped, where "</script>" would end it.
PAGE = """<!doctype html>
<meta charset="utf-8">
<title>{{ name }}</title>
<link rel="icon" href="data:,">
<div id="chart"></div>
<script type="module">{{ vega | safe }}</script>
<script type="module">
vegaEmbed("#chart", {{ spec | tojson }}, { actions: false, renderer: "svg" });
</script>
"""


def check_ending(path: Path) -> str:
    if (ending := path.suffix.lower()) not in ENDINGS:
        raise WordtraceError(f"{path}: a chart's file must end in one of {', '.join(ENDINGS)}.")
    return ending


@cache
def vega_bundle() -> str:
    """The JavaScript that draws a chart in a page without a network. Bundling takes a second."""
    folder = user_cache(f"vega-{version('vl-convert-python')}")
    if folder and (folder / "bundle.js").exists():
        return (folder / "bundle.js").read_text(encoding="utf-8")
    bundle = vl_convert.javascript_bundle(VEGA)
    if folder:
        with suppress(OSError), replacing(folder / "bundle.js") as scratch:
            scratch.write_text(bundle, encoding="utf-8")
    return bundle


def save(chart: Any, path: str | os.PathLike[str]) -> Path:
    """Write an Altair chart as SVG, PNG, PDF or offline HTML, by the file's ending."""
    path = Path(path).expanduser()
    ending = check_ending(path)
    with replacing(path) as scratch:
        if ending == ".html":
            page = jinja2.Template(PAGE, autoescape=True).render(
                name=path.stem, spec=chart.to_dict(), vega=vega_bundle()
            )
            scratch.write_text(page, encoding="utf-8", errors="replace")
        elif ending == ".pdf":
            scratch.write_bytes(_pdf(chart))
        else:
            chart.save(scratch, format=ending[1:], scale_factor=2 if ending == ".png" else 1)
    return path


def _pdf(chart: Any) -> bytes:
    """PDF allows 28 levels of groups. Vega makes three for each level of panels, and uses one."""
    chart.save(svg := io.StringIO(), format="svg")
    root = ElementTree.fromstring(svg.getvalue())
    for parent in reversed(list(root.iter())):
        parent[:] = [kept for each in parent for kept in (each if _is_idle(each) else [each])]
    return vl_convert.svg_to_pdf(ElementTree.tostring(root, "unicode"))


def _is_idle(element: ElementTree.Element) -> bool:
    """Whether it is a group that changes nothing in the picture."""
    unseen = ("class", "role", "aria-", "pointer-events")
    return element.tag.endswith("}g") and all(name.startswith(unseen) for name in element.attrib)
