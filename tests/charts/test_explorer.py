"""The page's controls, by mouse, keyboard and touch, in report.html and from the server."""

import pytest
from support.pages import PHONE, digits, dots, figure, look_up, rows_of, settled, text_of, tip

WIDE = "</script>"
PANELS = ("plane", "agreement", "distance", "pair")
HUMAN = "benchmark = 'rated' and baseline = 'human' and metric = 'ktcos'"


@pytest.fixture(params=["file", "server"])
def place(request, report_of):
    return report_of("full") if request.param == "file" else request.getfixturevalue("explorer")


def choose(page, **choices):
    for name, value in choices.items():
        field = page.locator(f"[name={name}]:visible")
        (field.fill if name == "step" else field.select_option)(value)
        settled(page)


def panels(page):
    return {name: rows_of(settled(page).locator(f"#explore-{name}")) for name in PANELS}


def controls(page):
    fields = settled(page).locator("#explorer .controls").locator("select, input")
    return fields.evaluate_all("fields => fields.map(field => field.value)")


def shown(value):
    return float(f"{value:.4g}")


def test_each_control_changes_its_own_charts(report_of, visit):
    page = visit(report_of("full"), section="explorer")
    for choice, changed in [
        ({"baseline": "own_final"}, {"distance"}),
        ({"benchmark": "other"}, {"agreement", "distance"}),
        ({"metric": "ktkt"}, {"agreement", "distance", "pair"}),
        ({"model": "it's"}, {"plane", "agreement"}),
        ({"step": "3"}, {"plane", "agreement"}),
    ]:
        before = panels(page)
        choose(page, **choice)
        assert {name for name, rows in panels(page).items() if rows != before[name]} == changed


def test_the_view_lives_in_the_address(report_of, visit):
    page = visit(report_of("full"))
    first = controls(page)
    choose(page, baseline="static", model="it's", step="3", metric="ktkt")
    chosen = controls(look_up(page, "410 410", "#pair"))
    assert sum(a != b for a, b in zip(first, chosen, strict=True)) == 5
    choose(page, benchmark="pairs")
    choose(page, benchmark="rated")
    assert controls(page) == chosen
    page.reload()
    assert controls(page) == chosen
    for _ in range(7):
        page.go_back()
    assert controls(page) == first


@pytest.mark.parametrize(("metric", "source"), [
    ("ktkt", "(select *, kendall_tau as similarity from pair_similarity)"), ("euclid", "euclid"),
])  # fmt: skip
def test_the_explorer_shows_the_marts_numbers(full, place, visit, metric, source):
    page = visit(place, section="explorer", benchmark="other", metric=metric, model="it's", step=16)
    query = f"select model, step, pair_id, similarity from {source} where benchmark = 'other'"
    expected = {row[:3]: shown(row[3]) for row in full.rows(query)}
    card = figure(page, "it's at step 16 against people")
    points = {row["index"] + 1: row for row in dots(card)}
    assert {("it's", 16, pair): row["similarity"] for pair, row in points.items()} == {
        key: value for key, value in expected.items() if key[:2] == ("it's", 16)
    }
    page.mouse.click(*points[7]["at"])
    rows = rows_of(figure(page, points[7]["pair"], "#explorer"))
    values = [(row["model"], int(row["step"]), row.get("kendall_tau") or row["similarity"])
              for row in rows]  # fmt: skip
    assert {(model, step, 7): float(value) for model, step, value in values} == {
        key: value for key, value in expected.items() if key[2] == 7
    }
    query = "select distance from baseline_distance where benchmark = 'other' and metric = ? "
    distances = full.rows(f"{query} and baseline = 'human' and model = 'it''s'", metric)
    rows = rows_of(page.locator("#explore-distance"))
    assert {(float(row["distance"]),) for row in rows if row["model"] == "it's"} == set(distances)


@pytest.mark.parametrize("way", ["mouse", "keyboard", "touch"])
def test_a_value_can_be_read_to_true_digits(full, report_of, visit, way):
    touch = way == "touch"
    page = visit(report_of("full"), model="it's", touch=touch, width=PHONE if touch else 1280)
    card = figure(page, "Distance from")
    [point] = [row for row in dots(card) if (row["model"], row["step"]) == ("it's", 2)]
    if way == "keyboard":
        card.locator(".stage").focus()
        for key in ("Home", "ArrowRight", "ArrowRight"):
            page.keyboard.press(key)
    else:
        (page.touchscreen.tap if touch else page.mouse.move)(*point["at"])
    query = f"select distance from baseline_distance where {HUMAN} and model = ? and step = 2"
    [(distance,)] = full.rows(query, "it's")
    assert tip(card).items() >= {"model": "it's", "step": "2", "distance": digits(distance)}.items()


