"""What a study can switch on: the analyses, and metrics of its own."""

import re
from typing import Annotated, NamedTuple

from pydantic import AfterValidator


class Needs(NamedTuple):
    tables: tuple[str, ...]  # The marts that exist only with this analysis.
    needs_vocabulary: bool = False
    setting: str | None = None  # What switches it on, if `analyses` does not.


LEARNING = "learning"  # It is on when the study has surprisal.
ANALYSES = {
    "neighbors": Needs(("neighbors",), needs_vocabulary=True),
    "analogies": Needs(("analogy_accuracy", "analogy_totals"), needs_vocabulary=True),
    "bias": Needs(("weat", "bias_projection", "bias_sets")),
    "geometry": Needs(("geometry",)),
    "alignment": Needs(("alignment",)),
    "change": Needs(("word_change", "change_totals")),
    "probes": Needs(("probe_scores", "probe_milestones")),
    LEARNING: Needs(
        (
            "word_surprisal",
            "mean_surprisal",
            "surprisal_milestones",
            "word_acquisition",
            "acquisition_agreement",
            "acquisition_predictors",
        ),
        setting="surprisal: {text: FILE}",
    ),
}


def _analysis(name: str) -> str:
    if name not in (choices := [name for name, needs in ANALYSES.items() if not needs.setting]):
        raise ValueError(f"must be among {', '.join(choices)}")
    return name


def _model_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        raise ValueError("must name dbt models, such as euclid for models/euclid.py")
    return name


Analysis = Annotated[str, AfterValidator(_analysis)]
ModelName = Annotated[str, AfterValidator(_model_name)]
