import pytest


@pytest.fixture
def no_background(monkeypatch):
    """A study of few words also stores others, which would be all of a tiny vocabulary."""
    monkeypatch.setattr("wordtrace.ingest.sources.base.FEW_WORDS", 0)
