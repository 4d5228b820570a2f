"""The steps of a run whose checkpoints are single files in one folder."""

import re

from wordtrace.errors import WordtraceError
from wordtrace.ingest.checkpoints import suites
from wordtrace.ingest.checkpoints.places import Place
from wordtrace.ingest.checkpoints.trainers import file_steps
from wordtrace.ingest.checkpoints.weights import saved_step

# A file that a trainer overwrites, beside those that it keeps.
POINTER = re.compile(r"(.*[-_])?(best|last|latest|final)([-_].*)?\.\w+|(ckpt|checkpoint)\.\w+")


def step_of_file(place: Place, pattern: str | None) -> int | None:
    """What the name calls a step, or else the step in the file, or else the name's number."""
    named = suites.step_in(place.file, pattern)
    if pattern is not None or suites.counts_steps(place.file):
        return named
    saved = saved_step(place)
    return named if saved is None else saved


def steps_in_files(folder: Place, pattern: str | None) -> dict[int, Place]:
    """By step. Empty if no file has one. Files of different runs are never merged."""
    files, source = {place.file: place for place in file_steps(folder)}, str(folder.folder)
    named = suites.steps_among(files, pattern, source)
    steps, unreadable = {}, []
    for name, place in files.items():
        try:
            if (step := step_of_file(place, pattern)) is not None:
                steps[name] = step
        except WordtraceError as error:  # It may be half written, or be no checkpoint.
            unreadable.append(error)
    if not steps and pattern is None:
        if unreadable:
            raise unreadable[0]
        if len(numbered := [name for name in files if re.search(r"\d", name)]) > 1:
            raise suites.unread_numbers(numbered, source)
    kept = [name for name in steps if not POINTER.fullmatch(name)]
    kinds = {"" if name in named.values() else re.sub(r"\d+", "", name): name for name in kept}
    if len(kinds) > 1:
        raise _several_runs(source, *list(kinds.values())[:2])
    found: dict[int, Place] = {}
    for name in dict.fromkeys([*kept, *steps]):
        first = found.setdefault(steps[name], files[name])
        if first.file != name and name in kept:
            raise _several_runs(source, first.file, name)
    return dict(sorted(found.items()))


def _several_runs(source: str, one: str, other: str) -> WordtraceError:
    return WordtraceError(
        f"{one} and {other} in {source} may be of different runs. In study.yml, name one file "
        "under `checkpoints`, or choose a run's files with `pattern`."
    )
