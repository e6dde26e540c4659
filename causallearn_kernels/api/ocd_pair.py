"""The direction between two variables."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from causallearn_kernels.api.keywords import lists_its_options
from causallearn_kernels.api.mixed_score import JUDGED_ROWS, mixed_score
from causallearn_kernels.data.discretisation import complete_rows, discretise, refuse_unordered
from causallearn_kernels.data.screening import warn_of_constants
from causallearn_kernels.data.table import Levels, Types, as_variables
from causallearn_kernels.data.threads import one_blas_thread
from causallearn_kernels.scores.ordinal.links import LinkName
from causallearn_kernels.scores.ordinal.score import Criterion, OrdinalScore
from causallearn_kernels.search.score.firmness import judge_pairs

# The paper's choice. Two variables can afford finer bins than a graph, and averaging evens out where the cuts fall.
DEFAULT_PAIR_BINS = range(10, 21)


@dataclass(frozen=True)
class PairDirection:
    """What `ocd_pair` found. Each figure is the mean over the numbers of bins.

    Attributes
    ----------
    direction
        "-->" if x firmly causes y, "<--" if y firmly causes x, and "---" if that is undecided.
    evidence
        BIC(y -> x) - BIC(x -> y). Positive values favour x -> y.
    deviance_evidence
        The same difference without the penalty for parameters.
    dependence
        BIC(no edge) minus the lower of the two. Unless it is positive there is no edge to direct.
    n
        The number of complete rows.
    """

    direction: str
    evidence: float
    deviance_evidence: float
    dependence: float
    n: int


@lists_its_options
def ocd_pair(
    x: Any,
    y: Any,
    *,
    bins: int | Iterable[int] | None = None,
    link: LinkName = "probit",
    criterion: Criterion = "bic",
    penalty: float = 1.0,
    types: Types = None,
    levels: Levels = None,
) -> PairDirection:
    """Decide whether `x` causes `y` or `y` causes `x`, assuming that one does and that they share no cause.

    Parameters
    ----------
    x, y
        One ordinal, binary or continuous column each.
    bins
        A column with more distinct values than this is cut at quantiles. For several numbers, the evidence is
        averaged. None cuts only continuous columns, into each of 10 to 20 bins as in the paper.
    link, criterion, penalty
        As in `OCDScore`.
    types, levels
        As in `ocd`. Columns without a name are called "x" and "y".

    Returns
    -------
    PairDirection
        With `.evidence`, and `.direction`, which is "---" unless the evidence has the sign of a firm arrow.

    Examples
    --------
    >>> import causallearn_kernels as ck
    >>> data, _ = ck.simulate("ordinal", graph=[("x", "y")], rows=1000, rng=1)
    >>> ck.ocd_pair(data["x"], data["y"]).direction
    '-->'
    """
    table, _ = as_variables(x=x, y=y, types=types, levels=levels)
    if table.width != 2:
        raise ValueError(f"x and y must be one column each, not {list(table.names)}. For more columns, use ck.ocd.")
    choices = list(bins) if isinstance(bins, Iterable) else [bins]
    if not choices:
        raise ValueError("bins is empty. Give a number of bins, or several such as range(10, 21).")
    refuse_unordered(table)
    table = complete_rows(table)
    warn_of_constants(table)

    if bins is None and "continuous" in table.kinds:
        versions = [discretise(table, None, default) for default in DEFAULT_PAIR_BINS]
    else:
        versions = [discretise(table, choice) for choice in choices]
    # Every version adds an x and a y to one score, so that all models are fitted together.
    score = OrdinalScore(np.concatenate([version.codes for version in versions]), link, criterion, penalty)
    families = [(k, parents) for k in range(2 * len(versions)) for parents in ((), (k ^ 1,))]
    signs = np.tile([-1, 1, 1, -1], len(versions)) / len(versions)  # y -> x less x -> y
    with one_blas_thread():
        costs = score.costs(families)
    x_alone, x_given_y, y_alone, y_given_x = costs.reshape(-1, 4).mean(axis=0).tolist()
    evidence, dependence = float(signs @ costs), max(y_alone - y_given_x, x_alone - x_given_y)
    deviance_evidence = evidence - float(signs @ [score.penalty(family) for family in families])
    sign = 1 if evidence > 0 else -1
    firm = dependence > 0 and evidence != 0
    if firm:
        order = table.canonical_order()
        with one_blas_thread():
            judge = mixed_score(table.select(order), rows=JUDGED_ROWS)
            firm = judge_pairs(judge, [(order[0], order[1], ())]) == [sign]
    direction = {1: "-->", -1: "<--"}[sign] if firm else "---"
    return PairDirection(direction, evidence, deviance_evidence, dependence, table.rows)
