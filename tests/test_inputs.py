"""Inputs that users bring, against every search."""

import io
import pickle
import warnings
from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pytest

import causallearn_kernels as ck
from causallearn_kernels.graph.marks import ARROW

ROWS = 400
TRUE_PAIRS = {"ac", "bc", "cd"}
SCALE = ["never", "rarely", "sometimes", "often", "always"]


def stability(data, **options):
    return ck.stability(ck.pc, data, resamples=3, fraction=0.8, **options)


@pytest.fixture(params=["pc", "fci", "kcl", "ocd", "discover", "stability"])
def search(request):
    return stability if request.param == "stability" else getattr(ck, request.param)


@pytest.fixture(params=["pc", "fci", "kcl"])
def kernel_search(request):
    return getattr(ck, request.param)


@pytest.fixture(params=["pc", "fci", "kcl", "discover"])
def mixed_search(request):
    return getattr(ck, request.param)


def table(seed=0, rows=ROWS):
    """a --> c <-- b and c --> d."""
    a, b, *noise = np.random.default_rng(seed).normal(size=(4, rows))
    c = a + b + 0.8 * noise[0]
    return pd.DataFrame({"a": a, "b": b, "c": c, "d": c + 1.5 * noise[1]})


def likert(seed=0):
    return table(seed).apply(lambda column: pd.qcut(column, 5, labels=False))


@cache
def plain(search, make=table):
    return search(make())


def pairs(found):
    return {"".join(sorted([edge.source, edge.target])) for edge in found.edges.itertuples()}


def assert_same(found, expected):
    np.testing.assert_array_equal(found.marks, expected.marks)
    for column in expected.edges.select_dtypes(float):
        np.testing.assert_allclose(found.edges[column], expected.edges[column], rtol=0.02, atol=1e-6)


