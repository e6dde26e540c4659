"""The few conditioning sets that are worth a test. A dense table offers thousands, nearly all hopeless."""

from collections.abc import Collection, Iterable, Iterator
from itertools import islice

from causallearn_kernels.search.constraint.cache import TestCache
from causallearn_kernels.search.constraint.workers import Given

Pools = Iterable[list[int]]  # Each is a list of columns from which to draw a set.

# So many sets of each size grow into those of the next.
BEAM = 3
# A set gets a test if the screen's normal deviate is below this.
PLAUSIBLE = 3.0
# Each member adds this to a set's deviate: a larger set has a slower test with less power.
MEMBER_PENALTY = 0.15
# So many plausible sets are tested for an edge in each pass.
TRIES = 2
# A set is hopeless if its deviate exceeds PLAUSIBLE, and that of a set which does separate the pair, by this much.
HOPELESS = 2.0
# An edge with a p-value above this may be a false alarm, and faces so many further sets.
DOUBTFUL, FURTHER_TRIES = 1e-3, 3
# The largest sets of all, and of those that are tested even though the screen expects nothing of them.
MAX_SIZE, CHEAP_SIZE = 8, 3


def plausible_sets(test: TestCache, x: int, y: int, pools: Pools, size: int = MAX_SIZE) -> Iterator[Given]:
    """The best untried subsets of the pools, if the screen gives them a chance."""
    tried, deviates = test.pvalues(x, y), rank_sets(test, x, y, pools, size)
    yield from islice((given for given in deviates if deviates[given] < PLAUSIBLE and given not in tried), TRIES)


def unlikely_sets(test: TestCache, x: int, y: int, pools: Pools) -> Iterator[Given]:
    """A last look, since the screen is blind to confounding by an interaction: the best small set, and the common
    neighbours, among which such confounders would be."""
    pools = [test.admissible(x, y, pool) for pool in pools]
    tried, ranked = test.pvalues(x, y), rank_sets(test, x, y, pools, CHEAP_SIZE)
    yield from islice(ranked, 1)
    if len(common := set(pools[0]).intersection(*pools)) <= CHEAP_SIZE:
        yield tuple(common)
    if test.largest[x, y] > DOUBTFUL:
        yield from islice((given for given in ranked if given not in tried), FURTHER_TRIES)


def rank_sets(test: TestCache, x: int, y: int, pools: Pools, largest: int) -> dict[Given, float]:
    """Subsets of each pool with their deviates, best first, from a beam search that ends once they stop improving."""
    assert test.screen
    deviates: dict[Given, float] = {}
    beams: list[tuple[list[int], list[Given]]] = [(test.admissible(x, y, pool), [()]) for pool in pools]
    for size in range(1, min(largest, test.max_k) + 1):
        grown = [(pool, {tuple(sorted((*s, k))) for s in beam for k in pool if k not in s}) for pool, beam in beams]
        if not (sets := sorted(set().union(*(sets for _, sets in grown)))):
            break
        deviates |= zip(sets, (test.screen(x, y, sets) + MEMBER_PENALTY * size).tolist(), strict=True)
        beams = []
        for pool, own in grown:
            beam = sorted(own, key=lambda s: (deviates[s], s))[:BEAM]
            if beam and (size <= 2 or deviates[beam[0]] < min(deviates.get(s, 1e9) for s in _without_one(beam[0]))):
                beams.append((pool, beam))
    return dict(sorted(deviates.items(), key=lambda entry: entry[1]))


def is_hopeless(test: TestCache, x: int, y: int, given: Collection[int]) -> bool:
    """Whether the screen sees a clear dependence given this set, and much less given the pair's separating set."""
    if not (test.screen and test.largest[x, y] > test.alpha):
        return False
    deviate, at_best = (test.screen(x, y, [tuple(s)])[0] for s in (given, test.best_set(x, y)))
    return bool(deviate > max(at_best, PLAUSIBLE) + HOPELESS)


def _without_one(given: Given) -> Iterator[Given]:
    return (given[:k] + given[k + 1 :] for k in range(len(given)))
