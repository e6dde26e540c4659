"""The result of every search."""

import html
import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

import networkx as nx
import numpy as np
import pandas as pd
from causallearn.graph.GeneralGraph import GeneralGraph
from causallearn.graph.GraphClass import CausalGraph

from causallearn_kernels.api.arrangement import Groups, Positions, Tiers, read_groups, read_positions, read_tiers
from causallearn_kernels.api.keywords import lists_its_options
from causallearn_kernels.data.options import check_choice
from causallearn_kernels.data.table import Table, position
from causallearn_kernels.data.threads import one_blas_thread
from causallearn_kernels.graph import adjustment, export
from causallearn_kernels.graph.knowledge import Knowledge
from causallearn_kernels.graph.marks import CIRCLE, directed, edge_list, has_cycle
from causallearn_kernels.host.graphs import to_causal_graph
from causallearn_kernels.search.strengths import edge_strengths

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from causallearn_kernels.plot.drawing import Picture

# The most edges that a printout lists.
SHOWN_EDGES = 60


class Shared(TypedDict, total=False):
    """The keywords of `Discovery`, which its subclasses pass on."""

    evidence: Mapping[str, np.ndarray] | None
    knowledge: Knowledge | None
    untested: np.ndarray | None


class Discovery:
    """A causal graph that a search found, with the evidence for each edge.

    Parameters
    ----------
    method
        The search's name, for display.
    table
        The data. Only its names, types, number of rows and each edge's sign and strength are kept.
    marks
        `marks[i, j]` is the mark at i: -1 a tail, 1 an arrowhead, 2 a circle, 0 no edge.
    evidence
        The further columns of `edges`, each as a square matrix that is read at `[source, target]`.
    knowledge
        What the search was told beforehand.
    untested
        The edges that stay only because no test could tell.
    """

    _DETAILS: tuple[str, ...] = ()
    # Whether every collider has its arrows, so that open edges form none.
    _SHOWS_COLLIDERS = True
    _separating_sets: Mapping[tuple[int, int], tuple[int, ...]] | None = None

    def __init__(
        self,
        method: str,
        table: Table,
        marks: np.ndarray,
        *,
        evidence: Mapping[str, np.ndarray] | None = None,
        knowledge: Knowledge | None = None,
        untested: np.ndarray | None = None,
    ) -> None:
        self.method = method
        self.labels, self.names = table.labels, table.names
        self.types = table.types
        self.rows = table.rows
        self.marks = marks.astype(int)
        self._evidence = dict(evidence or {})
        self._tiers = None if knowledge is None else knowledge.tiers
        if untested is not None:
            self._evidence["untested"] = (untested | untested.T) & (self.marks != 0)
        with one_blas_thread():
            for column, matrix in edge_strengths(table, self.marks, self._parents(), self.untested).items():
                self._evidence.setdefault(column, matrix)

    def _parents(self) -> np.ndarray:
        return directed(self.marks)

    def __getstate__(self) -> dict[str, Any]:
        # Cached tables and graphs would tie the pickle to one release of pandas or causal-learn.
        return {name: value for name, value in vars(self).items() if not _is_cached(type(self), name)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "details" in state:  # Release 0.1 had one class, which kept the search's own attributes in a dict.
            details = state.pop("details")
            state = {"labels": state["names"], "_tiers": None, **state, **details}
            if state["_separating_sets"] is not None:
                self.__class__ = ConstraintDiscovery
            elif details.keys() & {"cuts", "support"}:
                self.__class__ = OCDDiscovery if "cuts" in details else StabilityDiscovery
        vars(self).update(state)

    @property
    def untested(self) -> np.ndarray:
        """The pairs of which no test could tell whether they are joined."""
        return self._evidence.get("untested", np.zeros_like(self.marks, dtype=bool))

    @property
    def details(self) -> dict[str, Any]:
        """What this kind of search reports besides the graph. Each entry is also an attribute."""
        return {name: getattr(self, name) for name in self._DETAILS}

    @cached_property
    def edges(self) -> pd.DataFrame:
        """One row per edge: `source`, `target`, `kind`, the search's evidence, `sign`, `strength` and `rows`."""
        edges = edge_list(self.marks)
        sources, targets = (np.array([edge[end] for edge in edges], dtype=int) for end in (0, 1))
        names = np.array(self.names, dtype=object)
        kinds = np.array([kind for _, _, kind in edges], dtype=object)
        evidence = {column: matrix[sources, targets] for column, matrix in self._evidence.items()}
        return pd.DataFrame({"source": names[sources], "target": names[targets], "kind": kinds, **evidence})

    @cached_property
    def cg(self) -> CausalGraph:
        """The graph as causal-learn's `CausalGraph`, with `sepset` filled where the search has one."""
        return to_causal_graph(self.marks, self.names, self._separating_sets)

    @property
    def G(self) -> GeneralGraph:
        """The graph as causal-learn's `GeneralGraph`."""
        return self.cg.G

    def adjustment_sets(self, cause: Any, outcome: Any) -> list[set[Any]]:
        """What to adjust for, to estimate the total effect of `cause` on `outcome`.

        Returns
        -------
        list of sets of columns
            One for each way in which the open edges at the cause may point. The estimates under them give the range
            of the effect. A reading in which the outcome comes first has no set, and a warning says that the range
            then includes 0.

        Raises
        ------
        ValueError
            If a hidden cause or an untested edge may leave no valid set.

        Examples
        --------
        >>> import causallearn_kernels as ck
        >>> data, _ = ck.simulate("linear", graph=[("age", "sport"), ("sport", "pulse"), ("pulse", "health")])
        >>> ck.pc(data).adjustment_sets("sport", "health")
        [set(), {'age'}, {'pulse'}]
        """
        x, y = position(self.labels, cause), position(self.labels, outcome)
        if x == y:
            raise ValueError(f"The cause and the outcome must be two columns, and both are {cause!r}.")
        self._refuse_untested(x, range(len(self.names)))
        sets = adjustment.adjustment_sets(
            self.marks,
            x,
            y,
            self.names,
            shows_colliders=self._SHOWS_COLLIDERS and not self.untested.any(),
            is_pag="FCI" in self.method or bool((self.marks == CIRCLE).any()),
        )
        self._refuse_untested(y, [k for members in sets for k in members or ()])
        if None in sets:
            warnings.warn(
                f"In {'some readings of ' * (len(sets) > 1)}this graph, {cause!r} cannot cause {outcome!r}. The effect "
                "is then 0, and no set stands for that.",
                stacklevel=2,
            )
        return [{self.labels[k] for k in members} for members in sets if members is not None]

    def _refuse_untested(self, node: int, others: Iterable[int]) -> None:
        if names := [self.names[k] for k in others if self.untested[node, k]]:
            raise ValueError(
                f"No set is sure to be valid, since the data could not test the edge between {self.names[node]!r} and "
                f"{names[0]!r}. Drop {names[0]!r} if it can play no part, or collect rows in which both vary freely."
            )

    def to_networkx(self) -> nx.DiGraph:
        """The graph on the table's own labels, and with `kind` and the evidence on each arc.

        An edge other than `-->` becomes two opposite arcs, so that no tool takes it for a direction.
        """
        return export.to_networkx(self.marks, self.labels, self._evidence)

    def to_dag(self) -> nx.DiGraph:
        """The graph for tools that need a DAG, such as DoWhy. It is an error if an edge is not `-->`."""
        unsettled = self.edges[self.edges["kind"] != "-->"]
        if not unsettled.empty:
            listed = ", ".join(unsettled["source"] + " " + unsettled["kind"] + " " + unsettled["target"])
            raise ValueError(
                f"The graph is no DAG, since these edges have no single direction: {listed}. If you know their "
                "directions, search again with background_knowledge=ck.knowledge(required=[(cause, effect)]). "
                "To estimate an effect in spite of them, use .adjustment_sets(cause, outcome)."
            )
        if has_cycle(directed(self.marks)):
            raise ValueError(f"The graph is no DAG, since it has the cycle {nx.find_cycle(self.to_networkx())}.")
        return self.to_networkx()

    def to_dot(self, *, label: str | None = None) -> str:
        """The graph in Graphviz's DOT language. `label` names a column of `edges` to write on the edges."""
        return export.to_dot(self.marks, self.names, self._edge_labels(label))

    @lists_its_options
    def draw(
        self,
        path: str | PathLike | None = None,
        *,
        ax: "Axes | None" = None,
        label: str | None = None,
        tiers: Tiers | None = None,
        groups: Groups | None = None,
        positions: Positions | None = None,
        legend: bool = True,
    ) -> "Axes":
        """Draw the graph with matplotlib. An edge's width shows its strength, and its colour and dashes its sign.

        Parameters
        ----------
        path
            A file to save to. Its suffix, such as .png, .svg or .pdf, sets the format.
        ax
            Axes to draw on. Without them or a path, pyplot opens a figure of the right size.
        label
            A column of `edges` to write on the edges, such as "strength" or "support".
        tiers
            Lists of columns, each of which becomes a row. By default those of the search's knowledge; [] for none.
        groups
            Lists of columns by a name for the legend. Each group gets a colour, and stands together.
        positions
            The (x, y) of every column, in any unit and with y upward, such as another result's `positions()`.
        legend
            Whether to explain the lines and groups below the graph.

        Returns
        -------
        matplotlib.axes.Axes
        """
        from matplotlib import pyplot

        from causallearn_kernels.plot.drawing import save

        if not isinstance(path, str | PathLike | None):
            raise TypeError(f"path must name a file, not {type(path).__name__}. Pass axes as ax=.")
        picture = self._picture(
            tiers,
            groups,
            labels=self._edge_labels(label),
            positions=None if positions is None else read_positions(positions, self.labels),
            has_legend=legend,
        )
        if ax is not None:
            picture.draw(ax)
        else:
            ax = picture.fill(pyplot.figure() if path is None else pyplot.Figure())
        if path is not None:
            save(ax, path)
        return ax

    def positions(self, *, tiers: Tiers | None = None, groups: Groups | None = None) -> dict[Any, tuple[float, float]]:
        """Where `draw` puts each column. Pass this to the `draw` of several results, to compare them."""
        boxes = self._picture(tiers, groups).layout.nodes
        return {label: (float(box.x), -float(box.y)) for label, box in zip(self.labels, boxes, strict=True)}

    def _picture(self, tiers: Tiers | None = None, groups: Groups | None = None, **options: Any) -> "Picture":
        from causallearn_kernels.plot.drawing import Picture

        return Picture(
            self.marks,
            self.names,
            strokes=np.where(self.untested, "untested", self._evidence.get("sign", "")),
            strengths=self._evidence.get("strength", np.full(self.marks.shape, np.nan)),
            tiers=self._tiers if tiers is None else read_tiers(tiers, self.labels),
            groups=read_groups({} if groups is None else groups, self.labels),
            **options,
        )

    def _edge_labels(self, column: str | None) -> dict[tuple[int, int], str]:
        if column is None:
            return {}
        matrix = self._evidence[check_choice("label", column, list(self._evidence))]
        return {(i, j): _brief(matrix[i, j]) for i, j, _ in edge_list(self.marks)}

    def _heading(self) -> str:
        edges = f"{len(self.edges)} edge{'' if len(self.edges) == 1 else 's'}"
        return f"{self.method}: {len(self.names)} variables, {self.rows:,} rows, {edges}"

    def __repr__(self) -> str:
        table = self._readable_edges().to_string(index=False, max_rows=SHOWN_EDGES)
        return self._heading() if self.edges.empty else f"{self._heading()}\n{table}"

    def _repr_html_(self) -> str:
        from causallearn_kernels.plot.drawing import MAX_EDGES

        image = self._picture().to_html() if len(self.edges) <= MAX_EDGES else ""
        table = "" if self.edges.empty else self._readable_edges().to_html(index=False, max_rows=SHOWN_EDGES)
        # The classes keep notebooks from typesetting what stands between two dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore"><p>{html.escape(self._heading())}</p>{image}{table}</div>'

    def _readable_edges(self) -> pd.DataFrame:
        table = self.edges.map(_brief)
        if not self.untested[self.marks != 0].any():
            table = table.drop(columns="untested", errors="ignore")
        first = [column for column in ("source", "kind", "target", "sign", "strength") if column in table]
        return table[[*first, *table.columns.drop(first)]]


class ConstraintDiscovery(Discovery):
    """The result of PC, FCI or KCL. `separating_sets` is by pairs of positions that have no edge."""

    _separating_sets: Mapping[tuple[int, int], tuple[int, ...]]

    def __init__(
        self,
        method: str,
        table: Table,
        marks: np.ndarray,
        *,
        separating_sets: Mapping[tuple[int, int], Sequence[int]],
        **shared: Unpack[Shared],
    ) -> None:
        super().__init__(method, table, marks, **shared)
        self._separating_sets = {
            (min(pair), max(pair)): tuple(sorted(map(int, given))) for pair, given in separating_sets.items()
        }

    def separating_set(self, a: Any, b: Any) -> tuple[str, ...] | None:
        """The columns given which `a` and `b` were found independent, or None if no test separated them."""
        i, j = sorted(position(self.labels, column) for column in (a, b))
        given = self._separating_sets.get((i, j))
        return None if given is None else tuple(self.names[k] for k in given)


class ScoreDiscovery(Discovery):
    """The result of a search on a score. Its graph directs only the firm arrows.

    Attributes
    ----------
    dag, bic
        The best DAG found, which is given as a boolean matrix, and its score.
    search, exact
        The search that ran, and whether `dag` is provably the best.
    """

    _DETAILS: tuple[str, ...] = ("dag", "bic", "search", "exact")
    _SHOWS_COLLIDERS = False

    def __init__(
        self,
        method: str,
        table: Table,
        marks: np.ndarray,
        *,
        dag: np.ndarray,
        bic: float,
        search: str,
        **shared: Unpack[Shared],
    ) -> None:
        self.dag: nx.DiGraph = nx.empty_graph(table.labels, nx.DiGraph)
        self.dag.add_edges_from((table.labels[i], table.labels[j]) for i, j in np.argwhere(dag))
        self.bic, self.search, self.exact = bic, search, search == "exhaustive"
        super().__init__(method, table, marks, **shared)

    def _parents(self) -> np.ndarray:
        # Most of a node's parents may have open edges, and would confound those with firm arrows.
        return nx.to_numpy_array(self.dag, dtype=bool)


class ScoreShared(Shared):
    dag: np.ndarray
    bic: float
    search: str


class OCDDiscovery(ScoreDiscovery):
    """The result of `ocd`. `cuts` says where each column was cut, if it was."""

    _DETAILS = (*ScoreDiscovery._DETAILS, "cuts")

    def __init__(
        self,
        method: str,
        table: Table,
        marks: np.ndarray,
        *,
        cuts: dict[str, np.ndarray],
        **shared: Unpack[ScoreShared],
    ) -> None:
        super().__init__(method, table, marks, **shared)
        self.cuts = cuts


class MixedDiscovery(ScoreDiscovery):
    """The result of `discover`.

    Attributes
    ----------
    models
        The model that each column got, given its parents in `dag`.
    reading
        "answers" if the values in the table are taken as the causes, "traits" if normal traits behind them are.
    """

    _DETAILS = (*ScoreDiscovery._DETAILS, "models", "reading")

    def __init__(
        self,
        method: str,
        table: Table,
        marks: np.ndarray,
        *,
        models: dict[str, str],
        reading: str,
        **shared: Unpack[ScoreShared],
    ) -> None:
        super().__init__(method, table, marks, **shared)
        self.models, self.reading = models, reading


class StabilityDiscovery(Discovery):
    """The result of `stability`. `support` and `direction` have the shares for all pairs, kept or not."""

    _DETAILS = ("support", "direction")
    _SHOWS_COLLIDERS = False

    @cached_property
    def support(self) -> pd.DataFrame:
        return pd.DataFrame(self._evidence["support"], self.names, self.names)

    @cached_property
    def direction(self) -> pd.DataFrame:
        return pd.DataFrame(self._evidence["forward"], self.names, self.names)


def _brief(value: Any) -> str:
    if not isinstance(value, float | np.floating):
        return str(value)
    number = float(value)
    return "" if np.isnan(number) else format(number, ".0f" if abs(number) >= 10 else ".2g")


def _is_cached(kind: type, name: str) -> bool:
    return isinstance(getattr(kind, name, None), cached_property)
