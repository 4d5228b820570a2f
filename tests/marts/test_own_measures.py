"""The examples of docs/extending.md, and what `per_checkpoint` promises a user's function."""

import re
from pathlib import Path

import numpy as np
import pytest
from distributed import LocalCluster
from pytest import approx
from support import brute
from support.models import write_checkpoint
from support.studies import WORDS, Lab, drifting, rated_pairs

GUIDE = (Path(__file__).parents[2] / "docs" / "extending.md").read_text()
EXAMPLES = dict(re.findall(r"```python\n# (models/\S+)\n(.*?)```", GUIDE, re.DOTALL))
RUN, PAIRS = drifting([0, 1, 2, 4]), rated_pairs()

SHAPES = """
import numpy as np
from wordtrace import per_checkpoint

def shapes(checkpoint):
    if checkpoint.step == 1:
        return None
    late = None if checkpoint.step == 0 else checkpoint.step if checkpoint.step == 2 else 0.5
    return {"name": checkpoint.model, "late": late, "rows": checkpoint.vectors[:2], "no": np.nan}

def model(dbt, session):
    return per_checkpoint(dbt, dbt.ref("embeddings"), shapes)
"""
FILTERED = EXAMPLES["models/lengths.py"].replace(
    'dbt.ref("embeddings")',
    'dbt.ref("embeddings").filter("step > 1 and dim < 3 and word < \'wac\'")',
)
PATCHY = """
select model, step, benchmark, pair_id, cosine as similarity from {{ ref('pair_similarity') }}
where not (pair_id = 3 and step = 1)
"""


def with_models(lab, models):
    (lab.root / "models").mkdir(exist_ok=True)
    for name, text in models.items():
        (lab.root / name).write_text(text)
    return lab


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("extended"))
    lab.set(
        models=[lab.add_run("run", RUN), lab.add_run("other", drifting([0, 4], 12, seed=1))],
        benchmarks=[lab.add_benchmark("b", PAIRS)],
        vocabulary="all",
        metrics=["euclid", "patchy"],
    )
    more = {"models/shapes.py": SHAPES, "models/filtered.py": FILTERED, "models/patchy.sql": PATCHY}
    return with_models(lab, EXAMPLES | more).build()


def test_the_guides_measure_is_a_typed_table(extended):
    rows = extended.rows("select step, word, length from lengths where model = 'run' order by all")
    assert rows == [
        (step, word, approx(np.linalg.norm(row.astype(float)), rel=1e-6))
        for step, matrix in RUN.items()
        for word, row in zip(WORDS, matrix, strict=True)
    ]
    types = extended.rows("select column_type from (describe lengths)")
    assert types == [("VARCHAR",), ("BIGINT",), ("VARCHAR",), ("FLOAT",)]


def test_the_guides_metric_gets_distances_milestones_and_comparisons(extended):
    people = np.array([score for *_, score in PAIRS], float)
    left, right = ([WORDS.index(pair[side]) for pair in PAIRS] for side in (0, 1))
    expected = [
        brute.distance(-np.linalg.norm(m[left] - m[right], axis=1), people)
        for m in (matrix.astype(np.float32) for matrix in RUN.values())
    ]
    where = "where metric = 'euclid' and model = 'run'"
    found = extended.rows(f"select distance from baseline_distance {where} and baseline = 'human'")
    assert [row[0] for row in found] == approx(expected)
    assert extended.rows(f"select step_90 from milestones {where} and baseline = 'own_final'")[0][0]
    for table in ("model_comparison", "compare('run', 0, 'run', 4)", "metrics"):
        metrics = extended.rows(f"select metric from {table} order by metric")
        assert metrics == [("euclid",), ("ktcos",), ("ktkt",), ("patchy",)]


def test_a_metrics_gap_at_one_step_takes_the_pair_out_of_that_curve(extended):
    query = (
        "select distinct model, n_pairs from baseline_distance "
        "where metric = 'patchy' and baseline = 'human' order by model"
    )
    assert extended.rows(query) == [("other", len(PAIRS)), ("run", len(PAIRS) - 1)]


def test_single_values_matrices_and_gaps_become_columns(extended):
    rows = extended.rows("select * exclude (model) from shapes where model = 'run'")
    assert rows == [
        (step, "run", late, row.tolist(), None)
        for step, late in ((0, None), (2, 2), (4, 0.5))
        for row in RUN[step][:2]
    ]


def test_a_filter_of_the_embeddings_is_honoured(extended):
    assert extended.rows("select step, word, length from filtered where model = 'run'") == [
        (step, WORDS[row], approx(np.linalg.norm(RUN[step][row, :3].astype(float)), rel=1e-6))
        for step in (2, 4)
        for row in (0, 1)
    ]


def test_a_cluster_gives_the_same_tables(extended, tmp_path):
    copy = extended.copy(tmp_path / "copy")
    options = {"n_workers": 1, "threads_per_worker": 2, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster:
        copy.command("build", "--full-refresh", "--scheduler", cluster.scheduler_address)
        assert cluster.scheduler.task_prefixes["measure"].state_counts["memory"]
    assert copy.results() == extended.results()


WATCHED = """
import os
from wordtrace import per_checkpoint

FACTOR = 1

def scaled(value):
    return FACTOR * float(value)

def first(checkpoint, weights):
    with open(os.environ["CALLS"], "a") as calls:
        calls.write("x")
    return {"value": scaled(checkpoint.vectors[0, 0]) + int(weights["weight"][0])}

def model(dbt, session):
    return per_checkpoint(dbt, dbt.ref("embeddings"), first, weights=dbt.ref("weights"))
"""


def test_a_result_is_redone_when_its_rows_inputs_or_code_change_and_only_then(
    lab, tmp_path, monkeypatch
):
    calls = tmp_path / "calls"
    monkeypatch.setenv("CALLS", str(calls))

    def redone(**models):
        calls.write_text("")
        with_models(lab, {f"models/{name.replace('_', '.')}": t for name, t in models.items()})
        lab.build()
        return len(calls.read_text())

    model = lab.add_run("run", {step: RUN[step] for step in (0, 1, 4)})
    lab.set(models=[model], words=WORDS[:3])
    weights = "select step, 0 as weight from {{ ref('checkpoints') }}"
    assert redone(watched_py=WATCHED, weights_sql=weights, shapes_py=SHAPES) == 3

    lab.set(models=[model | {"name": "renamed"}])
    write_checkpoint(lab.root / "run/step2", RUN[2], WORDS)
    assert redone(watched_py=f"# A comment.\n{WATCHED}") == 1
    assert lab.rows("select distinct name from shapes") == [("renamed",)]
    assert redone(weights_sql=weights.replace("0 as", "(step = 4)::int as")) == 1
    assert redone(watched_py=WATCHED.replace("FACTOR = 1", "FACTOR = 2")) == 4
    expected = [(step, 2 * float(matrix[0, 0]) + (step == 4)) for step, matrix in RUN.items()]
    assert lab.rows("select step, value from watched") == expected
