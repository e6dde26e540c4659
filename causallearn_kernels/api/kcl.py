"""The kernel causal learning search on any table."""

from collections.abc import Sequence
from typing import Any

from causallearn.utils.PCUtils.BackgroundKnowledge import BackgroundKnowledge

from causallearn_kernels.api.constraint_problem import ConstraintProblem
from causallearn_kernels.api.discovery import ConstraintDiscovery
from causallearn_kernels.api.noise_vote import noise_vote_for
from causallearn_kernels.data.options import check_choice
from causallearn_kernels.data.screening import search_table
from causallearn_kernels.data.table import Levels, Types
from causallearn_kernels.host.any_test import is_kernel_test
from causallearn_kernels.independence.gram.measure import Measure
from causallearn_kernels.search.constraint.kcl.search import default_kcl, literal_kcl


def kcl(
    data: Any,
    alpha: float = 0.05,
    *,
    indep_test: Any = "hscic",
    max_k: int | None = None,
    literal: bool = False,
    noise_votes: bool | None = None,
    shielded_votes: bool | None = None,
    background_knowledge: BackgroundKnowledge | None = None,
    node_names: Sequence[Any] | None = None,
    types: Types = None,
    levels: Levels = None,
    show_progress: bool = True,
    verbose: bool = False,
    n_jobs: int | None = None,
    **test_options: Any,
) -> ConstraintDiscovery:
    """Run kernel-based causal learning (Sun, Janzing, Schölkopf and Fukumizu, 2007).

    Tests find the adjacencies, and votes orient them.

    Parameters
    ----------
    data, alpha, indep_test, max_k, background_knowledge, node_names, types, levels, show_progress, verbose, n_jobs
        As in `pc`.
    literal
        Follow the published procedure: permutation tests of the "gram" statistic, conditioning only along paths,
        and plain votes. It is slower and less accurate than the default.
    noise_votes
        Orient an edge between continuous columns if one of them is far better modelled as a function of the other
        plus noise than the other way round, by the rule for firm arrows of `discover`. On unless `literal`.
    shielded_votes
        Let triangles vote on the edges that are left undirected (step KCL-4). Off unless `literal`, because these
        votes are often wrong.
    **test_options
        Options of the test, such as `null`, `rng` or `cache_path`.

    Returns
    -------
    ConstraintDiscovery
        With edges `-->`, `---` and `<->`, which suggests a hidden common cause. Each has its largest `pvalue`, the
        `rows` of that test, the votes for an arrowhead at either end, and the `step` that oriented it.

    Examples
    --------
    >>> import causallearn_kernels as ck
    >>> import numpy as np
    >>> rain, sprinkler, *noise = np.random.default_rng(0).normal(size=(4, 500))
    >>> wet = rain + sprinkler + noise[0] / 2
    >>> found = ck.kcl({"rain": rain, "sprinkler": sprinkler, "wet": wet, "slippery": wet + noise[1]})
    >>> found.edges[["source", "kind", "target", "step"]]
          source kind    target             step
    0       rain  -->       wet  unshielded vote
    1  sprinkler  -->       wet  unshielded vote
    2        wet  -->  slippery             Meek
    >>> found.separating_set("rain", "slippery")
    ('wet',)
    """
    for name, value in (("literal", literal), ("noise_votes", noise_votes), ("shielded_votes", shielded_votes)):
        check_choice(name, value, (True, False, None))
    if literal and noise_votes:
        raise ValueError("The published procedure has no noise votes. Leave out either literal or noise_votes.")
    if literal and is_kernel_test(indep_test):
        test_options.setdefault("estimator", "gram")
    shielded = literal if shielded_votes is None else shielded_votes

    table = search_table(data, node_names=node_names, types=types, levels=levels)
    problem = ConstraintProblem(
        kcl, table, alpha, max_k, background_knowledge, {"indep_test": indep_test, **test_options}
    )
    measure = Measure(table.select(problem.order))
    with problem.testing(show_progress, verbose, n_jobs) as test:
        if literal:
            graph = literal_kcl(test, measure, problem.knowledge, shielded)
        else:
            noise_vote = None if noise_votes is False else noise_vote_for(problem)
            graph = default_kcl(test, measure, problem.knowledge, shielded, noise_vote)
    return problem.result(
        graph.marks, test, votes_at_target=graph.votes, votes_at_source=graph.votes.T, step=graph.steps
    )
