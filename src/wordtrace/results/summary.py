"""What a run prints at its end: the main numbers, and all that was left out."""

from collections.abc import Iterable
from pathlib import Path

import duckdb

from wordtrace.base.columns import columns
from wordtrace.ingest.store.layout import LEFT_OUT, pattern, scan

LISTED = 8


def some(items: Iterable[object], most: int = LISTED) -> str:
    names = [str(item) for item in items]
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def left_out(model: str, status: str, reason: str, steps: list[int]) -> str:
    which = f"step {steps[0]} is" if len(steps) == 1 else f"steps {some(steps, 200)} are"
    return f"{model}: {which} {status}: {reason.rstrip('.')}."


def caveats(con: duckdb.DuckDBPyConnection) -> list[str]:
    """Sentences on the steps that are left out, and on whatever else bears on the results."""
    steps = con.sql(
        "select model, status, reason, list(step order by step) from checkpoints "
        "where reason is not null group by all order by model, min(step)"
    )
    notes = con.sql(
        "with notes as (select model as name, unnest(notes) as note, size_rank as position "
        "from models union all select benchmark, unnest(notes), 1e6 + position from benchmarks) "
        "select list(name order by position), note from notes group by note "
        "order by min(position), note"
    )
    twins = _by_models(
        con,
        "select model, string_agg(word, ' = ' order by word) as item from word_tokens "
        "where role = 'focus' and n_tokens > 0 group by model, tokens having count(*) > 1",
    )
    unknown = _by_models(
        con, "select model, word as item from word_tokens where is_own and n_tokens = 0"
    )
    rotations = con.sql(
        "select model, status, list(step order by step), avg(cosine_before), avg(cosine_after), "
        "min(n_words) from rotations where status <> 'unrotated' group by all order by all"
    )
    return [
        *(left_out(*row) for row in steps.fetchall()),
        *(_rotation(*row) for row in rotations.fetchall()),
        *(n if n.startswith(LEFT_OUT) else f"{some(names)}: {n}" for names, n in notes.fetchall()),
        *(f"{some(m)}: these words fall on one vector: {some(w)}." for m, w in twins),
        *(f"{some(m)}: these words are unknown: {some(w)}." for m, w in unknown),
    ]


def _rotation(
    model: str, status: str, steps: list[int], before: float, after: float | None, n_words: int
) -> str:
    which = (
        f"{model}: step {steps[0]} is" if len(steps) == 1 else f"{model}: steps {some(steps)} are"
    )
    if status == "rotated":
        gain = f", which takes a word's cosine with itself from {before:.2f} to {after or 0:.2f}"
        return f"{which} rotated into the final step's frame{gain if after else ''}."
    why = (
        f"the {n_words:,} words shared with the final step are too few to test for a rotation"
        if after is None
        else "the words are no nearer to their final vectors than by chance, even after a rotation"
    )
    return (
        f"{which} left out of the measures of movement: {why}. "
        "If all steps are from one training, set `align: never`."
    )


def _by_models(con: duckdb.DuckDBPyConnection, items: str) -> list[tuple[list[str], list[str]]]:
    """Each model's items, said once for all the models that have the same ones."""
    lists = f"select model, list(item order by item) as items from ({items}) group by model"
    query = f"select list(model order by model), items from ({lists}) group by items order by 1"
    return con.sql(query).fetchall()


def summary(con: duckdb.DuckDBPyConnection) -> str:
    lines: list[str] = []
    for name, listed, scored in con.sql(
        "select benchmark, n_pairs, n_scored from benchmarks order by position"
    ).fetchall():
        lines.append(f"{name}: {scored} of {listed} pairs scored")
        causes = con.execute(
            "select count(*), cause from pair_coverage where benchmark = ? and not scored "
            "group by cause order by 1 desc, 2",
            [name],
        )
        lines += (f"  {count} left out: {cause}" for count, cause in causes.fetchall())
        lines += [f"  {line}" for line in _final_numbers(con, name)] + [""]
    return "\n".join([*lines, *caveats(con)]).rstrip()


def _final_numbers(con: duckdb.DuckDBPyConnection, benchmark: str) -> list[str]:
    rows = con.execute(
        """
        select model, final_label,
            max(format('{:.3f}', distance)
                || coalesce(format(' [{:.3f}, {:.3f}]', distance_low, distance_high), ''))
                filter (metric = 'ktcos'),
            max(format('{:.3f}', distance)) filter (metric = 'ktkt'),
            max(reached || if(step_90_or_earlier, ' or earlier', '')) filter (metric = 'ktcos')
        from baseline_distance
        join models using (model)
        left join milestones using (model, benchmark, baseline, metric)
        left join (select model, step as step_90, label as reached from checkpoints)
            using (model, step_90)
        where benchmark = ? and baseline = 'human' and step = final_step
        group by model, final_label, size_rank order by size_rank
        """,
        [benchmark],
    ).fetchall()
    if rows:
        title = ["Distance from people's ranking (0 is the same order, 0.5 no relation):"]
        header = ["model", "final step", "ktcos [95%]", "ktkt", "90% learned by step"]
    else:
        rows = con.execute(
            "select word_a || ' / ' || word_b, format('{:.3f}', cosine), model "
            "from pair_similarity join models using (model) where benchmark = ? and "
            "step = final_step and cosine is not null qualify row_number() over (partition by "
            "pair_id order by not is_reference, is_static, size_rank desc) = 1 "
            "order by pair_id limit ?",
            [benchmark, LISTED],
        ).fetchall()
        title, header = [], ["pair", "final cosine", "in"]
    filled = [tuple("-" if cell is None else cell for cell in row) for row in rows]
    return title + columns([header, *filled]) if rows else []


def coverage_changes(con: duckdb.DuckDBPyConnection, earlier: Path) -> list[str]:
    """How the number of scored pairs differs from that in an earlier snapshot, and why."""
    rows = con.execute(
        f"""
        with before as (from {scan("?")}),
        counts as (
            select benchmark, count(*) filter (scored) as was, any_value(n_scored) as now
            from before join benchmarks using (benchmark) group by benchmark having was <> now
        ),
        whys as (
            select distinct benchmark,
                if(scored, 'it no longer holds that ' || before.cause, after.cause) as why
            from (select * from pair_coverage) as after
            join (select * rename (scored as was_scored) from before) as before
                using (benchmark, word_a, word_b)
            where scored <> was_scored
        )
        select benchmark, was, now,
            coalesce(string_agg(why, '; ' order by why), 'its pairs changed')
        from counts left join whys using (benchmark) group by benchmark, was, now order by 1
        """,
        [pattern(earlier / "pair_coverage.parquet")],
    ).fetchall()
    return [
        f"{name} now has {now} scored pairs, not {was}, so all its numbers have changed: {why}."
        for name, was, now, why in rows
    ]
