"""Plain dbt in a study's folder, with the user's own models."""

import json
import os
import re
import shutil
from pathlib import Path

import duckdb
import pytest
from support.studies import Lab

import wordtrace
from wordtrace.base.atomic import read_json, write_json
from wordtrace.warehouse.catalog import current_snapshot, snapshots
from wordtrace.warehouse.freshness import why_stale
from wordtrace.warehouse.ledger import LEDGER
from wordtrace.warehouse.memory import LIMIT
from wordtrace.warehouse.project import DBT_PACKAGE, IMPORTED, VENDORED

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
    busy = wordtrace.connect(demo.root)
    busy.execute("from pair_similarity").fetchone()
    assert "Published" in demo.dbt("build", "-s", "mine").stdout
    assert demo.rows("select count(gap), max(last_dim) from mine") == [(145, 63)]
    assert demo.rows("select comment from duckdb_views() where view_name = 'mine'") == [
        ("It's mine.",)
    ]
    notebook = wordtrace.connect(demo.root)
    demo.dbt("test")
    demo.dbt("docs", "generate")
    assert (
        "model.study.mine"
        in json.loads((demo.root / "target" / "catalog.json").read_text())["nodes"]
    )
    demo.dbt("deps")

    # A table that fails its test is withheld, in that run and in a later, partial one.
    (demo.root / "models" / "mine.sql").write_text("select 1 as gap from range(2)")
    assert "own dbt files have changed" in why_stale(demo.root)
    assert "unique_mine_gap fails on 1 rows" in demo.command("build", status=1).stderr
    assert "mine is not published" in demo.dbt("build", "-s", "checkpoints").stdout
    assert "fails the test unique_mine_gap" in why_stale(demo.root)
    with pytest.raises(duckdb.Error, match="mine is no longer among"):
        notebook.sql("from mine").fetchall()

    for path in (demo.root / "models").iterdir():
        path.unlink()
    demo.dbt("build", "--project-dir", demo.root, "--profiles-dir", demo.root, cwd=tmp_path)
    assert "mine" not in demo.results()
    assert not (tmp_path / "warehouse.duckdb").exists()
    assert why_stale(demo.root) is None
    assert not any(path.is_symlink() for path in demo.root.rglob("*"))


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


def test_a_partial_build_in_a_new_warehouse_takes_no_table_away(demo):
    before = demo.results()
    (demo.root / "warehouse.duckdb").unlink()
    assert "Not published" in demo.dbt("build", "-s", "checkpoints").stdout
    assert demo.results() == before


def test_partial_runs_never_show_a_users_table_that_is_out_of_date(small):
    small.write("models/a.sql", "select count(*) as n from {{ ref('models') }}")
    small.write("models/b.sql", "select n * 10 as n from {{ ref('a') }}")
    small.command("build")
    small.write("models/a.sql", "select count(*) + 1 as n from {{ ref('models') }}")
    small.dbt("run", "-s", "a")
    assert small.rows("from a") == [(2,)]
    assert (
        "b is not published: it is out of date" in small.command("sql", "from b", status=1).stderr
    )
    small.dbt("run", "-s", "b")
    assert (small.rows("from b"), why_stale(small.root)) == ([(20,)], None)

    small.set(words=["waa", "wab"]).ingest()
    small.dbt("build", "-s", "package:wordtrace")
    assert not {"a", "b"} & small.results().keys()
    assert "a is not published" in why_stale(small.root)


def test_a_copied_study_reads_its_own_seed_and_publishes_its_snapshot(small, tmp_path):
    small.write("seeds/freq.csv", "word,n\nking,10\n")
    small.write(
        "snapshots/history.sql",
        "{% snapshot history %}{{ config(unique_key='word', strategy='check', check_cols=['n']) }}"
        "select * from {{ ref('freq') }}{% endsnapshot %}",
    )
    small.command("build")
    copy, other = small.copy(tmp_path / "second"), small.copy(tmp_path / "third")
    small.write("seeds/freq.csv", "word,n\nking,999\n")
    copy.command("build")
    assert copy.rows("select freq.n, history.n from freq, history") == [(10, 10)]
    shutil.rmtree(small.root)
    assert "Run dbt again" in other.dbt("seed", status=2).stdout
    other.dbt("seed")
    assert other.rows("select n from freq") == [(10,)]


