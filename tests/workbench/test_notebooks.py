from pathlib import Path

import nbclient
import nbformat
import pytest
from support.studies import drifting, rated_pairs

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"


def pictures(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return sum("image/png" in output.get("data", {}) for output in outputs)


def execute(notebook, folder):
    saved = pictures(notebook)
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
    assert pictures(notebook) == saved > 0
    return "".join(o.get("text", "") for cell in notebook.cells for o in cell.get("outputs", []))


@pytest.mark.parametrize("name", ["tour", "own_run"])
def test_a_notebook_runs_and_has_its_pictures_saved(name, tmp_path):
    assert "Report: " in execute(nbformat.read(NOTEBOOKS / f"{name}.ipynb", 4), tmp_path)


def test_the_acquisition_notebook_finds_that_frequent_words_come_first(tmp_path):
    notebook = nbformat.read(NOTEBOOKS / "acquisition.ipynb", 4)
    first = next(cell for cell in notebook.cells if cell.cell_type == "code")
    first.source += "\nSTEPS = 120\ntorch.set_num_threads(1)"
    printed = execute(notebook, tmp_path).splitlines()
    slopes = [float(line.split("│")[3]) for line in printed if "│ log_frequency" in line]
    assert len(slopes) == 2
    assert max(slopes) < 0


def test_the_papers_ktkt_result_is_reproduced(real_hub, shared_data, tmp_path, monkeypatch):
    monkeypatch.setenv("GLOVE_FILE", str(shared_data / "vectors" / "glove.6B.50d.subset.txt.gz"))
    printed = execute(nbformat.read(NOTEBOOKS / "paper.ipynb", 4), tmp_path)
    assert "96 of 353" in printed
    (row,) = (line for line in printed.splitlines() if line.startswith("│ pythia-410m"))
    assert [round(float(cell), 2) for cell in row.split("│")[3:5]] == [0.73, 0.27]


def test_the_paper_notebook_works_on_a_study_with_steps(lab):
    models = [lab.add_run(f"run{width}", drifting([0, 1, 1000], width)) for width in (8, 16)]
    lab.set(models=models, benchmarks=[lab.add_benchmark("b", rated_pairs())]).build()
    notebook = nbformat.read(NOTEBOOKS / "paper.ipynb", 4)
    first = next(cell for cell in notebook.cells if cell.cell_type == "code")
    first.source = first.source.split("study = ")[0] + "study = '.'"
    assert "run16" in execute(notebook, lab.root)
