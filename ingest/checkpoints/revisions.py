"""The checkpoints that a folder or a hub repository holds, with their steps."""

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from wordtrace.base.paths import typed_path
from wordtrace.errors import NotFoundError, UnreachableError, WordtraceError
from wordtrace.ingest.checkpoints import hub, suites
from wordtrace.ingest.checkpoints.distributed import METADATA
from wordtrace.ingest.checkpoints.places import ADAPTER_CONFIG, ADAPTER_WEIGHTS, WEIGHTS, Place
from wordtrace.ingest.checkpoints.ranged import unreadable
from wordtrace.ingest.checkpoints.step_files import step_of_file, steps_in_files
from wordtrace.ingest.checkpoints.trainers import STATE_FILE, weight_files
from wordtrace.ingest.checkpoints.traits import trainer_state
from wordtrace.ingest.checkpoints.weights import saved_step

TOKENIZER_FILE = re.compile(
    r"tokenizer.*\.json|vocab\.(txt|json)|merges\.txt|(added|special)_tokens.*\.json|.*\.model"
)
STATE_FILES = ("config.json", "trainer_state.json")
# Asking for any one of these that exists tells a branch's commit.
USUAL_FILES = ("config.json", ADAPTER_CONFIG, "tokenizer.json", *WEIGHTS, "vocab.txt", "vocab.json")


@dataclass(frozen=True)
class Revision:
    name: str
    step: int
    version: str
    commit: str | None
    tokens_seen: int | None
    place: Place
    numbered: bool = True  # If not, its step is unknown, and 0 is only a key.
    written: float = 0


Found = list[tuple[int | None, str, Place]]


def list_revisions(
    source: str,
    root: Path,
    *,
    final: bool = False,
    pattern: str | None = None,
    revision: str | None = None,
    local: bool = False,
) -> list[Revision]:
    """The checkpoints of a folder (relative to `root`) or else a hub repository, by step.

    `revision` picks one branch, tag, commit or subfolder. `final` picks the hub's `main`, or the
    last of a folder's steps or of those that match `pattern`. `local` keeps the hub out of it.
    """
    path = typed_path(source, root)
    try:
        with suppress(FileNotFoundError, NotADirectoryError, ValueError):
            path.stat()  # exists() takes a path that can't be reached for one that is absent.
        if path.is_dir():
            found = _in_folder(path, pattern, revision)
        elif path.exists():
            found = _one_file(path, pattern)
        elif local or not hub.REPO.fullmatch(source):
            raise NotFoundError(f"There is no folder {path}. Check the path in study.yml.")
        else:
            found = _on_hub(source, path, final, pattern, revision)
        return [
            Revision(
                name=name,
                step=step or 0,
                version=version_of(place),
                commit=place.commit or None,
                tokens_seen=None if step is None else suites.tokens_seen(place.repo, name, step),
                place=place,
                numbered=step is not None,
                written=_written(place),
            )
            for step, name, place in (found[-1:] if final else found)
        ]
    except UnreachableError as error:
        raise UnreachableError(f"{error} (There is no folder {path} either.)") from None
    except OSError as error:
        raise unreadable(error.filename or path, error) from None


def open_place(
    source: str, root: Path, revision: str | None = None, *, local: bool = False
) -> Place:
    """The final checkpoint of a folder or repository, or a folder that holds only a tokenizer."""
    source = re.sub(r"(^|/)tokenizer\.json$", r"\1.", source)
    path = typed_path(source, root)
    try:
        return list_revisions(source, root, final=True, revision=revision, local=local)[0].place
    except NotFoundError:
        if path.is_dir():
            return Place(path)
        raise


