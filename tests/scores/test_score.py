"""Batches, counting and screening change no score."""

from collections import Counter as Tally
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

import causallearn_kernels as ck
from causallearn_kernels.scores.ordinal import bundles, screening
from causallearn_kernels.scores.ordinal.cells import TALL_ROWS, Counter
from causallearn_kernels.scores.ordinal.links import LINKS
from causallearn_kernels.scores.ordinal.score import OrdinalScore


def uneven_codes(seed, rows, sizes=(2, 5, 3, 7, 4)):
    rng = np.random.default_rng(seed)
    latent = rng.normal(size=(len(sizes), rows)) + rng.uniform(0, 2) * rng.normal(size=rows)
    cut = [np.digitize(row, np.sort(rng.normal(size=size - 1))) for row, size in zip(latent, sizes, strict=True)]
    return np.array([np.unique(row, return_inverse=True)[1] for row in cut])


def all_families(width, most):
    sets = [parents for size in range(most + 1) for parents in combinations(range(width), size)]
    return [(child, parents) for child in range(width) for parents in sets if child not in parents]


@pytest.mark.parametrize("rows", [30, 2000, TALL_ROWS])
def test_cells_are_the_distinct_rows(rows):
    codes, families = uneven_codes(0, rows), [(1, (3,)), (0, (4, 2, 1)), (3, (0, 1))]
    cells = Counter(codes).cells(families)
    for model, (child, parents) in enumerate(families):
        found, own = Tally(), cells.model == model
        for cell, count in zip(np.transpose(cells.levels)[own].tolist(), cells.counts[own], strict=True):
            found[tuple(cell[: len(parents) + 1])] += count
        assert found == Tally(map(tuple, codes[[child, *parents]].T.tolist()))


@pytest.mark.parametrize("link", LINKS)
def test_a_batch_of_mixed_shapes_scores_as_each_alone(link):
    codes, families = uneven_codes(1, 400), all_families(5, 3)[::2]
    alone = [OrdinalScore(codes, link).deviances([family])[0] for family in families]
    assert OrdinalScore(codes, link).deviances(families) == pytest.approx(alone, abs=1e-5)


@pytest.mark.parametrize("entries_per_cell", [2, 50])
def test_bundling_parents_changes_no_score(entries_per_cell, monkeypatch):
    codes, families = uneven_codes(1, 2000), all_families(5, 4)
    plain = OrdinalScore(codes).deviances(families)
    monkeypatch.setattr(bundles, "ENTRIES_PER_CELL", entries_per_cell)
    assert len(bundles.bundle(Counter(codes).cells([(3, (1, 4, 2, 0))])).shape) < 5
    assert OrdinalScore(codes).deviances(families) == pytest.approx(plain, abs=1e-6)


@given(st.integers(0, 10**6), st.integers(10, 80), st.sampled_from(["probit", "logit", "cloglog", "loglog"]))
def test_a_further_parent_never_raises_the_deviance_of_a_small_table(seed, rows, link):
    families = all_families(5, 4)
    deviance = dict(zip(families, OrdinalScore(uneven_codes(seed, rows), link).deviances(families), strict=True))
    for (child, parents), value in deviance.items():
        assert value >= 0
        assert all(value <= deviance[child, fewer] + 0.01 for fewer in combinations(parents, max(len(parents) - 1, 0)))


@pytest.mark.parametrize("link", LINKS)
def test_a_child_that_its_parents_determine_has_no_deviance(link):
    a, b = np.random.default_rng(0).integers(3, size=(2, 60))
    assert OrdinalScore(np.array([a + b, a, b]), link).deviances([(0, (1, 2))])[0] == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize("seed", range(6))
def test_nearly_separated_data_reaches_the_supremum(seed):
    rng = np.random.default_rng(seed)
    a, b = rng.integers(4, size=(2, 60))
    child = np.unique(np.digitize(3 * (a + b) + rng.normal(size=60), [4.5, 8, 12.5]), return_inverse=True)[1]

    def deviance(x):
        cutpoints = np.concatenate([[-np.inf], np.cumsum([x[0], *np.abs(x[1:3])]), [np.inf]])
        eta = np.append(0, x[3:6])[a] + np.append(0, x[6:])[b]
        mass = stats.norm.cdf(cutpoints[child + 1] - eta) - stats.norm.cdf(cutpoints[child] - eta)
        return -2 * np.log(mass + 1e-300).sum()

    best = optimize.minimize(deviance, [4.5, 3.5, 4.5, 3, 6, 9, 3, 6, 9]).fun
    assert OrdinalScore(np.array([child, a, b])).deviances([(0, (1, 2))])[0] == pytest.approx(best, abs=0.01)


@pytest.mark.parametrize("link", ["probit", "logit", "cloglog", "loglog"])
def test_one_stray_answer_in_a_near_copy_is_fitted(link):
    x = np.repeat(np.arange(10), 3000)
    y = np.append(9, x[1:])
    score = OrdinalScore(np.array([y, x]), link)
    _, cutpoints, (effects,) = score.estimate((0, (1,)))
    cells, counts = np.unique([y, x], axis=1, return_counts=True)

    def deviance(stretch):
        bounds = np.concatenate([[-1e100], stretch * cutpoints, [1e100]])[[cells[0], cells[0] + 1]]
        with np.errstate(all="ignore"):
            return -2 * counts @ LINKS[link].log_mass(*(bounds - stretch * effects[cells[1]]))

    assert score.deviances([(0, (1,))])[0] == pytest.approx(deviance(1), abs=0.01)
    assert deviance(1) < min(deviance(0.999), deviance(1.001))


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize(("kind", "rows"), [("likert", 60), ("ordinal", 300)])
def test_screening_drops_only_parents_that_would_not_pay(link, kind, rows, monkeypatch):
    monkeypatch.setattr(screening, "BLOCK_ROWS", 128)
    data, _ = ck.simulate(kind, nodes=30, edges=45, rows=rows)
    codes = np.array([np.unique(np.minimum(data[c], 1 + k % 4), return_inverse=True)[1] for k, c in enumerate(data)])
    score, families = OrdinalScore(codes, link), [(k, (k + 1, k + 2)[: k % 3]) for k in range(12)]
    candidates = [[k for k in range(30) if k not in (child, *parents)] for child, parents in families]
    before, dropped = score.deviances(families), 0
    for (child, parents), deviance, offered, kept in zip(
        families, before, candidates, score.promising(families, candidates), strict=True
    ):
        gone = sorted(set(offered) - set(kept))
        assert (deviance - score.deviances([(child, (*parents, k)) for k in gone]) < score.penalties[gone]).all()
        dropped += len(gone)
    assert dropped > 100


def test_row_deviances_are_those_of_the_fitted_probabilities():
    codes = uneven_codes(2, 90, sizes=(5, 5, 5, 5))
    named, score = ck.OCDScore(codes.T), OrdinalScore(codes)
    first, second = (0, (1, 2, 3)), (1, ())
    score.deviances([first, second])
    data = dict(zip(named.names, codes, strict=True))
    own, rival = (named.fit(*f).predict(data).to_numpy()[range(90), codes[f[0]]] for f in (first, second))
    assert np.subtract(*score.row_deviances([second, first])) == pytest.approx(2 * np.log(own / rival), abs=0.01)
