"""Tables from other libraries and from other programs' files."""

from unicodedata import normalize

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest

import causallearn_kernels as ck
from causallearn_kernels.data.table import as_table

SCALE = ["never", "sometimes", "often"]
REGIONS = ["south", "north", "east"]
RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "height": RNG.normal(size=90),
        "count": pd.array(RNG.integers(4, size=90), dtype="Int64"),
        "smokes": pd.array(RNG.random(90) < 0.5, dtype="boolean"),
        "town": RNG.choice(["Bern", "Genf"], 90),
        "region": pd.Categorical(RNG.choice(REGIONS, 90)),
        "answer": pd.Categorical(RNG.choice(SCALE, 90), SCALE, ordered=True),
    }
).mask(RNG.random((90, 6)) < 0.1)


def through_parquet(frame, folder):
    frame.to_parquet(folder / "table.parquet")
    return pd.read_parquet(folder / "table.parquet", dtype_backend="pyarrow")


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame, _: pl.from_pandas(frame).cast({"answer": pl.String}).cast({"answer": pl.Enum(SCALE)}),
        lambda frame, _: pa.Table.from_pandas(frame),
        through_parquet,
    ],
    ids=["polars", "pyarrow", "parquet"],
)
def test_other_tables_are_read_like_a_dataframe(convert, tmp_path):
    read, expected = as_table(convert(FRAME, tmp_path)), as_table(FRAME)
    assert (read.labels, read.kinds, read.levels) == (expected.labels, expected.kinds, expected.levels)
    np.testing.assert_array_equal(read.values, expected.values)


def test_columns_of_other_libraries_go_into_a_test():
    x, y = pl.Series("x", FRAME["height"]), pa.chunked_array([pa.array(FRAME["count"])])
    assert ck.hsic(x, y).pvalue == ck.hsic(FRAME["height"], FRAME["count"]).pvalue


def test_a_lazy_table_is_refused_with_the_fix():
    with pytest.raises(TypeError, match=r"LazyFrame.*collect"):
        ck.pc(pl.from_pandas(FRAME).lazy())


@pytest.mark.parametrize(
    ("write", "read"), [(pyreadstat.write_sav, pd.read_spss), (pyreadstat.write_dta, pd.read_stata)]
)
def test_the_recipe_for_spss_and_stata(write, read, tmp_path):
    codes = pd.DataFrame({"answer": np.arange(90) % 3 + 1, "region": np.arange(90) // 30 + 1})
    labels = {"answer": dict(enumerate(SCALE, 1)), "region": dict(enumerate(REGIONS, 1))}
    write(codes, str(tmp_path / "survey"), variable_value_labels=labels)
    table = as_table(read(tmp_path / "survey", convert_categoricals=False), types={"region": "nominal"})
    assert table.kinds == ("ordinal", "nominal")
    np.testing.assert_array_equal(table.values, codes - 1)


def test_no_message_offers_the_alphabet_as_an_order():
    for options in ({}, {"types": "ordinal"}):
        with pytest.raises(ValueError, match=r"levels=\{'answer': \[lowest, \.\.\., highest\]\}"):
            ck.ocd({"answer": SCALE * 10, "x": [0, 1] * 15}, **options)


def test_unicode_forms():
    split = normalize("NFD", "Zürich")
    assert as_table({"town": ["Zürich", split, "Bern"] * 5}).levels == (("Bern", "Zürich"),)
    assert as_table({split: [split, "Bern"] * 5}, levels={"Zürich": ["Zürich", "Bern"]}).values[0, 0] == 0
    with pytest.raises(ValueError, match=r"Unicode form.*uff21"):
        as_table({"grade": ["A", "\uff21", "B"] * 5})
