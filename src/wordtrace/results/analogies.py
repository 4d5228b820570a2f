"""One analogy, answered at every checkpoint."""

import pyarrow as pa

from wordtrace.base.folder import Folder, find_study
from wordtrace.base.words import normalize
from wordtrace.base.workers import CORES, workers
from wordtrace.errors import WordtraceError
from wordtrace.ingest.store.layout import Layout
from wordtrace.results.published import connect, current_snapshot, tables_in
from wordtrace.warehouse.searches import answer_analogies
from wordtrace.warehouse.vectors import CheckpointVectors, Key, addresses

# A given word is replaced by the candidate that shares its vector, so that it can't be the answer.
GIVEN = """
with stand_ins as (
    select model, tokens, word as stand_in from candidates join word_tokens using (model, word)
)
select model, word, coalesce(stand_in, word)
from word_tokens left join stand_ins using (model, tokens)
where list_contains(?, word) and n_tokens > 0
"""


def analogy(a: str, b: str, c: str, folder: Folder = ".") -> pa.Table:
    """`a` is to `b` as `c` is to what? One row per checkpoint: model, step, answer, cosine.

    The answer is the candidate nearest to b - a + c, other than those three.
    """
    root, asked = find_study(folder), [normalize(word) for word in (a, b, c)]
    snapshot = current_snapshot(root)
    if not {"neighbors", "analogy_accuracy"} & tables_in(snapshot).keys():
        raise WordtraceError(
            "Analogies need `vocabulary` and `analyses: [analogies]` in study.yml."
        )
    with connect(root) as con:
        lists = con.sql("select model, list(word order by word) from candidates group by model")
        candidates = {model: tuple(words) for model, words in lists.fetchall()}
        given = {
            (model, word): same for model, word, same in con.execute(GIVEN, [asked]).fetchall()
        }
    if unknown := set(asked) - {word for _, word in given}:
        raise WordtraceError(
            f'No model has "{min(unknown)}". Add it to `words` in study.yml, then `wordtrace run`.'
        )
    stored = addresses(Layout(root), snapshot)

    def answer(key: Key) -> dict[str, object]:
        model, step = key
        words = ([given[model, word]] for word in asked)
        checkpoint = CheckpointVectors(key, stored[key])
        (place,), (cosine,) = answer_analogies(checkpoint, *words, candidates[model])
        found = (candidates[model][place], cosine) if place >= 0 else (None, None)
        return {"model": model, "step": step, "answer": found[0], "cosine": found[1]}

    keys = [k for k in stored if k[0] in candidates and all((k[0], w) in given for w in asked)]
    with workers(root, CORES) as pool:
        return pa.Table.from_pylist(list(pool.executor.map(answer, keys)))
