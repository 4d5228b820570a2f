"""Which models have surprisal: the work that is due for each, and what it shows and leaves out."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from wordtrace.ingest.audit import FROZEN
from wordtrace.ingest.sources.base import Checkpoint
from wordtrace.ingest.store.tables import SurprisalFileRow
from wordtrace.ingest.surprisal.job import Scores
from wordtrace.ingest.surprisal.text import SampledText, census
from wordtrace.ingest.verdicts import Curve

OTHER_FILE = "its main weight file is not that step's"
GONE = "it was not scored while its source was there"


@dataclass
class SurprisalCurve:
    """One entry's surprisal, under the first of its models."""

    model: str
    curve: Curve
    text: SampledText | None
    steps: dict[int, Scores]
    unscorable: dict[int, str]  # The other steps that the model shows, each with the reason.

    @classmethod
    def of(cls, model: str, curve: Curve) -> SurprisalCurve:
        shown = {s: v.record for s, v in curve.verdicts.items() if v.status == "ok" and v.record}
        unscorable = {
            step: OTHER_FILE if record.version else GONE
            for step, record in shown.items()
            if record.key == record.other or not record.version
        }
        versions = {s: record.version for s, record in shown.items() if s not in unscorable}
        text = curve.plan.source.scored_on(list(versions.values()), curve.plan.tracked.words)
        steps = {step: Scores(text, version) for step, version in versions.items()} if text else {}
        return cls(model, curve, text, steps, unscorable)

    def due(self) -> list[tuple[Scores, Checkpoint]]:
        """The steps that lack words, and are at their source. The last one comes first."""
        plan = self.curve.plan
        listed = [*plan.listed.values(), *(plan.base.listed.values() if plan.base else ())]
        there = {checkpoint.version: checkpoint for checkpoint in listed if checkpoint.scorer}
        steps = (scores for scores in reversed(self.steps.values()) if scores.version in there)
        return [(scores, there[scores.version]) for scores in steps if scores.lacking()]

    def files(self) -> Iterator[SurprisalFileRow]:
        for step, scores in self.steps.items():
            for part in scores.rows.parts:
                name = f"{part.path.parent.name}/{part.path.name}"
                yield SurprisalFileRow(self.model, step, name, len(part.words))

    @property
    def is_scored(self) -> bool:
        return any(scores.rows.files for scores in self.steps.values())

    def why_none(self) -> str | None:
        """Why the model has no surprisal at any step, as the end of a sentence."""
        if self.is_scored:
            return None
        if why := self.curve.plan.source.unscorable:
            return f"it {why}"
        problems = (scores.problem for scores in reversed(self.steps.values()))
        return next(filter(None, problems), GONE).rstrip(".")

    def notes(self) -> Iterator[str]:
        source = self.curve.plan.source
        if source.text and (why := self.why_none()):
            yield f"It has no surprisal: {why}."
        if not (self.text and self.is_scored):
            return
        if source.text and source.text.recipe != self.text.recipe:
            yield "Its surprisal was not taken in this study's contexts."
        if any(verdict.reason == FROZEN for verdict in self.curve.verdicts.values()):
            yield "To have its surprisal at every step, give it a hidden layer under `layer`."
        scored = {step: scores for step, scores in self.steps.items() if scores.rows.files}
        others = {s: each.problem or GONE for s, each in self.steps.items() if s not in scored}
        if others := others | self.unscorable:
            yield (
                f"It has no surprisal at {len(others)} of {len(others) + len(scored)} steps. "
                f"Step {max(others)}: {others[max(others)].rstrip('.')}."
            )
        if late := {word for scores in scored.values() for word in scores.lacking()}:
            yield (
                f'{len(late):,} words, such as "{min(late)}", lack a surprisal at steps that '
                "could not be scored again since they were tracked."
            )
        yield from self._on_words(self.text, scored[max(scored)])

    def _on_words(self, text: SampledText, last: Scores) -> Iterator[str]:
        words, known = (
            self.curve.plan.tracked.words,
            census(self.curve.plan.source.store, text.recipe),
        )
        values, stored = last.rows.take(words)
        late, causes = set(last.lacking()), dict[str, list[str]]()
        for word, n_contexts, is_stored in zip(words, values[:, 1], stored, strict=True):
            if n_contexts or word in late:
                continue
            if not known:
                cause = "its table lacks"
            elif word not in known:
                cause = "the text was not there to be searched for"
            elif is_stored:
                cause = "its tokenizer has no tokens of their own for"
            else:
                cause = (
                    "the text has no long enough context for"
                    if known[word][0]
                    else "the text lacks"
                )
            causes.setdefault(cause, []).append(word)
        if causes:
            parts = (
                f'{cause} {len(some):,} (such as "{some[0]}")' for cause, some in causes.items()
            )
            total = sum(map(len, causes.values()))
            why = "; ".join(parts)
            yield f"{total:,} of {len(words):,} tracked words have no surprisal: {why}."


def surprisal_curves(curves: Mapping[str, Curve]) -> list[SurprisalCurve]:
    """Entries with one name and one source show one run. The one with the most steps has it."""
    runs: dict[tuple[str, str], list[tuple[str, Curve]]] = {}
    for model, curve in curves.items():
        source = curve.plan.source
        runs.setdefault((source.entry.name, source.places[0]), []).append((model, curve))

    def n_steps(named: tuple[str, Curve]) -> int:
        return sum(verdict.status == "ok" for verdict in named[1].verdicts.values())

    return [SurprisalCurve.of(*max(models, key=n_steps)) for models in runs.values()]
