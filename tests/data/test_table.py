import numpy as np
import pandas as pd
import pytest

from causallearn_kernels.data.screening import copied_columns, search_table
from causallearn_kernels.data.table import as_table, as_variables

ROWS = 60
NOISE = np.random.default_rng(0).normal(size=(ROWS, 3))
SCALE = ["never", "sometimes", "often"]


def cycle(*values):
    return [values[k % len(values)] for k in range(ROWS)]


def test_kinds_and_codes_of_a_mixed_frame():
    frame = pd.DataFrame(
        {
            "height": NOISE[:, 0],
            "count": pd.array(cycle(10, 50, 20, None), dtype="Int64"),
            "smokes": pd.array(cycle(True, False, None), dtype="boolean"),
            "region": cycle("south", "north", " ", None),
            "answer": pd.Categorical(cycle("often", "never"), SCALE, ordered=True),
            "boxed": pd.Series(cycle(1.5, pd.NA, 2), dtype=object),
        }
    )
    before = frame.copy()
    table = as_table(frame)
    assert table.kinds == ("continuous", "ordinal", "ordinal", "nominal", "ordinal", "ordinal")
    assert table.levels == ((), (10, 20, 50), (False, True), ("north", "south"), ("never", "often"), (1.5, 2))
    nan = np.nan
    expected = [[0, 1, 1, 1, 0], [2, 0, 0, 0, nan], [1, nan, nan, 1, 1], [nan, 1, nan, 0, 0]]
    np.testing.assert_array_equal(table.values[:4, 1:], expected)
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("convert", [np.ndarray.tolist, np.asfortranarray, np.float32, pd.DataFrame])
def test_containers_give_the_same_values(convert):
    data = np.round(64 * NOISE)
    np.testing.assert_array_equal(as_table(convert(data)).values, data)


def test_levels_and_types_override_inference():
    frame = pd.DataFrame({"answer": cycle("often", "never", "sometimes"), "code": cycle(3, 1)})
    table = as_table(frame, levels=SCALE, types={"code": "nominal"})
    assert table.kinds == ("ordinal", "nominal")
    assert table.values[:3, 0].tolist() == [2, 0, 1]


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (cycle(1.0, np.inf), "infinity"),
        (cycle(None), "missing"),
        (pd.date_range("2020-01-01", periods=ROWS), "date"),
        (cycle([1], [2]), r"\[1\]"),
        (cycle("3,5", "4,1"), "'3,5'"),
        (cycle("11", " 12"), "' 12'"),
        (cycle(1, 2, 3, "*"), r"'\*'"),
        (cycle("Yes", "yes ", "no"), "'yes '"),
        ([f"id{k}" for k in range(ROWS)], "identifier"),
    ],
)
def test_bad_columns_are_refused_by_name(column, message):
    with pytest.raises((ValueError, TypeError), match=f"'culprit'.*{message}"):
        as_table(pd.DataFrame({"fine": NOISE[:, 0], "culprit": column}))


def test_mismatched_lengths_and_unknown_names_are_refused():
    with pytest.raises(ValueError, match="x has 60, y has 59"):
        as_variables(x=NOISE[:, 0], y=NOISE[1:, 1])
    with pytest.raises(ValueError, match=r"'X9'.*\['X1', 'X2', 'X3'\]"):
        as_table(NOISE, types={"X9": "nominal"})


def test_canonical_order_ignores_column_order_row_order_and_units():
    order = as_table(NOISE).canonical_order()
    assert as_table(NOISE[::-1, ::-1] * 1e-9 + 1e-7).canonical_order() == [2 - k for k in order]


def test_copies_are_found_under_rescaling_and_relabelling():
    frame = pd.DataFrame({"a": NOISE[:, 0], "b": 5 - 2 * NOISE[:, 0], "c": np.exp(NOISE[:, 0])})
    frame = frame.assign(d=cycle("x", "y", "z"), e=cycle(2, 0, 1), f=cycle(0, 1))
    assert copied_columns(as_table(frame)) == [(0, 1), (3, 4)]
    with pytest.raises(ValueError, match="'b' is a copy of 'a'"):
        search_table(frame)
