"""The rule for firm arrows: its terms, and that every call which shows arrows obeys it."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import causallearn_kernels as ck
from causallearn_kernels.data.table import as_table
from causallearn_kernels.graph.knowledge import Knowledge
from causallearn_kernels.scores.local import Contest, Lead
from causallearn_kernels.scores.mixed.score import AnswerScore
from causallearn_kernels.search.score.families import Families
from causallearn_kernels.search.score.firmness import beats, judge_arrows
from causallearn_kernels.search.score.rivals import Champion


def spending(rng, rows):
    income = rng.gamma(5, size=rows)
    return income, income * rng.beta(4, 3, rows)


def dropouts(rng, rows):
    dose = rng.integers(6, size=rows)
    return dose, rng.poisson(1 + dose) * (rng.random(rows) > 0.35)


def ceiling(rng, rows):
    dose = rng.integers(5, size=rows)
    return dose, np.where(rng.random(rows) < 0.12, 4, np.digitize(0.9 * dose + rng.normal(size=rows), [0, 1, 2.5, 3.5]))


def logit(rng, rows):
    dose = rng.integers(4, size=rows)
    return dose, np.digitize(1.2 * dose + rng.logistic(size=rows), [0, 1, 2.5, 4])


def noisy_cause(rng, rows):
    true = rng.chisquare(5, rows)
    return true + 1.5 * rng.normal(size=rows), true + rng.normal(size=rows)


def codes(rng, rows):
    size = rng.normal(size=rows)
    return size, np.array([3, 0, 4, 1, 2])[np.digitize(size + rng.normal(size=rows) / 2, [-1, -0.3, 0.3, 1])]


def direction(call, x, y):
    if call == "ocd_pair":
        return {"-->": 1, "<--": -1, "---": 0}[ck.ocd_pair(x, y).direction]
    marks = getattr(ck, call)(pd.DataFrame({"x": x, "y": y})).marks
    return int(marks[1, 0] == 1) - int(marks[0, 1] == 1)


@pytest.mark.parametrize("call", ["discover", "ocd", "ocd_pair", "kcl"])
@pytest.mark.parametrize("pair", [spending, dropouts, ceiling, logit, noisy_cause, codes])
def test_ordinary_effects_are_not_reversed(call, pair):
    found = [direction(call, *pair(np.random.default_rng(seed), rows)) for seed in range(4) for rows in (500, 8000)]
    assert -1 not in found


@pytest.mark.parametrize("call", ["discover", "ocd", "ocd_pair", "kcl"])
def test_a_clear_direction_is_shown_whichever_column_comes_first(call):
    x, noise = np.random.default_rng(0).normal(size=(2, 1000))
    assert (direction(call, x, np.abs(x) + noise / 3), direction(call, np.abs(x) + noise / 3, x)) == (1, -1)


@pytest.mark.parametrize("call", [ck.discover, ck.ocd])
@pytest.mark.parametrize(("rows", "effect"), [(1000, 1), (100_000, 1), (100_000, 0.3)])
def test_a_collider_is_firm_however_long_the_table_and_a_chain_is_not(call, rows, effect):
    collider, chain = (
        ck.simulate("linear", graph=g, rows=rows, effect=effect)[0] for g in (["ac", "bc"], ["ab", "bc"])
    )
    assert call(collider).edges.query("decided_by == 'collider'").target.tolist() == ["c", "c"]
    assert set(call(chain).edges.kind) == {"---"}


def test_a_long_linear_chain_has_no_arrow():
    for seed in range(3):
        data, _ = ck.simulate("linear", graph=list(pairwise("abcdefghijkl")), rng=seed)
        assert set(ck.discover(data).edges.kind) == {"---"}


def test_an_arrow_beside_a_firm_path_follows_it():
    a, b, c = np.random.default_rng(0).normal(size=(3, 500))
    families = Families(AnswerScore(as_table(np.c_[a, a + b, 2 * a + b + c])), Knowledge.none(3), 3)
    dag = np.triu(np.ones((3, 3), bool), 1)
    families.total(dag)
    assert judge_arrows(families, Champion(dag, {(0, 1): [], (1, 2): []})).decided_by[0, 2] == "path"
    assert judge_arrows(families, Champion(dag, {(0, 1): []})).decided_by[0, 2] == ""


def test_a_parent_that_acts_only_with_another_leaves_no_wrong_arrow():
    """Here b follows a and y just as y follows a and b."""
    for seed in range(8):
        a, b, noise, *others = np.random.default_rng(seed).normal(size=(8, 1000))
        found = ck.discover(
            {"a": a > 0, "b": b, "y": np.sign(a) * b + noise / 2, **dict(zip("cdefg", others, strict=True))}
        )
        assert "b" not in set(found.edges.query("kind == '-->'").target)
        assert found.marks[:3, :3].any(axis=0).all()


def test_the_standard_error_is_vuongs_on_the_observed_rows():
    x, noise = np.random.default_rng(0).normal(size=(2, 2000))
    y = np.where(np.arange(2000) < 200, np.nan, x + noise)
    (lead,) = AnswerScore(as_table(np.c_[x, y])).compare([Contest(((1, (0,)),), ((1, ()),), False)])
    lags = np.log(2) + (y**2 / 2 - noise**2)[200:]
    assert lead.rows == 1800
    assert (lead.deviance, lead.error) == pytest.approx((lags.sum(), lags.std() * 1800**0.5), rel=0.06)


@pytest.mark.parametrize(
    ("lead", "equivalent", "neighbours", "expected"),
    [
        (Lead(100, 100, 30, 1000), True, 0, True),
        (Lead(100, 100, 50, 1000), True, 0, False),  # within the rows' disagreement
        (Lead(100, 100, 20, 50_000), True, 0, False),  # a slight misfit on a long table
        (Lead(100, 3, 5, 100), True, 0, False),  # the penalty alone
        (Lead(10, 0, 2, 1000), False, 1, True),  # a needless edge
        (Lead(10, 0, 2, 1000), False, 8, False),  # the same amid many paths
        (Lead(100, 100, 20, 50_000), False, 1, True),  # a weak collider on a long table
        (Lead(100, 100, 45, 50_000), False, 1, False),  # two wrong models
    ],
)
def test_what_beats_a_rival(lead, equivalent, neighbours, expected):
    assert beats(lead, equivalent, neighbours) == expected
