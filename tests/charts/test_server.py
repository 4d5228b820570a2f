"""What `wordtrace explore` answers, and to whom."""

import json
from urllib.parse import urlencode, urlsplit

import pytest
import urllib3
from support.pages import look_up


def get(address, path, **headers):
    return urllib3.request("GET", address + path, headers=headers, retries=False)


def test_it_answers_only_to_this_machines_names(explorer):
    assert urlsplit(explorer).hostname == "127.0.0.1"
    assert get(explorer, "version", Host=f"localhost:{urlsplit(explorer).port}").status == 200
    for path in ("", "version", "ask/words"):
        assert get(explorer, path, Host="rebound.invalid").status == 400


def test_it_serves_no_file_and_changes_nothing(explorer):
    for path in ("study.yml", "report.html", "static/main.js", "../study.yml", "ask/__init__"):
        assert get(explorer, path).status == 404
    assert urllib3.request("POST", f"{explorer}ask/words", retries=False).status == 405


@pytest.mark.parametrize(
    ("question", "arguments", "refusal"),
    [
        ("word", ["x'; select 1; --"], "has no word"),
        ("word", [], "missing a required argument"),
        ("word", [""], "is empty"),
        ("word", [" "], "has no word"),
        ("map", ["it's", "4"], 'no step "4"'),
        ("map", ["it's", "1e99"], "no step"),
        ("life", ["nope", "waa"], 'no model "nope"'),
        ("coloring", ["models", "it's"], 'no colour "models"'),
        ("pair", ["waa", "wab", "models"], 'no metric "models"'),
        ("pair", ["410", "waz", "euclid"], "needs a scored pair"),
        ("scores", ["nope", "ktcos", "it's", "0"], 'no benchmark "nope"'),
    ],
)
def test_a_bad_question_is_refused_in_words(explorer, question, arguments, refusal):
    reply = get(explorer, f"ask/{question}?{urlencode([('of', each) for each in arguments])}")
    assert refusal in json.loads(reply.data)["refusal"]


def test_a_taken_port_and_a_missing_study_are_named(full, explorer, tmp_path):
    taken = full.command("explore", "--no-browser", "--port", urlsplit(explorer).port, status=1)
    assert "Choose another with --port" in taken.stderr
    assert "study.yml" in full.command("explore", "--no-browser", cwd=tmp_path, status=1).stderr


def test_a_new_build_shows_without_a_restart(decades, tmp_path, serve, visit):
    lab = decades.copy(tmp_path / "copy")
    with serve(lab) as address:
        page = look_up(visit(address, view="map"), "w0")
        assert page.locator(".neighbors h4").all_inner_texts() == ["1900", "1950", "1990"]
        (lab.root / "years/2000.txt").write_text((lab.root / "years/1900.txt").read_text())
        lab.build()
        page.wait_for_selector(".neighbors h4:text-is('2000')")
        assert page.inner_text("#word-view h1") == "w0"
        page.close()
