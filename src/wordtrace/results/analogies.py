"""One analogy, answered at every checkpoint."""

import pyarrow as pa

from wordtrace.base.folder import Folder, find_study
from wordtrace.base.words import normalize
from wordtrace.errors import WordtraceError
from wordtrace.results.published import connect, current_snapshot, tables_in
from wordtrace.warehouse.lookups import shown
from wordtrace.warehouse.measuring import Task, run_tasks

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
    checkpoints = [
        (model, step, key)
        for (model, step), key in shown(snapshot)[0].items()
        if model in candidates and all((model, word) in given for word in asked)
    ]
    tasks = [
        Task(str(row), "analogies", key, None, (*((given[m, w],) for w in asked), candidates[m]))
        for row, (m, _, key) in enumerate(checkpoints)
    ]
    results = {
        int(row["task_id"]): row["results"]
        for batch in run_tasks(root, tasks, None)
        for row in batch.to_pylist()
    }
    rows = []
    for row, (model, step, _) in enumerate(checkpoints):
        (position,), (cosine,) = results[row]
        answer = candidates[model][int(position) - 1] if position else None
        rows.append({"model": model, "step": step, "answer": answer, "cosine": cosine})
    return pa.Table.from_pylist(rows)
