"""What the report says, and how it is laid out on screens and on paper."""

import re
from xml.etree import ElementTree

import pytest
from axe_playwright_python.sync_playwright import Axe
from support.pages import (
    PHONE,
    digits,
    download,
    draw_all,
    figure,
    look_up,
    rows_of,
    settled,
    text_of,
)

from wordtrace.report import limits, write_report

WIDE = "</script>"
HUMAN = "benchmark = 'rated' and baseline = 'human' and metric = 'ktcos'"
LEARNING = ("surprisal", "acquisition", "predictors", "layers")
# Labels that are cut by their chart's edge, end in an ellipsis, or are too small to read.
SPOILT_LABELS = """() => [...document.querySelectorAll(".stage svg text")].filter(text => {
    const [own, frame] = [text, text.ownerSVGElement].map(each => each.getBoundingClientRect());
    const zoom = text.ownerSVGElement.getScreenCTM().a;
    const size = zoom * parseFloat(getComputedStyle(text).fontSize);
    const cut = own.left < frame.left - 2 || own.right > frame.right + 2;
    const shown = own.width && text.getAttribute("opacity") !== "0";
    return shown && (cut || size < 9.5 || text.textContent.endsWith("…"));
}).map(text => text.textContent)"""
# Words and numbers in tables that run over two lines.
SPLIT_WORDS = """() => {
    const [split, range] = [[], document.createRange()];
    const texts = document.createTreeWalker(document.querySelector("main"), 4);
    while (texts.nextNode()) {
        if (!texts.currentNode.parentElement.closest("table")) continue;
        for (const word of texts.currentNode.data.matchAll(/[\\w.,]+/g)) {
            range.setStart(texts.currentNode, word.index);
            range.setEnd(texts.currentNode, word.index + word[0].length);
            if (range.getClientRects().length > 1) split.push(word[0]);
        }
    }
    return split;
}"""


def findings(page):
    found = page.locator(".finding").all()
    return {text_of(each.locator("h2")): text_of(each) for each in found}


def test_it_opens_with_who_is_nearest_and_since_when(full, report_of, visit):
    told = findings(visit(report_of("full")))
    [(distance, low, high, step)] = full.rows(
        "select distance, distance_low, distance_high, step_90 from baseline_distance join "
        f"milestones using (model, benchmark, baseline, metric) where {HUMAN} and model = ? "
        "and step = 1000",
        WIDE,
    )
    nearest = told["Nearest to people on rated"]
    assert f"{WIDE} ranks word pairs most like people." in nearest
    assert f"{distance:.3f} from people's ranking (95% interval {low:.3f} to {high:.3f})" in nearest
    assert f"{WIDE} made 90% of its gain by step {step:,}." in told["When it was learned"]
    assert "2 checkpoints of it's" in told["What was left out"]


def test_it_claims_no_winner_among_random_vectors(report_of, visit):
    assert "No model ranks word pairs clearly" in text_of(
        visit(report_of("finals")).locator(".answer").first
    )


def test_its_table_has_the_final_distances_and_milestones(full, report_of, visit):
    page = visit(report_of("full"))
    assert page.inner_text(".about") == full.settings["about"]
    expected = full.rows(
        "select model, distance, distance_low, distance_high, step_90 from baseline_distance "
        "join models using (model) left join milestones using (model, benchmark, baseline, metric) "
        f"where {HUMAN} and step = final_step order by size_rank"
    )
    rows = page.locator("#results tbody").first.locator("tr").all_inner_texts()
    for row, (model, distance, low, high, step) in zip(rows, expected, strict=True):
        cells = row.split("\t")
        assert cells[:3] == [model, f"{distance:.3f}", f"{low:.3f} to {high:.3f}"]
        assert cells[6].startswith(f"by step {step:,}" if step else ("no clear gain", "–"))
        assert cells[4] == {"410": "0", "static": "static", 'a\\"b': "512"}.get(model, "1,000")


def test_it_names_what_is_left_out(report_of, visit):
    text = text_of(visit(report_of("full")).locator("#coverage"))
    assert "rated: 62 of 63 pairs scored. 1 left out: a word is unknown" in text
    assert "nowhere / 410" in text and "empty: 0 of 2 pairs scored" in text
    assert re.search("it's: step 4 is suspect: .*NaN", text)
    assert re.search("it's: step 8 is missing: .*no weights", text)