def test_where_curves_meet_the_chosen_model_is_read(report_of, visit):
    for model in (WIDE, "it's"):
        page = visit(report_of("full"), model=model, baseline="own_final")
        card = figure(page, "Distance from")
        [end] = [row for row in dots(card) if (row["model"], row["step"]) == (WIDE, 1000)]
        page.mouse.move(*end["at"])
        assert tip(card)["model"] == model


def test_the_slider_names_its_step_and_clears_old_values(report_of, visit):
    page = visit(report_of("full"))
    card, slider = figure(page, "against people"), page.get_by_role("slider", name="Step")
    page.mouse.move(*dots(card)[0]["at"])
    assert tip(card)["pair"] == "</script> / it's"
    before = page.inner_html("#explore-distance .stage svg")
    slider.press("ArrowLeft")
    assert settled(page) and slider.get_attribute("aria-valuetext") == "step 512"
    assert tip(card) == {} and page.inner_html("#explore-distance .stage svg") == before


def test_the_steps_line_moves_over_a_still_chart(report_of, visit):
    page = visit(report_of("full"), baseline="reference_same_step", model="it's")
    card = figure(page, "Distance from")
    before = card.locator(".stage svg").bounding_box()
    choose(page, step="0")
    line, frame = (card.locator(part).bounding_box() for part in (".cursor", ".stage svg"))
    assert frame["width"] == before["width"] and 0 < line["x"] - frame["x"] < frame["width"] / 3


def test_play_runs_through_the_steps(report_of, visit):
    page = visit(report_of("decades"))
    page.evaluate("""() => {
        const label = document.querySelector(".stepper span");
        window.seen = new Set();
        new MutationObserver(() => seen.add(label.textContent)).observe(label, { childList: true });
    }""")
    page.click("[name=play]")
    page.wait_for_selector("button:text('Play')")
    assert page.evaluate("[...seen]") == ["1900", "1950", "1990"]


def test_search_forgives_case_order_and_separators(full, place, visit):
    page = visit(place, view="map")
    [(a, b)] = full.rows(
        "select word_a, word_b from pair_coverage where benchmark = 'other' limit 1"
    )
    for typed in (f"{a} {b}", f"{b} / {a}", f"{a.upper()}/{b}", f"{b}, {a}", f"{a} and {b}"):
        title = look_up(page, typed).inner_text("#pair-view h1")
        assert set(title.split(" / ")) == {a, b} and figure(page, title, "#pair-view")
        page.go_back()
    assert 'matches "nothing like it"' in look_up(page, "nothing like it").inner_text("#finder")


def test_any_two_words_make_a_pair_or_the_file_says_where(full, report_of, explorer, visit):
    pair = {"view": "pair", "a": "<img/src=x>", "b": "waz"}
    assert "wordtrace explore" in visit(report_of("full"), **pair).inner_text("#pair-view .message")
    rows = rows_of(figure(visit(explorer, **pair), "<img/src=x> / waz"))
    expected = full.rows(
        "select model, step, cosine, similarity from trajectory('<img/src=x>', 'waz') "
        "join unrelated_similarity using (model, step) where metric = 'ktcos'"
    )
    assert {
        (row["model"], int(row["step"]), float(row["cosine"]), float(row["unrelated"]))
        for row in rows
    } == {(model, step, shown(cosine), level) for model, step, cosine, level in expected}


def test_a_words_page_and_the_way_to_its_neighbour(full, place, visit):
    page = look_up(visit(place, view="map", width=PHONE, touch=True), "<IMG")
    word, view = "<img/src=x>", page.locator("#word-view")
    assert view.locator("h1").inner_text() == word and page.locator("img").count() == 0
    [(step,)] = full.rows("select settled_step from word_settling where (model, word) = (?, ?)",
                          WIDE, word)  # fmt: skip
    assert f"had settled by step {step:,}" in text_of(view.locator(".facts"))
    nearest = full.rows("select neighbor from nearest(?, null, ?) order by rank", WIDE, word)
    last = view.locator(".neighbors ol").last.locator("li")
    assert last.all_inner_texts() == [name for (name,) in nearest]
    rows = rows_of(figure(page, "The way to its final direction"))
    query = "select model, step, cosine_to_final from word_trajectory where word = ?"
    assert {(row["model"], int(row["step"]), float(row["cosine_to_final"])) for row in rows} == {
        (model, step, shown(value)) for model, step, value in full.rows(query, word)
    }
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE
    last.first.locator("a").tap()
    assert settled(page).inner_text("#word-view h1") == nearest[0][0]
    page.go_back()
    assert settled(page).inner_text("#word-view h1") == word


