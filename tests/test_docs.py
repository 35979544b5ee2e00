import re
import runpy
import shlex

import pytest

from tests import samples
from tests.helpers import ROOT, convas

PAGES = sorted([ROOT / "README.md", *(ROOT / "docs").glob("*.md")])


def shown_commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    return [line for block in blocks for line in block.splitlines() if line.startswith("convas ")]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if shown_commands(page)], ids=lambda page: page.stem
)
def test_the_commands_that_a_page_shows_work(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    samples.people().to_csv("people.csv", index=False)
    samples.photos(tmp_path / "pets")
    for line in shown_commands(page):
        assert convas(*shlex.split(line)[1:])


def test_every_link_leads_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_the_layer_reference_is_up_to_date():
    script = runpy.run_path(str(ROOT / "packaging" / "layer_reference.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["layer_reference"]()
