"""One row per checkpoint and section of analogies: the questions asked, and the right answers."""

from collections import Counter
from typing import Any

from wordtrace import per_checkpoint
from wordtrace.warehouse.searches import answer_analogies

COLUMNS = {"benchmark": "varchar", "section": "varchar", "n_asked": "bigint", "n_right": "bigint"}


def marks(checkpoint: Any, questions: Any, candidates: Any) -> Any:
    given = (questions[column] for column in ("word_a", "word_b", "word_c"))
    guesses, _ = answer_analogies(checkpoint, *given, candidates["word"])
    sections = list(zip(questions["benchmark"], questions["section"], strict=True))
    marked = zip(sections, guesses.tolist(), questions["right_answers"], strict=True)
    capitals = candidates["capitals"]
    right = Counter(s for s, guess, answers in marked if guess >= 0 and capitals[guess] in answers)
    for (benchmark, section), n_asked in Counter(sections).items():
        n_right = right[benchmark, section]
        yield {"benchmark": benchmark, "section": section, "n_asked": n_asked, "n_right": n_right}


def model(dbt: Any, session: Any) -> Any:
    dbt.config(materialized="table")
    return per_checkpoint(
        dbt,
        dbt.ref("embeddings"),
        marks,
        columns=COLUMNS,
        questions=dbt.ref("int_questions"),
        candidates=dbt.ref("candidates").select("model, word, upper(word) as capitals"),
    )
