"""Odd, damaged and hostile weight files, all made up."""

import argparse
import io
import json
import pickle
import random
import tracemalloc
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import safetensors.numpy
import torch
from support.fuzzing import mutate
from support.models import INPUT, random_matrix, write_checkpoint

from wordtrace.errors import NotFoundError, WordtraceError
from wordtrace.ingest.checkpoints.places import Place
from wordtrace.ingest.checkpoints.rows import read_rows

MATRIX = random_matrix(12, 4)
IDS = np.array([0, 3, 4, 11])
BIN, SAFE = "pytorch_model.bin", "model.safetensors"


def read(folder, ids=IDS, **options):
    return read_rows(Place(folder), ids, layer="input", **options)


def torch_bytes(state=None, **options):
    buffer = io.BytesIO()
    torch.save({INPUT: torch.from_numpy(MATRIX)} if state is None else state, buffer, **options)
    return buffer.getvalue()


def rezip(data, pickled=None, compression=zipfile.ZIP_STORED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(buffer, "w", compression) as new:
        for name in reversed(old.namelist()):
            replace = pickled is not None and name.endswith("data.pkl")
            new.writestr(name, pickled if replace else old.read(name))
    return buffer.getvalue()


def with_header(header, data=b""):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data


VIEWS = {
    "offset": lambda t: t[5:],
    "every other row": lambda t: t[::2],
    "some columns": lambda t: t[:, 3:9],
    "transposed": lambda t: t.T,
    "one column": lambda t: t[:, 2:3],
    "parameter": torch.nn.Parameter,
}


@pytest.mark.parametrize("protocol", [2, 4])
@pytest.mark.parametrize("view", VIEWS)
def test_views_of_a_storage(tmp_path, view, protocol):
    tensor = VIEWS[view](torch.from_numpy(random_matrix(30, 20)))
    state = {"step": 3, "names": ["a", 1.5], "count": torch.tensor(1), INPUT: tensor}
    (tmp_path / BIN).write_bytes(rezip(torch_bytes(state, pickle_protocol=protocol)))
    np.testing.assert_array_equal(read(tmp_path).values, tensor.detach()[IDS])


def test_any_rows_of_a_large_matrix_in_bounded_memory(tmp_path):
    matrix = random_matrix(40_000, 256)
    write_checkpoint(tmp_path, matrix, tied=True)
    rng = np.random.default_rng(0)
    for count in (0, 1, 50, 2000, 40_000):
        ids = np.sort(rng.choice(40_000, count, replace=False))
        tracemalloc.start()
        values = read(tmp_path, ids).values
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        np.testing.assert_array_equal(values, matrix[ids])
        assert peak < values.nbytes + (8 << 20)


def test_threads_share_a_file(tmp_path):
    data = random.Random(0).randbytes(1 << 16)
    (tmp_path / "data").write_bytes(data)
    file, starts = Place(tmp_path).require("data"), range(0, 60_000, 7)
    with ThreadPoolExecutor(8) as pool:
        parts = list(pool.map(lambda at: file.read(at, 99), starts))
    assert parts == [data[at : at + 99] for at in starts]


def test_messages_name_a_step_as_the_study_does(tmp_path):
    (tmp_path / "step1").mkdir()
    (tmp_path / "step1" / SAFE).write_bytes(b"")
    place = Place(tmp_path / "step1", run=tmp_path, label="runs/mine")
    with pytest.raises(WordtraceError, match=f"^runs/mine/step1/{SAFE} is damaged"):
        read_rows(place, IDS, layer="input")


def test_the_other_weight_file(tmp_path):
    with pytest.raises(NotFoundError, match="no weights"):
        read(tmp_path)
    write_checkpoint(tmp_path, -MATRIX)
    with pytest.raises(NotFoundError, match="no other weight file"):
        read(tmp_path, alternative=True)
    (tmp_path / BIN).write_bytes(torch_bytes())
    first, other = read(tmp_path), read(tmp_path, alternative=True)
    assert (first.file, other.file) == (SAFE, BIN)
    np.testing.assert_array_equal(first.values, -MATRIX[IDS])
    np.testing.assert_array_equal(other.values, MATRIX[IDS])


def test_a_study_can_name_the_tensor(tmp_path):
    tensors = {"a.wte.weight": MATRIX, "b.wte.weight": -MATRIX, "bias": MATRIX[0]}
    safetensors.numpy.save_file(tensors, tmp_path / SAFE)
    np.testing.assert_array_equal(read(tmp_path, tensor="b.wte").values, -MATRIX[IDS])
    for tensor, message in [(None, "several"), ("c", "a.wte.weight"), ("bias", "not a matrix")]:
        with pytest.raises(WordtraceError, match=message):
            read(tmp_path, tensor=tensor)


def test_a_pickle_that_names_a_function_never_calls_it(tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "called"), "w")

    for protocol in range(6):
        pickled = pickle.dumps({INPUT: Trap()}, protocol)
        (tmp_path / BIN).write_bytes(rezip(torch_bytes(), pickled))
        with pytest.raises(WordtraceError, match="no input embeddings"):
            read(tmp_path)
    assert not (tmp_path / "called").exists()


