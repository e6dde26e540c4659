"""Tiny, tied, constant, extreme and mostly missing tables give a valid result or a clear refusal."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from causallearn.utils.cit import CIT
from hypothesis import given
from hypothesis import strategies as st

import causallearn_kernels as ck
from causallearn_kernels.graph.marks import directed, has_cycle

PACKAGE = Path(ck.__file__).parent

COLUMNS = {
    "normal": lambda z, rng: z,
    "constant": lambda z, rng: np.full(len(z), 0.1),
    "binary": lambda z, rng: z > 0,
    "one odd row": lambda z, rng: z == z.max(),
    "tied": lambda z, rng: z.round(),
    "mostly zero": lambda z, rng: np.maximum(z - 1, 0),
    "huge": lambda z, rng: np.tanh(z) * 1.7e308,
    "tiny": lambda z, rng: z * 1e-310,
    "last digits": lambda z, rng: 1 + z * 1e-15,
    "all magnitudes": lambda z, rng: np.exp(100 * np.clip(z, -7, 7)),
    "one outlier": lambda z, rng: np.where(z == z.max(), 1e30, z),
    "two far clusters": lambda z, rng: z + 1e12 * (z > 0),
    "row number": lambda z, rng: np.arange(len(z)),
    "labels": lambda z, rng: np.array(list("abc"))[np.digitize(z, [-1, 1])],
    "rare labels": lambda z, rng: [f"k{code}" for code in rng.integers(1 + len(z) // 2, size=len(z))],
}


@st.composite
def odd_tables(draw, width=3):
    rows = draw(st.sampled_from([40, 120, 20, 12, 9, 5, 3, 2, 1]))
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    shared = rng.normal(size=rows)
    columns = {}
    for k in range(width):
        kind = draw(st.sampled_from(list(COLUMNS)))
        noise, missing = draw(st.sampled_from([1, 0.1, 0])), draw(st.sampled_from([0, 0, 0, 0.2, 0.9]))
        values = COLUMNS[kind](shared + noise * rng.normal(size=rows), rng)
        columns[f"{kind} {k}"] = pd.Series(values).mask(rng.random(rows) < missing)
    return pd.DataFrame(columns)


def outcome(call, *arguments):
    """The call's result, or None if one of our own `raise` statements refused it."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        warnings.simplefilter("error", RuntimeWarning)
        try:
            return call(*arguments)
        except (ValueError, TypeError) as error:
            origin = pytest.ExceptionInfo.from_exception(error).traceback[-1]
            if not (Path(origin.path).is_relative_to(PACKAGE) and str(origin.statement).lstrip().startswith("raise")):
                raise
    return None


SEARCHES = {
    "pc": lambda data: ck.pc(data),
    "fci": lambda data: ck.fci(data),
    "kcl": lambda data: ck.kcl(data),
    "ocd": lambda data: ck.ocd(data),
    "ocd, greedy": lambda data: ck.ocd(data, search="greedy", link="cauchit"),
    "ocd, ges": lambda data: ck.ocd(data, search="ges", link="cloglog"),
    "discover": lambda data: ck.discover(data),
    "stability of discover": lambda data: ck.stability(ck.discover, data, resamples=2),
    "stability of kcl": lambda data: ck.stability(ck.kcl, data, resamples=2),
    "stability of ocd": lambda data: ck.stability(ck.ocd, data, resamples=2),
}
TESTS = {
    "hsic": lambda x, y, z: ck.hsic(x, y).pvalue,
    "hscic": lambda x, y, z: ck.hscic(x, y, z).pvalue,
    "hscic of blocks": lambda x, y, z: ck.hscic(pd.concat([x, z], axis=1), y).pvalue,
    "permutations": lambda x, y, z: ck.hscic(x, y, z, null="permutation", permutations=19).pvalue,
    "gram": lambda x, y, z: ck.hscic(x, y, z, estimator="gram", permutations=19).pvalue,
    "gram with moments": lambda x, y, z: ck.hsic(x, y, estimator="gram", null="moments").pvalue,
    "registered": lambda x, y, z: CIT(pd.concat([x, y, z], axis=1), "hscic")(0, 1, [2]),
}
SCORES = {
    "ocd_pair": lambda data: ck.ocd_pair(data.iloc[:, 0], data.iloc[:, 1]).evidence,
    "OCDScore": lambda data: ck.OCDScore(data).bic(0, [1, 2]),
    "local_score_ocd": lambda data: ck.local_score_ocd(data, 0, [2, 1]),
    "MixedScore": lambda data: ck.MixedScore(data).cost(0, [1, 2]),
    "ges": lambda data: ck.ges(data)["score"],
}


@pytest.mark.parametrize("name", SEARCHES)
@given(data=odd_tables(width=4))
def test_searches(name, data):
    if (found := outcome(SEARCHES[name], data)) is not None:
        assert found.names == tuple(data.columns)
        assert ((found.marks != 0) == (found.marks.T != 0)).all()
        assert not has_cycle(directed(found.marks))
        tested = found.edges[~found.edges["untested"]] if "untested" in found.edges else found.edges
        assert not tested.drop(columns="strength").isna().any(axis=None)
        assert found.edges["strength"].dropna().between(0, 1).all()


@pytest.mark.parametrize("name", TESTS)
@given(data=odd_tables())
def test_tests(name, data):
    pvalue = outcome(TESTS[name], *(data[column] for column in data))
    assert pvalue is None or 0 <= pvalue <= 1


@pytest.mark.parametrize("name", SCORES)
@given(data=odd_tables())
def test_scores(name, data):
    score = outcome(SCORES[name], data)
    assert score is None or np.isfinite(score)