def with_warnings(search, data, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return search(data, **options), [str(warning.message) for warning in caught]


def test_the_plain_table_gives_the_true_skeleton_in_silence(search, capsys):
    found, warned = with_warnings(search, table())
    assert pairs(found) == TRUE_PAIRS
    assert warned == []
    assert capsys.readouterr().out == ""
    assert_same(pickle.loads(pickle.dumps(found)), found)


def test_mixed_columns_keep_their_names_and_show_their_types(search):
    base = table()
    data = pd.DataFrame(
        {
            "a": np.where(base.a > 0, "yes", "no"),
            "b": (base.b > 0).astype("boolean"),
            "c": base.c.astype("Float64"),
            "d": pd.qcut(base.d, 5, labels=SCALE),
            "count": pd.array(np.random.default_rng(1).poisson(2, ROWS), dtype="Int64"),
        }
    )
    before = data.copy()
    found = search(data)
    assert found.types == {"a": "nominal", "b": "ordinal", "c": "continuous", "d": "ordinal", "count": "ordinal"}
    assert pairs(found) >= TRUE_PAIRS
    assert search(data, types={"count": "continuous"}).types["count"] == "continuous"
    pd.testing.assert_frame_equal(data, before)


def read_only(values):
    values = values.astype(float)
    values.flags.writeable = False
    return values


@pytest.mark.parametrize(
    "convert", [np.ndarray.tolist, np.int16, np.float32, np.asfortranarray, read_only, pd.DataFrame]
)
def test_containers_give_the_same_result(search, convert):
    assert_same(search(convert(likert().to_numpy())), plain(search, likert))


def test_units_do_not_matter(search):
    assert_same(search(table() * [1e-9, 1, 1e9, 1] + [0, 1e9, 0, 0]), plain(search))


def test_only_the_order_of_observed_levels_matters(search):
    data = likert()
    data["a"] = data["a"].map({0: 10, 1: 20, 2: 50, 3: 51, 4: 900})
    data["b"] = pd.Categorical(data["b"], categories=range(-1, 7), ordered=True)
    data["c"] = np.array(SCALE)[data["c"]]
    assert_same(search(data, levels={"c": [*SCALE, "unused"]}), plain(search, likert))


def test_column_order_and_repetition_change_nothing(search):
    state = pickle.dumps(np.random.get_state())  # noqa: NPY002
    assert_same(search(table()), plain(search))
    order = [2, 0, 3, 1]
    assert (search(table().to_numpy()[:, order]).marks == plain(search).marks[order][:, order]).all()
    assert pickle.dumps(np.random.get_state()) == state  # noqa: NPY002


def test_sorted_rows(search):
    assert pairs(search(table(rows=2500).sort_values("c"))) >= TRUE_PAIRS
    assert pairs(search(table().sort_values("c"))) == TRUE_PAIRS


def with_outlier(z, rng):
    return np.where(np.arange(ROWS) == 7, 9999, z), z


def log_normal(z, rng):
    return np.exp(1.5 * z), z


def mostly_zero(z, rng):
    return np.maximum(z - 0.7, 0), 3 * np.maximum(z - 0.7, 0)


def twelve_codes(z, rng):
    codes = rng.integers(12, size=ROWS)
    return codes, rng.normal(size=12)[codes]


@pytest.mark.parametrize("common_cause", [with_outlier, log_normal, mostly_zero, twelve_codes])
def test_an_awkward_common_cause_still_separates_its_effects(mixed_search, common_cause):
    false_edges = 0
    for rng in map(np.random.default_rng, range(12)):
        z, effect = common_cause(rng.normal(size=ROWS), rng)
        x, y = effect + rng.normal(size=(2, ROWS))
        false_edges += mixed_search(np.column_stack([x, y, z])).marks[0, 1] != 0
    assert false_edges <= 3  # At level 0.05, more has a chance of 0.002.


def test_hundreds_of_nominal_levels(mixed_search):
    rng = np.random.default_rng(0)
    school = rng.integers(200, size=1500)
    x, y = rng.normal(size=200)[school] + rng.normal(size=(2, 1500))
    assert pairs(mixed_search({"s": [f"school {k}" for k in school], "x": x, "y": y})) == {"sx", "sy"}


def test_a_constant_column_is_isolated_and_named_once(search):
    found, warned = with_warnings(search, table().assign(wave=3))
    assert pairs(found) == TRUE_PAIRS
    assert "wave" in found.names
    assert len(warned) == 1
    assert "'wave'" in warned[0]


@pytest.mark.filterwarnings("ignore")
def test_a_constant_column_is_not_untested_beside_missing_cells(search):
    assert not search(table().assign(wave=3, a=lambda data: data.a[10:])).untested.any()


def test_a_table_three_times_over_counts_once(search):
    found, warned = with_warnings(search, pd.concat([table()] * 3))
    assert_same(found, plain(search))
    assert len(warned) == 1
    assert "800 of the 1,200 rows" in warned[0]


def test_too_many_cells_are_refused_at_once(search):
    with pytest.raises(ValueError, match=r"2,000,000 rows of 100 columns.*sample"):
        search(np.broadcast_to(np.arange(2_000_000.0)[:, None], (2_000_000, 100)))


def test_dummies_are_refused(search):
    with pytest.raises(ValueError, match=r"'a_1', 'a_2', 'a_3', 'a_4'\].*one column"):
        search(pd.get_dummies(likert(), columns=["a"], drop_first=True))


def test_a_total_beside_its_parts_removes_no_edge(kernel_search):
    data = table()[["a", "b"]].assign(t=lambda parts: parts.a + parts.b)
    data["y"] = data.t + np.random.default_rng(1).normal(size=ROWS)
    found, warned = with_warnings(kernel_search, data)
    assert pairs(found) >= {"at", "bt", "ty"}
    assert len(warned) == 1
    assert "determined" in warned[0]


def test_columns_that_are_never_seen_together_keep_their_edge(mixed_search):
    data = table()
    data.loc[:200, "c"] = data.loc[200:, "d"] = np.nan
    found, warned = with_warnings(mixed_search, data)
    assert found.untested[2, 3]
    assert found.marks[2, 3] == found.marks[3, 2] != ARROW
    assert len(warned) == 1
    assert "'c'" in warned[0]


@pytest.mark.filterwarnings("ignore:.*rows")
def test_every_spelling_of_a_missing_value_means_the_same(search):
    gaps = np.random.default_rng(0).random((ROWS, 4)) < 0.04
    expected = search(table().mask(gaps))
    assert pairs(expected) == TRUE_PAIRS
    assert_same(search(table().astype("Float64").mask(gaps, pd.NA)), expected)
    assert_same(search(np.where(gaps, None, table())), expected)


@pytest.mark.filterwarnings("ignore")
def test_a_near_copy_does_not_cut_off_its_effect(mixed_search):
    a, b, c = np.random.default_rng(0).normal(size=(3, 1000))
    assert pairs(mixed_search({"x": a, "z": a + 0.01 * c, "y": a + b})) & {"xy", "yz"}


def test_a_label_wins_over_a_position(search):
    found = search(table().set_axis([3, 1, 0, 2], axis=1), background_knowledge=ck.knowledge(required=[(0, 2)]))
    assert found.to_networkx()[0][2]["kind"] == "-->"
    assert (found.marks != 0).tolist() == (plain(search).marks != 0).tolist()


def test_a_polars_table_gives_the_same_result(search):
    assert_same(search(pl.from_pandas(table())), plain(search))


def test_ocd_says_how_many_rows_went_and_which_columns_took_too_many():
    data = likert().astype(float)
    data.loc[:36, "b"] = np.nan
    with pytest.warns(UserWarning, match="37"):
        assert ck.ocd(data).bic == pytest.approx(ck.ocd(data.dropna()).bic)
    data.loc[37:, "d"] = np.nan
    with pytest.raises(ValueError, match="'d'"):
        ck.ocd(data)


def test_ocd_refuses_text_without_an_order():
    with pytest.raises(ValueError, match=r"'c'.*levels="):
        ck.ocd(likert().assign(c=lambda data: np.array(SCALE)[data.c]))


def test_ocd_leaves_a_monotone_effect_on_a_binary_item_undirected():
    rng = np.random.default_rng(0)
    dose = rng.integers(5, size=1000)
    assert ck.ocd({"dose": dose, "cured": dose / 2 + rng.normal(size=1000) > 1}).edges["kind"].tolist() == ["---"]


def test_ocd_scores_parents_that_determine_their_child():
    a, b = np.random.default_rng(0).integers(3, size=(2, 60))
    found = ck.ocd({"a": a, "b": b, "c": a + b})
    assert np.isfinite(found.bic)
    assert set(found.dag.edges) == {("a", "c"), ("b", "c")}


def test_ocd_reports_its_cuts_and_gives_zero_its_own_level():
    cuts = ck.ocd(table().assign(d=lambda data: data.d.clip(lower=0))).cuts["d"]
    assert cuts[0] == 0 < cuts[1]


def test_an_exhaustive_search_of_too_many_columns_is_refused():
    with pytest.raises(ValueError, match="order"):
        ck.ocd(np.random.default_rng(0).integers(3, size=(100, 60)), search="exhaustive")


def cycle(*values):
    return [values[k % len(values)] for k in range(ROWS)]


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (cycle(1.0, np.inf), "infinity"),
        (cycle(None), "missing"),
        (pd.date_range("2020-01-01", periods=ROWS), "date"),
        (cycle("2020-01-31", "2020-02-29", "2020-03-31"), "dates such as '2020-01-31'"),
        (cycle([1], {}), r"\[1\]"),
        (cycle("3,5", "4,1"), "'3,5'"),
        (cycle("11", " 12"), "' 12'"),
        (cycle("11", "12", " "), "' '"),
        (["n/a", *range(1, ROWS)], "'n/a'"),
        (cycle(1, 2, 3, "*"), r"'\*'"),
        (cycle("Yes", "yes ", "no"), "'yes '"),
        (cycle("yes", "yes\u200b", "no"), "case or spaces"),
        (cycle("yes", "yes.", "no"), "last period"),
        ([f"id{k}" for k in range(ROWS)], "identifier"),
        (table().b, "copy of 'b'"),
        (32 - 1.8 * table().b, "copy of 'b'"),
    ],
)
def test_a_bad_column_is_refused_by_name(search, column, message):
    with pytest.raises((ValueError, TypeError), match=f"'culprit'.*{message}"):
        search(table().assign(culprit=column))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (table().iloc[:0], "no rows"),
        (table()[["a"]], "two columns"),
        (table()[["a", "b", "a"]], "'a' is repeated"),
        ({"a": [1, 2, 3], "b": [1, 2]}, "differ in length"),
        ([[1, 2], [3]], "differ in length"),
        (np.zeros((5, 5, 5)), "3 dimensions"),
        ("survey.csv", "read_csv"),
    ],
)
def test_a_bad_table_is_refused(search, data, message):
    with pytest.raises((ValueError, TypeError), match=message):
        search(data)


