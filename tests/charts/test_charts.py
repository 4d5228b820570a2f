"""Each chart renders, and holds its mart's numbers."""

import subprocess
import sys
from itertools import combinations
from xml.etree import ElementTree

import altair as alt
import duckdb
import numpy as np
import pytest
import vl_convert

import wordtrace
from wordtrace import charts
from wordtrace.charts import clouds, theme
from wordtrace.charts.curves import Measure, trace
from wordtrace.charts.marts import Series
from wordtrace.errors import WordtraceError

WIDE = "</script>"
LONG = "organisation/a-rather-long-name-for-a-model-deduped-v{}"
RATED = "benchmark = 'rated' and metric = 'ktcos'"
HUMAN = f"{RATED} and baseline = 'human'"


def drawn(chart, fields):
    """These fields of every row in the chart that has them."""
    rows = [row for rows in chart.to_dict()["datasets"].values() for row in rows]
    names = fields.split()
    return {tuple(row[name] for name in names) for row in rows if set(names) <= row.keys()}


def texts(chart):
    svg = ElementTree.fromstring(vl_convert.vegalite_to_svg(chart.to_dict()))
    found = svg.iter("{http://www.w3.org/2000/svg}text")
    return [" ".join(text.itertext()).strip() for text in found if text.get("opacity") != "0"]


