"""causal-learn's `BackgroundKnowledge`: building it from column names, and reading it for every search."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from causallearn.graph.GraphNode import GraphNode
from causallearn.utils.PCUtils.BackgroundKnowledge import BackgroundKnowledge
from pandas.api.types import is_list_like

from causallearn_kernels.graph.knowledge import Knowledge
from causallearn_kernels.graph.marks import ancestors


def knowledge(
    *, required: Iterable[Any] = (), forbidden: Iterable[Any] = (), tiers: Iterable[Any] = ()
) -> BackgroundKnowledge:
    """Build causal-learn's `BackgroundKnowledge` from column names.

    Parameters
    ----------
    required
        Pairs (cause, effect) that must be edges. Either side may be a list of names.
    forbidden
        Pairs (cause, effect) that must not be edges. Forbid both directions to keep two columns apart.
    tiers
        Groups of columns, earliest first. No column causes one in an earlier tier. Columns in no tier are free.

    Returns
    -------
    BackgroundKnowledge
        For the `background_knowledge` option of any search, where its names are checked against the data.

    Examples
    --------
    >>> import causallearn_kernels as ck
    >>> known = ck.knowledge(required=[("age", "income")], tiers=[["age", "sex"], ["income", "vote"]])
    >>> from causallearn.graph.GraphNode import GraphNode
    >>> known.is_forbidden(GraphNode("vote"), GraphNode("age"))
    True
    """
    built = BackgroundKnowledge()
    for cause, effect in _node_pairs("required", required):
        built.add_required_by_node(cause, effect)
    for cause, effect in _node_pairs("forbidden", forbidden):
        built.add_forbidden_by_node(cause, effect)
    if not is_list_like(tiers, allow_sets=False) or isinstance(tiers, dict):
        raise TypeError(f"tiers must list groups of names in order, such as [['age'], ['income']], not {tiers!r}.")
    for rank, tier in enumerate(tiers):
        for node in _nodes(tier):
            built.add_node_to_tier(node, rank)
    return built


def _nodes(names: Any) -> list[GraphNode]:
    return [GraphNode(str(name)) for name in (names if is_list_like(names) else [names])]


def _node_pairs(option: str, pairs: Any) -> list[tuple[GraphNode, GraphNode]]:
    found = []
    for pair in pairs if is_list_like(pairs) else [pairs]:
        if not is_list_like(pair, allow_sets=False) or len(pair) != 2:
            raise TypeError(f"{option} must list (cause, effect) pairs, such as [('age', 'income')], not {pair!r}.")
        causes, effects = map(_nodes, pair)
        # Lists that overlap, as in (everything, "age"), do not speak of an edge from a column to itself.
        found += [(c, e) for c in causes for e in effects if c != e or len(causes) == len(effects) == 1]
    return found


def read_knowledge(background_knowledge: BackgroundKnowledge | None, names: Sequence[str]) -> Knowledge:
    """The knowledge about the columns `names`. Unknown names and contradictions are errors."""
    given = background_knowledge
    if given is None:
        return Knowledge.none(len(names))
    if not isinstance(given, BackgroundKnowledge):
        raise TypeError(
            f"background_knowledge must be causal-learn's BackgroundKnowledge, not {type(given).__name__}. "
            "Build one with ck.knowledge(required=..., forbidden=..., tiers=...)."
        )
    required = _rule_matrix(given.required_rules_specs, given.required_pattern_rules_specs, names)
    forbidden = _rule_matrix(given.forbidden_rules_specs, given.forbidden_pattern_rules_specs, names)
    forbidden |= _forbidden_by_tiers(given, names)
    np.fill_diagonal(forbidden, False)

    if (required & forbidden).any():
        cause, effect = np.argwhere(required & forbidden)[0]
        raise ValueError(
            f"The background knowledge both requires and forbids {names[cause]!r} --> {names[effect]!r}. "
            "Drop one of the two rules, or change the tiers."
        )
    precedes = ancestors(required)
    if on_cycle := [names[k] for k in np.flatnonzero(precedes.diagonal()).tolist()]:
        raise ValueError(f"The required edges form a cycle through {on_cycle}. Drop one of them.")
    return Knowledge(forbidden | precedes.T, required)


def _rule_matrix(node_rules: Iterable[Any], pattern_rules: Iterable[Any], names: Sequence[str]) -> np.ndarray:
    matrix = np.zeros((len(names), len(names)), dtype=bool)
    for cause, effect in pattern_rules:
        matrix[np.ix_(_matches(cause, names), _matches(effect, names))] = True
    np.fill_diagonal(matrix, False)
    for cause, effect in node_rules:
        matrix[_position(cause, names), _position(effect, names)] = True
    return matrix


def _forbidden_by_tiers(given: BackgroundKnowledge, names: Sequence[str]) -> np.ndarray:
    tier_of = np.full(len(names), np.nan)
    for tier, nodes in given.tier_map.items():
        for position in (_position(node, names) for node in nodes):
            if not np.isnan(tier_of[position]):
                raise ValueError(f"The background knowledge puts {names[position]!r} in two tiers. Keep one.")
            tier_of[position] = tier
    closed = np.isin(tier_of, list(given.forbidden_within_tiers))
    return (tier_of[:, None] > tier_of) | ((tier_of[:, None] == tier_of) & closed)


def _position(node: GraphNode, names: Sequence[str]) -> int:
    if str(node.get_name()) not in names:
        raise ValueError(
            f"The background knowledge names {node.get_name()!r}, which is not a column. The columns are {list(names)}."
        )
    return names.index(str(node.get_name()))


def _matches(pattern: str, names: Sequence[str]) -> list[int]:
    """The names that match in full, so that "X1" is not X10; failing that, by their start, as in causal-learn."""
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise ValueError(f"The background knowledge's pattern {pattern!r} is not valid: {error}.") from None
    for match in (compiled.fullmatch, compiled.match):
        if found := [k for k, name in enumerate(names) if match(name)]:
            return found
    raise ValueError(f"The background knowledge's pattern {pattern!r} fits no column. The columns are {list(names)}.")
