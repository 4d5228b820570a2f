"""Whether a checkpoint that is new to the store was trained from a run's steps.

Training moves forward in small steps. So a checkpoint carries its predecessor's log, and lies
nearer to it than to any step before that. Comparisons with NaN are false, and decide nothing.
"""

import math
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass

from wordtrace.ingest.evidence import Evidence
from wordtrace.ingest.store.runs import Record

UNRELATED = 0.2  # Below this likeness, two checkpoints have no history in common.
RELATED = 0.5  # Where a run's own neighbours are less alike, its values decide nothing.
CLOSE = 0.95  # The same, to overrule a predecessor that is still in place.
LEAP = 5  # After this many times the training, nothing of the start need be left.
MARGIN = 1.05
ROUNDING = 0.005  # Saving in 16 bits alone can put two checkpoints this far apart.
PACE = 1.5  # How much further than the run itself a step of it may move.
LOOK_BACK = 8


@dataclass(frozen=True)
class Descent:
    evidence: Evidence
    log: Callable[[int], Mapping[int, str]]  # Of a step that is at the source.
    in_place: Container[int]  # The run's steps that the source still holds.
    together: bool  # The source vouches that what it holds is one run.
    start: Record | None = None  # The run's base model.

    def log_says(self, earlier: Record, later: Record) -> bool | None:
        if not earlier.logged or later.step < earlier.step:
            return None
        step, entry = earlier.logged
        if not (log := self.log(later.step)):
            return None
        if log.get(step) != entry:
            return False
        return True if step == earlier.step else None

    def extends(self, steps: list[Record], new: Record, *, doubting: bool = False) -> bool:
        """Whether it goes on from the last of these. `doubting` asks for proof."""
        last = steps[-1]
        if (said := self.log_says(last, new)) is not None:
            return said
        anchored = last.step in self.in_place
        if anchored and (self.together or len(steps) == 1):
            return True
        likeness = self.evidence.likeness(last, new)
        if math.isnan(likeness) or not self._is_path(steps, CLOSE if anchored else RELATED):
            return not doubting
        if likeness < UNRELATED:
            return anchored and new.step > LEAP * last.step
        return self._is_nearest(steps, new) and (len(steps) > 1 or not doubting)

    def resumes(self, steps: list[Record], new: Record, abandoned: Record) -> bool:
        """Whether it branches off at the last of these, from which `abandoned` went on."""
        last = steps[-1]
        if (said := self.log_says(last, new)) is not None:
            return said
        anchored = last.step in self.in_place
        if anchored and self.together:
            return True
        if not self._is_path([last, abandoned], RELATED):
            return anchored
        if not (self.evidence.likeness(last, new) >= UNRELATED and self._is_nearest(steps, new)):
            return False
        if anchored and (len(steps) > 1 or last.step == 0):
            return True
        return (anchored or len(steps) > 1) and self._keeps_pace(last, new, abandoned)

    def fills(
        self,
        before: list[Record],
        new: Record,
        after: list[Record],
        *,
        was_there: bool,
        older: bool,
    ) -> bool:
        """Whether it lies on the way to the first step after it, which is still in place.

        It `was_there` if it lay unread beside that step, and is `older` if it was saved before it.
        """
        following, distance = after[0], self.evidence.distance
        if (said := self.log_says(new, following)) is not None:
            return said
        if self.together or was_there:
            return True
        if before:
            whole = MARGIN * distance(before[-1], following) + ROUNDING
            strays = max(distance(before[-1], new), distance(new, following)) > whole
            return not (strays and self._is_path([before[-1], following], RELATED))
        if not self._is_path(after[:2], RELATED):
            return True
        if self.evidence.likeness(new, following) < UNRELATED:
            return older or new.step == 0
        if len(after) == 1 or following.step > LEAP * new.step:
            return True
        return self._keeps_pace(following, new, after[1])

    def _is_path(self, steps: list[Record], least: float) -> bool:
        return len(steps) < 2 or self.evidence.likeness(steps[-2], steps[-1]) >= least

    def _is_nearest(self, steps: list[Record], new: Record) -> bool:
        """A distance of zero is a copy of an earlier step, which is for the audit to name."""
        gap = self.evidence.distance(steps[-1], new)
        rivals = [self.start or steps[0], steps[0], *steps[-LOOK_BACK:-1]]
        return not any(0 < MARGIN * self.evidence.distance(r, new) < gap for r in rivals)

    def _keeps_pace(self, start: Record, new: Record, known: Record) -> bool:
        """Distance grows with the steps taken, or with their square root where they are noisy."""
        share = abs(new.step - start.step) / abs(known.step - start.step)
        allowed = PACE * max(share, math.sqrt(share)) * self.evidence.distance(start, known)
        return not self.evidence.distance(start, new) > allowed