# The study, the chart, its options, some fields, where they come from, and a text to find.
CASES = [
    ("full", "distance", {"groups": False}, "model step distance distance_low distance_high",
     f"baseline_distance where {HUMAN} and model <> 'static'", 'a\\"b'),
    ("full", "distance", {"models": WIDE, "benchmark": "other", "metric": "ktstd",
                          "baseline": "static", "x": "tokens"}, "tokens distance",
     f"(select *, step * 1000 as tokens from baseline_distance) where model = '{WIDE}' "
     "and benchmark = 'other' and metric = 'ktstd' and baseline = 'static'", "Tokens seen"),
    ("finals", "distance", {"groups": False}, "model distance distance_low distance_high",
     f"baseline_distance where {HUMAN}", LONG.format(11)),
    ("full", "pair", {"pairs": [("it's", WIDE)], "metric": "ktkt"}, "model step kendall_tau",
     "pair_similarity where benchmark = 'rated' and pair_id = 1", "it's / </script>"),
    ("full", "pair", {"pairs": [("410", "constructor")]}, "model step cosine",
     "trajectory('410', 'constructor')", "410 / constructor"),
    ("full", "agreement", {"models": [WIDE], "step": 16}, "rating similarity shares_tokens",
     "(select score as rating, cosine as similarity, s.word_a = s.word_b as shares_tokens from "
     "pair_similarity s join pair_coverage using (benchmark, pair_id) "
     f"where benchmark = 'rated' and model = '{WIDE}' and step = 16)", "</script> at step 16"),
    ("full", "milestones", {}, "model step_50 step_90", f"milestones where {HUMAN}",
     "no clear gain"),
    ("full", "milestones", {"models": WIDE, "x": "tokens"}, "tokens_50 tokens_90",
     f"milestones where {HUMAN} and model = '{WIDE}' and tokens_50 > 0", WIDE),
    ("full", "comparison", {}, "model_a model_b difference difference_low p_holm",
     f"model_comparison where {RATED}", "it's − </script>"),
    ("finals", "comparison", {}, "model_a model_b difference p_holm",
     f"model_comparison where {RATED}", f"{LONG.format(0)} (12)"),
    ("full", "settling", {"by": "group"}, "model step word_group cosine_to_final",
     "word_group_trajectory", "<i>odd"),
    ("full", "settling", {"words": ["410", "constructor"]}, "model step word cosine_to_final",
     "word_trajectory where word in ('410', 'constructor')", "constructor"),
    ("full", "straightness", {"words": ["it's"]}, "model straightness",
     "word_paths where word = 'it''s'", "it's"),
    ("layered", "layers", {}, "layer step distance",
     "baseline_distance join models using (model) where baseline = 'own_final' "
     "and metric = 'ktcos'", "Layer"),
    ("layered", "senses", {}, "model step cosine", "sense_separation", "waa: one / two"),
    ("full", "neighbors", {"words": "org/name", "models": ["410", "static"]},
     "model rank neighbor cosine",
     "neighbors where word = 'org/name' and model in ('410', 'static')", 'Nearest to "org/name"'),
    ("full", "analogies", {"by": "section"}, "model step accuracy n_questions n_candidates",
     "analogy_accuracy", "questions: second"),
    ("full", "bias", {}, "model step effect_size p_value", "weat", "it's a test"),
    ("full", "bias", {"by": "word"}, "step projection", f"bias_projection where model = '{WIDE}'",
     "x: waa"),
    ("full", "geometry", {}, "model step mean_cosine top3_share effective_rank", "geometry",
     "Effective rank"),
    ("full", "alignment", {"baseline": "static"},
     "model step cka procrustes procrustes_shuffled neighbor_overlap",
     "alignment where baseline = 'static' and model <> 'static'", "Debiased CKA against static"),
    ("full", "word_map", {"step": 16, "color": "group"}, "word x y value",
     f"(select *, word_group as value from word_map('{WIDE}', 16) "
     "left join word_groups using (word))", "<i>odd"),
    ("full", "distance", {"metric": "euclid", "groups": False}, "model step distance",
     "baseline_distance where benchmark = 'rated' and metric = 'euclid' and baseline = 'human' "
     "and model <> 'static'", "chance"),
    ("decades", "pair", {"pairs": [("w0", "w2")]}, "step cosine unrelated unrelated_high",
     "(select *, similarity as unrelated, similarity_high as unrelated_high from "
     "trajectory('w0', 'w2') join unrelated_similarity using (model, step)) "
     "where metric = 'ktcos'", "1900"),
    ("full", "probes", {"properties": "norms.side"}, "model step score score_low chance",
     "probe_scores where property = 'side'", "norms.side"),
    ("full", "probes", {"measure": "beyond_frequency"}, "model step beyond_frequency",
     "probe_scores where property in ('side', 'it''s <big>')", "norms.it's <big>"),
    ("full", "changes", {"models": "org/name", "top": 5}, "word distance seed_distance toward",
     "(select * replace (array_to_string(toward, ', ') as toward) from word_change "
     "where model = 'org/name' and rank <= 5)", "Away from"),
    ("full", "changes", {"models": WIDE, "by": "frequency"}, "word distance frequency",
     f"word_change where model = '{WIDE}' and frequency > 0", "Frequency"),
    ("full", "timeline", {"models": WIDE}, "curve step_50 step_90",
     "(select model, benchmark as curve, step_50, step_90 from milestones where metric = 'ktcos' "
     "and baseline = 'human' union all select model, norm || '.' || property, step_50, step_90 "
     f"from probe_milestones where final_score not null) where model = '{WIDE}'", "probe"),
    ("learned", "surprisal", {}, "model step surprisal surprisal_low chance", "mean_surprisal",
     "Surprisal in bits"),
    ("learned", "surprisal", {"models": "one-L2", "words": ["waa", "wab"]}, "step word surprisal",
     "word_surprisal where model = 'one' and word in ('waa', 'wab')", "wab"),
    ("learned", "acquisition", {"models": "two"}, "word acquired_step frequency",
     "(select *, value as frequency from word_acquisition join word_norms using (word)) "
     "where model = 'two' and is_frequency and status = 'acquired'", "Frequency"),
    ("learned", "acquisition", {"by": "seed"}, "word first_age second_age",
     "(select word, max(acquired_step) filter (model = 'one') as first_age, max(acquired_step) "
     "filter (model = 'two') as second_age from word_acquisition group by word) "
     "where first_age + second_age > 0", "Ages in one and in two"),
    ("learned", "predictors", {}, "model predictor r2_alone r2_added",
     "acquisition_predictors where r2_alone not null", "log_frequency (earlier)"),
]  # fmt: skip


@pytest.mark.parametrize(("study", "name", "options", "fields", "source", "text"), CASES)
def test_a_chart_holds_its_marts_numbers(request, study, name, options, fields, source, text):
    lab = request.getfixturevalue(study)
    chart = getattr(charts, name)(lab.root, **options)
    expected = lab.rows(f"select {', '.join(fields.split())} from {source}")
    assert expected and drawn(chart, fields) == set(expected)
    assert text in texts(chart)


def test_every_chart_is_tested():
    assert {case[1] for case in CASES} | {"projection", "word"} == set(charts.FIGURES)


def test_projection_draws_every_step_and_labels_pairs(full):
    chart = charts.projection(full.root)
    points = {row[1:] for row in drawn(chart, "kind text step x y") if row[0] == "word"}
    assert points == set(full.rows("select word, step, scaled_x, scaled_y from word_projection"))
    [(score,)] = full.rows("select score from shown_pairs where score is not null")
    assert {WIDE, "it's", "410", "<img/src=x>", f"{score:.3g}", "*"} <= set(texts(chart))


