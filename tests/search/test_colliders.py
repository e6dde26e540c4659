import numpy as np

from causallearn_kernels.graph import marks as m
from causallearn_kernels.graph.knowledge import Knowledge
from causallearn_kernels.search.constraint.cache import TestCache
from causallearn_kernels.search.constraint.colliders import Triple, colliders, orient_colliders, weigh_triples
from causallearn_kernels.search.constraint.skeleton import largest_set, subsets


def path(width):
    return m.from_skeleton(np.eye(width, k=1, dtype=bool))


def test_the_best_set_decides_and_not_the_first():
    test = TestCache(lambda x, y, given: 0.8 if given else 0.06, Knowledge.none(3))
    triples = weigh_triples(path(3) != 0, test)
    assert triples == [Triple(0, 1, 2, p_with=0.8, p_without=0.06)]
    assert colliders(triples) == []
    assert test.best_set(0, 2) == (1,)


def test_ends_that_no_set_separates_make_no_collider():
    assert weigh_triples(path(3) != 0, TestCache(lambda x, y, given: 1e-9 if given else 0.01, Knowledge.none(3))) == []


def test_the_surer_of_two_conflicting_colliders_wins():
    found = colliders([Triple(0, 1, 2, 0.01, 0.9), Triple(1, 2, 3, 1e-8, 0.3)])
    marks = orient_colliders(path(4), found, np.zeros((4, 4), dtype=bool))
    assert m.edge_list(marks) == [(0, 1, "---"), (1, 2, "-->"), (3, 2, "-->")]


def test_colliders_close_no_cycle():
    found = [Triple(k, (k + 1) % 3, k + 3, 0.0, 1.0) for k in range(3)]
    adjacent = np.zeros((6, 6), dtype=bool)
    for x, middle, y, *_ in found:
        adjacent[[x, y], middle] = True
    marks = orient_colliders(m.from_skeleton(adjacent), found, np.zeros((6, 6), dtype=bool))
    assert np.argwhere(m.directed(marks)).tolist() == [[0, 1], [1, 2], [3, 1], [4, 2]]


def test_each_question_is_asked_once():
    asked = []
    test = TestCache(lambda *question: asked.append(question) or 0.5, Knowledge.none(4))
    assert test(1, 0, (3, 2)) == test(0, 1, np.array([2, 3])) == 0.5
    assert asked == [(0, 1, (2, 3))]


def test_set_sizes_shrink_as_candidates_grow():
    assert [largest_set(n) for n in (0, 1, 10, 11, 13, 14, 99)] == [0, 1, 10, 3, 3, 2, 2]
    assert list(subsets([4, 5, 6], 1)) == [(), (4,), (5,), (6,)]
