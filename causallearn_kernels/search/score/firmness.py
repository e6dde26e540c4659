"""The one rule that says which arrows the data really decide.

Every model is a little wrong, and the evidence that this lends to one direction grows with the rows. So a lead in cost
does not do. An arrow has to beat each of its rivals, the best DAGs that turn it round, by more than the rows' own
disagreement allows (Vuong, 1989), and by more than a slight misfit would give.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from causallearn_kernels.graph.knowledge import Knowledge
from causallearn_kernels.graph.marks import ancestors, directed
from causallearn_kernels.graph.orientation import cpdag
from causallearn_kernels.scores.local import Contest, Lead, LocalScore
from causallearn_kernels.search.score.equivalence import Arc, MarkovClass
from causallearn_kernels.search.score.families import Families, members, parent_sets, to_dag
from causallearn_kernels.search.score.greedy import greedy_search
from causallearn_kernels.search.score.rivals import Champion, Rival, challenge, first_guess

# The least lead in cost, of an edge over its absence and of one fit over another. On the scale of BIC, 6 is "strong".
LEAST_LEAD = 6.0
# A lead in fit takes this much deviance for each row, and so many standard errors: one-sided 1% if the rival implies
# the same independences, and 2.5% if it does not.
LEAST_LEAD_PER_ROW = 0.02
EQUIVALENT_ERRORS, OTHER_ERRORS = 2.33, 1.96
# A rival with other independences may also lose by less: by a needless edge, or to a weak collider. If the best DAG is
# right, such a lead is at least a quarter of its own variance, whatever the rows. It has to reach this share of that.
SHARE_IF_RIGHT, COLLIDER_ERRORS = 0.6, 1.645
# Paths that cancel can fake a collider, and each further edge at an arrow's ends adds paths. So each asks this much.
LEAD_PER_NEIGHBOUR = 3.5
# A family can remove an edge only if it was observed in this share of the rows of the edge's two columns.
LEAST_SHARE_OF_ROWS = 0.25


class Verdict(NamedTuple):
    """Matrices over the arcs of a DAG."""

    decided_by: np.ndarray  # "knowledge", "collider", "fit", "path", or "" if the arrow is not firm
    lead: np.ndarray  # over the closest rival, in standard errors


def beats(lead: Lead, equivalent: bool, neighbours: int = 0) -> bool:
    """Whether this lead over a rival, Markov `equivalent` or not, settles an arrow with so many `neighbours`."""
    errors = EQUIVALENT_ERRORS if equivalent else OTHER_ERRORS
    if min(lead.cost, lead.deviance) >= max(LEAST_LEAD, LEAST_LEAD_PER_ROW * lead.rows, errors * lead.error):
        return True
    needs = COLLIDER_ERRORS * lead.error, SHARE_IF_RIGHT * lead.error**2 / 4, LEAD_PER_NEIGHBOUR * max(neighbours, 1)
    return not equivalent and lead.cost >= max(needs)


def judge_arrows(families: Families, champion: Champion) -> Verdict:
    dag, parents = champion.dag, parent_sets(champion.dag)
    forbidden, compelled = ~to_dag(families.allowed), directed(cpdag(dag))
    known = directed(cpdag(dag, Knowledge(forbidden, to_dag(families.required))))
    reasons = np.select([compelled, known & dag], ["collider", "knowledge"], "fit")
    decided_by, lead = np.full(dag.shape, "", dtype=object), np.where(dag & forbidden.T, np.inf, 0)
    decided_by[dag & forbidden.T] = "knowledge"

    # An arrow on an edge that is itself sure meets its rivals one at a time, the cheapest first, until it loses.
    removal_cost = least_rise(families, dag, removals(dag))
    waiting = {
        arc: sorted(own, key=lambda rival: -families.rise(parents, rival))
        for arc, own in champion.rivals.items()
        if not forbidden.T[arc] and removal_cost[arc] >= LEAST_LEAD
    }
    for arc in waiting:
        decided_by[arc], lead[arc] = str(reasons[arc]), np.inf
    leads: dict[Contest, Lead] = {}
    degrees = (dag | dag.T).sum(axis=0)
    while contests := {arc: _contest(parents, own.pop()) for arc, own in waiting.items() if own and decided_by[arc]}:
        new = sorted(set(contests.values()) - set(leads))
        leads.update(zip(new, families.score.compare(new), strict=True))
        for arc, contest in contests.items():
            lead[arc] = min(lead[arc], leads[contest].cost / max(leads[contest].error, 1.0))
            if not beats(leads[contest], contest.equivalent, degrees[list(arc)].sum() - 2):
                decided_by[arc] = ""
    # Turned round, an arrow beside a path of firm ones would close a cycle.
    implied = dag & (decided_by == "") & ancestors(decided_by != "") & (removal_cost >= LEAST_LEAD)
    decided_by[implied] = "path"
    return Verdict(decided_by, lead)


def firm_arrows(families: Families) -> Verdict:
    """The verdict on the score's own best DAG."""
    return judge_arrows(
        families, challenge(families, greedy_search(families, first_guess(families, to_dag(families.required))))
    )


