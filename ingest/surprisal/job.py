"""Brings one checkpoint's stored surprisals up to date. A thread pool or a cluster runs this."""

from collections.abc import Callable
from dataclasses import dataclass

from wordtrace.errors import UnreachableError, WordtraceError
from wordtrace.ingest.checkpoints.hub import DeniedError
from wordtrace.ingest.store.catalog import Store, digest
from wordtrace.ingest.store.rows import StoredRows, WordRows
from wordtrace.ingest.store.surprisals import surprisal_rows
from wordtrace.ingest.surprisal.text import SampledText

# Gives a row for each of the words. A cluster must be able to run it.
Scorer = Callable[[list[str]], WordRows]


@dataclass(frozen=True)
class Scores:
    """What a study wants of one checkpoint."""

    text: SampledText
    version: str

    @property
    def rows(self) -> StoredRows:
        return surprisal_rows(Store(self.text.root), self.version, self.text.recipe)

    @property
    def problem(self) -> str | None:
        """Why the last attempt failed, if it did."""
        return Store(self.text.root).recall(self._name)

    @property
    def _name(self) -> str:
        return digest("unscored", self.version, self.text.recipe)

    def lacking(self) -> list[str]:
        return self.rows.lacking(self.text.words)

    def complete(self, scorer: Scorer) -> str | None:
        """Score the words that are lacking. Returns a problem that is not the model's own."""
        store = Store(self.text.root)
        try:
            if words := self.lacking():
                found = scorer(words)
                with store.writing(self._name):
                    self.rows.write(found)
        except WordtraceError as error:
            self.give_up(error)
            lacks_torch = isinstance(error.__cause__, ImportError)
            is_failure = lacks_torch or isinstance(error, UnreachableError | DeniedError)
            return str(error) if is_failure else None
        store.memo_file(self._name).unlink(missing_ok=True)
        return None

    def give_up(self, problem: object) -> None:
        Store(self.text.root).remember(self._name, str(problem))


def score(job: tuple[Scores, Scorer]) -> str | None:
    scores, scorer = job
    return scores.complete(scorer)