def test_it_has_the_papers_panels_and_names_stay_text(report_of, visit):
    page = visit(report_of("full"))
    assert page.locator("figure:not(:has(svg, canvas))").count() > 10, "distant charts wait"
    texts, titles = draw_all(page), page.locator("h3").all_text_contents()
    baselines = ["each model's own final step", f"the final step of {WIDE}", "static"]
    for baseline in (*baselines, f"{WIDE} at the same step", "people's ratings"):
        assert titles.count(f"Distance from {baseline}") >= 2
    assert {"org/name", "410", 'a\\"b', "<img/src=x>"} <= set(texts)
    assert page.locator("img, i, big, .about b, .key b").count() == 0
    headings = page.locator("h2").all_inner_texts()
    assert {"How sure", "Neighbours", "Analogies", "Bias", "Geometry", "Alignment"} <= set(headings)


def test_bias_says_who_leans_where_and_what_was_dropped(report_of, visit):
    note = text_of(figure(visit(report_of("full")), "it's a test").locator(".note"))
    assert '"x" leans to "a" and "y" to "b"' in note and "has them: nowhere." in note


def test_the_words_that_changed_are_ranked_beside_seeds_and_linked(full, report_of, visit):
    page = visit(report_of("full"), section="what-changed")
    note = text_of(figure(page, f"changed most in {WIDE}").locator(".note"))
    [(never,)] = full.rows("select word from word_change where never_learned")
    assert f"1 word never learned: {never}." in note
    card = figure(page, "changed most in org/name")
    query = "select word, distance, toward, away from word_change where model = ? order by rank"
    expected = full.rows(f"{query} limit 15", "org/name")
    assert [
        row.locator("th, td").all_text_contents() for row in card.locator("tbody tr").all()
    ] == [[word, digits(distance), *map(", ".join, lists)] for word, distance, *lists in expected]
    assert card.locator(".tick").count() == 15 and "Away from" in download(card, "SVG")
    card.locator("tbody a").first.click()
    assert settled(page).inner_text("#word-view h1") == expected[0][0]


def test_it_says_what_comes_first(learned, report_of, visit):
    page = visit(report_of("learned"))
    told = findings(page)
    assert re.search(
        r"first for .*n.size \(embeddings\).*256 for .*surprisal", told["What comes first"]
    )
    assert "more frequent words are acquired earlier" in told["Which words come first"]
    assert "n.size has an R² of 0.9" in told["What the vectors hold"]
    assert {"rated (layer 2)", "surprisal", "Surprisal in bits"} <= set(draw_all(page))
    assert page.evaluate(SPOILT_LABELS) == []
    assert "Without one: 1 not acquired." in text_of(figure(page, "acquired in").locator(".note"))


def test_single_steps_have_no_curves_in_charts_or_captions(report_of, visit):
    page = visit(report_of("finals"))
    assert "Training step" not in draw_all(page) and page.is_hidden("[name=step]")
    assert set(page.locator("[data-title='Final step']").all_inner_texts()) == {"final"}
    assert not re.search(r"curve|static|on the left|step 0|Band", page.inner_text("main"))


def test_a_study_without_ratings(report_of, visit):
    page = visit(report_of("layered"))
    assert "Layer" in draw_all(page) and figure(page, "waa: one / two")
    assert page.is_hidden("#explore-agreement") and page.is_visible("#explore-pair .stage svg")
    assert "9 of the 12 pairs" in page.inner_text("#pairs")


def test_years_read_as_years_and_rotations_are_told(report_of, visit):
    page = visit(report_of("decades"))
    assert '"w0" turned furthest between 1900 and 1990' in findings(page)["What changed most"]
    assert "2 checkpoints of decades were rotated" in findings(page)["What was rotated"]
    assert "rotated into the final step's frame" in page.inner_text("#coverage")
    texts = draw_all(page)
    assert {"Year", "1900"} <= set(texts) and "Training step" not in texts
    assert not re.search(r"1,9\d\d|[Ss]tep 19", page.inner_text("#sections") + " ".join(texts))


def test_a_figure_offers_its_rows_picture_and_code(full, report_of, visit, tmp_path):
    card = figure(visit(report_of("full")), "When words settle")
    rows = {(r["model"], int(r["step"]), float(r["settled"])) for r in rows_of(card)}
    assert rows == set(full.rows("select model, step, settled from settled_shares"))
    picture = ElementTree.fromstring(download(card, "SVG"))
    assert {"When words settle", WIDE} <= {text.strip() for text in picture.itertext()}
    card.get_by_role("button", name="Table").click()
    assert card.locator("tbody tr").count() == len(rows)
    card.get_by_role("button", name="Code").click()
    code = card.locator("code").text_content().replace("settling.svg", str(tmp_path / "made.svg"))
    full.command("-c", code, program="python")
    assert "When words settle" in (tmp_path / "made.svg").read_text()


