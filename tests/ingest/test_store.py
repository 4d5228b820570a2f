import duckdb
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.models import random_matrix
from support.studies import WORDS, drifting

from wordtrace import WordtraceError
from wordtrace.base.atomic import Snapshots
from wordtrace.ingest.store import rows as rows_module
from wordtrace.ingest.store.rows import StoredRows, WordRows


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.text(min_size=1), unique=True, max_size=8), max_size=4), st.integers(0))
def test_rows_only_gain_words_and_keep_every_bit(tmp_path_factory, batches, seed):
    folder, rng, expected = tmp_path_factory.mktemp("rows"), np.random.default_rng(seed), {}
    for words in batches:
        values = rng.standard_normal((len(words), 5)).astype(np.float32)
        halves = rng.random(len(words)) < 0.5
        values[halves] = values[halves].astype(np.float16)
        values[:, 0] = rng.choice([-0.0, 0.0, 65504, np.inf], len(words))
        StoredRows(folder, "k").write(WordRows(words, values))
        expected = dict(zip(words, values, strict=True)) | expected
    stored = StoredRows(folder, "k")
    values, found = stored.take([*expected, ""])
    assert found.tolist() == [True] * len(expected) + [False]
    assert values[:-1].tobytes() == b"".join(row.tobytes() for row in expected.values())
    if expected:
        query = "select word, list(value order by dim) from read_parquet(?) group by word"
        in_sql = duckdb.execute(query, [list(map(str, stored.files))]).fetchall()
        assert dict(in_sql) == {word: row.tolist() for word, row in expected.items()}
        for some in (list(expected), list(expected)[-1:], []):
            matrix, rows, (absent,) = StoredRows(folder, "k").gather(some, [""])
            assert matrix[rows].tolist() == [expected[word].tolist() for word in some]
            assert absent == -1


def test_any_rows_can_be_taken_from_many_row_groups(tmp_path):
    words, matrix = [f"w{i:04}" for i in range(1500)], random_matrix(1500, 700)
    StoredRows(tmp_path, "k").write(WordRows(words, matrix))
    chosen = [1499, 0, 374, 373, 1499, 1200]
    values, _ = StoredRows(tmp_path, "k").take([words[i] for i in chosen])
    np.testing.assert_array_equal(values, matrix[chosen])


@pytest.mark.parametrize("width", [128, 1024])
def test_float16_rows_take_little_more_than_their_raw_size(tmp_path, width):
    matrix = random_matrix(1350, width)
    StoredRows(tmp_path, "k").write(
        WordRows([f"word{i}" for i in range(1350)], matrix.astype("f4"))
    )
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 1.1 * matrix.nbytes


def test_a_later_format_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(rows_module, "FORMAT_VERSION", 99)
    StoredRows(tmp_path, "k").write(WordRows(["a"], random_matrix(1)))
    with pytest.raises(WordtraceError, match="Upgrade wordtrace"):
        StoredRows(tmp_path, "k").take(["a"])


def test_a_failed_snapshot_leaves_the_last_one_and_old_ones_are_cleared(tmp_path):
    snapshots = Snapshots(tmp_path)
    for number in range(5):
        with snapshots.adding() as folder:
            (folder / "n").write_text(str(number))
    with pytest.raises(OSError, match="full"), snapshots.adding():
        raise OSError("full")
    assert (snapshots.current() / "n").read_text() == "4"
    assert sorted(path.read_text() for path in tmp_path.glob("*/n")) == ["2", "3", "4"]


def test_a_deleted_file_of_rows_is_fetched_again(lab):
    lab.set(models=[lab.add_run("run", drifting([0, 1]))], words=WORDS[:3]).ingest()
    next((lab.root / "store" / "rows").iterdir()).unlink()
    assert lab.ingest().read == 1
