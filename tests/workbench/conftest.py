import pytest
from support.studies import Lab, drifting, rated_pairs

import wordtrace


@pytest.fixture(scope="session")
def built_demo(tmp_path_factory):
    """The demo, as `wordtrace init` and `wordtrace run` leave it. Tests only read it."""
    lab = Lab(wordtrace.init(tmp_path_factory.mktemp("demo")))
    lab.output = lab.command("run")
    return lab


@pytest.fixture
def demo(built_demo, tmp_path):
    """A copy to change."""
    return built_demo.copy(tmp_path / "copy")


class Project(Lab):
    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)


@pytest.fixture(scope="session")
def built_small(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("small"))
    models = [lab.add_run("run", drifting([0, 1, 2]))]
    lab.set(models=models, benchmarks=[lab.add_benchmark("b", rated_pairs())]).command("run")
    return lab


@pytest.fixture
def small(built_small, tmp_path):
    """A copy of a small made-up study, built, to add dbt files to."""
    copy = Project(built_small.copy(tmp_path / "small").root)
    copy.settings = built_small.settings
    return copy
