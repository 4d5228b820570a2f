import itertools

from wordtrace.base.progress import bar


def test_a_log_gets_no_cursor_codes_from_a_bar_within_a_bar(capsys, monkeypatch):
    monkeypatch.setattr("tqdm.std.time", itertools.count(0, 60).__next__)
    for _ in bar("Outer", iterable=range(2)):
        list(bar("Inner", iterable=range(2)))
    log = capsys.readouterr().err
    assert "Outer" in log
    assert "Inner" in log
    assert "\x1b" not in log
