import json
import runpy
import shutil
from pathlib import Path

import pytest

import causallearn_kernels as ck
from causallearn_kernels.host import pvalue_file

RELEASED = Path(__file__).parents[1] / "released"
DATA = runpy.run_path(str(RELEASED / "write_cache.py"))["DATA"]


@pytest.mark.parametrize("installed", ["0.2.0", "0.1.0"], ids=["fresh metadata", "stale metadata"])
def test_a_file_of_the_first_release_opens_whole_and_serves_nothing(installed, tmp_path, monkeypatch):
    monkeypatch.setattr(pvalue_file, "version", lambda _: installed)
    path = Path(shutil.copy(RELEASED / "0.1-pvalues.jsonl", tmp_path))
    before = path.read_text()
    test = ck.HSCIC(DATA, path)
    assert not test.pvalue_cache
    assert test(0, 1) == ck.HSCIC(DATA)(0, 1) != json.loads(before.splitlines()[1])[-1]
    assert path.read_text().startswith(before)
    assert list(ck.HSCIC(DATA, path).pvalue_cache.values()) == [test(0, 1)]


@pytest.mark.parametrize("late", [False, True], ids=["after the header", "after a p-value"])
def test_a_second_header_from_a_simultaneous_run_does_no_harm(late, tmp_path):
    path = tmp_path / "pvalues.jsonl"
    pvalue = ck.HSCIC(DATA, path)(0, 1)
    header, record = path.read_text().splitlines()
    path.write_text(f"{header}\n{record}{header}" if late else f"{header}{header}\n{record}")
    assert list(ck.HSCIC(DATA, path).pvalue_cache.values()) == [pvalue]
