"""Each mechanism does its job on the kind of table that it is for, and the test fails there without it."""

import runpy
import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

import causallearn_kernels as ck
from causallearn_kernels.basis.basis import Basis
from causallearn_kernels.basis.expansion import Expansion
from causallearn_kernels.basis.regression import Regression
from causallearn_kernels.basis.tuning import TUNING
from causallearn_kernels.independence.residual.features import DIRECT
from causallearn_kernels.independence.residual.refinement import Refiner
from causallearn_kernels.independence.residual.residuals import residualise
from causallearn_kernels.independence.settings import read_settings

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
with patch.object(sys, "path", [str(BENCHMARKS), *sys.path]):
    ABLATION = runpy.run_path(str(BENCHMARKS / "ablation.py"))
tables, rejections = ABLATION["tables"], ABLATION["rejections"]
WITNESSED = {name: case for name, case in ABLATION["MECHANISMS"].items() if case[1]}
# These move the rejections too little to show in a few draws. The oracle and test_nulls.py cover them.
SUBTLE = ("raw scale", "heavy atom", "fitted spread", "skewness", "sandwich")


@pytest.mark.parametrize("name", [name for name in WITNESSED if name not in SUBTLE])
def test_a_mechanism_is_needed_and_suffices(name):
    changes, kind, scale = WITNESSED[name]
    samples = list(tables.samples(kind, 40, scale))
    with_it, without = (rejections(samples, tuning) for tuning in (TUNING, replace(TUNING, **changes)))
    if kind in tables.NULLS:
        assert with_it <= (0.25 if kind is tables.drift else 0.15) < 0.3 <= without
    else:
        assert with_it >= 0.55
        assert with_it - without >= 0.15


@pytest.mark.parametrize("kind", [kind for kind, case in tables.EFFECTS.items() if case[1:]], ids=lambda k: k.__name__)
def test_it_finds_most_of_what_the_classical_test_finds(kind):
    samples = list(tables.samples(kind, 50))
    ours, theirs = (np.mean([test(*s) <= 0.05 for s in samples]) for test in (tables.ours, tables.EFFECTS[kind][1]))
    assert ours >= theirs - 0.2


@pytest.mark.parametrize(
    "kind", [tables.scale_total, tables.brand_choice, tables.wave_of_an_index, tables.region_by_trade, tables.weekends]
)
def test_refinement_removes_a_false_dependence(kind):
    assert rejections(tables.samples(kind, 25), TUNING) <= 0.2


@pytest.mark.parametrize("levels", [3, 20, 400])
def test_labels_depend_on_themselves(levels):
    labels = tables.text(np.random.default_rng(0).integers(levels, size=1500))
    assert ck.hsic(labels, np.char.add(labels, "!")).pvalue < 1e-20


def test_a_sum_of_skewed_columns_is_removed_on_the_raw_scale():
    rng = np.random.default_rng(0)
    z, (a, b) = np.exp(rng.normal(size=(1000, 2))), 0.01 * rng.normal(size=(2, 1000))
    assert ck.hscic(z.sum(axis=1) + a, z[:, 0] + b + 0.3 * a, z).pvalue < 1e-10


def test_a_column_with_a_mass_at_zero_is_not_centred():
    x, _, z = next(tables.samples(tables.spending, 1))
    regression = Regression(Basis([Expansion(column, "continuous") for column in z.T], len(x)))
    assert DIRECT not in residualise([Expansion(x, "continuous")], regression, read_settings()).orders


@pytest.mark.parametrize("rows", [1000, 6000], ids=["whole table", "subsample"])
def test_a_search_gets_a_tiny_pvalue_that_is_near_the_full_one(rows):
    z, a, b = np.random.default_rng(0).normal(size=(3, rows))
    sample = z + a, z + b + 0.25 * a, z
    early, full = tables.in_a_search(*sample), tables.ours(*sample)
    assert full < early < full**0.4


def test_gauss_newton_finds_the_index_from_a_poor_start():
    rng = np.random.default_rng(0)
    z = rng.normal(size=(4, 1000))
    regression = Regression(Basis([Expansion(column, "continuous") for column in z], 1000))
    target, start = np.cos(z.sum(axis=0)) + 0.3 * rng.normal(size=1000), np.array([1.6, 1, 1, -0.1]) @ z
    index, _ = Refiner(regression, [], TUNING)._improved(np.float32(start), regression, np.float32(target))
    assert np.corrcoef(index, z.sum(axis=0))[0, 1] > 0.998
