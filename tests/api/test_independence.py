import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency

import causallearn_kernels as ck

RNG = np.random.default_rng(0)
Z, A, B, W = RNG.normal(size=(4, 400))
X, Y = np.sin(Z) + A, Z**2 + B + 0.1 * A
VALID = [
    {},
    {"null": "permutation", "permutations": 39},
    {"estimator": "gram", "permutations": 39},
]


@pytest.mark.parametrize("options", VALID)
def test_every_valid_combination_tells_a_chain_from_a_direct_effect(options):
    assert ck.hsic(Z + A, Z + B, **options).pvalue < 0.05
    assert ck.hscic(Z + A, Z + B, Z, **options).pvalue > 0.05
    assert ck.hscic(Z + A, Z + B + A, Z, **options).pvalue < 0.05


def test_gram_has_no_moments_given_z():
    with pytest.raises(ValueError, match=r"no moment-matched null.*null='permutation'"):
        ck.hscic(X, Y, Z, estimator="gram", null="moments")


def test_a_linear_dependence_has_the_pvalue_of_its_correlation():
    """Two binary columns have one product, so the test is the chi-square test."""
    x, y = A > 0, 0.2 * A + B > 0
    assert ck.hsic(x, y).pvalue == pytest.approx(chi2_contingency(pd.crosstab(x, y), correction=False).pvalue, rel=0.1)


@pytest.mark.parametrize("options", [{"kernel": "laplacian"}, {"width": 3}, {"regularisation": 0.1}])
@pytest.mark.parametrize("estimator", ["residual", "gram"])
def test_options_take_effect(estimator, options):
    plain = {"estimator": estimator, "permutations": 1}
    assert ck.hscic(X, Y, Z, **plain, **options).statistic != pytest.approx(ck.hscic(X, Y, Z, **plain).statistic)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kernal": "gaussian"}, "kernel, "),
        ({"kernel": "rbf"}, "'gaussian'"),
        ({"null": "bootstrap"}, "'permutation'"),
        ({"width": 0}, "above 0"),
        ({"permutations": 0.5}, "whole number"),
        ({"regularisation": 1e-9}, "at least"),
    ],
)
@pytest.mark.parametrize("test", [ck.hsic, ck.hscic])
def test_bad_options_are_named(test, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        test(X, Y, **options)


@given(st.sampled_from([1e-9, 1e9, 3.0]), st.sampled_from([0.0, 1e4]), st.sampled_from([np.exp, np.positive]))
def test_units_do_not_matter(scale, offset, shape):
    z = np.column_stack([shape(Z), np.maximum(W - 0.5, 0)])
    expected = ck.hscic(X, Y, z).pvalue
    assert ck.hscic(scale * (X + offset), Y + 1e9, scale * (z + offset)).pvalue == pytest.approx(expected, rel=0.02)


def test_order_of_variables_and_columns_does_not_matter():
    assert ck.hscic(X, Y, np.c_[Z, W]) == ck.hscic(Y, X, np.c_[W, Z])


@pytest.mark.parametrize("convert", [list, pd.Series, np.float32, lambda v: v.astype(int), lambda v: v[:, None]])
def test_containers_do_not_matter(convert):
    x, y, z = np.round(100 * np.array([X, Y, Z]))
    assert ck.hscic(convert(x), convert(y), convert(z)) == ck.hscic(x, y, z)


def test_labels_of_a_nominal_column_do_not_matter():
    codes = np.digitize(Z, [-1, 0, 0.5])
    first, second = (np.array(list(labels))[codes] for labels in ("abcd", "zbya"))
    assert ck.hscic(first, Y, W).pvalue == ck.hscic(second, Y, W).pvalue


@pytest.mark.parametrize("options", VALID)
def test_incomplete_rows_are_dropped_and_counted(options):
    x, z = pd.Series(X, dtype="Float64").mask(W > 1), [None if w < -1 else z for z, w in zip(Z, W, strict=True)]
    kept = np.abs(W) <= 1
    found = ck.hscic(x, Y, z, **options)
    assert found == ck.hscic(X[kept], Y[kept], Z[kept], **options)
    assert found.n == kept.sum()


def test_hundreds_of_levels_work_as_z_and_as_x():
    rng = np.random.default_rng(1)
    codes = rng.integers(300, size=3000)
    x, y = rng.normal(size=300)[codes] + rng.normal(size=(2, 3000))
    labels = pd.Series(codes).map("clinic {}".format)
    assert ck.hscic(x, y, labels).pvalue > 0.05
    assert ck.hsic(labels, y).pvalue < 1e-6


RATINGS = RNG.integers(1, 6, size=(400, 4))


@pytest.mark.parametrize(
    ("x", "z"),
    [
        (np.ones(400), Z),
        (Z + W, np.c_[Z, W]),
        (np.float32(Z + W), np.float32(np.c_[Z, W])),
        (RATINGS.sum(axis=1), RATINGS),
        (np.exp(Z - 2 * W), np.exp(np.c_[Z, W])),
        (np.log(Z + 9), np.c_[Z, W]),
        (np.digitize(Z, [-1, 0, 1]), Z),
        ((RATINGS[:, 0] > 3) ^ (RATINGS[:, 1] > 2), RATINGS[:, :2]),
    ],
    ids=["constant", "sum", "float32 sum", "scale total", "ratio", "log", "age group", "lookup"],
)
def test_a_determined_variable_gives_one(x, z):
    with pytest.warns(UserWarning, match="'x' is (constant|determined)"):
        assert ck.hscic(x, Y, z).pvalue == 1


def test_tiny_noise_is_not_taken_for_determinism():
    start = 1e4 * Z
    assert ck.hscic(start + A, A + B, start).pvalue < 1e-6
    assert ck.hscic(start + A, start + B, start).pvalue > 0.05


def test_too_little_or_too_much_data_is_refused():
    with pytest.raises(ValueError, match="5 complete rows"):
        ck.hscic(X[:5], Y[:5], Z[:5])
    with pytest.raises(ValueError, match=r"5,000 rows.*estimator='residual'"):
        ck.hscic(*RNG.normal(size=(3, 5001)), estimator="gram")
    with pytest.raises(ValueError, match=r"2,000,000 rows.*sample"):
        ck.hsic(*RNG.random(size=(2, 2_000_001)))
    with pytest.raises(ValueError, match="200 columns"):
        ck.hscic(X, Y, RNG.normal(size=(400, 199)))


def test_permutations_are_reproducible_and_leave_the_global_state_alone():
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    first, again, other = (ck.hsic(X, B, null="permutation", permutations=199, rng=rng) for rng in (0, 0, 5))
    assert first == again != other
    assert (np.random.get_state()[1] == before).all()  # noqa: NPY002