def test_a_words_chart_tells_its_life(full):
    chart = charts.word("it's", full.root)
    nearest = full.rows("select rank, neighbor, cosine from nearest(?, 1000, 'it''s')", WIDE)
    listed = drawn(chart, "step rank neighbor cosine")
    assert {row[1:] for row in listed if row[0] == 1000} == set(nearest)
    query = "select model, step, cosine_to_final from word_trajectory where word = 'it''s'"
    assert drawn(chart, "model step cosine_to_final") == set(full.rows(query))
    assert "had settled by step" in " ".join(texts(chart))
    both = texts(charts.word(["410", "waa"], full.root))
    assert {"410 / waa", f'Nearest to "410" in {WIDE}', f'Nearest to "waa" in {WIDE}'} <= set(both)


def test_the_timeline_has_a_runs_layers_probes_and_surprisal(learned):
    def reached(table, model, rest="true"):
        query = f"select step_50, step_90 from {table} where model = ? and {rest}"
        return learned.rows(query, model)[0]

    chart = charts.timeline(learned.root, models="one-L1")
    found = {curve: tuple(steps) for curve, *steps in drawn(chart, "curve step_50 step_90")}
    assert found.pop("surprisal") == reached("surprisal_milestones", "one")
    layers = {"one": "embeddings", "one-L1": "layer 1", "one-L2": "layer 2"}
    for model, layer in layers.items():
        assert found[f"rated ({layer})"] == reached("milestones", model, HUMAN)
        assert found[f"n.size ({layer})"] == reached("probe_milestones", model, "property = 'size'")
    halves = [found[f"rated ({layer})"][0] for layer in layers.values()]
    assert halves == sorted(set(halves)) and "What one learns when" in texts(chart)


def test_a_cloud_of_many_words_is_a_sample_that_keeps_the_first(full, monkeypatch):
    monkeypatch.setattr(clouds, "MOST_DOTS", 10)
    chart = charts.changes(full.root, models=WIDE, by="frequency", top=8)
    first = full.rows("select word from word_change where model = ? and rank <= 8 "
                      "and frequency > 0", WIDE)  # fmt: skip
    assert len(drawn(chart, "word")) == 10 and drawn(chart, "word") > set(first)
    assert "A sample of 10 of the 33 words." in " ".join(texts(chart))


def test_a_ranking_takes_any_word(full):
    assert {"constructor", WIDE} <= set(texts(charts.changes(full.root, models=WIDE, top=99)))


def test_a_static_models_significant_bias_is_ringed():
    rows = [{"model": m, "step": s, "v": 1.0, "sure": m == "still"} for m, s in
            (("run", 0), ("run", 1), ("still", 0))]  # fmt: skip
    series = {"run": Series("#0000ff", True), "still": Series("#ff0000", False, True)}
    chart = trace(rows, series, Measure("v", "V", ringed="sure"), "step", "Bias")
    svg = ElementTree.fromstring(vl_convert.vegalite_to_svg(chart.to_dict()))
    points = [each for each in svg.iter() if each.get("aria-roledescription") == "point"]
    assert [each.get("stroke") for each in points if not each.get("fill")] == ["#ff0000"]


def test_results_without_todays_marts_ask_for_a_run():
    with duckdb.connect() as con, pytest.raises(WordtraceError, match="`wordtrace run`"):
        charts.distance(con.execute("create table models (model text)"))


def test_twenty_series_differ_in_colour_and_neighbours_in_shape():
    names = [f"m{number}" for number in range(20)]
    shapes = theme.shape(names, "model").to_dict()["scale"]["range"]
    assert len(set(theme.palette(20))) == len(set(theme.word_palette(20))) == 20
    assert all(len(set(shapes[start : start + 7])) == 7 for start in range(13))


def test_labels_do_not_overlap(full):
    chart = charts.projection(full.root, models=WIDE)
    low, high = chart.to_dict()["layer"][0]["encoding"]["x"]["scale"]["domain"]
    pixels = chart.width / (high - low)
    labels = [row[1:] for row in drawn(chart, "last text label_x label_y") if row[0] and row[1]]
    assert len(labels) > 12
    for (a, ax, ay), (b, bx, by) in combinations(labels, 2):
        assert abs(ax - bx) * pixels > 3 * len(a + b) or abs(ay - by) * pixels > 11


