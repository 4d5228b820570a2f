"""`wordtrace run` skips what is up to date, and nothing else."""

import os
import re
import time
from types import SimpleNamespace

import pytest
from support.models import write_checkpoint
from support.studies import WORDS, drifting, rated_pairs

import wordtrace
from wordtrace.commands import last_ingest
from wordtrace.study.loading import load_study
from wordtrace.warehouse import project
from wordtrace.warehouse.repeatable import is_repeatable

BUILDING = "Building the marts"


def test_with_nothing_changed_it_prints_the_same_and_neither_builds_nor_draws(small):
    small.write("seeds/freq.csv", "word,n\nwaa,10\n")
    small.write("macros/times.sql", "{% macro times() %}2{% endmacro %}")
    small.write("models/mine.sql", "select n * {{ times() }} as n from {{ ref('freq') }}")
    first = small.command("run")
    watched = [small.root / name for name in ("report.html", "logs/dbt.log", "warehouse.duckdb")]
    times = [path.stat().st_mtime_ns for path in watched]
    again = small.command("run")
    assert again.stdout == first.stdout
    assert "The store is up to date" in again.stderr
    assert [path.stat().st_mtime_ns for path in watched] == times

    (small.root / "report.html").unlink()
    assert BUILDING not in small.command("run").stderr
    assert (small.root / "report.html").exists()

    small.write("seeds/freq.csv", "word,n\nwaa,11\n")
    small.command("run")
    assert small.rows("from mine") == [(22,)]

    small.write("macros/times.sql", "{% macro times() %}nope{% endmacro %}")
    failed, again = (small.command("run", status=1) for _ in range(2))
    assert BUILDING in failed.stderr
    assert BUILDING not in again.stderr
    assert again.stderr.split("Error: ", 1)[1] == failed.stderr.split("Error: ", 1)[1]


def test_ingest_is_skipped_until_any_source_changes(small):
    def is_skipped():
        return last_ingest.recall(small.root) is not None

    small.write("mine/words.txt", "waa\n")
    small.set(words="mine/words.txt").ingest()
    weights = small.root / "run/step2/model.safetensors"
    times = weights.stat().st_atime_ns, weights.stat().st_mtime_ns

    def overwrite():
        weights.write_bytes(weights.read_bytes()[:-2] + b"\0\0")
        os.utime(weights, ns=times)

    for change in (
        overwrite,
        lambda: write_checkpoint(small.root / "run/step3", drifting([2, 3])[3] * 2, WORDS),
        lambda: small.write("mine/words.txt", "wab\n"),
        lambda: small.write("mine/meta.tsv", ""),
        lambda: small.add_benchmark("b", rated_pairs(seed=1)),
        lambda: small.set(spelling="bare"),
        lambda: max((small.root / "store/manifest").glob("*/")).rename(small.root / "lost"),
    ):
        assert is_skipped()
        change()
        assert not is_skipped()
        time.sleep(0.05)  # A file that is as new as the ingest is not trusted.
        small.ingest()

    small.write("run/step3/adapter_config.json", "{}")
    assert not is_skipped()
    (small.root / "run").rename(small.root / "unmounted")
    small.ingest()
    assert not is_skipped()


def test_a_model_that_reads_a_file_is_built_every_time(small):
    small.write("models/mine.sql", "select n from 'outside.csv'")
    for n in (1, 2):
        small.write("outside.csv", f"n\n{n}\n")
        small.command("run")
        assert small.rows("from mine") == [(n,)]


def result(query, language="sql", status="success", message=""):
    """Stands in for dbt's result of a model of the user's."""
    place = {"package_name": "study", "original_file_path": "models/m.sql", "schema": "main"}
    node = SimpleNamespace(
        resource_type="model", alias="m", language=language, compiled_code=query, **place
    )
    return SimpleNamespace(node=node, status=status, message=message)


@pytest.mark.parametrize(
    "query",
    [
        "from read_csv('x.csv')",
        "from warehouse.main.m, x.csv",
        'select (select count(*) from "x.parquet")',
        "from main.made_by_hand",
        "from query('from x.csv')",
        "select now()",
        "select CURRENT_DATE",
        "select ago(interval 1 day)",
        "select random()",
        "from main.m using sample 3",
        "pivot main.m on a",
    ],
)
def test_queries_that_may_give_another_result(tmp_path, query):
    assert not is_repeatable(tmp_path, [result(query)])


def test_what_else_counts_as_repeatable(tmp_path):
    root = wordtrace.init(tmp_path, "empty")
    pure = "with A as (from warehouse.main.m, range(3)) select x + 1, year(d), cosine(u, v) from a"
    assert is_repeatable(root, [result(pure)])
    assert is_repeatable(root, [result(pure, status="error", message="Binder Error: no x")])
    assert not is_repeatable(root, [result(pure, status="error", message="IO Error: disk full")])
    assert not is_repeatable(root, [result("", language="python")])
    for text in ("{{ env_var('N') }}", "{{ run_started_at }}", "{{ config(pre_hook='x') }}"):
        (root / "models" / "m.sql").write_text(text)
        assert not is_repeatable(root, [result(pure)])


def test_every_folder_that_dbt_reads_counts(tmp_path):
    root = wordtrace.init(tmp_path, "empty")
    assert not project.has_own_part(root)
    with (root / "dbt_project.yml").open("a") as file:
        file.write("seed-paths: [data]\n")
    digests = {project.own_digest(root)}
    names = ["data/a.csv", "snapshots/a.sql", "tests/a.sql", "models/deep/a.py", "macros/a.sql"]
    names += ["dbt_packages/utils/macros/a.sql", "packages.yml", "profiles.yml", ".dbtignore"]
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("changed")
        digests.add(project.own_digest(root))
    assert len(digests) == len(names) + 1


def test_the_empty_preset_has_only_comments_and_each_of_them_is_a_valid_setting(tmp_path):
    root = wordtrace.init(tmp_path, "empty")
    assert not (root / "demo").exists()
    with pytest.raises(wordtrace.WordtraceError, match="`models`"):
        load_study(root)
    text = (root / "study.yml").read_text()
    (root / "study.yml").write_text(re.sub(r"^# (?=[a-z]+:| )", "", text, flags=re.MULTILINE))
    assert len(load_study(root).settings.models) == 4
