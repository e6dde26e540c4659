"""The few conditioning sets that are worth a test. A dense table offers thousands, nearly all hopeless."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice

from scipy.special import ndtr, ndtri

from causallearn_kernels.search.constraint.cache import TestCache
from causallearn_kernels.search.constraint.workers import Given, Pair

Pools = Mapping[Pair, Sequence[list[int]]]  # For each pair, lists of columns, from one of which a set is drawn.

# So many sets of one or two columns grow into those of the next size. Of larger ones, only the best grows.
BEAM = 3
# Beyond two members, a set grows only by one of so many columns: those that came closest to joining it before.
SHORTLIST = 8
# A set is plausible if the screen's normal deviate is below this. So many of them are tested per pair and pass.
PLAUSIBLE, TRIES = 2.0, 2
# Any other set is hopeless if its deviate exceeds that of a set which does separate the pair by this much.
HOPELESS = 1.5
# Each member beyond two adds this to a set's deviate: a larger set has a slower test with less power.
MEMBER_PENALTY = 0.3
# An edge with a p-value above this may be a false alarm, and faces so many sets in the last look.
DOUBTFUL, DOUBTFUL_TRIES = 1e-3, 5
# A set is a lead if it leaves less than this share of the unconditional deviate.
LEAD = 0.7
# The largest sets of all, and those whose test is cheap enough to run when it is unlikely to remove an edge.
MAX_SIZE, CHEAP_SIZE = 8, 3
# So many pairs are ranked together, which trades memory for speed.
PAIRS_PER_BATCH = 100


def plausible_sets(test: TestCache, pools: Pools, size: int = MAX_SIZE) -> dict[Pair, list[Given]]:
    """Each pair's best untried sets, if the screen gives them a chance."""
    return {pair: _untried(test, pair, ranked)[:TRIES] for pair, ranked in rank_sets(test, pools, size)}


def last_sets(test: TestCache, pools: Pools) -> dict[Pair, list[Given]]:
    """A last look: the plausible small sets that are left. Then, for confounding that the screen cannot follow, the
    best small set if it explains part of the dependence, and the common neighbours."""
    assert test.screen
    plan, marginal = {}, test.screen((pair, ()) for pair in pools)
    for pair, ranked in rank_sets(test, pools, CHEAP_SIZE):
        of_x, of_y = pools[pair]
        common = tuple(test.admissible(*pair, (k for k in of_x if k in of_y)))
        plan[pair] = _untried(test, pair, ranked)[: DOUBTFUL_TRIES if test.largest[pair] > DOUBTFUL else TRIES]
        plan[pair] += [given for given in islice(ranked, 1) if ranked[given] < LEAD * marginal[pair, ()]]
        if len(common) <= CHEAP_SIZE:
            plan[pair].append(common)
    return plan


def _untried(test: TestCache, pair: Pair, ranked: Mapping[Given, float]) -> list[Given]:
    tried = test.pvalues(*pair)
    return [given for given, deviate in ranked.items() if deviate < PLAUSIBLE and given not in tried]


def guess_pvalues(test: TestCache, plan: Mapping[Pair, list[Given]]) -> dict[Pair, dict[Given, float]]:
    """Stand-ins for the tests that are not worth running, for pairs that a test has separated already.

    A hopeless set gets 0. A large one gets the p-value of the pair's best set, shifted on the normal scale by the
    difference that the screen sees between the two.
    """
    guesses: dict[Pair, dict[Given, float]] = {pair: {} for pair in plan}
    if not test.screen:
        return guesses
    best = {pair: test.best_set(*pair) for pair in plan if test.largest[pair] > test.alpha}
    deviates = test.screen({(pair, given) for pair in best for given in (best[pair], *plan[pair])})
    for pair in best:
        at_best, tested = deviates[pair, best[pair]], -ndtri(min(test.largest[pair], 0.99))
        for given in plan[pair]:
            if deviates[pair, given] > max(at_best + HOPELESS, PLAUSIBLE):
                guesses[pair][given] = 0.0
            elif len(given) > CHEAP_SIZE:
                guesses[pair][given] = float(ndtr(at_best - deviates[pair, given] - tested))
    return guesses


def rank_sets(test: TestCache, pools: Pools, largest: int) -> Iterator[tuple[Pair, dict[Given, float]]]:
    """Each pair's sets with their deviates, best first, from a beam search that ends once they stop improving."""
    assert test.screen
    waiting = iter(pools)
    while batch := list(islice(waiting, PAIRS_PER_BATCH)):
        found: dict[Pair, dict[Given, float]] = {pair: {} for pair in batch}
        beams: list[tuple[Pair, list[int], list[Given], float]] = [
            (pair, test.admissible(*pair, pool), [()], 0.0) for pair in batch for pool in pools[pair]
        ]
        for size in range(1, min(largest, test.max_k) + 1):
            grown = [{tuple(sorted((*s, k))) for s in beam for k in pool if k not in s} for _, pool, beam, _ in beams]
            deviates = test.screen(
                {(beam[0], given) for beam, sets in zip(beams, grown, strict=True) for given in sets}
            )
            before, beams = beams, []
            for (pair, pool, _, so_far), sets in zip(before, grown, strict=True):
                ranked = sorted((deviates[pair, given] + MEMBER_PENALTY * (size - 2), given) for given in sets)
                found[pair] |= {given: deviate for deviate, given in ranked}
                # A pair of confounders can explain what neither does alone.
                if size < len(pool) and (size <= 2 or ranked[0][0] < so_far):
                    best = [given for _, given in ranked]
                    shortlist = pool if size == 1 else [*dict.fromkeys(chain(*best))][: size + SHORTLIST]
                    beams.append((pair, shortlist, best[: BEAM if size <= 2 else 1], ranked[0][0]))
        for pair, sets_found in found.items():
            yield pair, dict(sorted(sets_found.items(), key=lambda entry: entry[1]))
