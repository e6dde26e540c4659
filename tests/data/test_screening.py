import tracemalloc

import numpy as np
import pandas as pd
import pytest

import causallearn_kernels as ck
from causallearn_kernels.data import table
from causallearn_kernels.data.screening import search_table

pytestmark = pytest.mark.filterwarnings("error")

ROWS = 1000
RNG = np.random.default_rng(0)
SHARED, NOISE = RNG.normal(size=(ROWS, 1)), RNG.normal(size=(ROWS, 6))
REGION = pd.Series(RNG.choice(["north", "south", "east", "west"], ROWS), name="region")
REPEAT_BY_NATURE = {
    "discrete": RNG.integers(3, size=(ROWS, 3)),
    "zeros": np.maximum(SHARED + 0.3 * NOISE, 0),
    "rounded": np.round(5 * SHARED + 0.5 * NOISE),
    "counts": RNG.poisson(np.exp(1.5 * SHARED), size=(ROWS, 6)),
    "pupils in schools": np.column_stack([NOISE[RNG.integers(50, size=ROWS)], SHARED > 0.5]),
    "age and answers": np.column_stack([RNG.integers(18, 60, ROWS), SHARED + 0.5 * NOISE > 0]),
}


@pytest.mark.parametrize("name", REPEAT_BY_NATURE)
def test_rows_that_repeat_by_nature_stay(name):
    assert len(np.unique(REPEAT_BY_NATURE[name], axis=0)) < 0.9 * ROWS
    assert search_table(REPEAT_BY_NATURE[name]).rows == ROWS


@pytest.mark.parametrize("data", [NOISE, NOISE[:, :2].round(3), np.where(NOISE > 1, np.nan, NOISE)])
@pytest.mark.parametrize("again", [np.arange(2 * ROWS) % ROWS, np.arange(100)], ids=["thrice", "some"])
def test_rows_from_a_bad_join_count_once(data, again):
    with pytest.warns(UserWarning, match=f"{len(again):,} of the"):
        np.testing.assert_array_equal(search_table(np.vstack([data, data[again]])).values, data)


def test_a_bad_join_leaves_a_mass_of_zeros_its_share():
    with pytest.warns(UserWarning, match="bad join") as caught:
        assert search_table(np.repeat(REPEAT_BY_NATURE["zeros"], 3, axis=0)).rows == pytest.approx(ROWS, abs=10)
    assert caught[0].filename == __file__


@pytest.mark.parametrize("options", [{}, {"drop_first": True}, {"dtype": float}, {"prefix": "", "prefix_sep": ""}])
def test_dummies_are_refused_as_a_group(options):
    data = pd.get_dummies(REGION.to_frame().assign(x=NOISE[:, 0], flag=NOISE[:, 1] > 0), **options)
    with pytest.raises(ValueError, match=r"\[[^x]*north', '\w*south', '\w*west'\].*one column"):
        search_table(data)


def test_two_flags_that_exclude_each_other_get_a_warning_only():
    with pytest.warns(UserWarning, match=r"\['male', 'pregnant'\]"):
        search_table({"male": NOISE[:, 0] > 0, "pregnant": NOISE[:, 0] < -1})


def test_rare_flags_and_flags_of_different_forms_pass():
    rare = {f"symptom_{k}": np.arange(ROWS) // 12 == k for k in range(8)}
    forms = {f"form_{k}": np.where(np.arange(ROWS) % 3 == k, NOISE[:, k] > 0, np.nan) for k in range(3)}
    assert search_table(rare).width + search_table(forms | {"x": NOISE[:, 4]}).width == 12


def test_series_are_never_paired_against_their_indexes():
    x, y = pd.Series(NOISE[:, 0]).drop(3), pd.Series(NOISE[:, 0] + NOISE[:, 1]).drop(990)
    with pytest.raises(ValueError, match="Align"):
        ck.hsic(x, y)
    with pytest.raises(ValueError, match="Align"):
        ck.ocd_pair(x, y)
    assert ck.pc({"x": x, "y": y}).edges["pvalue"][0] == ck.pc({"x": x, "y": y[::-1]}).edges["pvalue"][0] < 1e-10


@pytest.mark.parametrize(("values", "copies"), [(NOISE, 0), (NOISE.round(), 1), (np.float32(NOISE), 1)])
@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame])
def test_a_large_table_is_copied_at_most_once(values, copies, container, monkeypatch):
    monkeypatch.setattr(table, "LARGE_CELLS", 1000)
    data = container(np.tile(values, (20, 10)))
    tracemalloc.start()
    read = table.as_table(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (copies + 0.25) * read.values.nbytes
    np.testing.assert_array_equal(data, np.tile(values, (20, 10)))
