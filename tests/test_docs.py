"""The Python blocks of each page run, in order, and its links lead somewhere."""

import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import causallearn_kernels as ck

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch):
    text = page.read_text("utf-8")
    for target in re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", text):
        assert (page.parent / target).exists(), target
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "page"}
    for block in re.findall(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        exec(compile(block, page.name, "exec"), namespace)
    plt.close("all")
    if page.name == "study.md":  # Its text reports these results.
        sets = namespace["found"].adjustment_sets("ideology", "vote")
        assert sets == [{"education"}, {"education", "party"}]
        assert namespace["model"].get_margeff().margeff[0] == pytest.approx(0.05, abs=0.01)


def test_the_api_page_lists_every_public_name():
    text = (ROOT / "docs" / "api.md").read_text("utf-8")
    assert [name for name in ck.__all__ if f"`{name}" not in text] == []