def test_reference_lines_are_the_papers(full):
    def final(model, baseline):
        query = f"select distance from baseline_distance where {RATED} and model = ? "
        return full.rows(f"{query} and baseline = ? order by step", model, baseline)[-1][0]

    [(raters,)] = full.rows("select distinct mean_distance from rater_agreement")
    static = "static to people", final("static", "human")
    for baseline, levels in {
        "human": [static, ("one rater to the others", raters)],
        "static": [static],
        "own_final": [],
        "reference_final": [
            (f"static to {WIDE}", final(WIDE, "static")),
            (f"{WIDE} to people", final(WIDE, "human")),
        ],
    }.items():
        chart = charts.distance(full.root, baseline=baseline)
        assert dict(drawn(chart, "level distance")) == pytest.approx(dict(levels, chance=0.5))


@pytest.mark.parametrize(
    ("study", "label"), [("full", "<b>seeds (n = 2–3)"), ("finals", "seeds (n = 3)")]
)
def test_a_group_is_drawn_as_its_mean_range_and_count(request, study, label):
    lab = request.getfixturevalue(study)
    chart = charts.distance(lab.root)
    rows = drawn(chart, "model step distance distance_low distance_high n_models")
    fields = "step, distance_mean, distance_min, distance_max, n_models"
    expected = lab.rows(f"select {fields} from group_distance where {HUMAN}")
    assert {row[1:] for row in rows if row[0] == label} == set(expected)
    assert label in texts(chart) and not {"org/name", LONG.format(11)} & set(texts(chart))


def test_summaries_equal_numpy(full):
    def of(column, table):
        return np.ravel(
            full.rows(f"select {column} from {table} where model = ? and {column} not null", WIDE)
        )

    chart = charts.straightness(full.root, models=WIDE)
    [quartiles] = drawn(chart, "lower_quartile straightness upper_quartile")
    assert quartiles == pytest.approx(np.percentile(of("straightness", "word_paths"), [25, 50, 75]))
    shares = dict(drawn(charts.settling(full.root, models=WIDE), "step settled"))
    settled = of("settled_step", "word_settling")
    assert shares == pytest.approx({step: np.mean(settled <= step) for step in shares})
    chart = charts.analogies(full.root, models="static")
    [(right,)] = full.rows("select sum(n_correct) from analogy_accuracy where model = 'static'")
    assert drawn(chart, "accuracy") == {(right / 60,)}
    assert any(text.startswith("60 of 61 questions") for text in texts(chart))


def test_a_pair_that_shares_tokens_says_so(full):
    def says_so(*pair):
        return "share tokens" in " ".join(texts(charts.pair(full.root, pairs=[pair])))

    assert says_so("waa wab", "waa wac") and not says_so("waa", "wab")
    for benchmark, marked in (("rated", True), ("other", False)):
        chart = charts.agreement(full.root, models=WIDE, benchmark=benchmark)
        assert ("Triangle" in " ".join(texts(chart))) == marked


def test_models_are_ordered_by_size_and_keep_their_colours(full):
    def colors(chart):
        scale = chart.to_dict()["layer"][-1]["encoding"]["color"]["scale"]
        return dict(zip(scale["domain"], scale["range"], strict=True))

    every = colors(charts.geometry(full.root, measure="mean_cosine"))
    assert [(name,) for name in every] == full.rows("select model from models order by size_rank")
    assert len(set(every.values())) == len(every)
    two = colors(charts.distance(full.root, models=[WIDE, "org/name"]))
    assert list(two.items()) == [(name, every[name]) for name in ("org/name", WIDE)]


def test_the_step_axis_shows_zero_and_the_early_steps(full):
    assert {"0", "1", "10", "100", "1k"} <= set(texts(charts.distance(full.root)))


def test_a_chart_can_be_layered_and_restyled(full):
    with wordtrace.connect(full.root) as con:
        chart = charts.distance(con)
        assert con.sql("select count(*) from models").fetchall() == [(7,)]
    note = alt.Chart(alt.Data(values=[{"step": 64}])).mark_text(text="warm-up").encode(x="step:Q")
    restyled = (chart + note).properties(title="Mine", width=600).configure_axis(labelFontSize=14)
    assert {"Mine", "warm-up", "chance"} <= set(texts(restyled))
    assert (alt.theme.active, alt.data_transformers.active) == ("default", "default")


def test_more_than_5000_rows_show_in_a_notebook_and_save(tmp_path):
    rows = [{"model": "m", "step": step, "value": step**0.5} for step in range(5001)]
    chart = trace(rows, {"m": Series(theme.INK, True)}, Measure("value", "Value"), "step", "Long")
    assert '"step": 5000' in chart._repr_mimebundle_(None, None)["text/html"]
    chart.save(tmp_path / "long.json")
    assert '"step": 5000' in (tmp_path / "long.json").read_text()


