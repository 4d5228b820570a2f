"""The marts on surprisal, from made-up curves and from Chang and Bergen's."""

from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pytest import approx
from scipy import stats
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.linear_model import LinearRegression
from support.studies import Lab

STEPS = np.array([0, *np.unique(np.geomspace(1, 10_000, 25).round())], int)
WORDS = [f"w{chr(97 + i // 26)}{chr(97 + i % 26)}{'x' * (i % 5)}" for i in range(80)]
CHANCE = 12.0


def curve(x, upper, lower, midpoint, scale):
    return upper - (upper - lower) * expit((x - midpoint) / scale)


def write_tables(folder, runs, words, chance):
    """`runs` is {model: {step: each word's surprisal}}. The vectors are noise."""
    folder.mkdir()
    rows = [
        {"model": model, "step": int(step), "word": word, "surprisal": bits, "chance": level}
        for model, run in runs.items()
        for step, values in run.items()
        for word, bits, level in zip(
            words, values, np.broadcast_to(chance, len(words)), strict=True
        )
    ]
    table, noise = pa.Table.from_pylist(rows), np.random.default_rng(0).random((2, len(rows)))
    vectors = (
        table.append_column("dim", [[dim] * len(rows)]).append_column("value", [values])
        for dim, values in enumerate(noise)
    )
    pq.write_table(pa.concat_tables(vectors), folder / "embeddings.parquet")
    table = table.append_column("n_contexts", [[8] * len(rows)])
    pq.write_table(table.filter(~np.isnan(table["surprisal"])), folder / "word_surprisal.parquet")


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    """Frequent and small words come first. Of the last three, one is early and one never comes."""
    lab, rng = Lab(tmp_path_factory.mktemp("learning")), np.random.default_rng(0)
    counts, sizes = rng.integers(1, 10_000, 80), rng.standard_normal(80).round(2)
    runs, ages = {}, {}
    for model in ("one", "two"):
        middles = 3.5 - 0.4 * np.log10(counts) + 0.15 * sizes + rng.normal(0, 0.1, 80)
        middles[-3:-1] = -3, 9
        bits = curve(np.log10(STEPS.clip(1e-9))[:, None], CHANCE, 4, middles, 0.2)
        bits[5, -1] = np.nan
        runs[model] = dict(zip(STEPS, bits, strict=True))
        ages[model] = {
            word: 10 ** brentq(lambda x, m=m, c=cutoff: curve(x, CHANCE, 4, m, 0.2) - c, 0, 4)
            for word, m, cutoff in zip(WORDS, middles, (CHANCE + bits[-1]) / 2, strict=True)
            if 0 < m < 4
        }
    runs["late"] = {step: runs["one"][step] for step in STEPS[-3:]}
    runs["flat"] = {step: rng.normal(CHANCE, 0.1, 80) + 0.001 * (not step) for step in STEPS[:3]}
    runs["final"] = {STEPS[-1]: runs["one"][STEPS[-1]]}
    write_tables(lab.root / "tables", runs, WORDS, CHANCE)
    lines = (f"{w},{counts[i]},{sizes[i]},{'abc'[i % 3]}\n" for i, w in enumerate(WORDS))
    (lab.root / "n.csv").write_text("word,count,size,kind\n" + "".join(lines))
    models = [{"name": name, "tables": "tables", "align": "never"} for name in runs]
    for model in models[:2]:
        model |= {"group": "seeds", "tokens_per_step": 100}
    lab.set(models=models, norms=[{"name": "n", "path": "n.csv", "frequency": "count"}]).build()
    return SimpleNamespace(lab=lab, runs=runs, ages=ages, counts=counts, sizes=sizes)


def test_surprisals_and_their_means_are_those_given(learned):
    query = "select surprisal from word_surprisal where model = 'two' and step = ? order by word"
    expected = learned.runs["two"][STEPS[12]]
    assert [row[0] for row in learned.lab.rows(query, int(STEPS[12]))] == approx(expected)
    steady = expected[:-1]  # The last word lacks a step.
    low, high = stats.norm.interval(0.95, steady.mean(), stats.sem(steady))
    ((*found,),) = learned.lab.rows(
        "select * exclude (model, step) from mean_surprisal where model = 'two' and step = ?",
        int(STEPS[12]),
    )
    assert found == approx([79, steady.mean(), low, high, CHANCE], rel=1e-4)


def test_ages_are_where_the_true_curves_cross_and_others_get_none(learned):
    rows = learned.lab.rows(
        "select word, status, acquired_step, acquired_tokens from word_acquisition "
        "where model = 'one' order by word"
    )
    assert [row[1:] for row in rows[-3:-1]] == [
        ("before the first step", None, None),
        ("not acquired", None, None),
    ]
    dated = [row for row in rows if row[1] == "acquired"]
    assert {word: step for word, _, step, _ in dated} == approx(learned.ages["one"], rel=1e-3)
    assert [row[3] for row in dated] == approx([100 * row[2] for row in dated])
    others = "select distinct model from word_acquisition where acquired_step is null order by 1"
    assert learned.lab.rows(others) == [("flat",), ("late",), ("one",), ("two",)]


