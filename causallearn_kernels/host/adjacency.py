"""causal-learn's adjacency search, the first stage of both PC and FCI."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, combinations
from types import FunctionType
from typing import Any

import numpy as np
from causallearn.graph.GraphClass import CausalGraph
from causallearn.utils.cit import CIT_Base
from causallearn.utils.FAS import fas

from causallearn_kernels.graph.knowledge import Knowledge
from causallearn_kernels.graph.marks import from_skeleton
from causallearn_kernels.host.graphs import to_general_graph
from causallearn_kernels.search.conditioning import largest_set
from causallearn_kernels.search.ledger import Ledger
from causallearn_kernels.search.workers import Errand, Test


class HostTest(CIT_Base):
    """A plain function in the form that the host's searches call."""

    method = "function"

    def __init__(self, test: Test) -> None:
        self._test = test

    def __call__(self, x: int, y: int, condition_set: Iterable[int] = ()) -> float:
        return self._test(x, y, tuple(condition_set))

    def __deepcopy__(self, memo: dict) -> "HostTest":
        return self  # The host copies its graph, test and all, before orienting it.


class _ShrinkingGraph(CausalGraph):
    """The graph that the host prunes. It starts without the excluded pairs, and a hub offers only small sets."""

    def __init__(self, adjacent: np.ndarray, announce: Callable[[Iterator[Errand]], None], max_k: int | None) -> None:
        super().__init__(0)
        self.G = to_general_graph(from_skeleton(adjacent), stand_in_names(len(adjacent)))
        self.sepset = np.empty(adjacent.shape, dtype=object)
        self._announce, self._max_k = announce, max_k
        self._set_size = -1

    def max_degree(self) -> int:
        self._set_size += 1  # The host asks once before each size of conditioning set.
        offered = [set(self.neighbors(node).tolist()) for node in range(self.G.num_vars)]
        self._announce(self._errands(offered))
        return max(map(len, offered))

    def neighbors(self, i: int) -> np.ndarray:
        neighbours = super().neighbors(i)
        return neighbours if self._set_size <= largest_set(len(neighbours) - 1, self._max_k) else neighbours[:0]

    def _errands(self, offered: list[set[int]]) -> Iterator[Errand]:
        """The tests that the host is about to ask for."""
        for x, y in np.argwhere(np.triu(self.G.graph)).tolist():
            pools = [sorted(offered[a] - {b}) for a, b in ((x, y), (y, x)) if b in offered[a]]
            yield x, y, chain.from_iterable(combinations(pool, self._set_size) for pool in pools)


def stand_in_names(width: int) -> list[str]:
    return [f"X{k + 1}" for k in range(width)]


def find_skeleton(
    test: Ledger, alpha: float, knowledge: Knowledge, *, max_k: int | None, stable: bool, every_set: bool = False
) -> np.ndarray:
    """The marks of the skeleton. Unless `every_set` is asked for, a pair's tests end once one separates it."""
    width = len(knowledge.required)
    joined = knowledge.joined
    start = ~(knowledge.excluded | np.eye(width, dtype=bool))

    def test_unless_settled(x: int, y: int, given: tuple[int, ...]) -> float:
        if joined[x, y] or (not every_set and test.largest[x, y] > alpha):
            return 0.0  # The host keeps the edge, or has already listed it for removal.
        return test(x, y, given)

    def look_ahead(errands: Iterator[Errand]) -> None:
        test.look_ahead((errand for errand in errands if not joined[errand[:2]]), 1.0 if every_set else alpha)

    def start_graph(*_: Any) -> CausalGraph:
        return _ShrinkingGraph(start, look_ahead, max_k)

    graph, _, _ = FunctionType(fas.__code__, fas.__globals__ | {"CausalGraph": start_graph}, None, fas.__defaults__)(
        np.empty((0, width)),
        to_general_graph(np.zeros((width, width)), stand_in_names(width)).get_nodes(),
        HostTest(test_unless_settled),
        alpha,
        stable=stable,
        show_progress=False,
    )
    return graph.graph
