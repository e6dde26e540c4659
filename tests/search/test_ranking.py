"""The screen against dense least squares, and the ranked search against the full enumeration."""

from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from causallearn.utils.cit import CIT, CIT_Base
from scipy import stats

import causallearn_kernels as ck
from causallearn_kernels.data.table import as_table
from causallearn_kernels.graph.knowledge import Knowledge
from causallearn_kernels.independence.screen import GramScreen
from causallearn_kernels.search.constraint import cache
from causallearn_kernels.search.constraint.cache import TestCache
from causallearn_kernels.search.constraint.colliders import weigh_triples
from causallearn_kernels.search.constraint.fci import run_fci
from causallearn_kernels.search.constraint.ranking import guess_pvalues, rank_sets
from causallearn_kernels.search.constraint.skeleton import find_skeleton


def deviate(columns, x, y, given):
    table = as_table(np.column_stack(columns))
    return GramScreen(table, range(table.width))([((x, y), given)])[(x, y), given]


def test_for_yes_no_columns_the_screen_is_the_partial_correlations_chi_square():
    z, *noise = np.random.default_rng(0).normal(size=(3, 800))
    z, x, y = ((column > 0).astype(float) for column in (z, z + noise[0], z + noise[1]))
    left = [column - np.polyval(np.polyfit(z, column, 1), z) for column in (x, y)]
    chi_square = 800 * np.corrcoef(left)[0, 1] ** 2
    assert stats.norm.sf(deviate([x, y, z], 0, 1, (2,))) == pytest.approx(stats.chi2.sf(chi_square, 1), rel=0.3)


@pytest.mark.parametrize("confounder", [lambda a, b: a**2 + np.sin(2 * b), lambda a, b: a * b], ids=["sum", "product"])
def test_the_screen_tells_the_confounders_from_other_sets(confounder):
    a, b, other, *noise = np.random.default_rng(0).normal(size=(5, 1000))
    columns = [confounder(a, b) + noise[0], confounder(a, b) + noise[1], a, b, other]
    others = [deviate(columns, 0, 1, given) for given in [(), (2, 4), (3, 4)]]
    assert deviate(columns, 0, 1, (2, 3)) < 0.6 * min(others)


def test_the_beam_finds_the_best_of_all_subsets():
    causes = np.random.default_rng(0).normal(size=(10, 1000))
    table = as_table(np.column_stack([*(causes[:4].sum(axis=0) + causes[8:]), *causes[:8]]))
    test = TestCache(None, Knowledge.none(10), screen=GramScreen(table, range(10)))
    ((_, ranked),) = rank_sets(test, {(0, 1): [list(range(2, 10))]}, 8)
    assert next(iter(ranked)) == (2, 3, 4, 5)
    assert len(ranked) < 2**8 / 2


def test_large_sets_cost_no_more_guesses_in_a_wide_table():
    def guesses(width):
        # Each further member helps, as when all columns measure one hidden factor.
        test = TestCache(None, Knowledge.none(width), screen=lambda asked: {q: 20.0 - len(q[1]) for q in asked})
        ((_, ranked),) = rank_sets(test, {(0, 1): [list(range(2, width))]}, 8)
        assert len(next(iter(ranked))) == 8
        return sum(len(given) > 2 for given in ranked)

    assert guesses(100) == guesses(20) < 100


@pytest.mark.parametrize(
    ("separating", "guesses"),
    [((2, 3), {}), ((2,), {(2,): 5.0}), ((2, 3, 4, 5), {(2, 3, 4, 5): 0.0, (2, 3, 4): 5.0})],
    ids=["common neighbours", "a lead", "a large plausible set"],
)
def test_no_edge_stays_on_the_screens_word_alone(separating, guesses):
    width = max(4, 2 + len(separating))
    test = TestCache(
        lambda x, y, given: float((x, y, given) == (0, 1, separating)),
        Knowledge.none(width),
        screen=lambda questions: {question: guesses.get(question[1], 20.0) for question in questions},
    )
    assert np.argwhere(np.triu(~find_skeleton(test, Knowledge.none(width)), 1)).tolist() == [[0, 1]]


