"""What release 0.1 wrote still opens, and the code in its manual still runs."""

import json
import pickle
import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import causallearn_kernels as ck
from causallearn_kernels.api.discovery import ConstraintDiscovery, OCDDiscovery, StabilityDiscovery

RELEASED = Path(__file__).parent / "released"
SHOWN = json.loads((RELEASED / "0.1-shown.json").read_text("utf-8"))
PAGES = dict(
    re.findall(r"^# PAGE (\S+)\n(.*?)(?=^# PAGE|\Z)", (RELEASED / "0.1-manual.txt").read_text("utf-8"), re.S | re.M)
)


@pytest.fixture(params=["fresh", "used"])
def results(request):
    return pickle.loads((RELEASED / f"0.1-{request.param}.pickle").read_bytes())


@pytest.mark.parametrize("name", ["pc", "fci", "kcl", "complete", "ocd", "stability"])
def test_a_pickled_result_opens_whole(results, name, tmp_path):
    for found in (results[name], pickle.loads(pickle.dumps(results[name]))):
        assert type(found) is {"ocd": OCDDiscovery, "stability": StabilityDiscovery}.get(name, ConstraintDiscovery)
        assert [found.edges.to_csv(lineterminator="\n"), str(found.G), found.to_dot()] == SHOWN[name]
        assert (found.rows, found.types["c"]) == (400, "continuous")
        assert ck.metrics(found.to_networkx(), found)["shd"] == 0
        assert "400 rows" in repr(found)
    assert "<img" in found._repr_html_()
    assert {"c", "d"} <= {text.get_text() for text in found.draw(tmp_path / "graph.png").texts}


def test_each_kind_keeps_its_own_attributes(results):
    assert results["pc"].separating_set("a", "d") == ("c",)
    assert results["complete"].separating_set("c", "d") is None
    assert set(results["pc"].to_dag().edges) == set(results["ocd"].dag.edges) == {("a", "c"), ("b", "c"), ("c", "d")}
    assert list(results["ocd"].details) == ["dag", "bic", "search", "exact", "cuts"]
    assert (results["ocd"].bic, len(results["ocd"].cuts["a"])) == (SHOWN["bic"], 4)
    assert results["stability"].support.loc["c", "d"] == 1
    assert results["stability"].direction.loc["d", "c"] == 0


@pytest.mark.parametrize("page", PAGES)
def test_the_released_manual_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(compile(PAGES[page], page, "exec"), {"__name__": "page"})
    plt.close("all")
