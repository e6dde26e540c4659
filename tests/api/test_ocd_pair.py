import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import causallearn_kernels as ck


def monotone_pair(cause_levels, effect_levels, rng):
    x = rng.integers(cause_levels, size=1000)
    latent = rng.uniform(0.5, 1.2) * x / x.std() + rng.normal(size=1000)
    return x, pd.qcut(latent, effect_levels, labels=False)


def test_evidence_is_the_difference_in_bic_and_changes_sign_with_the_order():
    x, y = monotone_pair(5, 3, np.random.default_rng(0))
    score, found = ck.OCDScore({"x": x, "y": y}), ck.ocd_pair(x, y)
    assert found.evidence == pytest.approx(score.bic("y") + score.bic("x", "y") - score.bic("x") - score.bic("y", "x"))
    assert ck.ocd_pair(y, x).evidence == pytest.approx(-found.evidence)


@pytest.mark.parametrize("levels", [(5, 2), (7, 3), (5, 4), (5, 5)])
def test_monotone_effects_rarely_get_the_wrong_arrow(levels):
    rng = np.random.default_rng(0)
    assert sum(ck.ocd_pair(*monotone_pair(*levels, rng)).direction == "<--" for _ in range(100)) <= 5


def test_pairs_from_the_model_get_the_right_arrow():
    tables = (ck.simulate("ordinal", graph=["xy"], rng=seed)[0] for seed in range(200))
    assert sum(ck.ocd_pair(data.x, data.y).direction == "-->" for data in tables) >= 170


def test_a_gaussian_pair_has_no_direction_however_it_is_cut():
    tables = [ck.simulate("linear", graph=["xy"], rows=5000, rng=seed)[0] for seed in range(20)]
    assert sum(ck.ocd_pair(data.x, data.y).direction != "---" for data in tables) <= 1
    assert sum(ck.ocd(data, bins=10).edges.kind[0] != "---" for data in tables) <= 1


def test_several_bins_are_averaged_and_the_default_is_the_papers():
    x, noise = np.random.default_rng(0).normal(size=(2, 600))
    found = ck.ocd_pair(x**2 + noise, x)
    each = [ck.ocd_pair(x**2 + noise, x, bins=bins).evidence for bins in range(10, 21)]
    assert found.evidence == pytest.approx(np.mean(each))
    assert found.direction == "<--"


def test_independent_and_constant_pairs_are_undecided():
    rng = np.random.default_rng(0)
    assert {ck.ocd_pair(*rng.integers(9, size=(2, 200))).direction for _ in range(40)} == {"---"}
    with pytest.warns(UserWarning, match="constant"):
        assert ck.ocd_pair([1] * 30, [1, 2, 3] * 10).direction == "---"


@pytest.mark.parametrize(("y", "bins", "message"), [(np.eye(30, 2), None, "one column"), (range(30), [], "empty")])
def test_mistakes_are_named(y, bins, message):
    with pytest.raises(ValueError, match=message):
        ck.ocd_pair(range(30), y, bins=bins)


@pytest.mark.skipif("CK_DATA" not in os.environ, reason="needs the Tübingen pairs")
def test_tuebingen_pairs_are_right_as_often_as_in_the_paper():
    folder = Path(os.environ["CK_DATA"]) / "tuebingen"
    meta = pd.read_csv(folder / "meta.csv").query("in_ocd_99 == 1")
    pairs = ((pd.read_csv(folder / "pairs" / f"{row.pair}.csv"), row) for row in meta.itertuples())
    assert np.mean([ck.ocd_pair(d[r.cause], d[r.effect], bins=range(10, 21)).evidence > 0 for d, r in pairs]) >= 0.73
