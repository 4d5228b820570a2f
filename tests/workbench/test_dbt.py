"""Plain dbt in a study's folder, with the user's own models."""

import json
import re
import shutil

import duckdb
import pytest
from support.studies import Lab

import wordtrace
from wordtrace.warehouse.project import DBT_PACKAGE

MINE = """
select model, step, avg(cosine) as mean_cosine,
    euclidean(vector(model, step, 'king'), vector(model, step, 'queen')) as gap,
    (select max(dim) from {{ ref('embeddings') }}) as last_dim
from {{ ref('pair_similarity') }} group by model, step
"""
TESTS = (
    "models: [{name: mine, description: It's mine., columns: [{name: %s, data_tests: [unique]}]}]"
)


def test_a_users_model_is_built_tested_documented_and_published(demo, tmp_path):
    (demo.root / "models" / "mine.sql").write_text(MINE)
    (demo.root / "models" / "mine.yml").write_text(TESTS % "gap")
    notebook = wordtrace.connect(demo.root)
    notebook.execute("from pair_similarity").fetchone()
    assert "Published" in demo.dbt("build", "-s", "mine").stdout
    assert demo.rows("select count(gap), max(last_dim) from mine") == [(49, 63)]
    assert demo.rows("select comment from duckdb_views() where view_name = 'mine'") == [
        ("It's mine.",)
    ]
    demo.dbt("test")
    demo.dbt("docs", "generate")
    assert (
        "model.study.mine"
        in json.loads((demo.root / "target" / "catalog.json").read_text())["nodes"]
    )
    demo.dbt("deps")

    # A failing test publishes nothing, in that run or by way of a later, partial one.
    before = demo.results()
    (demo.root / "models" / "mine.sql").write_text("select 1 as gap from range(2)")
    assert "unique_mine_gap fails on 1 rows" in demo.command("build", status=1).stderr
    assert "Not published: mine" in demo.dbt("build", "-s", "checkpoints").stdout
    assert demo.results() == before

    for path in (demo.root / "models").iterdir():
        path.unlink()
    demo.dbt("build", "--project-dir", demo.root, "--profiles-dir", demo.root, cwd=tmp_path)
    assert "mine" not in demo.results()
    assert not (tmp_path / "warehouse.duckdb").exists()


def test_a_partial_build_after_an_ingest_publishes_no_mix(demo):
    before, notebook = demo.results(), wordtrace.connect(demo.root)
    with (demo.root / "study.yml").open("a") as file:
        file.write("words: [dog]\n")
    assert "stale" in demo.command("status").stdout
    demo.ingest()
    assert "Not published" in demo.dbt("build", "-s", "+word_tokens").stdout
    assert demo.results() == before
    demo.dbt("build")
    assert demo.results(notebook) == demo.results() != before
    assert notebook.sql("select len(vector('tiny-16', 0, 'dog'))").fetchall() == [(16,)]


def test_another_versions_models_are_replaced_and_the_users_are_left(demo):
    (demo.root / "models" / "mine.sql").write_text(MINE)
    imported = demo.root / "dbt_packages" / "wordtrace"
    imported.unlink()
    shutil.copytree(DBT_PACKAGE, imported)
    (imported / "models" / "marts" / "study.sql").write_text("select 'old' as about")
    assert "Run dbt again" in demo.dbt("build", status=2).stdout
    demo.dbt("build")
    assert demo.rows("select about[:6] from study") == [("A demo",)]
    assert (demo.root / "models" / "mine.sql").read_text() == MINE


def test_the_warehouse_opens_without_wordtrace_and_says_so_when_it_is_held(demo):
    with duckdb.connect(demo.root / "warehouse.duckdb", read_only=True) as con:
        for name, rows in demo.results().items():
            assert con.sql(f"select count(*) from {name}").fetchall() == [(len(rows),)]
        with pytest.raises(wordtrace.WordtraceError, match="Another program has warehouse"):
            wordtrace.build(demo.root)


def test_a_build_that_outgrows_its_memory_goes_on_with_more(demo, monkeypatch, caplog):
    monkeypatch.setattr("wordtrace.commands.pipeline.MEMORY_LIMIT", "1MB")
    before = demo.results()
    with caplog.at_level("INFO", "wordtrace"):
        wordtrace.build(demo.root)
    assert "more memory" in caplog.text
    assert demo.results() == before


def test_a_partial_build_in_a_new_warehouse_takes_no_table_away(demo):
    before = demo.results()
    (demo.root / "warehouse.duckdb").unlink()
    assert "Not published" in demo.dbt("build", "-s", "checkpoints").stdout
    assert demo.results() == before


def test_a_new_study_starts_from_a_saved_parse_that_names_no_other_study(built_demo, tmp_path):
    lab = Lab(wordtrace.init(tmp_path / "second")).build()
    assert "full parse" not in (lab.root / "logs" / "dbt.log").read_text()
    parse = (lab.root / "target" / "partial_parse.msgpack").read_bytes()
    studies = set(re.findall(rb"pytest-of-[\w/-]+", parse))
    assert studies
    assert all(b"/second" in path for path in studies)
    assert lab.results() == built_demo.results()
