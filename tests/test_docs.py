"""The examples in the manual run as they are written."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
from helpers import write

from ontolens import Collection

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "data/README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"```(sh|python|sparql|turtle)\n(.*?)```", re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))], ids=lambda page: page.name
)
def test_examples(page, cli):
    shutil.copytree(ROOT / "data", "data")
    names = {}  # A page's blocks share them, as a notebook's cells do.
    for language, code in EXAMPLE.findall(page.read_text("utf-8")):
        if language == "sh":
            for program, *arguments in filter(None, (shlex.split(line, comments=True) for line in code.splitlines())):
                assert program == "ontolens"
                assert "No image passes" not in cli(*arguments).err
        elif language == "python":
            exec(code, names)
        elif language == "sparql":
            with Collection("survey") as survey:
                assert 0 < len(survey.names(where=code)) < len(survey)
        else:
            assert "3 values added" in cli("annotate", "bars", write("example.ttl", code)).out


def anchors(page):
    headings = re.findall(r"^#+ (.*)", re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


def test_the_command_reference_is_current():
    script = runpy.run_path(str(ROOT / "docs/make_cli_reference.py"))
    assert script["PAGE"].read_text("utf-8") == script["reference"](), "Run `make docs`."
