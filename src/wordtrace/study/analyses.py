"""What a study can switch on: the analyses, and metrics of its own."""

import re
from typing import Annotated, NamedTuple

from pydantic import AfterValidator


class Needs(NamedTuple):
    tables: tuple[str, ...]  # The marts that exist only with this analysis.
    needs_vocabulary: bool = False


ANALYSES = {
    "neighbors": Needs(("neighbors",), needs_vocabulary=True),
    "analogies": Needs(("analogy_accuracy",), needs_vocabulary=True),
    "bias": Needs(("weat", "bias_projection")),
    "geometry": Needs(("geometry",)),
    "alignment": Needs(("alignment",)),
    "change": Needs(("word_change",)),
    "probes": Needs(("probe_scores", "probe_milestones")),
}


def _analysis(name: str) -> str:
    if name not in ANALYSES:
        raise ValueError(f"must be among {', '.join(ANALYSES)}")
    return name


def _model_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        raise ValueError("must name dbt models, such as euclid for models/euclid.py")
    return name


Analysis = Annotated[str, AfterValidator(_analysis)]
ModelName = Annotated[str, AfterValidator(_model_name)]