def test_the_seeds_agreement_equals_scipys(learned):
    one, two = (np.array(list(learned.ages[model].values())) for model in ("one", "two"))
    ratio = 10 ** np.median(np.abs(np.log10(one / two)))
    rho = stats.spearmanr(one, two).statistic
    assert learned.lab.rows("from acquisition_agreement") == [
        ("seeds", "one", "two", 80, 1, 78, approx(rho, abs=1e-3), approx(ratio, rel=1e-3))
    ]


def test_predictors_equal_scikit_learns(learned):
    rows = [WORDS.index(word) for word in learned.ages["one"]]
    y = np.log10(list(learned.ages["one"].values()))
    columns = {
        "length": np.array([len(word) for word in WORDS])[rows, None],
        "log_frequency": np.log10(learned.counts)[rows, None],
        "n.size": learned.sizes[rows, None],
        "n.kind": np.eye(3)[np.array(rows) % 3, 1:],
    }

    def adjusted(names):
        x = np.hstack([columns[name] for name in names])
        r2 = LinearRegression().fit(x, y).score(x, y)
        return 1 - (1 - r2) * (len(y) - 1) / (len(y) - 1 - x.shape[1])

    slopes = [*LinearRegression().fit(np.hstack(list(columns.values())), y).coef_[:3], None]
    query = (
        "select coefficient, r2_alone, r2_added, n_words, held_fixed from acquisition_predictors "
        "where model = 'one' and predictor = ?"
    )
    for name, slope in zip(columns, slopes, strict=True):
        rest = sorted(set(columns) - {name})
        ((*numbers, held_fixed),) = learned.lab.rows(query, name)
        expected = [slope, adjusted([name]), adjusted(columns) - adjusted(rest), 78]
        assert (numbers, held_fixed) == (approx(expected, abs=1e-3), rest)


def test_milestones_start_from_step_0_or_from_chance_and_need_a_fall(learned):
    means = np.array([bits[:-1].mean() for bits in learned.runs["one"].values()])
    shares = (means[0] - means) / (means[0] - means[-1])
    half, most = (STEPS[np.argmax(shares >= share)] for share in (0.5, 0.9))
    assert learned.lab.rows(
        "select model, step_50, step_90, tokens_90, step_90_or_earlier from surprisal_milestones "
        "where model <> 'two'"
    ) == [
        ("flat", None, None, None, None),
        ("late", STEPS[-3], STEPS[-3], None, True),
        ("one", half, most, 100 * most, False),
    ]


def test_chang_and_bergens_ages_and_their_frequency_effect_are_reproduced(shared_data, lab):
    """They published fits and not points, so the curves are drawn from their parameters.

    `gpt2` is given the chance levels that make its cutoffs theirs. Their R² counts the words that
    never reach the cutoff as 10⁶ steps old, so the curves of `clipped` cross at their ages.
    """
    path = shared_data / "acquisition/chang-bergen-gpt2.tsv"
    words = [line.split("\t")[0] for line in path.read_text().splitlines()[1:]]
    ages, cutoffs, _, _, *parameters = np.loadtxt(path, skiprows=1, usecols=range(1, 9)).T
    steps = np.geomspace(10, 10**8, 22).round()
    x = np.log10(steps)[:, None]
    theirs, clipped = curve(x, *parameters), curve(x, CHANCE, 4, ages, 0.15)
    for name, bits, chance in (
        ("gpt2", theirs, 2 * cutoffs - theirs.min(axis=0)),
        ("clipped", clipped, CHANCE),
    ):
        write_tables(lab.root / name, {name: dict(zip(steps, bits, strict=True))}, words, chance)
    counts = str(shared_data / "acquisition/chang-bergen-frequencies.tsv")
    lab.set(
        models=[{"name": name, "tables": name, "align": "never"} for name in ("gpt2", "clipped")],
        norms=[{"name": "counts", "path": counts, "frequency": "per_thousand"}],
    ).build()
    query = "select word, log10(acquired_step) from word_acquisition where model = 'gpt2'"
    # Four never reach their cutoff. One barely does, and so never gains the half bit that we ask.
    found, dated = dict(lab.rows(query)), 2 * (cutoffs - theirs.min(axis=0)) >= 0.5
    assert (dated.sum(), (ages < 6).sum()) == (606, 607)
    assert [found[word] for word in np.array(words)[dated]] == approx(ages[dated], abs=1e-4)
    assert all(found[word] is None for word in np.array(words)[~dated])
    assert lab.rows(
        "select n_words, round(r2_alone, 4) from acquisition_predictors "
        "where model = 'clipped' and predictor = 'log_frequency'"
    ) == [(611, 0.9045)]
