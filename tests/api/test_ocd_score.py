"""The OCD score against statsmodels and R, on the 1996 American National Election Study."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.datasets import anes96
from statsmodels.miscmodels.ordinal_model import OrderedModel

import causallearn_kernels as ck

DATA = anes96.load_pandas().data[["PID", "selfLR", "ClinLR", "DoleLR", "educ", "income", "vote"]].astype(int)
FAMILIES = [("PID", ["selfLR"]), ("PID", ["selfLR", "educ", "ClinLR"]), ("educ", ["income", "vote"])]

# R 4.2.2 and MASS 7.3-58.2, with every column a factor:
#   BIC(MASS::polr(PID ~ selfLR, d, method = "probit", control = list(reltol = 1e-14, maxit = 1000)))
# polr puts its outer cutpoints at -100 and 100, which drops a part of Cauchy's tails; statsmodels checks that link.
POLR = {
    "probit": [3143.1050, 3077.5576, 3279.5453],
    "logit": [3121.5215, 3068.9019, 3289.0709],
    "cloglog": [3127.4294, 3125.3033, 3305.8167],
    "loglog": [3258.3154, 3125.1189, 3286.3079],
}
#   BIC(glm(vote ~ DoleLR + educ, binomial("probit"), d)). glm models the upper level, so its cloglog is our loglog.
GLM = {"probit": 1245.1251, "logit": 1244.8680, "loglog": 1244.7120, "cauchit": 1243.7294}
NOISE = {
    "probit": "probit",
    "logit": "logit",
    "cloglog": stats.gumbel_l,
    "loglog": stats.gumbel_r,
    "cauchit": stats.cauchy,
}


@pytest.mark.parametrize("link", POLR)
def test_bic_is_that_of_polr(link):
    score = ck.OCDScore(DATA, link, types="ordinal")
    assert [score.bic(*family) for family in FAMILIES] == pytest.approx(POLR[link], abs=0.001)


@pytest.mark.parametrize("link", GLM)
def test_bic_of_a_binary_child_is_that_of_glm(link):
    assert ck.OCDScore(DATA, link).bic("vote", ["DoleLR", "educ"]) == pytest.approx(GLM[link], abs=0.001)


@pytest.mark.parametrize("link", NOISE)
def test_the_fit_is_that_of_statsmodels(link):
    dummies = pd.get_dummies(DATA[["selfLR", "vote"]].astype("category"), drop_first=True, dtype=float)
    theirs = OrderedModel(DATA.PID, dummies, distr=NOISE[link]).fit(method="bfgs", maxiter=500, disp=False)
    score = ck.OCDScore(DATA, link)
    ours = score.fit("PID", ["vote", "selfLR"])
    assert score.bic("PID", ["selfLR", "vote"]) == pytest.approx(theirs.bic, abs=0.01)
    assert (ours.bic, ours.log_likelihood) == pytest.approx((theirs.bic, theirs.llf), abs=0.01)
    assert ours.parameters == len(theirs.params)
    assert ours.effects["selfLR"].to_numpy()[1:] == pytest.approx(theirs.params.to_numpy()[:6], abs=0.02)
    assert ours.cutpoints == pytest.approx(theirs.model.transform_threshold_params(theirs.params)[1:-1], abs=0.02)
    assert ours.predict(DATA).to_numpy() == pytest.approx(theirs.predict(), abs=0.002)


def test_a_root_is_multinomial():
    counts, score = DATA.educ.value_counts().sort_index(), ck.OCDScore(DATA)
    assert score.bic("educ") == pytest.approx(-2 * counts @ np.log(counts / 944) + 6 * np.log(944))
    assert score.fit("educ").predict(DATA[:1]).iloc[0].tolist() == pytest.approx((counts / 944).tolist())


def test_aic_and_the_multiplier_change_only_the_charge():
    deviance = POLR["probit"][0] - 12 * np.log(944)
    assert ck.OCDScore(DATA, criterion="aic").bic(0, [1]) == pytest.approx(deviance + 24, abs=0.001)
    assert ck.OCDScore(DATA, penalty=2).bic(0, 1) == pytest.approx(deviance + 24 * np.log(944), abs=0.001)


def test_only_the_observed_order_matters():
    words = dict(enumerate("gfedcba", 1))
    unused = pd.Categorical(DATA.selfLR.map(words), [*"gfe", "never", *"dcba"], ordered=True)
    for data, levels in [
        (DATA.assign(selfLR=DATA.selfLR**3 * 10), None),
        (DATA.assign(selfLR=unused), None),
        (DATA.assign(selfLR=DATA.selfLR.map(words)), list("gfedcba")),
    ]:
        assert ck.OCDScore(data, levels=levels).bic("selfLR", "PID") == ck.OCDScore(DATA).bic("selfLR", "PID")


def test_predictions_take_raw_values_of_columns_that_were_cut():
    fit = ck.OCDScore(DATA, bins=3).fit("vote", ["income", "selfLR"])
    chances = fit.predict(DATA).to_numpy()[range(944), DATA.vote]
    assert np.log(chances).sum() == pytest.approx(fit.log_likelihood)
    assert fit.predict({"income": [np.nan], "selfLR": [1]}).isna().all(axis=None)
    with pytest.raises(ValueError, match="no effect for 'selfLR'"):
        fit.predict({"income": [3], "selfLR": [99]})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ck.OCDScore(DATA, "normal"), "'probit', 'logit'"),
        (lambda: ck.OCDScore(DATA, penalty=0), "above 0"),
        (lambda: ck.OCDScore(DATA, lnk="logit"), "lnk.*link"),
        (lambda: ck.OCDScore(DATA).bic("PID", ["PID"]), "must all differ"),
        (lambda: ck.OCDScore(DATA).bic("pid"), "'PID'"),
        (lambda: ck.OCDScore({"a": ["low", "mid", "high"] * 9}), "levels="),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
