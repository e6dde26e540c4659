"""KCL's steps one by one, on made-up p-values and measures."""

import numpy as np
import pytest

from causallearn_kernels.graph import marks as m
from causallearn_kernels.graph.knowledge import Knowledge
from causallearn_kernels.search.constraint.cache import TestCache
from causallearn_kernels.search.constraint.colliders import Triple
from causallearn_kernels.search.constraint.kcl.orientation import Orientation
from causallearn_kernels.search.constraint.kcl.search import literal_kcl
from causallearn_kernels.search.constraint.kcl.votes import Vote, hidden_causes, margin, weighed_votes


def graph(*edges):
    adjacent = np.zeros((np.max(edges) + 1,) * 2, dtype=bool)
    adjacent[tuple(np.transpose(edges))] = True
    return adjacent | adjacent.T


def orientation(*edges):
    adjacent = graph(*edges)
    return Orientation(adjacent, Knowledge.none(len(adjacent)), untested=adjacent & False)


def collider(x, middle, y, weight):
    return Vote(Triple(x, middle, y, 1e-6, 0.5), weight)


def strengthened_by(node):
    return lambda x, y, z=None: 3.0 if z == node else 1.0


def test_the_margin_is_the_log_of_the_middles_ratio_over_the_next_largest():
    assert margin(strengthened_by(1), 0, 1, 2) == pytest.approx(np.log(3))
    assert margin(strengthened_by(0), 0, 1, 2) == pytest.approx(-np.log(3))


@pytest.mark.parametrize(
    ("p_with", "p_without", "strengthening", "is_collider"),
    [(0.5, 0.3, 1, True), (0.5, 0.3, 0, False), (1e-4, 0.3, 0, True), (0.5, 1e-4, 1, False)],
)
def test_p_values_weigh_a_vote_and_the_ratios_settle_a_close_call(p_with, p_without, strengthening, is_collider):
    test = TestCache(lambda x, y, given: p_with if given else p_without, Knowledge.none(3))
    (vote,) = weighed_votes(graph((0, 1), (1, 2)), test, strengthened_by(strengthening))
    assert (vote.weight > 0) == is_collider


def test_the_heaviest_vote_cannot_draw_an_arrow_that_more_votes_oppose():
    found = orientation((0, 1), (1, 2), (2, 3), (2, 4))
    votes = [collider(0, 1, 2, 5.0), collider(1, 2, 3, 3.0), collider(1, 2, 4, 3.0)]
    found.by_colliders(votes)
    assert np.argwhere(m.directed(found.marks)).tolist() == [[0, 1], [1, 2], [3, 2], [4, 2]]


def test_neither_noise_nor_meek_draws_an_arrow_that_lost_its_vote():
    found = orientation((0, 1), (1, 2))
    found.votes[2, 1] = 2
    found.by_noise(lambda edges: [1] * len(edges))
    found.by_meek()
    assert m.edge_list(found.marks) == [(0, 1, "-->"), (1, 2, "---")]


def test_meek_waits_for_an_unsure_non_collider():
    found = orientation((0, 1), (1, 2))
    found.by_noise(lambda edges: [1, 0])
    found.by_meek(unsure=[collider(0, 1, 2, -0.1)])
    assert found.steps[1, 2] == "none"
    found.by_meek()
    assert found.steps[1, 2] == "Meek"


@pytest.mark.parametrize("missed_edge", [False, True])
def test_two_colliders_mean_a_hidden_cause_unless_a_further_test_finds_a_missed_edge(missed_edge):
    test = TestCache(lambda x, y, given: 0.0 if missed_edge and given else 0.5, Knowledge.none(4))
    hidden = hidden_causes(graph((0, 1), (1, 2), (2, 3)), [collider(0, 1, 2, 5.0), collider(1, 2, 3, 5.0)], test)
    assert np.argwhere(hidden).tolist() == ([] if missed_edge else [[1, 2], [2, 1]])


@pytest.mark.parametrize(("strengthening", "stays"), [(2, False), (1, True)])
def test_the_published_skeleton_conditions_only_along_the_auxiliary_graphs_paths(strengthening, stays):
    test = TestCache(lambda x, y, given: float((x, y, given) == (0, 2, (1,))), Knowledge.none(3))
    assert bool(literal_kcl(test, strengthened_by(strengthening), Knowledge.none(3), False).marks[0, 2]) == stays
