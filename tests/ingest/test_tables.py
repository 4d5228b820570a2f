"""A run that comes from another study's tables."""

import shutil

import duckdb
import numpy as np
import pytest
from support.language import save_run, shown_surprisals, write_text
from support.studies import WORDS, Lab

from wordtrace.errors import WordtraceError

TRACKED = [*WORDS[:10], "waa wab"]


def test_tables_give_what_their_study_had_and_outlive_their_files(lab, tmp_path):
    theirs = Lab(tmp_path / "theirs")
    save_run(theirs.root / "run", [0, 10])
    write_text(theirs.root / "text.txt")
    run = {"name": "run", "checkpoints": "run"}
    deep = {"layer": [1, 2], "contexts": {"templates": ["wab {}"]}}
    theirs.set(models=[run, run | deep], words=TRACKED, surprisal={"text": "text.txt"}).build()
    for table in ("embeddings", "word_surprisal", "word_tokens"):
        theirs.command("sql", f"from {table}", "-o", lab.root / "shared" / f"{table}.parquet")
    entry = {"name": "run", "tables": "shared"}
    lab.set(models=[entry, entry | {"layer": [1, 2]}], words=[*TRACKED, WORDS[20]])
    for _ in range(2):
        lab.ingest().check()
        for model in ("run", "run-L1", "run-L2"):
            assert np.array_equal(*(each.stored(model, 10, TRACKED) for each in (lab, theirs)))
        assert shown_surprisals(lab, "run") == shown_surprisals(theirs, "run") != {}
        assert {len(r["tokens"]) for r in lab.manifest("word_tokens") if " " in r["word"]} == {2}
        assert [row["layer"] for row in lab.manifest("models")] == ["input", "1", "2"]
        assert "2 of 12 tracked words have no surprisal: its table lacks 2" in lab.notes()
        shutil.rmtree(lab.root / "shared", ignore_errors=True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("select * replace ('other' as model) from t", 'no model "run". It has other'),
        ("select * exclude (dim) from t", "no column `dim`"),
        ("from t union all from t", "every `dim` once"),
        ("from t where dim = 0 or word = 'waa'", "every `dim` once"),
        ("select * replace (nullif(value, 1) as value) from t", "NULL under `value`"),
        ("select * replace ('first' as step) from t", "can't be read"),
        (None, "can't be read"),
    ],
)
def test_a_table_that_is_not_one_of_embeddings_gets_a_clear_error(lab, change, message):
    path = lab.root / "embeddings.parquet"
    path.write_text("not Parquet")
    if change:
        duckdb.sql(
            "with t as (select 'run' as model, 0 as step, word, dim, dim::double as value "
            f"from unnest(['waa', 'wab']) as _ (word), range(2) as dims (dim)) {change}"
        ).write_parquet(str(path))
    with pytest.raises(WordtraceError, match=message):
        lab.set(models=[{"name": "run", "tables": "."}], words=WORDS[:2]).ingest()
