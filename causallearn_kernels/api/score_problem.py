"""What the searches on a score share: checking the options, running in a canonical order, and wrapping the result."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from causallearn.utils.PCUtils.BackgroundKnowledge import BackgroundKnowledge

from causallearn_kernels.api.discovery import ScoreDiscovery
from causallearn_kernels.api.edge_sets import read_arcs
from causallearn_kernels.data.options import check_count
from causallearn_kernels.data.screening import constant_columns, search_table
from causallearn_kernels.data.table import Table, as_table, position
from causallearn_kernels.data.threads import one_blas_thread
from causallearn_kernels.graph.knowledge import Knowledge
from causallearn_kernels.graph.marks import from_dag, from_skeleton, has_cycle, reorder
from causallearn_kernels.host.ges import run_ges
from causallearn_kernels.host.knowledge import read_knowledge
from causallearn_kernels.scores.local import Family, LocalScore
from causallearn_kernels.search.progress import progress_bar
from causallearn_kernels.search.score.exhaustive import exhaustive_search
from causallearn_kernels.search.score.families import Families, to_dag
from causallearn_kernels.search.score.firmness import Verdict, least_rise, removals
from causallearn_kernels.search.score.greedy import restarted_search
from causallearn_kernels.search.score.order_search import cheap_exact_search, order_search
from causallearn_kernels.search.score.rivals import Champion, challenge, first_guess

# A search weighs every pair of columns.
MAX_COLUMNS = 1000
# The host's GES rebuilds its graph at every step, so its time grows with about the fourth power of the columns.
MAX_GES_COLUMNS = 100


def read_table(data: Any, search: str, **typing: Any) -> Table:
    """The table for a search, refused at once if it is too wide."""
    table = as_table(data, **typing)
    if search == "ges" and table.width > MAX_GES_COLUMNS:
        raise ValueError(f"GES takes at most {MAX_GES_COLUMNS} columns, not {table.width}. Use ck.discover or ck.ocd.")
    if table.width > MAX_COLUMNS:
        raise ValueError(f"A search takes at most {MAX_COLUMNS:,} columns, not {table.width:,}. Select some first.")
    return search_table(table)


def read_family(labels: Sequence[Hashable], child: Any, parents: Any) -> Family:
    """The positions of a child and of its parents, which are one column or several."""
    several = pd.api.types.is_list_like(parents) and not (isinstance(parents, tuple) and parents in labels)
    column, *given = (position(labels, own) for own in (child, *(parents if several else [parents])))
    if len({column, *given}) <= len(given):
        raise ValueError(f"The child and its parents must all differ, unlike {child!r} and {parents!r}.")
    return column, tuple(given)


def refuse_options(subject: str, options: dict[str, Any], advice: str) -> None:
    if given := [name for name, value in options.items() if value is not None]:
        raise ValueError(f"{subject} cannot honour {' or '.join(given)}. {advice}")


class ScoreProblem:
    """A search's options. With an `order`, the search sees column `order[k]` of the user's table as node k.

    `blind` holds the pairs of which the data can say nothing.
    """

    def __init__(
        self,
        table: Table,
        search: str,
        background_knowledge: BackgroundKnowledge | None,
        within: Any,
        max_parents: int | None,
        start: Any,
        restarts: int,
        rng: int | np.random.Generator | None,
        blind: np.ndarray | None = None,
    ) -> None:
        limits = {"max_parents": max_parents, "within": within, "background_knowledge": background_knowledge}
        starts = {"start": start, "restarts": check_count("restarts", restarts) or None}
        refused = {"ges": limits | starts, "exhaustive": starts}.get(search, {})
        refuse_options(f'search="{search}"', refused, 'Use search="order".')
        self._search, self._restarts, self._rng = search, restarts, np.random.default_rng(rng)

        self._told = told = read_knowledge(background_knowledge, table.names)
        self._cap = table.width if max_parents is None else check_count("max_parents", max_parents)
        if (needed := told.required.sum(axis=0)).max() > self._cap:
            raise ValueError(
                f"The background knowledge requires {needed.max()} parents of {table.names[needed.argmax()]!r}, "
                f"but max_parents is {self._cap}. Raise it."
            )
        possible = ~np.eye(table.width, dtype=bool) if within is None else read_arcs("within", within, table)
        constants = constant_columns(table)
        possible[constants] = possible[:, constants] = False
        possible = (possible | possible.T) & ~told.excluded & ~told.joined
        self.untested = possible & (False if blind is None else blind)
        self._knowledge = Knowledge(told.forbidden | ~(possible & ~self.untested | told.required), told.required)
        self._start = _start(table, start, self._knowledge, self._cap)

    @contextmanager
    def searching(self, name: str, show_progress: bool) -> Iterator[None]:
        with one_blas_thread(), progress_bar(show_progress, f"{name}, families scored") as self._bar:
            yield

    def families(self, score: LocalScore, order: list[int]) -> Families:
        return Families(score, self._knowledge.select(order), self._cap, self._bar.update)

    def run(
        self, families: Families, order: list[int], start: np.ndarray | None = None
    ) -> tuple[str, np.ndarray, Champion | None]:
        """The search that ran, its DAG, and that DAG's rivals if the search met them."""
        if self._search == "exhaustive":
            return "exhaustive", exhaustive_search(families), None
        if self._search == "ges":
            return "ges", run_ges(families, list(map(str, order)), list(range(families.width)))[1], None
        if self._search == "order" and (best := cheap_exact_search(families)) is not None:
            return "exhaustive", best, None
        start = first_guess(families, reorder(self._start, order)) if start is None else start
        dag = restarted_search(families, start, self._restarts, self._rng)
        if self._search == "greedy":
            return "greedy", dag, None
        if families.sketch is families:
            return "order", order_search(families, dag, self._rng), None
        champion = challenge(families, dag)  # The sketch has searched widely already.
        return "order", champion.dag, champion

    def result(
        self, families: Families, order: list[int], champion: Champion, verdict: Verdict, search: str
    ) -> dict[str, Any]:
        """The keywords of a `ScoreDiscovery`, in the user's order."""
        dag, back = champion.dag, np.argsort(order)
        known = dag & ~to_dag(families.allowed).T
        by_arc = {
            "decided_by": np.where(known, "knowledge", verdict.decided_by),
            "lead": np.where(known, np.inf, verdict.lead),
            "removal_cost": least_rise(families, dag, removals(dag)),
            "reversal_cost": least_rise(families, dag, champion.rivals),
        }
        bic, firm, dag = families.total(dag), reorder(dag & (by_arc["decided_by"] != ""), back), reorder(dag, back)
        evidence = {"in_dag": np.select([dag, dag.T], ["-->", "<--"], "")}
        for name, matrix in by_arc.items():
            matrix = reorder(matrix, back)
            evidence[name] = np.where(dag, matrix, np.where(dag.T, matrix.T, "" if matrix.dtype == object else np.nan))
        return {
            "marks": from_dag(firm) + from_skeleton(dag & ~firm | self.untested),
            "evidence": evidence,
            "knowledge": self._told,
            "untested": self.untested if self.untested.any() else None,
            "dag": dag,
            "bic": bic,
            "search": search,
        }


def _start(table: Table, start: Any, knowledge: Knowledge, cap: int) -> np.ndarray:
    """The start graph with the required edges."""
    if start is None:
        return knowledge.required
    dag = read_arcs("start", start.dag if isinstance(start, ScoreDiscovery) else start, table)
    dag |= knowledge.required
    if has_cycle(dag):
        raise ValueError("start= must be a DAG, but with the required edges it has a cycle or an undirected edge.")
    for i, j in np.argwhere(dag & knowledge.forbidden):
        raise ValueError(
            f"start= has the edge {table.names[i]!r} --> {table.names[j]!r}, which the background knowledge, within= "
            "or a constant column rules out. Remove it."
        )
    if (counts := dag.sum(axis=0)).max() > cap:
        raise ValueError(f"start= gives {table.names[counts.argmax()]!r} more than max_parents={cap} parents.")
    return dag
