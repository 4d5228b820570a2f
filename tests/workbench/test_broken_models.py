"""However a user's part of the dbt project is broken, wordtrace's results are published."""

import re

import pytest

from wordtrace.warehouse.freshness import why_stale

GOOD = "select count(*) as n from {{ ref('baseline_distance') }}"
METRIC = (
    "select model, step, benchmark, pair_id, cosine as similarity from {{ ref('pair_similarity') }}"
)
BAD_MEASURE = """\
import json

from wordtrace import per_checkpoint


def parsed(checkpoint):
    return json.loads("{")


def model(dbt, session):
    return per_checkpoint(dbt, dbt.ref("embeddings"), parsed)
"""
ALWAYS_FAILS = "select * from {{ ref('%s') }}"


def run_broken(study):
    """Runs with a change that the results must show. Returns what it printed as the error."""
    (study.root / "report.html").unlink()
    done = study.set(about="Changed").command("run", status=1, timeout=300)
    assert study.rows("select about from study") == [("Changed",)]
    assert study.rows("select count(*) > 0 from milestones") == [(True,)]
    assert "pairs scored" in done.stdout
    assert (study.root / "report.html").exists()
    assert "results are published" in done.stderr
    return done.stderr


def test_models_and_tests_that_fail_as_they_run(small):
    files = {
        "models/good.sql": GOOD,
        "models/bad_sql.sql": "select nope from {{ ref('models') }}",
        "models/its_child.sql": "select * from {{ ref('bad_sql') }}",
        "models/bad_python.py": "def model(dbt, session):\n    return 1 / 0\n",
        "models/bad_measure.py": BAD_MEASURE,
        "models/bad_view.sql": "{{ config(materialized='view') }} select error('no') as n",
        "models/flipped.sql": "{{ config(schema='mine', alias='Milestones') }} select 1 as n",
        "tests/of_an_early_mart.sql": ALWAYS_FAILS % "checkpoints",
        "tests/of_a_later_mart.sql": ALWAYS_FAILS % "baseline_distance",
    }
    for name, text in files.items():
        small.write(name, text)
    said = run_broken(small)
    broken = {"bad_sql", "its_child", "bad_python", "bad_view", "flipped"}
    for name in (*broken, "of_an_early_mart", "nope", "division by zero"):
        assert name in said
    frames = re.findall(r'File "models/(.+)", line (\d+)', said)
    assert sorted(frames) == [
        ("bad_measure.py", "11"),
        ("bad_measure.py", "7"),
        ("bad_python.py", "2"),
    ]
    assert said.count('File "') == len(frames)
    results = small.results()
    assert not broken & results.keys()
    assert results["good"] == [[len(results["baseline_distance"])]]
    assert small.rows("select distinct model from milestones") == [("run",)]
    assert "bad_sql is not published" in why_stale(small.root)


@pytest.mark.parametrize(
    ("file", "text", "named"),
    [
        ("models/bad.sql", "select {{ 1 + }}", "bad.sql"),
        ("models/bad.sql", "select * from {{ ref('nothing') }}", "nothing"),
        ("models/bad.yml", "models: [{name: ", "bad.yml"),
        ("dbt_project.yml", "name: [", "dbt_project.yml"),
        ("models/checkpoints.sql", "{{ config(schema='mine') }} select 1 as n", "checkpoints"),
        ("models/bad.py", "def model(dbt, session):\n    return __import__('sys').exit()", "exit"),
    ],
    ids=["jinja", "ref", "yaml", "project", "our name", "exit"],
)
def test_files_that_stop_dbt_itself(small, file, text, named):
    small.write(file, text)
    assert named in run_broken(small)
    assert why_stale(small.root).startswith("The results are incomplete")


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("models/bad.sql", "select {{ 1 + }}"),
        ("models/bad.py", "def model(dbt, session):\n    return __import__('sys').exit()"),
    ],
    ids=["jinja", "exit"],
)
def test_a_metric_is_left_out_while_dbt_is_stopped_and_then_returns(small, file, text):
    small.write("models/mine.sql", METRIC)
    small.write(file, text)
    assert "mine is left out of the metrics" in run_broken(small.set(metrics=["mine"]))
    query = "select count(*) > 0 from baseline_distance where metric = 'mine'"
    assert small.rows(query) == [(False,)]
    (small.root / file).unlink()
    small.command("run")
    assert small.rows(query) == [(True,)]


def test_each_broken_metric_drops_out_and_a_sound_one_stays(small):
    columns = "model, step, benchmark, pair_id"
    pairs = "from {{ ref('pair_similarity') }}"
    small.write("models/sound.sql", f"select {columns}, cosine * 2 as similarity {pairs}")
    small.write("models/fails.sql", f"select {columns}, nope as similarity {pairs}")
    small.write("models/misnamed.sql", f"select {columns}, cosine as closeness {pairs}")
    said = run_broken(small.set(metrics=["absent", "sound", "fails", "misnamed"]))
    for name in ("absent", "fails", "misnamed"):
        assert f"{name} is left out of the metrics" in said
    query = "select step, distance from baseline_distance where metric = ? order by baseline, step"
    assert small.rows(query, "sound") == small.rows(query, "ktcos") != []
    assert not small.rows(query, "fails") + small.rows(query, "misnamed")
