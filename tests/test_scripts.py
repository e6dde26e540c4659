"""Every example runs, and so does every benchmark in its quick mode."""

import re
import runpy
import sys
from importlib.util import find_spec
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parents[1]
EXAMPLES = sorted((ROOT / "examples").glob("*.py"))
BENCHMARKS = sorted(path for path in (ROOT / "benchmarks").rglob("*.py") if "__main__" in path.read_text("utf-8"))
NEEDS = {"dowhy_handoff.py": "dowhy"}


@pytest.mark.parametrize("script", EXAMPLES + BENCHMARKS, ids=lambda path: path.relative_to(ROOT).as_posix())
def test_script_runs_and_reports(script, tmp_path, monkeypatch, capsys):
    if script.name in NEEDS and find_spec(NEEDS[script.name]) is None:
        pytest.skip(f"needs {NEEDS[script.name]}")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(script.parent)
    monkeypatch.setattr(sys, "argv", [str(script)] + ["--quick"] * (script in BENCHMARKS))
    names = runpy.run_path(str(script), run_name="__main__")
    plt.close("all")
    assert capsys.readouterr().out.strip()
    for picture in re.findall(r"Saves (\S+\.png)", names["__doc__"] or ""):
        assert (tmp_path / picture).stat().st_size > 1000
