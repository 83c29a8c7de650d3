"""The README and the reference pages say what the code and the recorded data say."""

import re
import shlex

import pytest

from book.figures import PAGES, filled
from book.paths import ROOT
from her_tutorial.cli.flags import given_settings
from her_tutorial.cli.parser import make_parser
from her_tutorial.config import Config


@pytest.fixture(params=PAGES, ids=lambda path: path.name)
def page(request):
    return request.param.read_text(encoding="utf-8")


def test_tables_are_current(page):
    assert page == filled(page), "run `python -m book.figures`"


def test_commands_parse(page):
    for line in re.findall(r"^her-tutorial ([^\[\n]*)$", page, re.MULTILINE):
        Config().replace(**given_settings(make_parser().parse_args(shlex.split(line, True))))


def test_python_examples_run(page, in_tmp):
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example, {})


def test_every_metric_is_explained(trained):
    page = (ROOT / "book/reference/runs.md").read_text(encoding="utf-8")
    assert [name for name in trained.metrics if f"`{name}`" not in page] == []


def test_the_readmes_links_lead_somewhere():
    """The book's build checks the links of its own pages."""
    targets = re.findall(r"\]\(([^)#]+)", (ROOT / "README.md").read_text(encoding="utf-8"))
    assert targets and all((ROOT / target).exists() for target in targets)