def judge_pairs(score: LocalScore, pairs: Sequence[tuple[int, int, tuple[int, ...]]]) -> list[int]:
    """For each x, y and their shared parents: 1 if x -> y is firm, -1 if y -> x is, and otherwise 0."""
    contests = []
    for x, y, shared in pairs:
        forward, backward = (((a, shared), (b, tuple(sorted((*shared, a))))) for a, b in ((x, y), (y, x)))
        contests += [Contest(forward, backward, True), Contest(backward, forward, True)]
    firm = [beats(lead, True) for lead in score.compare(contests)]
    return [int(forward) - int(backward) for forward, backward in zip(firm[::2], firm[1::2], strict=True)]


def nearest_rivals(families: Families, dag: np.ndarray) -> Champion:
    """For each arc the best equivalent DAG that reverses it; if its class compels it, the DAG with it alone turned."""
    marks, parents, reach = cpdag(dag), parent_sets(dag), ancestors(dag)
    rivals: dict[Arc, Rival] = {
        (i, j): [] if (dag[i] & reach[:, j]).any() else [(j, parents[j] ^ 1 << i), (i, parents[i] | 1 << j)]
        for i, j in np.argwhere(directed(marks)).tolist()
    }
    rivals |= MarkovClass(families, marks).rivals(dag)
    families.evaluate(family for rival in rivals.values() for family in rival)
    permitted = {arc: rival and all(families.permits(*family) for family in rival) for arc, rival in rivals.items()}
    return Champion(dag, {arc: [rival] if permitted[arc] else [] for arc, rival in rivals.items()})


def removals(dag: np.ndarray) -> dict[Arc, list[Rival]]:
    """For each arc, the DAG without it."""
    return {(i, j): [[(j, own ^ 1 << i)]] for j, own in enumerate(parent_sets(dag)) for i in members(own)}


def least_rise(families: Families, dag: np.ndarray, rivals: Mapping[Arc, list[Rival]]) -> np.ndarray:
    """By how much the cheapest rival of each arc costs more than `dag`. Without one, that is infinite."""
    parents, rises = parent_sets(dag), np.full(dag.shape, np.inf)
    families.evaluate(family for own in rivals.values() for rival in own for family in rival)
    for arc, own in rivals.items():
        rises[arc] = min((families.rise(parents, rival) for rival in own), default=np.inf)
    return rises


def unsupported(families: Families, dag: np.ndarray) -> list[Arc]:
    """The arcs that pay in neither direction, in the rows where all columns of their family were observed.

    If the other parents leave few of a pair's rows, as on a questionnaire with two forms, the pair decides alone.
    """

    def gains(cases: list[tuple[int, int, int]]) -> list[Lead]:
        """Of each parent for its child, given further parents."""
        sides = [(((j, members(given | 1 << i)),), ((j, members(given)),)) for i, j, given in cases]
        return families.score.compare([Contest(own, without, False) for own, without in sides])

    optional = [(i, j, given) for (i, j), ((own,),) in removals(dag).items() if families.permits(j, given := own[1])]
    arcs = []
    for (i, j, given), forward in zip(optional, gains(optional), strict=True):
        if forward.cost <= 0:
            backward, *alone = gains([(j, i, given), (i, j, 0), (j, i, 0)])
            deciding = alone if forward.rows < LEAST_SHARE_OF_ROWS * alone[0].rows else [backward]
            arcs += [(i, j)] * all(lead.cost <= 0 for lead in deciding)
    return arcs


def _contest(parents: list[int], rival: Rival) -> Contest:
    def adjacent(a: int, b: int) -> bool:
        return bool((parents[a] >> b | parents[b] >> a) & 1)

    own, other = (tuple((c, members(nodes[c])) for c, _ in sorted(rival)) for nodes in (parents, dict(rival)))
    edges, colliders = zip(
        *(
            (
                {frozenset((child, k)) for child, nodes in side for k in nodes},
                {(child, *pair) for child, nodes in side for pair in combinations(nodes, 2) if not adjacent(*pair)},
            )
            for side in (own, other)
        ),
        strict=True,
    )
    return Contest(own, other, edges[0] == edges[1] and colliders[0] == colliders[1])
