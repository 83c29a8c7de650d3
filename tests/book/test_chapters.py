"""The rules that every chapter keeps. nbval runs the chapters themselves."""

import re

import nbformat
import pytest

from book.chapters import package_source, tags
from book.paths import CHAPTERS


@pytest.fixture(params=CHAPTERS, ids=lambda path: path.stem)
def cells(request):
    return nbformat.read(request.param, as_version=4).cells


def test_building_cells_hold_the_packages_source(cells):
    for cell in cells:
        if source := package_source(cell):
            assert cell.source == source, "run `python -m book.chapters --run`"


def test_outputs_come_from_one_run_in_order(cells):
    counts = [cell.execution_count for cell in cells if cell.cell_type == "code"]
    assert counts == list(range(1, len(counts) + 1))


def test_figures_have_alt_text(cells):
    for cell in cells:
        kinds = [kind for output in cell.get("outputs", []) for kind in output.get("data", {})]
        if any(kind.startswith("image/") for kind in kinds):
            assert cell.metadata["mystnb"]["image"]["alt"]


def test_prose_is_plain_markdown(cells):
    for cell in cells:
        if cell.cell_type == "markdown":
            assert not re.search(r"```\{|:::|\{(ref|doc|cite|numref)\}", cell.source)


def test_each_check_fails_on_its_stub_and_passes_on_its_solution(cells, capsys):
    scope, exercises = {"__name__": "__main__"}, 0
    for index, cell in enumerate(cells):
        if "setup" in tags(cell) or package_source(cell):
            exec(cell.source, scope)
        if "exercise" in tags(cell):
            check, folded = cells[index + 1 : index + 3]
            assert "check" in tags(check)
            assert folded.source.startswith("<details>")
            solution = re.search(r"```python\n(.*?)```", folded.source, re.DOTALL)[1]
            for attempt, verdict in [(cell.source, "Not "), (solution, "Correct.")]:
                exec(attempt, scope)
                capsys.readouterr()
                exec(check.source, scope)
                said = capsys.readouterr().out
                assert re.findall(r"^(?:Not |Correct\.)", said, re.MULTILINE) == [verdict]
            exercises += 1
    assert exercises >= 2