def test_a_transaction_keeps_its_results_or_says_why_not(small):
    con = wordtrace.connect(small.root)
    con.begin()
    before = con.sql("from models").fetchall()
    small.command("build")
    snapshot = current_snapshot(small.root)
    small.command("build")
    assert current_snapshot(small.root) == snapshot  # Equal results are not published again.
    assert con.sql("from models").fetchall() == before
    for _ in range(snapshots(small.root).kept):
        with snapshots(small.root).adding() as newer:
            shutil.copytree(current_snapshot(small.root), newer, dirs_exist_ok=True)
    with pytest.raises(duckdb.Error, match="End it with `rollback`"):
        con.sql("from models").fetchall()
    con.rollback()
    assert con.sql("from models").fetchall() == before


def test_a_damaged_warehouse_is_set_aside_and_a_damaged_table_is_mended(small):
    before = small.results()
    os.truncate(small.root / "warehouse.duckdb", 100_000)
    os.truncate(current_snapshot(small.root) / "models.parquet", 10)
    assert "is damaged. Delete it" in small.dbt("build", status=2).stdout
    assert "is damaged" in small.command("build").stderr
    assert (small.root / "warehouse.duckdb.damaged").stat().st_size == 100_000
    assert small.results() == before


def test_links_and_tables_that_an_earlier_version_left_are_cleared(small):
    for folder in (IMPORTED, VENDORED):
        shutil.rmtree(small.root / folder)
        (small.root / folder).symlink_to(DBT_PACKAGE)
    with duckdb.connect(small.root / "warehouse.duckdb") as con:
        con.execute("create table int_gone as select 1; create view int_went as select 1")
        con.execute("create table kept_by_hand as select 1")
    names = [
        *read_json(small.root / LEDGER),
        "model.wordtrace.int_gone",
        "model.wordtrace.int_went",
    ]
    write_json(small.root / LEDGER, dict.fromkeys(names, "an old build"))
    # Through the links, dbt has also parsed the analyses that are off.
    assert "Run dbt again" in small.dbt("build", status=2).stdout
    small.dbt("build")
    with duckdb.connect(small.root / "warehouse.duckdb") as con:
        names = {name for (name,) in con.sql("show tables").fetchall()}
    assert names & {"int_gone", "int_went", "kept_by_hand"} == {"kept_by_hand"}
    assert not any(path.is_symlink() for path in small.root.rglob("*"))
    assert (DBT_PACKAGE / "models" / "marts").is_dir()


def test_our_models_have_a_memory_limit_that_a_users_model_and_setting_lift(small):
    limit = "select current_setting('memory_limit') as memory"
    small.write("models/mine.sql", limit)
    small.command("build")
    with duckdb.connect() as con:
        assert small.rows("from mine") == con.sql(limit).fetchall()
        con.execute(f"set memory_limit = '{LIMIT}'")
        ((ours,),) = con.sql(limit).fetchall()
    ask = '{% macro ask() %}{{ print(run_query("' + limit + '")[0][0]) }}{% endmacro %}'
    small.write("macros/ask.sql", ask)
    assert ours in small.dbt("run-operation", "ask").stdout
    with (small.root / "profiles.yml").open("a") as file:
        file.write("        memory_limit: 3GiB\n")
    assert "3.0 GiB" in small.dbt("run-operation", "ask").stdout


def test_another_dbt_project_reads_a_study_as_the_docs_say(built_demo, tmp_path):
    docs = (Path(__file__).parents[2] / "docs" / "dbt.md").read_text()
    section = docs.split("## From another dbt project")[1]
    theirs = Lab(tmp_path / "theirs")
    (theirs.root / "models").mkdir()
    (theirs.root / "dbt_project.yml").write_text("name: analytics\nprofile: analytics\n")
    for name, text in re.findall(r"```\w+\n(?:#|--) (\S+)\n(.*?)```", section, re.DOTALL):
        (theirs.root / name).write_text(text)
    built_demo.command("export", theirs.root / "study.duckdb", "--embeddings")
    theirs.dbt("build")
    expected = built_demo.rows(
        "select model, min(distance) from baseline_distance "
        "where baseline = 'human' and metric = 'ktcos' group by model order by model"
    )
    with duckdb.connect(theirs.root / "analytics.duckdb") as con:
        assert con.sql("from best_distance order by model").fetchall() == expected


def test_what_is_shared_names_no_folder_of_this_machine(built_demo, tmp_path):
    exported = wordtrace.export(built_demo.root, tmp_path / "out.duckdb", embeddings=True)
    shared = [
        exported,
        built_demo.root / "report.html",
        *current_snapshot(built_demo.root).iterdir(),
    ]
    for folder in (built_demo.root.parent, Path(wordtrace.__file__).parent):
        assert not [path for path in shared if os.fsencode(folder) in path.read_bytes()]
        assert str(folder) not in str(built_demo.results())
