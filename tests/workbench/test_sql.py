import csv
import io
import json
import re
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest
from pytest import approx

import wordtrace

COOKBOOK = Path(__file__).parents[2] / "docs" / "cookbook.md"
QUERY = "select model, n_steps, null as nothing from models where model ^@ 'tiny' order by model"
ROWS = [{"model": f"tiny-{width}", "n_steps": 16, "nothing": None} for width in (16, 32, 64)]


def test_a_run_ends_with_the_main_numbers_and_the_reports_path(built_demo):
    printed = built_demo.output.stdout
    assert "wordsim353: 352 of 353 pairs scored" in printed
    assert re.search(r"tiny-64 +3000 +0\.289 \[", printed)
    assert printed.endswith(f"Report: {built_demo.root / 'report.html'}\n")
    assert "up to date" in built_demo.command("status").stdout


def test_the_demos_models_learn(built_demo):
    rows = built_demo.rows(
        "select first_distance, final_distance from milestones "
        "where baseline = 'human' and model ^@ 'tiny'"
    )
    assert len(rows) == 6
    assert all(first > 0.45 and final < 0.35 for first, final in rows)


def test_the_demos_language_model_has_layers_probes_and_ages(built_demo):
    ((agreement,),) = built_demo.rows("select spearman from acquisition_agreement")
    assert agreement > 0.7
    best = "select arg_max(predictor, r2_alone) from acquisition_predictors group by model"
    assert built_demo.rows(best) == [("log_frequency",)] * 2
    assert built_demo.rows(
        "select layer, count(step_50) from probe_milestones join models using (model) "
        "where entry ^@ 'lm' and property = 'part_of_speech' group by layer order by layer"
    ) == [("1", 2), ("2", 2), ("input", 2)]


def test_a_query_comes_from_an_argument_a_file_or_standard_input(built_demo, tmp_path):
    file = tmp_path / "q.sql"
    file.write_text(f"-- A comment\r\nset threads = 1;\r\n{QUERY};\r\n", encoding="utf-8-sig")
    for arguments, given in (
        ([QUERY], ""),
        ([file], ""),
        (["-f", file], ""),
        ([], QUERY),
        (["-"], QUERY),
    ):
        printed = built_demo.command("sql", "--format", "json", *arguments, input=given).stdout
        assert json.loads(printed) == ROWS


def test_results_export_by_the_files_ending(built_demo, tmp_path):
    for ending in ("csv", "json", "parquet"):
        built_demo.command("sql", QUERY, "-o", tmp_path / f"it's.{ending}")
    assert pq.read_table(tmp_path / "it's.parquet").to_pylist() == ROWS
    assert json.loads((tmp_path / "it's.json").read_text()) == ROWS
    assert (tmp_path / "it's.csv").read_text().splitlines()[:2] == [
        "model,n_steps,nothing",
        "tiny-16,16,",
    ]
    assert json.loads(built_demo.command("sql", "--format=json", f"{QUERY} limit 0").stdout) == []
    assert "tiny-32" in built_demo.command("sql", QUERY).stdout


def test_json_has_no_nan_which_json_lacks(built_demo):
    printed = built_demo.command(
        "sql", "--format=json", "select 'nan'::double as a, 1 / 0 as b"
    ).stdout
    assert json.loads(printed) == [{"a": None, "b": None}]


def test_an_exported_list_of_tables_has_only_the_studys(built_demo):
    printed = built_demo.command("sql", "--format=json", "show tables").stdout
    assert [(row["name"],) for row in json.loads(printed)] == built_demo.rows("show tables")


def test_a_spreadsheet_runs_no_word_as_a_formula(built_demo):
    query = "select unnest(['=A1', '-ing', '@x', '-5', 'a=b', '+']) as word, -0.5 as x"
    rows = list(csv.reader(io.StringIO(built_demo.command("sql", "--format=csv", query).stdout)))
    assert [row[0] for row in rows[1:]] == ["'=A1", "'-ing", "'@x", "-5", "a=b", "+"]
    assert rows[1][1] == "-0.5"


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("selct 1", "syntax error"),
        ("from neighbors", "needs `analyses: [neighbors]`"),
        ("select cosine([1, 2], [1])", "length"),
        ("from trajectory('king', 'qeen')", '"qeen" is not tracked'),
    ],
)
def test_a_bad_query_gets_one_message(built_demo, query, message):
    stderr = built_demo.command("sql", query, status=1).stderr
    assert message in stderr
    assert ".py" not in stderr


def test_any_two_tracked_words_have_a_trajectory(built_demo):
    columns = "select model, step, cosine, kendall_tau from"
    stored = f"{columns} pair_similarity where benchmark = 'pairs' and word_a = 'king' order by all"
    found = built_demo.rows(f"{columns} trajectory('king', 'queen')")
    assert found == [approx(row) for row in built_demo.rows(stored)]
    assert (
        len(built_demo.rows("from trajectory('tiger', 'computer') where cosine is not null")) == 145
    )


def test_every_query_in_the_cookbook_has_an_answer(built_demo):
    queries = re.findall(r"```sql\n(.*?)```", COOKBOOK.read_text(), re.DOTALL)
    assert len(queries) >= 10
    for query in queries:
        rows = built_demo.rows(query)
        assert rows, query
        assert None not in rows[0], query


def test_an_export_stands_alone(built_demo, tmp_path):
    file = tmp_path / "for a colleague.duckdb"
    built_demo.command("export", file, "--embeddings")
    assert "already exists" in built_demo.command("export", file, status=1).stderr
    query = (
        "select cosine(vector(model, step, 'king'), vector(model, step, 'tiger')) "
        "from checkpoints order by model, step"
    )
    with duckdb.connect(file, read_only=True) as con:
        assert built_demo.results(con).items() >= built_demo.results().items()
        assert con.sql(query).fetchall() == [approx(row) for row in built_demo.rows(query)]
        undefined = (
            "select cosine([0, 0], [1, 2]), cosine([1, null], [1, 2]), cosine(null::float[], [1])"
        )
        assert con.sql(undefined).fetchall() == [(None, None, None)]
        comments = dict(con.sql("select column_name, comment from duckdb_columns()").fetchall())
        assert comments["kendall_tau"].startswith("Kendall's tau-b")
        assert con.execute("select study_file from study").fetchone()[0].startswith("about:")
    wordtrace.export(built_demo.root, file, force=True)
    with duckdb.connect(file) as con, pytest.raises(duckdb.Error, match="--embeddings"):
        con.sql(query).fetchall()