@pytest.mark.parametrize(
    ("study", "name", "options", "message"),
    [
        ("full", "distance", {"models": ["nope"]}, 'no model "nope". Choose from org/name'),
        ("full", "distance", {"benchmark": "nope"}, 'no benchmark "nope"'),
        ("full", "distance", {"benchmark": "empty"}, "pair_coverage"),
        ("full", "distance", {"baseline": "nope"}, "Choose from human, own_final"),
        ("full", "distance", {"metric": "cos"}, "Choose from ktcos, ktkt"),
        ("full", "milestones", {"x": "time"}, "Choose from step and tokens"),
        ("full", "distance", {"x": "tokens"}, "tokens_per_step"),
        ("full", "pair", {"pairs": [("waa", "nope")]}, "list it under `words`"),
        ("full", "pair", {"pairs": ("waa", "wab")}, "list of pairs"),
        ("full", "pair", {"pairs": [("410", "waa")], "metric": "ktstd"}, "needs a scored pair"),
        ("full", "agreement", {"models": "it's", "step": 4}, "no usable step 4"),
        ("full", "layers", {}, "several hidden layers"),
        ("full", "senses", {}, "`senses`"),
        ("finals", "geometry", {}, r"analyses: \[geometry\]"),
        ("finals", "distance", {"metric": "ktstd"}, r"analyses: \[geometry\]"),
        ("finals", "changes", {}, r"analyses: \[change\]"),
        ("finals", "timeline", {}, "several known steps"),
        ("finals", "surprisal", {}, "`surprisal: "),
        ("decades", "changes", {"by": "frequency"}, "`frequency` in `norms`"),
        ("full", "probes", {"properties": "side"}, "Choose from norms.count"),
        ("finals", "settling", {}, "several steps"),
        ("layered", "agreement", {}, "people's ratings"),
    ],
)
def test_a_mistake_gets_a_clear_message(request, study, name, options, message):
    with pytest.raises(WordtraceError, match=message):
        getattr(charts, name)(request.getfixturevalue(study).root, **options)


@pytest.mark.parametrize(
    ("ending", "start"), [("svg", b"<svg"), ("PNG", b"\x89PNG"), ("pdf", b"%PDF")]
)
def test_save_goes_by_the_ending(full, tmp_path, ending, start):
    path = charts.save(charts.distance(full.root), tmp_path / "new" / f"it's.{ending}")
    assert path.read_bytes().startswith(start) and list(path.parent.iterdir()) == [path]


def test_panels_within_panels_fit_in_a_pdf(full, tmp_path):
    chart = charts.word("410", full.root)
    chart.config = alt.Undefined
    for _ in range(2):
        chart = alt.vconcat(alt.hconcat(chart))
    assert charts.save(chart, tmp_path / "word.pdf").read_bytes().startswith(b"%PDF")


def test_saved_html_works_offline(full, tmp_path, visit):
    page = visit(charts.save(charts.distance(full.root), tmp_path / "chart.html"))
    page.wait_for_selector("#chart svg")
    assert WIDE in page.locator("svg text").all_text_contents()


def test_a_failed_save_keeps_the_old_file(tmp_path):
    (path := tmp_path / "chart.svg").write_text("old")
    with pytest.raises(alt.utils.schemapi.SchemaValidationError):
        charts.save(alt.Chart(alt.Data(values=[{}])), path)
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


def test_the_command_writes_a_figure(full, tmp_path):
    path = tmp_path / "pair.svg"
    full.command("chart", "pair", "--pair", "410", WIDE, "--model", "it's", "-o", path)
    assert "410 / &lt;/script&gt;" in path.read_text() and "org/name" not in path.read_text()
    full.command("chart", "word", "410", "-o", path)
    assert "Nearest to" in path.read_text()
    refused = full.command("chart", "projection", "--metric", "ktkt", "-o", path, status=2)
    assert "takes --model, --word, --step, but not --metric" in refused.stderr
    refused = full.command("chart", "distance", "-o", tmp_path / "chart.gif", status=1)
    assert ".svg, .png, .pdf" in refused.stderr and "Traceback" not in refused.stderr


def test_the_command_imports_nothing_heavy():
    heavy = "{'altair', 'duckdb', 'pyarrow', 'numpy'} & set(sys.modules)"
    code = f"import sys, wordtrace.cli; print(sorted({heavy}))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
