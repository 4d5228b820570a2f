from functools import cache
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from support import brute

from wordtrace.udfs import distance_difference

METRICS = ("ktcos", "ktkt", "ktstd")


@pytest.fixture(scope="module")
def scores(made):
    return cache(lambda m, step, metric: brute.similarities(made.runs[m][step], made.pairs, metric))


def test_coverage_names_what_excluded_a_pair(made):
    rows = made.lab.rows("select pair_id, reason from pair_coverage where benchmark = 'bench'")
    assert [pair_id for pair_id, reason in rows if reason is None] == made.pair_ids
    assert rows[-1][1] == '"nothing" is unknown to all models'
    assert rows[-2][1].startswith('"waa wab" is several tokens in seed-1, seed-2, single, wide; ')


def test_pair_similarity_equals_numpy_and_scipy(made, scores):
    rows = made.lab.rows(
        "select model, step, list(pair_id order by pair_id), list(cosine order by pair_id), "
        "list(kendall_tau order by pair_id), list(standardized_cosine order by pair_id) "
        "from pair_similarity where benchmark = 'bench' group by all"
    )
    assert len(rows) == sum(map(len, made.runs.values()))
    for model, step, pair_ids, *found in rows:
        assert pair_ids == made.pair_ids
        for metric, values in zip(METRICS, found, strict=True):
            expected = scores(model, step, metric)
            np.testing.assert_allclose(np.array(values, float), expected, atol=1e-7)
    shared = made.lab.rows(
        "select distinct word_a, word_b from pair_similarity where shared_tokens"
    )
    assert shared == [("waa", "waa")]


def test_every_baseline_and_no_other_equals_brute_force(made, scores):
    expected = {}
    for model, run in made.runs.items():
        for step in run:
            baselines = {"reference_final": ("wide", 16), "static": ("static", 0), "human": None}
            baselines["single"] = ("single", 16)
            if len(run) > 1:
                baselines["own_final"] = (model, 16)
                if step in made.runs["wide"]:
                    baselines["reference_same_step"] = ("wide", step)
            for baseline, other in baselines.items():
                for metric in METRICS:
                    a = scores(model, step, metric)
                    b = scores(*other, metric) if other else made.scores.astype(float)
                    kept = ~np.isnan(a + b)
                    values = kept.sum(), brute.distance(a, b), stats.spearmanr(a[kept], b[kept])[0]
                    expected[model, step, baseline, metric] = approx(values, abs=1e-9)
    rows = made.lab.rows(
        "select model, step, baseline, metric, n_pairs, distance, spearman from baseline_distance "
        "where benchmark = 'bench'"
    )
    assert {row[:4]: row[4:] for row in rows} == expected


def test_a_zero_vector_takes_its_pairs_out_of_every_curve(made):
    counts = "select distinct n_pairs from baseline_distance where benchmark = 'bench'"
    assert made.lab.rows(counts) == [(len(made.pairs),)]
    reasons = "select distinct reason from pair_coverage where 'waf' in (word_a, word_b) and "
    reasons += "'wbn' not in (word_a, word_b)"
    assert made.lab.rows(reasons) == [('"waf" is a zero vector at some steps of seed-1',)]


def test_unrated_pairs_have_no_human_baseline(made):
    baselines = made.lab.rows(
        "select distinct baseline from baseline_distance where benchmark = 'pairs'"
    )
    assert len(baselines) == 5
    assert ("human",) not in baselines


def test_milestones_are_where_the_curve_stays_past_its_share(made):
    rows = made.lab.rows(
        "select list(step order by step), list(distance order by step), improvement_low, step_50, "
        "step_90, tokens_90, model, baseline from baseline_distance "
        "join milestones using (model, benchmark, baseline, metric) where benchmark = 'bench' "
        "group by 3, 4, 5, 6, 7, 8, metric"
    )
    for steps, curve, low, *found, _, _ in rows:
        expected = [None] * 3
        if low > 0:
            levels = (curve[0] - share * (curve[0] - curve[-1]) + 1e-12 for share in (0.5, 0.9))
            stays = [next(s for i, s in enumerate(steps) if max(curve[i:]) <= v) for v in levels]
            expected = [*stays, stays[1] * 100]
        assert found == expected
    reached = {row[-2:] for row in rows if row[3] is not None}
    assert ("wide", "human") in reached
    assert len(reached) < len({row[-2:] for row in rows})


