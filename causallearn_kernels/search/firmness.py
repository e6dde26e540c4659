"""Which arrows of a DAG the data really decide.

When an effect is smooth and monotone both directions fit, and the charge for parameters alone picks the variable with
fewer levels as the cause. So a direction has to win on the misfit as well as on the cost.
"""

from typing import NamedTuple

import numpy as np

from causallearn_kernels.graph.marks import ancestors, directed, from_dag, from_skeleton
from causallearn_kernels.graph.orientation import cpdag
from causallearn_kernels.search.equivalence import MarkovClass
from causallearn_kernels.search.families import Families, parent_sets

# A smaller margin directs more edges, and more of them wrongly. 6 is "strong" evidence on the scale of BIC.
FIRM_MARGIN = 6.0


class Verdict(NamedTuple):
    """The marks, with arrows only where they are firm, and symmetric matrices that describe each edge."""

    marks: np.ndarray
    removal_cost: np.ndarray
    reversal_cost: np.ndarray
    decided_by: np.ndarray


def is_firm(cost_margin: float, misfit_margin: float) -> bool:
    """Whether a direction that beats the other by these margins is firm."""
    return min(cost_margin, misfit_margin) >= FIRM_MARGIN


def judge_arrows(families: Families, dag: np.ndarray) -> Verdict:
    """An arrow is firm if the Markov class or knowledge compels it, or every equivalent DAG without it is worse.

    The cost of reversal is that of the best such DAG, and for a compelled arrow that of reversing it alone.
    """
    marks, parents, reach = cpdag(dag), parent_sets(dag), ancestors(dag)
    compelled, within_class = directed(marks), MarkovClass(families, marks).reversals(dag)
    arcs = [(i, j) for i, j in np.argwhere(dag).tolist()]
    alone = {(i, j) for i, j in arcs if (i, j) not in within_class and not (dag[i] & reach[:, j]).any()}
    families.evaluate(
        [(j, parents[j] ^ 1 << i) for i, j in arcs] + [(i, parents[i] | 1 << j) for i, j in sorted(alone)]
    )

    def change(child: int, toggled: int) -> float:
        return families.cost(child, parents[child] ^ 1 << toggled) - families.cost(child, parents[child])

    removal, reversal = np.zeros((2, *dag.shape))
    decided_by = np.full(dag.shape, "", dtype=object)
    for i, j in arcs:
        removal[i, j] = change(j, i)
        if (i, j) in within_class:
            reversal[i, j] = within_class[i, j].cost
        else:
            reversal[i, j] = change(j, i) + change(i, j) if (i, j) in alone else np.inf
        if not families.allowed[i] >> j & 1:
            decided_by[i, j] = "knowledge"
        elif compelled[i, j]:
            decided_by[i, j] = "collider"
        elif (i, j) in within_class and is_firm(*within_class[i, j]):
            decided_by[i, j] = "fit" if reversal[i, j] < np.inf else "knowledge"
    firm = decided_by != ""
    marks = from_dag(firm) + from_skeleton(dag & ~firm)
    return Verdict(marks, *(np.where(dag, matrix, matrix.T) for matrix in (removal, reversal, decided_by)))
