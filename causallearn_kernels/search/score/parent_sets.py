"""Scoring every parent set that could be in the best DAG, by branch and bound.

A set is useless if one of its subsets costs no more. When models are nested, the deviance of a set together with all
the candidates that its branch may still add is a floor for the deviance of the whole branch.
"""

from collections.abc import Iterator
from math import comb, inf
from typing import NamedTuple

from causallearn_kernels.search.score.families import Families, Family, members

# Bounds are lowered by this much, since fits stop just short of their maximum.
SLACK = 0.01
# A bound is fitted if it could save this many times its own effort. Many bounds prune nothing.
BOUND_PAYOFF = 6.0


class Branch(NamedTuple):
    """The sets that hold `parents` and any of the candidates in `optional`."""

    child: int
    parents: int
    optional: tuple[int, ...]
    floor: float  # no set in the branch has a lower deviance
    to_beat: float  # the cost of the best subset of `parents` seen so far
    penalty: float


def permitted_sets(families: Families) -> Iterator[tuple[int, Family]]:
    """For each child and each size of parent set, how many sets are permitted, and one of them."""
    for child, (allowed, parents) in enumerate(zip(families.allowed, families.required, strict=True)):
        optional = members(allowed & ~parents)
        for size in range(min(families.max_parents - parents.bit_count(), len(optional)) + 1):
            yield comb(len(optional), size), (child, parents | _as_set(optional[:size]))


def score_contenders(families: Families, budget: float = inf) -> bool:
    """Score all sets that might beat their subsets, smallest first. Gives up, with False, at an effort of `budget`."""
    penalty_of = families.score.penalty
    branches = _trunks(families)
    while branches:
        sets = [(branch.child, branch.parents) for branch in branches]
        bounds = [_widest(branch) if _worth_bounding(families, branch) else None for branch in branches]
        if budget < inf and (budget := budget - families.effort([*sets, *filter(None, bounds)])) < 0:
            return False
        families.evaluate(filter(None, bounds), any_size=True)
        for k, bound in enumerate(bounds):
            if bound:
                branches[k] = branches[k]._replace(floor=families.deviance(*bound) - SLACK)
        branches = [branch for branch in branches if branch.floor + branch.penalty < branch.to_beat]
        families.evaluate((branch.child, branch.parents) for branch in branches)

        # What each set and its subsets achieve. A set that is absent was pruned, and so are its supersets.
        best = {(b.child, b.parents): min(b.to_beat, families.cost(b.child, b.parents)) for b in branches}
        twigs = []
        for child, parents, optional, floor, _, _ in branches:
            if parents.bit_count() < families.max_parents:
                listed, chosen = members(parents), members(parents & ~families.required[child])
                for k, added in enumerate(optional):
                    grown, dearer = parents | 1 << added, penalty_of((child, (*listed, added)))
                    to_beat = min([best.get((child, grown ^ 1 << node), inf) for node in (*chosen, added)])
                    if floor + dearer < to_beat:
                        twigs.append(Branch(child, grown, optional[k + 1 :], floor, to_beat, dearer))
        branches = twigs
    return True


def _trunks(families: Families) -> list[Branch]:
    """Each child's whole tree. The candidates that help it most come first, so that most branches lack them."""
    trunks = []
    singles = [
        {k: required | 1 << k for k in members(allowed & ~required) if required.bit_count() < families.max_parents}
        for allowed, required in zip(families.allowed, families.required, strict=True)
    ]
    families.evaluate((child, parents) for child, own in enumerate(singles) for parents in own.values())
    for child, (required, own) in enumerate(zip(families.required, singles, strict=True)):
        ranked = tuple(k for _, k in sorted((families.cost(child, parents), k) for k, parents in own.items()))
        trunks.append(Branch(child, required, ranked, -inf, inf, families.score.penalty((child, members(required)))))
    return trunks


def _worth_bounding(families: Families, branch: Branch) -> bool:
    """Whether the branch takes clearly longer to enumerate than its widest set takes to score."""
    room = min(families.max_parents - branch.parents.bit_count(), len(branch.optional))
    if not (families.score.nested and room):
        return False
    child, parents = branch.child, members(branch.parents)
    typical = (child, parents + branch.optional[: min(room, (len(branch.optional) + 1) // 2)])
    enumeration = sum(comb(len(branch.optional), size) for size in range(room + 1)) * families.score.effort(typical)
    return enumeration > BOUND_PAYOFF * families.score.effort((child, parents + branch.optional))


def _widest(branch: Branch) -> Family:
    return branch.child, branch.parents | _as_set(branch.optional)


def _as_set(nodes: tuple[int, ...]) -> int:
    return sum(1 << node for node in nodes)