def safe(matrix):
    return safetensors.numpy.save({INPUT: matrix})


def entry(**changes):
    fields = {"dtype": "F16", "shape": [12, 4], "data_offsets": [0, 96]} | changes
    return with_header({INPUT: fields}, MATRIX.tobytes())


def pickled(data):
    return rezip(torch_bytes(), b"\x80\x02" + data)


INDEX = "model.safetensors.index.json"
REFUSED = {
    "empty": (SAFE, lambda: b"", "ends inside"),
    "cut": (SAFE, lambda: safe(MATRIX)[:-1], "header describes"),
    "pointer": (SAFE, lambda: b"version https://git-lfs", "git lfs pull"),
    "huge header": (SAFE, lambda: b"\xff" * 64, "limit of 16 MB"),
    "deep header": (SAFE, lambda: with_header(b"[" * 100_000), "not valid JSON"),
    "huge shape": (SAFE, lambda: entry(shape=[2**60, 2**60]), "does not fit"),
    "negative": (SAFE, lambda: entry(data_offsets=[-96, 0]), "no sense"),
    "quantized": (SAFE, lambda: safe(MATRIX.astype(np.int8)), "I8 values"),
    "wide": (SAFE, lambda: safe(random_matrix(1, 70_000)), "limit of 65,536"),
    "escape": (INDEX, lambda: json.dumps({"weight_map": {INPUT: "../x"}}).encode(), "own folder"),
    "lost shard": (INDEX, lambda: json.dumps({"weight_map": {INPUT: "x"}}).encode(), "has no x"),
    "cut zip": (BIN, lambda: torch_bytes()[:-30], "cut short"),
    "compressed": (BIN, lambda: rezip(torch_bytes(), None, zipfile.ZIP_DEFLATED), "compressed"),
    "old": (BIN, lambda: torch_bytes(_use_new_zipfile_serialization=False), "before version 1.6"),
    "list": (BIN, lambda: torch_bytes([1]), "no input"),
    "broadcast": (BIN, lambda: torch_bytes({INPUT: torch.ones(1).expand(2**40, 8)}), "strided"),
    "huge pickle": (BIN, lambda: pickled(b"N" * (17 << 20)), "over 16 MB"),
    "long pickle": (BIN, lambda: pickled(b"N" + b"\x85" * 1_000_000), "opcodes"),
    "huge memo": (BIN, lambda: pickled(b"}r\xff\xff\xff\xff."), "no input"),
    "huge string": (BIN, lambda: pickled(b"\x8e" + b"\x7f" * 8), "cut short"),
    "costly key": (BIN, lambda: pickled(b"}N" + b"q\0h\0\x86" * 200 + b"Ns."), "no input"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_bad_file_is_refused_with_the_reason(tmp_path, case):
    name, content, message = REFUSED[case]
    (tmp_path / name).write_bytes(content())
    with pytest.raises(WordtraceError, match=message):
        read(tmp_path)


@pytest.mark.filterwarnings("ignore:invalid .*escape sequence")
@pytest.mark.parametrize("target", ["safetensors", "header", "zip", "pickle", "nested", "index"])
def test_fuzzed_files_give_rows_or_a_clear_error(tmp_path, target, capped, rounds=2000, seed=0):
    archive, single = torch_bytes(), safe(MATRIX)
    state = zipfile.ZipFile(io.BytesIO(archive)).read("archive/data.pkl")
    nested = torch_bytes(
        {"model": {INPUT: torch.from_numpy(MATRIX)}, "a": argparse.Namespace(b={1}), "step": 3},
        pickle_protocol=4,
    )
    name, original, wrap = {
        "safetensors": (SAFE, single, bytes),
        "header": (SAFE, single[8:-96], lambda header: with_header(header, single[-96:])),
        "zip": (BIN, archive, bytes),
        "pickle": (BIN, state, lambda changed: rezip(archive, changed)),
        "nested": (
            BIN,
            zipfile.ZipFile(io.BytesIO(nested)).read("archive/data.pkl"),
            lambda changed: rezip(nested, changed),
        ),
        "index": (INDEX, json.dumps({"weight_map": {INPUT: "shard"}}).encode(), bytes),
    }[target]
    (tmp_path / "shard").write_bytes(single)
    rng, refused = random.Random(seed), 0
    for _ in range(rounds):
        (tmp_path / name).write_bytes(wrap(mutate(original, rng)))
        try:
            rows = read(tmp_path)
            assert len(rows.values) == len(rows.ids)
        except WordtraceError as error:
            assert tmp_path.name in str(error)
            assert str(tmp_path) not in str(error)
            refused += 1
    assert 0 < refused < rounds