def test_final_models_are_compared_on_the_same_pairs_with_holm(made, scores):
    rows = made.lab.rows(
        "select model_a, model_b, difference, p_value, p_holm from model_comparison "
        "where benchmark = 'bench' and metric = 'ktcos' and not has_static order by p_value"
    )
    assert len(rows) == 6
    highest, people = 0, made.scores.astype(float)
    for rank, (a, b, difference, p, holm) in enumerate(rows):
        one, other = scores(a, 16, "ktcos"), scores(b, 16, "ktcos")
        assert difference == approx(brute.distance(one, people) - brute.distance(other, people))
        highest = max(highest, min(1, p * (6 - rank)))
        assert holm == approx(highest, rel=1e-9, abs=0)


@pytest.mark.parametrize("baseline", ["human", "static"])
def test_one_query_compares_any_two_checkpoints(made, scores, baseline):
    query = (
        "select * exclude (benchmark, metric) from compare('wide', 2, 'seed-1', null, "
        "baseline := ?) "
        "where benchmark = 'bench' and metric = 'ktkt'"
    )
    target = made.scores if baseline == "human" else scores("static", 0, "ktkt")
    expected = distance_difference(scores("wide", 2, "ktkt"), scores("seed-1", 16, "ktkt"), target)
    assert made.lab.rows(query, baseline) == [approx(tuple(expected))]
    with pytest.raises(Exception, match="no usable checkpoint wide at step 3"):
        made.lab.rows("from compare('wide', 3, 'wide', 4)")


def test_a_groups_mean_leaves_out_a_models_distance_to_itself(made, scores):
    query = (
        "select n_models, distance_mean, distance_sd from group_distance "
        "where benchmark = 'bench' and metric = 'ktcos' and step = ? and baseline = ?"
    )
    final = scores("wide", 16, "ktcos")
    each = [brute.distance(scores(m, 16, "ktcos"), final) for m in ("seed-1", "seed-2")]
    assert made.lab.rows(query, 16, "reference_final") == [
        approx((2, np.mean(each), np.std(each, ddof=1)))
    ]
    assert made.lab.rows(query, 4, "own_final")[0][0] == 3
    assert made.lab.rows(query, 3, "human")[0][::2] == (1, None)


def test_each_rater_is_held_against_the_mean_of_the_others(made):
    raters = made.raters.astype(float)
    expected = [brute.distance(own, raters.sum(1) - own) for own in raters.T]
    rows = made.lab.rows("select distance, mean_distance from rater_agreement order by rater")
    assert rows == [approx((each, np.mean(expected))) for each in expected]


def test_milestones_agree_with_and_without_step_0_or_say_that_they_are_bounds(lab):
    """On a real run of the demo. The study's own pair is drawn for the models that know it."""
    run = str(Path(__file__).parents[2] / "demo" / "checkpoints" / "tiny-64")
    steps = {
        "whole": "all",
        "unsaved": [128, 256, 400, 600, 1000, 2200, 3000],
        "late": [2200, 3000],
    }
    lab.set(
        models=[{"name": name, "checkpoints": run, "steps": each} for name, each in steps.items()],
        vectors=[lab.add_vectors("few", np.eye(3), ["king", "queen", "tiger"])],
        pairs=[["king", "queen"], ["tiger", "cat"]],
    ).build()
    drawn = "select list(distinct model order by model) from pair_similarity where word_b = 'cat'"
    assert lab.rows(drawn) == [(["late", "unsaved", "whole"],)]

    lab.set(vectors=None, benchmarks=["wordsim353"])
    summary = lab.command("run").stdout
    late, unsaved, whole = lab.rows(
        "select step_50, step_50_or_earlier, step_90, step_90_or_earlier from milestones "
        "where baseline = 'human' and metric = 'ktcos' order by model"
    )
    assert unsaved == whole
    assert late == (2200, True, 2200, True)
    assert "2200 or earlier" in summary
