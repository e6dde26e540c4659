"""PC and FCI on any table, with the kernel test."""

from collections.abc import Sequence
from typing import Any, get_args

from causallearn.utils.PCUtils.BackgroundKnowledge import BackgroundKnowledge

from causallearn_kernels.api.constraint_problem import ConstraintProblem
from causallearn_kernels.api.discovery import ConstraintDiscovery
from causallearn_kernels.data.options import check_choice, check_count
from causallearn_kernels.data.screening import search_table
from causallearn_kernels.data.table import Levels, Types
from causallearn_kernels.graph.marks import CIRCLE
from causallearn_kernels.search.constraint.fci import run_fci
from causallearn_kernels.search.constraint.pc import ColliderPriority, ColliderRule, run_pc


def pc(
    data: Any,
    alpha: float = 0.05,
    *,
    indep_test: Any = "hscic",
    max_k: int | None = None,
    background_knowledge: BackgroundKnowledge | None = None,
    node_names: Sequence[Any] | None = None,
    types: Types = None,
    levels: Levels = None,
    show_progress: bool = True,
    verbose: bool = False,
    n_jobs: int | None = None,
    stable: bool = True,
    uc_rule: ColliderRule = 1,
    uc_priority: ColliderPriority = 3,
    **test_options: Any,
) -> ConstraintDiscovery:
    """Run the PC algorithm, which assumes that no common cause is hidden.

    Parameters
    ----------
    data
        A DataFrame or array with one column per variable. Each test uses the rows that are complete for its columns.
    alpha
        The level of each test. A smaller one gives fewer edges.
    indep_test
        Any of causal-learn's tests by name, such as "fisherz".
    max_k
        The largest conditioning set to try.
    background_knowledge
        Required edges, forbidden edges and tiers, as from `knowledge`.
    node_names, types, levels
        Names, kinds and ordered labels of the columns, in place of those that the data shows.
    show_progress
        Whether a long run shows a progress bar.
    verbose
        Whether to print each test.
    n_jobs
        The number of processes that run tests, or -1 for one per core. It never changes the result.
    stable, uc_rule, uc_priority
        As in causal-learn. The defaults orient by the max-p rule, surest collider first.
    **test_options
        Options of the test, such as `null`, `rng` or `cache_path`.

    Returns
    -------
    ConstraintDiscovery
        With edges `-->` and `---`, the largest `pvalue` of each, the `rows` of that test, and separating sets.

    Examples
    --------
    >>> import causallearn_kernels as ck
    >>> import numpy as np
    >>> rain, sprinkler, noise = np.random.default_rng(0).normal(size=(3, 500))
    >>> data = {"rain": rain, "sprinkler": sprinkler, "wet": rain**2 + sprinkler + noise / 2}
    >>> ck.pc(data).edges[["source", "kind", "target"]].values.tolist()
    [['rain', '-->', 'wet'], ['sprinkler', '-->', 'wet']]
    """
    if test_options.pop("mvpc", False):
        raise ValueError("mvpc=True prunes with a linear test. Leave it out: each test drops its own incomplete rows.")
    rule = check_choice("uc_rule", check_count("uc_rule", uc_rule), get_args(ColliderRule))
    priority = check_choice("uc_priority", check_count("uc_priority", uc_priority, -1), get_args(ColliderPriority))
    if rule == 2 and priority in (0, 1):
        raise ValueError("uc_rule=2 takes uc_priority 2, 3 or 4.")
    table = search_table(data, node_names=node_names, types=types, levels=levels)
    test_options["indep_test"] = indep_test
    problem = ConstraintProblem(pc, table, alpha, max_k, background_knowledge, test_options)
    with problem.testing(show_progress, verbose, n_jobs) as test:
        marks = run_pc(test, problem.knowledge, stable, rule, priority)
    return problem.result(marks, test)


def fci(
    data: Any,
    alpha: float = 0.05,
    *,
    indep_test: Any = "hscic",
    max_k: int | None = None,
    background_knowledge: BackgroundKnowledge | None = None,
    node_names: Sequence[Any] | None = None,
    types: Types = None,
    levels: Levels = None,
    show_progress: bool = True,
    verbose: bool = False,
    n_jobs: int | None = None,
    max_path_length: int = -1,
    **test_options: Any,
) -> ConstraintDiscovery:
    """Run the FCI algorithm, which allows for hidden common causes.

    Parameters
    ----------
    data, alpha, background_knowledge, node_names, types, levels, show_progress, verbose, n_jobs, **test_options
        As in `pc`.
    indep_test
        As in `pc`. causal-learn's name for it, `independence_test_method`, works too.
    max_k
        The largest conditioning set to try, in every stage. causal-learn's name for it, `depth`, works too.
    max_path_length
        The longest discriminating path to follow, or -1 for any.

    Returns
    -------
    ConstraintDiscovery
        A partial ancestral graph. An arrowhead says that its node is no cause of the other, a tail that it is one,
        and a circle that the data cannot tell.

    Examples
    --------
    >>> import causallearn_kernels as ck
    >>> import numpy as np
    >>> a, d, hidden, *noise = np.random.default_rng(0).normal(size=(5, 1000))
    >>> data = {"a": a, "b": a + hidden + noise[0] / 2, "c": d + hidden + noise[1] / 2, "d": d}
    >>> ck.fci(data).edges[["source", "kind", "target"]].values.tolist()
    [['a', 'o->', 'b'], ['b', '<->', 'c'], ['d', 'o->', 'c']]
    """
    test_options["indep_test"] = test_options.pop("independence_test_method", indep_test)
    if (depth := check_count("depth", test_options.pop("depth", -1), -1)) >= 0:
        if max_k not in (None, depth):
            raise ValueError("depth is causal-learn's name for max_k. Pass only one of the two.")
        max_k = depth
    longest = check_count("max_path_length", max_path_length, -1)
    table = search_table(data, node_names=node_names, types=types, levels=levels)
    problem = ConstraintProblem(fci, table, alpha, max_k, background_knowledge, test_options)
    with problem.testing(show_progress, verbose, n_jobs) as test:
        marks = run_fci(test, problem.knowledge, longest)
    return problem.result(marks, test, CIRCLE)
