"""Each figure on the claims page is one that its chapter or its experiment gives."""

import re

import nbformat
import pytest

from book.figures import scores
from book.paths import CHAPTERS, ROOT
from her_tutorial.experiments.catalogue import EXPERIMENTS

PAGE = (ROOT / "book/reference/claims.md").read_text(encoding="utf-8")
ROWS = re.findall(r"^\| (?!Claim \|)(.+) \| (.+) \| (.+) \|$", PAGE, re.MULTILINE)


def numbers(text):
    return set(re.findall(r"\d+(?:[.,]\d+)*%?", text))


def chapter_text(number):
    """Its prose and what its cells printed, but not its code."""
    (path,) = (path for path in CHAPTERS if int(path.name[:2]) == int(number))
    cells = nbformat.read(path, as_version=4).cells
    printed = [output.get("text", "") for cell in cells for output in cell.get("outputs", [])]
    return "\n".join([cell.source for cell in cells if cell.cell_type == "markdown"] + printed)


@pytest.mark.parametrize(("claim", "verdict", "where"), ROWS, ids=[row[0][:40] for row in ROWS])
def test_a_claim_has_a_verdict_a_command_and_figures_from_its_sources(claim, verdict, where):
    assert re.match(r"\*\*[^*]*(holds|fails|can't tell)", verdict, re.IGNORECASE)
    sources = [chapter_text(number) for number in re.findall(r"\[chapter (\d+)\]", where)]
    command = re.search(r"`(her-tutorial reproduce|pytest --nbval) (\S+)`$", where)
    if command[2] in EXPERIMENTS:
        sources.append(scores(command[2]))
    else:
        assert len(list(ROOT.glob(command[2]))) == 1
    assert numbers(verdict) <= numbers(" ".join([claim, *sources]))


def test_no_row_escapes_that_test():
    assert len(ROWS) == PAGE.count("\n| ") - PAGE.count("\n| Claim |") > 20
