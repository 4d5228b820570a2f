"""A folder of another study's tables, as `wordtrace sql -o` writes them."""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wordtrace.errors import WordtraceError
from wordtrace.ingest.files.words import is_whole_word
from wordtrace.ingest.sources.base import Checkpoint, Fetched, Source, Wanted, stamp
from wordtrace.ingest.store.catalog import Traits, digest
from wordtrace.ingest.store.rows import WordRows
from wordtrace.ingest.store.surprisals import VALUES
from wordtrace.ingest.surprisal.text import SampledText
from wordtrace.ingest.tracked import Tracked
from wordtrace.study.models import Model

VECTORS, SURPRISAL, TOKENS = "embeddings.parquet", "word_surprisal.parquet", "word_tokens.parquet"
_TYPES = {"model": pa.string(), "step": pa.int64(), "word": pa.string(), "dim": pa.int32()}
_TYPES |= dict.fromkeys(("value", *VALUES), pa.float32()) | {"tokens": pa.list_(pa.string())}


def _read(path: Path, columns: Sequence[str], *, distinct: bool = False, **equal: Any) -> pa.Table:
    """These columns, of the rows in which others have the given values."""
    import pyarrow.dataset as ds

    schema = pa.schema({name: _TYPES[name] for name in (*equal, *columns)})
    chosen = pc.scalar(True)
    for name, value in equal.items():
        chosen &= pc.field(name) == value
    try:
        if lacking := [name for name in schema.names if name not in ds.dataset(path).schema.names]:
            raise WordtraceError(f"{path.name} has no column `{lacking[0]}`.")
        parts = [schema.empty_table().select(columns)]
        for batch in ds.dataset(path, schema).to_batches(columns=list(columns), filter=chosen):
            part = pa.table(batch)
            parts.append(part.group_by(columns).aggregate([]) if distinct else part)
    except (OSError, pa.ArrowException) as error:
        raise WordtraceError(f"{path.name} can't be read: {error}") from None
    table = pa.concat_tables(parts)
    if gaps := [name for name in columns if table[name].null_count]:
        raise WordtraceError(f"{path.name} has a NULL under `{gaps[0]}`.")
    return table


def read_vectors(path: Path, models: list[str], step: int, wanted: Wanted) -> Fetched:
    layers = []
    for model in models:
        rows = _read(path, ["word", "dim", "value"], model=model, step=step)
        rows = rows.filter(pc.is_in(rows["word"], pa.array(wanted, pa.string())))
        rows = rows.sort_by([("word", "ascending"), ("dim", "ascending")])
        words, dims = rows["word"].unique().to_pylist(), rows["dim"].to_numpy()
        width = len(dims) // max(len(words), 1)
        if not np.array_equal(dims, np.tile(np.arange(width), len(words))):
            raise WordtraceError(
                f"In {path.name}, the words of {model} at step {step} don't each have every "
                "`dim` once, from 0 up."
            )
        layers.append([WordRows(words, rows["value"].to_numpy().reshape(len(words), width))])
    return Fetched(layers)


def read_surprisals(path: Path, model: str, step: int, words: list[str]) -> WordRows:
    rows = _read(path, ["word", *VALUES], model=model, step=step)
    position = {word: row for row, word in enumerate(rows["word"].to_pylist())}
    if len(position) < len(rows):
        raise WordtraceError(f"{path.name} has a word twice for {model} at step {step}.")
    values = np.column_stack([np.append(rows[name].to_numpy(), np.float32(0)) for name in VALUES])
    return WordRows(words, values[[position.get(word, -1) for word in words]])


class Tables(Source):
    """Its rows are those whose `model` is one of this entry's models."""

    entry: Model
    separate = True

    @cached_property
    def places(self) -> list[str]:
        return [f"{place}: {self.entry.name}" for place in super().places]

    @property
    def together(self) -> bool:
        return True

    @property
    def _folder(self) -> Path:
        return self.study.path(self.label)

    @cached_property
    def _version(self) -> str:
        files = [VECTORS, *(name for name in (SURPRISAL, TOKENS) if (self._folder / name).exists())]
        return digest([stamp(self._folder / name, f"{self.label}/{name}") for name in files])

    def _distinct(self, name: str, columns: list[str], **equal: Any) -> list[list[Any]]:
        """A file's different rows. They are kept, to spare reading it and to outlive it."""
        memo = digest("table", self.places[-1], name, columns, equal)

        def read() -> list[Any]:
            if (known := self.store.recall(memo)) and known[0] == self._version:
                return known
            version, path, rows = self._version, self._folder / name, []
            if path.exists():
                rows = _read(path, columns, distinct="tokens" not in columns, **equal).to_pylist()
            return [version, list({repr(row): list(row.values()) for row in rows}.values())]

        return self.store.outliving(memo, read)[1]

    @property
    def _scored(self) -> str | None:
        held = {model for (model,) in self._distinct(SURPRISAL, ["model"])}
        return next((model for model in self.layers if model in held), None)

    def checkpoints(self) -> list[Checkpoint]:
        version, models = self._version, list(self.layers)
        held = self._distinct(VECTORS, ["model", "step"])
        if lacking := set(models).difference(model for model, _ in held):
            others = ", ".join(sorted({model for model, _ in held})[:8]) or "no rows"
            raise WordtraceError(
                f'{self.label}/{VECTORS} has no model "{min(lacking)}". It has {others}. '
                "Give the entry the `name` and `layer` that it has in its own study."
            )
        scored = self._scored
        return [
            Checkpoint(
                name=f"{self.label}, step {step}",
                step=step,
                version=digest(version, models, step),
                reader=partial(read_vectors, self._folder / VECTORS, models, step),
                inspect=partial(Traits, digest(self.entry.name, step)),
                path=self._folder / VECTORS,
                scorer=partial(read_surprisals, self._folder / SURPRISAL, scored, step)
                if scored
                else None,
            )
            for step in sorted({step for model, step in held if model in models})
        ]

    def whole_words(self, limit: int | None) -> list[str]:
        rows = self._distinct(VECTORS, ["word"], model=next(iter(self.layers)))
        return [word for (word,) in rows if is_whole_word(word)][:limit]

    def words(self, tracked: Tracked) -> list[str]:
        return [*tracked.words, *(tracked.uses if self.entry.hidden_layers else ())]

    def tokens(self, tracked: Tracked) -> dict[str, list[str]]:
        return dict(self._distinct(TOKENS, ["word", "tokens"], model=next(iter(self.layers))))

    @property
    def unscorable(self) -> str | None:
        return None if self._scored else f"has no rows in a {SURPRISAL}"

    def scored_on(self, versions: list[str], words: list[str]) -> SampledText | None:
        return SampledText(self.study.root, "table", words) if self._scored else None