CSV = table().to_csv(index=False)


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        (table().to_csv(index=False, sep=";"), "sep=';'"),
        (table().to_csv(index=False, sep=";", decimal=","), "sep=';'"),
        (table().to_csv(index=False, sep="\t"), r"sep='\\t'"),
        (table().to_csv(index=False, decimal=","), "decimal="),
        (table().to_csv(), "index_col=0"),
        ("Wave 3,,,\n" + CSV, "skiprows=1"),
        ("Wave 3\n" + CSV, "skiprows=1"),
        ("Wave 3\n" + CSV.replace(",", ";"), "skiprows=1"),
        (CSV.replace("\n", ",\n").replace(",\n", "\n", 1), "index_col=False"),
        (CSV + CSV, "'a'.*text"),
    ],
    ids=lambda value: value[:12],
)
def test_a_misread_file_is_refused_with_the_fix(search, text, fix):
    with pytest.raises(ValueError, match=fix):
        search(pd.read_csv(io.StringIO(text)))


def test_empty_rows_and_trailing_separators_change_nothing(search):
    padded = (CSV.replace("\n", "\n,,,\n", 3) + ",,,\n" * 50).replace("\n", ",,\n")
    found, warned = with_warnings(search, pd.read_csv(io.StringIO(padded)))
    assert_same(found, plain(search))
    assert warned == []