def test_ranking_loses_no_accuracy_and_saves_most_tests(capsys):
    class Unranked(CIT_Base):
        def __init__(self, data):
            self.test = CIT(data, "hscic")

        def __call__(self, *question):
            return self.test(*question)

    problems = [ck.simulate("nonlinear", nodes=10, edges=20, rows=600, rng=seed) for seed in range(4)]

    def run(test):
        scores = [ck.metrics(ck.pc(data, indep_test=test, verbose=True), dag)["adjacency_f1"] for data, dag in problems]
        return np.mean(scores), capsys.readouterr().out.count("given ['")

    (ranked, few), (enumerated, many) = run("hscic"), run(Unranked)
    assert ranked > enumerated - 0.02
    assert few < many / 3


def test_equal_sets_are_asked_for_together_and_batches_change_nothing(monkeypatch):
    def asked():
        record = []
        test = TestCache(lambda *question: record.append(question) or float(question[0] == 0), Knowledge.none(6))
        test.run({pair: [(5,), (4,)] for pair in combinations(range(3), 2)}, stop_above=0.5)
        return record

    together = asked()
    assert together == [(0, 1, (5,)), (0, 2, (5,)), (1, 2, (5,)), (1, 2, (4,))]
    monkeypatch.setattr(cache, "PAIRS_PER_BATCH", 1)
    assert sorted(asked()) == sorted(together)


def test_a_doubtful_edge_faces_further_sets():
    def search(pvalue):
        test = TestCache(
            lambda *question: 1.0 if question == (0, 1, (11,)) else pvalue,  # The tenth of equally plausible sets
            Knowledge.none(12),
            screen=lambda questions: dict.fromkeys(questions, 0.0),
        )
        return find_skeleton(test, Knowledge.none(12))[0, 1]

    assert search(1e-9)
    assert not search(0.01)


@pytest.mark.parametrize(("guess", "p_with"), [(2.0, 0.2), (20.0, 0.0)])
def test_a_triples_rival_set_is_tested_unless_it_is_hopeless(guess, p_with):
    test = TestCache(
        lambda x, y, given: 0.2 if given else 0.5,
        Knowledge.none(3),
        screen=lambda questions: {question: guess * len(question[1]) for question in questions},
    )
    assert weigh_triples(np.eye(3, k=1, dtype=bool) | np.eye(3, k=-1, dtype=bool), test) == [(0, 1, 2, p_with, 0.5)]


@pytest.mark.parametrize(("guess", "tested"), [(0.0, True), (20.0, False)])
def test_a_triple_gets_competitors_only_if_both_sides_have_a_chance(guess, tested):
    test = TestCache(
        lambda x, y, given: 0.5,
        Knowledge.none(4),
        screen=lambda questions: {question: guess * (1 in question[1]) for question in questions},
    )
    test(0, 2)
    weigh_triples(nx.to_numpy_array(nx.path_graph(4), dtype=bool), test)
    assert ((3,) in test.pvalues(0, 2)) == tested


def test_a_large_rival_gets_the_best_sets_p_value_shifted_by_the_screens_difference():
    test = TestCache(lambda *_: 0.5, Knowledge.none(6), screen=lambda asked: {q: float(len(q[1])) for q in asked})
    test(0, 1, (2, 3, 4))
    guesses = guess_pvalues(test, {(0, 1): [(2, 3), (2, 3, 4, 5)]})
    assert guesses == {(0, 1): {(2, 3, 4, 5): pytest.approx(stats.norm.sf(1))}}


def test_the_screen_ranks_possible_dsep_too():
    # 0 and 4 are independent given {1, 2, 3} alone, and 2 is adjacent to neither. 5 and 6 are hidden.
    graph = nx.DiGraph([(1, 4), (3, 0), (2, 1), (2, 3), (5, 0), (5, 1), (6, 3), (6, 4)])

    def oracle(x, y, given):
        return float(nx.is_d_separator(graph, x, y, set(given)))

    def screen(questions):
        return {(pair, given): 20 - 20 * oracle(*pair, given) for pair, given in questions}

    assert find_skeleton(TestCache(oracle, Knowledge.none(5), screen=screen), Knowledge.none(5))[0, 4]
    assert not run_fci(TestCache(oracle, Knowledge.none(5), screen=screen), Knowledge.none(5))[0, 4]