def test_surprisal_and_age_reach_a_words_page_and_the_map(learned, report_of, visit):
    page = visit(report_of("learned"), model="one-L2", color="age", touch=True, width=PHONE)
    card = figure(page, "When words are acquired in one")
    dot = max(dots(card), key=lambda row: row["acquired_step"])
    page.touchscreen.tap(*dot["at"])
    assert tip(card)["word"] == dot["word"]
    page.touchscreen.tap(*dot["at"])
    query = "select word, acquired_step from word_acquisition where model = 'one'"
    ages = dict(learned.rows(f"{query} and status = 'acquired'"))
    facts = settled(page).inner_text("#word-view .facts")
    assert f"acquired at about step {round(ages[dot['word']]):,}." in facts
    rows = rows_of(figure(page, "How well the word is predicted"))
    query = "select model, step, surprisal from word_surprisal where word = ?"
    assert {(row["model"], int(row["step"]), float(row["surprisal"])) for row in rows} == {
        (model, step, shown(bits)) for model, step, bits in learned.rows(query, dot["word"])
    }
    page.get_by_role("link", name="Map").tap()
    rows = rows_of(figure(page, "All words", "#map-view"))
    assert {row["word"]: float(row["value"]) for row in rows if row["value"]} == ages


def test_final_checkpoints_have_their_neighbours_side_by_side(finals, report_of, visit):
    page = visit(report_of("finals"), view="word", word="waa")
    found = {(row["rank"], row["neighbor"]) for row in rows_of(figure(page, "Nearest to"))}
    query = "select rank::text, neighbor from models, nearest(model, null, 'waa')"
    assert page.locator(".neighbors h4").count() == 12 and found == set(finals.rows(query))


def test_the_map_moves_and_takes_colours(full, place, visit):
    page = visit(place, view="map")
    card = page.locator("#word-map")
    choose(page, step="5")
    places = full.rows("select word, x, y from word_map(?, 16)", WIDE)
    assert {(row["word"], float(row["x"]), float(row["y"])) for row in rows_of(card)} == {
        (word, shown(x), shown(y)) for word, x, y in places
    }
    for color, query in {
        "group": "select word, word_group from word_groups",
        "change": f"select word, distance from word_change where model = '{WIDE}'",
        "norms.side": "select word, replace(label, '=', '''=') from word_norms "
        "where label not null and norm = 'norms'",
    }.items():
        choose(page, color=color)
        kind = float if color == "change" else str
        values = {row["word"]: kind(row["value"]) for row in rows_of(card) if row["value"]}
        assert values == dict(full.rows(query))


@pytest.mark.parametrize("way", ["mouse", "keyboard", "touch"])
def test_a_region_of_the_map_lists_its_words(decades, report_of, visit, way):
    touch = way == "touch"
    page = visit(report_of("decades"), view="map", touch=touch, width=PHONE if touch else 1280)
    stage = figure(page, "All words").locator(".stage")
    box = stage.bounding_box()
    start, end = ({"x": box["x"] + s * box["width"], "y": box["y"] + s * box["height"]}
                  for s in (0.3, 0.6))  # fmt: skip
    if way == "keyboard":
        for key in ("ArrowUp", "ArrowLeft", "+"):
            stage.press(key)
    elif touch:
        screen = page.context.new_cdp_session(page)
        for kind, points in (("Start", [start]), ("Move", [end]), ("End", [])):
            screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    else:
        page.mouse.move(**start)
        page.mouse.down()
        page.mouse.move(**end)
        page.mouse.up()
    page.wait_for_url("**region=*")
    ends = map(float, page.url.partition("region=")[2].split("_"))
    query = (
        "select word from word_map('decades', null) where x between ? and ? and y between ? and ?"
    )
    listed = settled(page).locator("#region a").all_inner_texts()
    assert len(listed) > 5 and set(listed) == {word for (word,) in decades.rows(query, *ends)}
