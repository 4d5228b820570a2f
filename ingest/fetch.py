"""Brings one checkpoint's stored rows up to date. A thread pool or a cluster runs this.

A key stands for contents. On the hub, a commit names them. A local checkpoint is keyed by a sample
of its weights, and its rows are compared with those under that key before it may share them.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from pathlib import Path

import numpy as np

from wordtrace.errors import NotFoundError, UnreachableError, WordtraceError
from wordtrace.ingest.checkpoints.hub import DeniedError
from wordtrace.ingest.evidence import differs
from wordtrace.ingest.sources.base import Checkpoint, Fetched, Wanted
from wordtrace.ingest.store.catalog import Sighting, Store, Summary, Traits, digest
from wordtrace.ingest.store.rows import StoredRows
from wordtrace.ingest.store.runs import READER


@dataclass(frozen=True)
class Request:
    """What an entry asks of each of its checkpoints."""

    root: Path
    recipes: list[str]  # One for each layer that a reader returns.
    tracked: list[str]
    background: list[str]
    computed: bool = False  # The vectors come from running the model: slowly, and up to rounding.

    @cached_property
    def words(self) -> list[str]:
        return [*self.tracked, *self.background]

    @cached_property
    def digest(self) -> str:
        return digest(self.tracked, self.background)


@dataclass(frozen=True)
class Fetch:
    request: Request
    checkpoint: Checkpoint
    other_file: bool = False
    how: Wanted | None = None  # What the reader needs beside each word, if anything.
    earlier: Sequence[str] = ()  # Keys that this step had. Their words are read too, to keep them.

    @cached_property
    def name(self) -> str:
        return digest(READER, self.checkpoint.version, self.request.recipes, self.other_file)


@dataclass(frozen=True)
class Outcome:
    keys: list[str] = field(default_factory=list)  # None if the checkpoint could not be read.
    summaries: list[Summary] = field(default_factory=list)
    traits: Traits = field(default_factory=Traits)
    read: bool = False
    problem: str | None = None
    failed: bool = False  # The source should have the rows, so the problem is a failure.


def already_done(job: Fetch, *, retrying: bool = True) -> Outcome | None:
    """The outcome, if the store has it without opening any rows."""
    store = Store(job.request.root)
    seen = store.sighting(job.name)
    if seen is None or (retrying and not seen.lasting):
        return None
    summaries = [store.summary(key) for key in seen.keys]
    if seen.keys and {seen.wanted, *(s.wanted for s in summaries)} != {job.request.digest}:
        return None
    return Outcome(seen.keys, summaries, seen.traits, problem=seen.problem)


def to_read(job: Fetch) -> list[str]:
    """The words that the store lacks, or all if it does not know what this version holds."""
    store, words = Store(job.request.root), job.request.words
    seen = store.sighting(job.name)
    if not (seen and seen.keys):
        return words
    summaries = [store.summary(key) for key in seen.keys]
    trusted = _is_exact(job) or seen.wanted == job.request.digest
    if not trusted and any(summary.checked != job.name for summary in summaries):
        return words
    lacking = set().union(
        *(
            set(store.rows(key).lacking(words)).difference(summary.unknown)
            for key, summary in zip(seen.keys, summaries, strict=True)
        )
    )
    return [word for word in words if word in lacking]


def fetch(job: Fetch) -> Outcome:
    store, request, checkpoint = Store(job.request.root), job.request, job.checkpoint
    seen = store.sighting(job.name)
    keys, traits = (seen.keys, seen.traits) if seen and seen.keys else ([], Traits())
    try:
        words = to_read(job)
        # On the hub a sample costs requests, so it is taken only where the audit has doubts.
        if not keys and (job.other_file or not checkpoint.commit):
            traits = checkpoint.inspect()
        if words or not keys:
            keys = _read(store, job, words, keys, traits)
    except WordtraceError as error:
        return _unread(store, job, error, keys, traits)
    summaries = [summarize(store, key, request) for key in keys]
    store.write_sighting(job.name, Sighting(request.digest, keys, traits))
    return Outcome(keys, summaries, traits, read=bool(words))


def summarize(store: Store, key: str, request: Request) -> Summary:
    if (summary := store.summary(key)).wanted == request.digest:
        return summary
    with store.writing(key):
        rows, words = store.rows(key), request.tracked
        content, finite, zero = hashlib.sha256(), True, []
        for part in rows.parts:
            positions = part.positions(words)
            held = np.flatnonzero(positions >= 0)
            if held.size:
                values = part.take(positions[held])
                content.update(values.data)
                finite = finite and bool(np.isfinite(values).all())
                zero += [words[index] for index in held[~values.any(1)]]
        summary = replace(
            store.summary(key),
            wanted=request.digest,
            content=content.hexdigest()[:24],
            finite=finite,
            width=rows.parts[0].width if rows.parts else 0,
            files=[path.name for path in rows.files],
            absent=rows.lacking(words),
            zero=sorted(zero),
        )
        store.write_summary(key, summary)
    return summary


def _is_exact(job: Fetch) -> bool:
    """Whether new words can be added unchecked. Any other weights change every computed vector."""
    return bool(job.checkpoint.commit) or job.request.computed


def _read(store: Store, job: Fetch, words: list[str], keys: list[str], traits: Traits) -> list[str]:
    checkpoint = job.checkpoint
    reader = checkpoint.other_reader if job.other_file else checkpoint.reader
    if reader is None:
        raise NotFoundError(f"{checkpoint.name} has no other weight file.")
    if not (keys and _is_exact(job)):
        kept = [] if job.request.computed else [*job.earlier, *keys]
        earlier = (word for key in dict.fromkeys(kept) for word in store.rows(key).words)
        words = list(dict.fromkeys([*job.request.words, *earlier]))
    how = dict.fromkeys(words) if job.how is None else job.how
    wanted = {word: how[word] for word in words if word in how}
    fetched = reader(wanted) if wanted else Fetched([[] for _ in job.request.recipes])
    content = checkpoint.version if checkpoint.commit else (traits.sample, checkpoint.step)
    names = [digest(READER, content, recipe, job.other_file) for recipe in job.request.recipes]
    return [
        _keep(store, job, first, words, fetched, layer) for layer, first in enumerate(keys or names)
    ]


def _keep(store: Store, job: Fetch, key: str, asked: list[str], fetched: Fetched, at: int) -> str:
    """Add one layer's rows under the first key, from this one on, that holds nothing else."""
    found = {word for matrix in fetched.layers[at] for word in matrix.words}
    unknown = [word for word in asked if word not in found]
    for attempt in count():
        with store.writing(key):
            rows = store.rows(key)
            if job.checkpoint.commit or _fits(rows, job, fetched, at, unknown):
                known = store.summary(key)
                summary = Summary(
                    unknown=sorted({*known.unknown, *unknown} - found),
                    tokens=known.tokens | fetched.tokens,
                    notes=list(fetched.notes) or known.notes,
                    checked=job.name,
                )
                # What is known about the rows is written first, so that a kill can't part them.
                store.write_summary(key, summary)
                for matrix in fetched.layers[at]:
                    rows.write(matrix)
                break
        key = digest(key, attempt)
    return key


def _fits(rows: StoredRows, job: Fetch, fetched: Fetched, at: int, unknown: list[str]) -> bool:
    if not rows.parts:
        return True
    for words, values in fetched.layers[at]:
        stored, held = rows.take(words)
        if words and differs(stored[held], values[held], job.request.computed).any():
            return False
        if words and values.shape[1] != stored.shape[1]:
            return False
    return len(rows.lacking(unknown)) == len(unknown)


def _unread(
    store: Store, job: Fetch, error: WordtraceError, keys: list[str], traits: Traits
) -> Outcome:
    """What is left of a checkpoint that could not be read."""
    problem = str(error)
    if keys or isinstance(error, UnreachableError | DeniedError):
        summaries = [summarize(store, key, job.request) for key in keys]
        return Outcome(keys, summaries, traits, problem=problem, failed=True)
    # A commit without weights stays so. After any other problem, the source is asked again.
    lasting = isinstance(error, NotFoundError) and bool(job.checkpoint.commit or job.other_file)
    store.write_sighting(job.name, Sighting(job.request.digest, [], traits, problem, lasting))
    return Outcome(traits=traits, problem=problem)