def test_a_required_edge_is_there_against_the_data(search):
    edges = search(table(), background_knowledge=ck.knowledge(required=[("b", "a")])).edges
    assert ["b", "a", "-->"] in edges[["source", "target", "kind"]].values.tolist()
    assert not edges.isna().any(axis=None)


def test_tiers_hold_against_the_data(search):
    found = search(table(), background_knowledge=ck.knowledge(tiers=["d", "c", ["a", "b"]]))
    assert found.marks[[2, 0, 1], [3, 2, 2]].tolist() == [ARROW] * 3  # Each later column has the arrowhead.


def test_banning_the_ends_of_a_chain_invents_no_collider(search):
    ban = ck.knowledge(forbidden=[("a", "d"), ("d", "a")])
    found = search(table()[["a", "c", "d"]], background_knowledge=ban)
    assert pairs(found) == {"ac", "cd"}
    assert found.marks[1].tolist() != [ARROW, 0, ARROW]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"background_knowlege": None}, "background_knowlege.*background_knowledge"),
        ({"types": {"e": "nominal"}}, r"'e'.*\['a', 'b', 'c', 'd'\]"),
        ({"types": {"a": "numeric"}}, "'continuous', 'ordinal', 'nominal'"),
        ({"node_names": ["a"]}, "4 columns"),
        ({"background_knowledge": ck.knowledge(required=[("a", "e")])}, r"'e'.*\['a', 'b', 'c', 'd'\]"),
        ({"background_knowledge": ck.knowledge(required=[("a", "b")], tiers=["b", "a"])}, "requires and forbids"),
    ],
)
def test_misspelt_options_and_contradictions_are_errors(search, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        search(table(), **options)


def test_a_cache_file_never_serves_another_tables_values(kernel_search, tmp_path):
    changed = table()
    changed.loc[10 : ROWS - 10, "d"] = table(seed=1).d
    kernel_search(table(), cache_path=tmp_path / "p.json")
    assert_same(kernel_search(changed, cache_path=tmp_path / "p.json"), kernel_search(changed))


def test_stability_draws_no_row_twice():
    drawn = []
    ck.stability(lambda rows: drawn.append(rows.values[:, 0]) or ck.pc(rows), table(), resamples=3)
    assert [len(np.unique(rows)) for rows in drawn] == [ROWS // 2] * 3
