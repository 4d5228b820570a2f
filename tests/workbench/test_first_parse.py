"""A new study starts from the saved parse of an equal project."""

import pytest
from support.studies import WORDS, Lab, drifting, rated_pairs

from wordtrace.udfs.jit import cache_folder

FULL_PARSE = "Starting full parse"
PARSE = "target/partial_parse.msgpack"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(cache_folder().parents[1]))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/wordtrace/parses"


def built(folder, **settings):
    lab = Lab(folder)
    models = [lab.add_run("run", drifting([0, 1, 2]))]
    benchmarks = [lab.add_benchmark("rated", rated_pairs())]
    return lab.set(models=models, benchmarks=benchmarks, words=WORDS[:3], **settings).build()


def log(lab):
    return (lab.root / "logs/dbt.log").read_text()


def test_studies_share_a_parse_that_names_none_of_them(tmp_path, cache):
    first, second = built(tmp_path / "secret"), built(tmp_path / "second")
    (kept,) = cache.iterdir()
    assert FULL_PARSE not in log(second)
    assert b"secret" not in kept.read_bytes() + (second.root / PARSE).read_bytes()

    (second.root / "models/own.sql").write_text("select count(*) from {{ ref('checkpoints') }}")
    assert second.build().rows("from own") == [(3,)]

    kept.write_bytes(kept.read_bytes()[:1000])
    third = built(tmp_path / "third")
    assert third.rows("from baseline_distance") == first.rows("from baseline_distance") != []


def test_other_analyses_get_another_parse(tmp_path, cache):
    plain = built(tmp_path / "plain")
    wider = built(tmp_path / "wider", analyses=["geometry"])
    assert len(list(cache.iterdir())) == 2
    assert ("geometry",) in set(wider.rows("show tables")) - set(plain.rows("show tables"))
    assert wider.rows("select distinct metric from baseline_distance where metric = 'ktstd'")
