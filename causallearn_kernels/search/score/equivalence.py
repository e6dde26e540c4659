"""The best DAGs of a Markov class, for a score that tells its members apart.

The undirected edges of a class fall into components that are directed independently. Each member gives a component
one root; choosing it directs some edges and leaves smaller components (He, Jia and Yu, 2015).
"""

from collections.abc import Mapping, Sequence
from functools import reduce
from math import inf
from operator import or_
from typing import NamedTuple

import numpy as np

from causallearn_kernels.graph.marks import directed, undirected
from causallearn_kernels.search.score import budgets
from causallearn_kernels.search.score.families import TIE, Families, Family, members, parent_sets, to_dag

# A component is skipped if it has more families than a clique of 12. A clique of k nodes has k 2^(k-1).
MAX_FAMILIES = 25_000

Component = tuple[int, int]  # its nodes, and the parents that they share outside it
Arc = tuple[int, int]


class Rooting(NamedTuple):
    settled: list[Family]
    arcs: list[Arc]
    components: list[Component]


class Choice(NamedTuple):
    """The least cost of a component, and the number of the rooting that achieves it."""

    cost: float
    rooting: int


IMPOSSIBLE = Choice(inf, 0)


class MarkovClass:
    """The permitted DAGs that the CPDAG `marks` stands for."""

    def __init__(self, families: Families, marks: np.ndarray) -> None:
        self._families = families
        self._parents = parent_sets(directed(marks))
        self._neighbours = parent_sets(undirected(marks))
        self._rootings: dict[Component, list[Rooting]] = {}
        self._solved: dict[Component, dict[Arc | None, Choice]] = {}
        lines = {node: nodes for node, nodes in enumerate(self._neighbours) if nodes}
        needs = {whole: self._needs(whole) for whole in _components(lines, self._parents)}
        self._components = [whole for whole, needed in needs.items() if needed]
        families.evaluate(family for needed in needs.values() for family in needed)

    def best_dag(self, member: np.ndarray) -> np.ndarray:
        """The cheapest DAG of the class. Ties and skipped components are as in `member`."""
        parents = parent_sets(member)
        for component in self._components:
            own = sum(self._families.cost(node, parents[node]) for node in members(component[0]))
            if self._solve(component)[None].cost < own - TIE:
                for child, nodes in self._trace(component, None):
                    parents[child] = nodes
        return to_dag(parents)

    def rivals(self, member: np.ndarray) -> dict[Arc, list[Family]]:
        """For each undirected edge, as an arc of `member`: how the best DAG that reverses it differs from `member`.

        The list is empty if no permitted DAG does.
        """
        parents, found = parent_sets(member), {}
        for component in self._components:
            for arc, choice in self._solve(component).items():
                if arc and member[arc[::-1]]:
                    rival = self._trace(component, arc) if choice.cost < inf else []
                    found[arc[1], arc[0]] = [(child, nodes) for child, nodes in rival if nodes != parents[child]]
        return found

    def _needs(self, whole: Component) -> set[Family]:
        """The families of all ways to direct a component, or none if they are too many."""
        needed: set[Family] = set()
        waiting = [whole]
        while waiting and len(needed) <= MAX_FAMILIES:
            if (component := waiting.pop()) not in self._rootings:
                self._rootings[component] = [self._root(component, root) for root in members(component[0])]
                for rooting in self._rootings[component]:
                    needed.update(rooting.settled)
                    waiting += rooting.components
        return set() if waiting or self._families.effort(needed) > budgets.MARKOV_CLASS else needed

    def _root(self, component: Component, root: int) -> Rooting:
        """Direct the edges away from `root`, then every edge that would otherwise make a new collider."""
        nodes, outside = component
        lines = {node: self._neighbours[node] & nodes for node in members(nodes)}
        parents = dict.fromkeys(lines, outside)
        arcs, waiting = [], [(root, lines[root])]
        for source, targets in waiting:
            for target in members(targets & lines[source]):
                lines[source] ^= 1 << target
                lines[target] ^= 1 << source
                parents[target] |= 1 << source
                arcs.append((source, target))
                waiting.append((target, ~self._neighbours[source]))
        settled = [(node, parents[node]) for node in lines if not lines[node]]
        return Rooting(settled, arcs, _components({node: near for node, near in lines.items() if near}, parents))

    def _solve(self, component: Component) -> dict[Arc | None, Choice]:
        """For each arc, the best way to direct the component that has it; under None, the best of all."""
        if component not in self._solved:
            best = self._solved[component] = {}
            for number, (settled, arcs, components) in enumerate(self._rootings[component]):
                parts = [self._solve(part) for part in components]
                total = sum(self._families.cost(*family) for family in settled) + sum(p[None].cost for p in parts)
                costs = dict.fromkeys([None, *arcs], total)
                for part in parts:
                    rest = total - part[None].cost if total < inf else inf
                    costs |= {arc: rest + choice.cost for arc, choice in part.items() if arc}
                for arc, cost in costs.items():
                    best[arc] = min(Choice(cost, number), best.get(arc, IMPOSSIBLE))
        return self._solved[component]

    def _trace(self, component: Component, arc: Arc | None) -> list[Family]:
        """The families of the best way to direct the component that has `arc`, if the arc lies within it."""
        choices = self._solve(component)
        settled, _, parts = self._rootings[component][choices.get(arc, choices[None]).rooting]
        return settled + [family for part in parts for family in self._trace(part, arc)]


def _components(lines: dict[int, int], parents: Sequence[int] | Mapping[int, int]) -> list[Component]:
    """The connected sets of nodes, given each node's undirected neighbours."""
    found, seen = [], 0
    for start in lines:
        if not seen >> start & 1:
            nodes, frontier = 0, 1 << start
            while frontier:
                nodes |= frontier
                frontier = reduce(or_, (lines[node] for node in members(frontier))) & ~nodes
            found.append((nodes, parents[start]))
            seen |= nodes
    return found
