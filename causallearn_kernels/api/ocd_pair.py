"""The direction between two variables."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from causallearn_kernels.data.discretisation import complete_rows, discretise, refuse_unordered
from causallearn_kernels.data.screening import warn_of_constants
from causallearn_kernels.data.table import Levels, Types, as_variables
from causallearn_kernels.data.threads import one_blas_thread
from causallearn_kernels.ordinal.score import OrdinalScore
from causallearn_kernels.search.firmness import is_firm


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
        The same difference without the charge for parameters.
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


def ocd_pair(
    x: Any,
    y: Any,
    *,
    bins: int | Iterable[int] | None = None,
    link: str = "probit",
    criterion: str = "bic",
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
        A column with more distinct values than this is cut at quantiles. For several numbers, such as the paper's
        `range(10, 21)`, the evidence is averaged. None cuts only continuous columns, into 5.
    link, criterion, penalty
        As in `OCDScore`.
    types, levels
        As in `ocd`. Columns without a name are called "x" and "y".

    Returns
    -------
    PairDirection
        With `.direction`, which is "---" unless one direction wins by 6 in both BIC and deviance, and `.evidence`.

    Examples
    --------
    >>> import causallearn_kernels as ck
    >>> data, _ = ck.simulate("ordinal", graph=[("x", "y")], rows=1000)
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

    # Each way of cutting adds an x and a y to one score, so that all models are fitted together.
    codes = np.concatenate([discretise(table, choice).codes for choice in choices])
    score = OrdinalScore(codes, link, criterion, penalty)
    with one_blas_thread():
        misfits = score.misfits([(k, parents) for k in range(len(codes)) for parents in ((), (k ^ 1,))])
    x_alone, x_given_y, y_alone, y_given_x = misfits.reshape(-1, 4).mean(axis=0).tolist()
    x_charge, y_charge = score.charges.reshape(-1, 2).mean(axis=0).tolist()

    forward, backward = y_alone - y_given_x, x_alone - x_given_y  # the deviance that each edge saves
    evidence, deviance_evidence = (forward - x_charge) - (backward - y_charge), forward - backward
    dependence = max(forward - x_charge, backward - y_charge)
    direction = "---"
    if dependence > 0 and is_firm(evidence, deviance_evidence):
        direction = "-->"
    elif dependence > 0 and is_firm(-evidence, -deviance_evidence):
        direction = "<--"
    return PairDirection(direction, evidence, deviance_evidence, dependence, table.rows)
