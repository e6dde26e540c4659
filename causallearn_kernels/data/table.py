"""The one typed, validated table from which every test, score and search reads."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from causallearn_kernels.data.columns import KINDS, Kind, read_column
from causallearn_kernels.data.frames import Cells, as_columns
from causallearn_kernels.data.misreading import refuse_misread, without_blank_tail
from causallearn_kernels.data.options import check_choice

Types = Mapping[Any, Kind] | Kind | None
Levels = Mapping[Any, Sequence[Hashable]] | Sequence[Hashable] | None


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns of floats, with NaN for a missing cell. A discrete column holds positions in its `levels`.

    `whole` is the table from which these rows were sampled, if they were.
    """

    names: tuple[str, ...]
    values: np.ndarray = field(repr=False)
    kinds: tuple[Kind, ...]
    levels: tuple[tuple[Hashable, ...], ...]
    whole: "Table | None" = field(default=None, repr=False)

    @property
    def rows(self) -> int:
        return self.values.shape[0]

    @property
    def width(self) -> int:
        return self.values.shape[1]

    @property
    def types(self) -> dict[str, Kind]:
        return dict(zip(self.names, self.kinds, strict=True))

    def position(self, column: Any) -> int:
        """Where a column stands, given its name or its position."""
        if isinstance(column, Integral) and 0 <= int(column) < self.width:
            return int(column)
        if str(column) in self.names:
            return self.names.index(str(column))
        raise ValueError(f"There is no column {column!r}. The columns are {list(self.names)}.")

    def select(self, columns: Iterable[int]) -> "Table":
        """The table of these columns, in this order."""
        chosen = list(columns)
        return Table(
            tuple(self.names[k] for k in chosen),
            np.asfortranarray(self.values[:, chosen]),
            tuple(self.kinds[k] for k in chosen),
            tuple(self.levels[k] for k in chosen),
            self.whole and self.whole.select(chosen),
        )

    def sample(self, rows: np.ndarray) -> "Table":
        """The table of these rows. It keeps the kinds and levels of the whole."""
        return replace(self, values=np.asfortranarray(self.values[rows]), whole=self.whole or self)

    def canonical_order(self) -> list[int]:
        """An order of the columns that depends on their content alone, for searches that are sensitive to order."""
        return sorted(range(self.width), key=lambda k: (*_fingerprint(self.values[:, k], self.kinds[k]), self.names[k]))


def _fingerprint(values: np.ndarray, kind: Kind) -> tuple[float, float, bytes]:
    """A key that ignores a column's units, and its row order except to break ties."""
    observed = values[~np.isnan(values)]
    if not len(observed):
        return 0.0, 0.0, b""
    if kind == "nominal":
        observed = np.bincount(observed.astype(int))[observed.astype(int)].astype(float)
    centred = observed / 2 - observed.min() / 2
    centred /= centred.max() or 1.0
    centred -= centred.mean()
    squares = centred * centred / (np.mean(centred * centred) or 1.0)
    pattern = pd.factorize(values)[0] if kind == "nominal" else observed[1:] > observed[:-1]
    kurtosis, spread = np.mean(squares * squares), np.mean(np.sqrt(squares))
    return round(float(kurtosis), 5), round(float(spread), 5), blake2b(pattern.tobytes()).digest()


def as_table(
    data: Any, *, node_names: Sequence[Any] | None = None, types: Types = None, levels: Levels = None
) -> Table:
    """Build the table from a DataFrame, Series, array, list or dict. The caller's data is never changed.

    Parameters
    ----------
    node_names
        Names in place of the data's own. Columns without names are X1, X2 and so on.
    types
        "continuous", "ordinal" or "nominal" by column, or one of them for all, in place of the inferred kinds.
    levels
        Labels from lowest to highest by column, or one list for every text column.
    """
    if isinstance(data, Table):
        if not (node_names is None and types is None and levels is None):
            raise ValueError("This table is already typed. Pass node_names, types and levels along with the raw data.")
        return data
    if isinstance(data, pd.DataFrame) and not data.empty:
        data = without_blank_tail(data)
        refuse_misread(data)
    return _read_columns(as_columns(data, node_names), types, levels)


def as_variables(*, types: Types = None, levels: Levels = None, **variables: Any) -> tuple[Table, list[list[int]]]:
    """One table from several variables of one or more columns each, and the positions of each variable's columns."""
    parts = {role: as_columns(data, prefix=role) for role, data in variables.items()}
    lengths = {role: len(next(iter(part.values()))) for role, part in parts.items()}
    if len(set(lengths.values())) > 1:
        listed = ", ".join(f"{role} has {rows}" for role, rows in lengths.items())
        raise ValueError(f"The variables differ in their numbers of rows: {listed}.")
    indexes = [data.index for data in variables.values() if isinstance(data, pd.Series | pd.DataFrame)]
    if any(not index.equals(indexes[0]) and index.isin(indexes[0]).all() for index in indexes[1:]):
        raise ValueError(
            "The variables have the same index in different orders. Align them with .sort_index(), "
            "or pair them by position with .to_numpy()."
        )
    columns: dict[str, Cells] = {}
    groups = []
    for role, part in parts.items():
        groups.append(list(range(len(columns), len(columns) + len(part))))
        for name, cells in part.items():
            name = role if list(part) == [f"{role}1"] else name
            while name in columns:
                name = f"{name} (in {role})"
            columns[name] = cells
    return _read_columns(columns, types, levels), groups


def _read_columns(raw: dict[str, Cells], types: Types, levels: Levels) -> Table:
    names = list(raw)
    text = [name for name, cells in raw.items() if cells.dtype.kind not in "biuf"]
    kind_of = _by_column("types", types, names, names)
    levels_of = _by_column("levels", levels, names, text)
    for kind in kind_of.values():
        check_choice("types", kind, KINDS)
    columns = [read_column(raw[name], name, kind_of.get(name), levels_of.get(name)) for name in names]
    values = np.array([column.values for column in columns]).T
    empty = np.isnan(values).all(axis=1)
    if empty.any():
        values = np.asfortranarray(values[~empty])
    return Table(tuple(names), values, tuple(c.kind for c in columns), tuple(c.levels for c in columns))


def _by_column(option: str, given: Any, names: list[str], everywhere: list[str]) -> dict[str, Any]:
    """An option as a dict by column name. A single value stands for each column in `everywhere`."""
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        return dict.fromkeys(everywhere, given)
    found = {}
    for key, value in given.items():
        if str(key) not in names and not (isinstance(key, Integral) and 0 <= int(key) < len(names)):
            raise ValueError(f"{option}= names the column {key!r}, which does not exist. The columns are {names}.")
        found[str(key) if str(key) in names else names[key]] = value
    return found
