import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from causallearn_kernels.data.discretisation import complete_rows, discretise
from causallearn_kernels.data.table import as_table

RNG = np.random.default_rng(0)
SMOOTH = RNG.lognormal(size=853)


def cut(values, bins=None, **options):
    return discretise(as_table({"x": values}, **options), bins)


@pytest.mark.parametrize("bins", [2, 3, 5, 20])
def test_cuts_are_numpys_quantiles_with_ties_below(bins):
    values = SMOOTH.round(2)
    found, quantiles = cut(values, bins), np.quantile(values, np.arange(1, bins) / bins).round(9)
    assert found.cuts["x"] == pytest.approx(quantiles)
    assert (found.codes[0] == (values[:, None] > quantiles).sum(axis=1)).all()


def test_the_default_cuts_only_continuous_columns():
    found = discretise(as_table({"x": SMOOTH, "item": RNG.integers(11, size=853)}), None)
    assert [len(labels) for labels in found.labels] == [5, 11]
    assert list(found.cuts) == ["x"]


def test_bins_cuts_only_columns_with_more_values():
    found = discretise(as_table({"few": [10, 20, 50] * 20, "many": [1, 2, 3, 4, 5, 6] * 10}), 3)
    assert found.labels == ((10, 20, 50), ((1, 2), (3, 4), (5, 6)))
    assert found.cuts["many"].tolist() == [2, 4]


@pytest.mark.parametrize("others", [SMOOTH, -SMOOTH, np.log(SMOOTH)], ids=["lowest", "highest", "inside"])
@pytest.mark.parametrize("share", [0.21, 0.9])
def test_a_mass_at_zero_keeps_its_own_level(others, share):
    values = np.where(np.arange(853) < share * 853, 0, others)
    codes = cut(values).codes[0]
    assert ((codes == codes[0]) == (values == 0)).all()
    assert codes.max() == 4


@given(st.lists(st.floats(-1e308, 1e308) | st.sampled_from([0.0, 1.0]), min_size=10, max_size=60), st.integers(2, 9))
def test_levels_are_ordered_and_used_and_never_split_ties(values, bins):
    found = cut(values, bins, types="continuous")
    steps = np.diff(found.codes[0][np.argsort(values)].astype(int))
    ordered = np.sort(values)
    assert set(steps) <= {0, 1}
    assert not steps[ordered[1:] == ordered[:-1]].any()
    assert (np.searchsorted(found.cuts["x"], values) == found.codes[0]).all()
    assert steps.any() == (len(set(values)) > 1)


@pytest.mark.parametrize("change", [lambda x: 1e-9 * x, lambda x: x + 1e9])
def test_units_do_not_matter(change):
    assert (cut(change(SMOOTH), 3).codes == cut(SMOOTH, 3).codes).all()


def test_a_subsample_is_cut_where_the_whole_is():
    table, rows = as_table({"x": SMOOTH}), np.flatnonzero(np.median(SMOOTH) < SMOOTH)
    whole, part = discretise(table, None), discretise(table.sample(rows), None)
    assert (part.cuts["x"] == whole.cuts["x"]).all()
    assert (part.codes[0] + 2 == whole.codes[0, rows]).all()


def test_incomplete_rows_go_with_a_warning_and_too_few_are_an_error():
    data = pd.DataFrame({"a": SMOOTH[:30], "b": SMOOTH[30:60]})
    with pytest.warns(UserWarning, match=r"4 of 30 rows.*'b' \(4\)"):
        assert complete_rows(as_table(data.assign(b=data.b[4:]))).rows == 26
    with pytest.raises(ValueError, match=r"has 5\..*'b' \(25\)"):
        complete_rows(as_table(data.assign(b=data.b[25:])))


def test_too_many_levels_are_refused():
    with pytest.raises(ValueError, match=r"'x' has 853 levels.*bins="):
        cut(SMOOTH, types="ordinal")
    with pytest.raises(ValueError, match="at most 100"):
        cut(SMOOTH, 101)