def _in_folder(folder: Path, pattern: str | None, revision: str | None) -> Found:
    if revision is not None:
        if not (folder / revision).is_dir():
            raise NotFoundError(f"{folder} has no subfolder for `revision: {revision}`.")
        step = suites.step_in(revision, pattern)
        return [(step, revision, Place(folder / revision, run=folder))]

    top, children = Place(folder), [child.name for child in folder.iterdir()]
    names = [name for name in children if (folder / name).is_dir()]
    steps = suites.steps_among(names, pattern, str(folder))
    found: Found = [(step, name, Place(folder / name, run=folder)) for step, name in steps.items()]
    if pattern is not None:
        if not (found := found or _as_found(steps_in_files(top, pattern))):
            raise _no_match(pattern, f"subfolder or file of {folder}", children)
        return found
    if any(weight_files(place) for _, _, place in found):
        last = _step_at_top(folder) or 0
        return [*found, (last, folder.name, top)] if last > max(steps) else found
    if (own := suites.step_in(folder.name)) is None and (files := steps_in_files(top, None)):
        return _as_found(files)
    if weight_files(top):
        if own is not None:
            return [(own, folder.name, Place(folder, run=folder.parent))]
        return [(_step_at_top(folder), folder.name, top)]
    raise NotFoundError(
        f"{folder} holds no checkpoint: no model.safetensors, pytorch_model.bin, adapter, or .pt, "
        ".pth or .ckpt file, in it or in subfolders such as checkpoint-500. For other names, set "
        "`pattern:` in study.yml."
    )


def _as_found(files: dict[int, Place]) -> Found:
    return [(step, place.file, place) for step, place in files.items()]


def _one_file(path: Path, pattern: str | None) -> Found:
    if path.name in (*WEIGHTS, *ADAPTER_WEIGHTS) or not STATE_FILE.fullmatch(path.name):
        raise WordtraceError(f"{path} is a file. Name the checkpoint's folder in study.yml.")
    place = Place(path.parent, file=path.name)
    return [(step_of_file(place, pattern), path.name, place)]


def _step_at_top(folder: Path) -> int | None:
    """The step of a model that Trainer saved beside its checkpoints, or None if that is unknown.

    Such a model mostly repeats the last checkpoint, or the best one.
    """
    top = Place(folder)
    if (folder / METADATA).is_file():
        return saved_step(top)
    state = trainer_state(top) if _weight_files(top) else {}
    step = None if state.get("best_model_checkpoint") else state.get("global_step")
    return step if isinstance(step, int) and 0 <= step < 2**63 else None


def _on_hub(repo: str, path: Path, final: bool, pattern: str | None, revision: str | None) -> Found:
    absent = NotFoundError(
        f"There is no folder {path}, and the hub has no model {repo}"
        f"{f' with the revision {revision}' if revision else ''}. "
        f"Check the name in study.yml. {hub.ACCESS_HINT}"
    )

    if revision is not None or (final and pattern is None):
        name = revision or "main"
        try:
            commit = hub.commit_of(repo, name, USUAL_FILES)
        except hub.DeniedError:
            commit = None
        commits = {name: commit} if commit else {}
        step = suites.last_step(repo) if name == "main" else suites.step_in(name, pattern)
        steps: dict[int | None, str] = {step: name}
    else:
        commits = hub.refs(repo)
        steps = dict(suites.steps_among(commits, pattern, repo).items())
        if commits and not steps and pattern is not None:
            raise _no_match(pattern, f"branch or tag of {repo}", list(commits))
        if not steps and (numbered := [name for name in commits if re.search(r"\d", name)]):
            raise suites.unread_numbers(numbered, repo)
        steps = steps or {suites.last_step(repo): "main"}
    if not commits.keys() >= set(steps.values()):
        raise absent
    return [
        (step, name, Place(repo=repo, commit=commits[name], branch=name))
        for step, name in steps.items()
    ]


def _no_match(pattern: str, what: str, names: list[str]) -> NotFoundError:
    some = f" Among them: {', '.join(sorted(names)[:5])}." if names else ""
    return NotFoundError(f"`pattern: {pattern}` matches the whole name of no {what}.{some}")


def _weight_files(place: Place) -> list[Path]:
    """None of a format that is refused. Reading that step names it, and the other steps go on."""
    try:
        return weight_files(place)
    except WordtraceError:
        return []


def _written(place: Place) -> float:
    return max((path.stat().st_mtime for path in _weight_files(place)), default=0)


def version_of(place: Place) -> str:
    """The commit, or a digest that changes with the files that a folder's vectors depend on."""
    if (folder := place.folder) is None:
        return place.commit
    beside = [
        path
        for path in sorted(folder.iterdir())
        if TOKENIZER_FILE.fullmatch(path.name) or path.name in STATE_FILES
    ]
    shared = [place.run / "config.json"] if place.run and place.run != folder else []
    paths = [*_weight_files(place), *beside, *shared]
    stats = [(path.name, path.stat()) for path in paths if path.is_file()]
    facts = [(name, s.st_size, s.st_mtime_ns, s.st_ctime_ns, s.st_ino) for name, s in stats]
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]