@pytest.mark.parametrize(("study", "view"), [("full", ""), ("learned", ""), ("learned", "word")])
def test_every_kind_of_figure_gives_its_svg_and_working_code(
    request, report_of, visit, monkeypatch, study, view
):
    page, kinds = visit(report_of(study), view=view, word="waa"), set()
    monkeypatch.chdir(request.getfixturevalue(study).root)
    codes = page.locator("figure:visible").evaluate_all("""figures => figures.map(figure => {
        figure.querySelector(".tools").lastChild.click();
        return figure.querySelector("code").textContent;
    })""")
    for index, code in enumerate(codes):
        kind = re.search(r"charts\.(\w+)", code)[1], "by=" in code, view and index
        if kind not in kinds and (study == "full" or view or kind[0] in LEARNING):
            kinds.add(kind)
            card = page.locator("figure:visible").nth(index)
            picture = ElementTree.fromstring(download(card, "SVG"))
            title = text_of(card.locator("h3"))
            assert title in " ".join(" ".join(picture.itertext()).split())
            exec(code.rpartition("\n")[0], made := {})
            assert made["chart"] is not None
    assert len(kinds) > 3


@pytest.mark.parametrize(("study", "width"), [("full", PHONE), ("finals", PHONE), ("finals", 1280)])
def test_labels_are_whole_and_legible_at_any_width(report_of, visit, study, width):
    page = visit(report_of(study), width=width)
    assert len(draw_all(page)) > 100
    assert page.evaluate(SPOILT_LABELS) == [] and page.evaluate(SPLIT_WORDS) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_paper_gets_every_figure_at_its_own_width(report_of, visit):
    page = visit(report_of("finals"), width=690, dark=True)  # An A4 sheet within its margins.
    assert page.pdf(format="A4").startswith(b"%PDF")
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.wait_for_function("!document.querySelector('#sections figure:not(:has(.stage svg))')")
    assert page.evaluate(SPOILT_LABELS) == [] and page.evaluate(SPLIT_WORDS) == []
    assert page.locator(".tools:visible, .controls:visible").count() == 0
    style = "element => [getComputedStyle(element).breakInside, getComputedStyle(element).color]"
    assert page.locator("#sections figure").first.evaluate(style) == ["avoid", "rgb(34, 34, 34)"]


@pytest.mark.parametrize(
    ("view", "options"),
    [
        ("report", {}),
        ("report", {"dark": True, "width": PHONE}),
        ("word", {"word": "waa", "dark": True}),
        ("pair", {"a": WIDE, "b": "it's"}),
        ("map", {"region": "-9_9_-9_9", "width": PHONE}),
    ],
)
def test_axe_finds_nothing_serious(report_of, visit, view, options):
    page = visit(report_of("decades" if options.get("width") else "full"), view=view, **options)
    page.locator("figure:visible").first.get_by_role("button", name="Table").click()
    page.fill("#find", "w")
    page.wait_for_selector("#find-list li")
    violations = Axe().run(page).response["violations"]
    serious = [each for each in violations if each["impact"] in ("serious", "critical")]
    assert [(each["id"], each["nodes"][0]["html"]) for each in serious] == []


def test_a_large_study_is_thinned_and_says_so(full, tmp_path, monkeypatch, visit):
    for name, most in {"SIMILARITIES": 8000, "MAP_POINTS": 1000, "PAGE_VALUES": 9000}.items():
        monkeypatch.setattr(limits, f"MOST_{name}", most)
    page = visit(write_report(full.copy(tmp_path / "copy").root))
    notice = text_of(page.locator("#coverage"))
    assert "at most 8 of a model's steps" in notice and "one in 2 of each" in notice
    assert re.search(r"The map has \d+ of the \d+ tracked words\. \d+ of the \d+ tracked", notice)
    steps = [row["step"] for row in rows_of(page.locator("#explore-pair")) if row["model"] == WIDE]
    assert len(steps) == 8 and (steps[0], steps[-1]) == ("0", "1000")
    shown = [float(row["similarity"]) for row in rows_of(page.locator("#explore-agreement"))]
    query = "select cosine from pair_similarity where benchmark = 'rated' and model = ? "
    expected = full.rows(f"{query} and step = 1000 order by pair_id", WIDE)[::2]
    assert sorted(shown) == sorted(float(f"{value:.4g}") for (value,) in expected)
    assert look_up(page, WIDE).locator(".neighbors:visible").count() == 1
    page.evaluate("location.hash = 'view=word&word=wbg'")
    page.wait_for_selector("h1:text-is('wbg')")
    assert 'none for "wbg". "wordtrace explore" has one' in settled(page).inner_text("#word-view")
