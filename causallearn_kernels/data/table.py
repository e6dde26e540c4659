"""The one typed, validated table from which every test, score and search reads."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import blake2b
from itertools import combinations
from numbers import Integral
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from causallearn_kernels.data.columns import KINDS, Kind, as_cells, read_column
from causallearn_kernels.data.frames import Cells, as_columns
from causallearn_kernels.data.misreading import refuse_misread, without_blank_tail
from causallearn_kernels.data.options import check_choice, naming_option

Types = Mapping[Any, Kind] | Kind | None
Levels = Mapping[Any, Sequence[Hashable]] | Sequence[Hashable] | None

# A larger table is read in place, which halves the memory. A copy has quicker columns, and outlasts later edits.
LARGE_CELLS = 30_000_000
SAMPLED_FROM = "causallearn_kernels.sampled_from"


def position(labels: Sequence[Hashable], column: Any, positional: bool = False) -> int:
    """Where a column stands, given its label, the label's text or its position.

    A label wins over a position, except in causal-learn's `positional` calls.
    """
    is_position = isinstance(column, Integral) and 0 <= int(column) < len(labels)
    if not (positional and isinstance(column, Integral)):
        if isinstance(column, Hashable) and column in labels:
            return labels.index(column)
        name, *names = (normalize("NFC", str(label)) for label in (column, *labels))
        if name in names:
            return names.index(name)
    if is_position:
        return int(column)
    raise ValueError(f"There is no column {column!r}. The columns are {list(labels)}.")


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns of floats, with NaN for a missing cell. A discrete column holds positions in its `levels`.

    `labels` are the user's own, and `names` their text. `whole` is the table that these rows sample, if any.
    """

    labels: tuple[Hashable, ...]
    values: np.ndarray = field(repr=False)
    kinds: tuple[Kind, ...]
    levels: tuple[tuple[Hashable, ...], ...]
    whole: "Table | None" = field(default=None, repr=False)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Table":
        return self  # It never changes, and pandas copies a frame's `attrs` at every step.

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(map(str, self.labels))

    @property
    def rows(self) -> int:
        return self.values.shape[0]

    @property
    def width(self) -> int:
        return self.values.shape[1]

    @property
    def types(self) -> dict[str, Kind]:
        return dict(zip(self.names, self.kinds, strict=True))

    def position(self, column: Any, positional: bool = False) -> int:
        return position(self.labels, column, positional)

    def select(self, columns: Iterable[int]) -> "Table":
        """The table of these columns, in this order."""
        chosen = list(columns)
        return Table(
            tuple(self.labels[k] for k in chosen),
            np.asfortranarray(self.values[:, chosen]),
            tuple(self.kinds[k] for k in chosen),
            tuple(self.levels[k] for k in chosen),
            self.whole and self.whole.select(chosen),
        )

    def sample(self, rows: np.ndarray) -> "Table":
        """The table of these rows. It keeps the kinds and levels of the whole."""
        return replace(self, values=take_rows(self.values, rows), whole=self.whole or self)

    def sample_frame(self, rows: np.ndarray) -> pd.DataFrame:
        """These rows for a user's function. If it passes some on unchanged, `as_table` knows them for a sample."""
        cells = map(as_cells, self.values[rows].T, self.kinds, self.levels)
        frame = pd.DataFrame(dict(zip(self.labels, cells, strict=True)), index=pd.Index(rows, name="row"))
        frame.attrs[SAMPLED_FROM] = self
        return frame

    def canonical_order(self) -> list[int]:
        """An order of the columns that depends on their content alone, for searches that are sensitive to order."""
        return sorted(range(self.width), key=lambda k: (*_fingerprint(self.values[:, k], self.kinds[k]), self.names[k]))


def take_rows(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """These rows, given by a mask or by position, with each column in one piece and no second copy on the way."""
    rows = np.flatnonzero(rows) if rows.dtype == bool else rows
    taken = np.empty((len(rows), values.shape[1]), order="F")
    for k, column in enumerate(values.T):
        taken[:, k] = column[rows]
    return taken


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
    """Build the table from any data frame, Series, array, list or dict. The caller's data is never changed.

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
        if node_names is None and types is None and levels is None and (sample := _as_sample(data)):
            return sample
        data = without_blank_tail(data)
        refuse_misread(data)
    return _read_columns(as_columns(data, node_names), types, levels, _large_array(data))


def _as_sample(frame: pd.DataFrame) -> Table | None:
    """The sample that `frame` holds, if it is rows and columns of a `sample_frame` with their values unchanged."""
    whole = frame.attrs.get(SAMPLED_FROM)
    if not (isinstance(whole, Table) and set(frame) <= set(whole.labels) and frame.index.isin(range(whole.rows)).all()):
        return None
    chosen, rows = whole.select(map(whole.position, frame)), frame.index.to_numpy(dtype=int)
    return chosen.sample(rows) if frame.equals(chosen.sample_frame(rows)) else None


def as_variables(*, types: Types = None, levels: Levels = None, **variables: Any) -> tuple[Table, list[list[int]]]:
    """One table from several variables of one or more columns each, and the positions of each variable's columns."""
    parts = {role: as_columns(data, prefix=role) for role, data in variables.items()}
    lengths = {role: len(next(iter(part.values()))) for role, part in parts.items()}
    if len(set(lengths.values())) > 1:
        listed = ", ".join(f"{role} has {rows}" for role, rows in lengths.items())
        raise ValueError(f"The variables differ in their numbers of rows: {listed}.")
    indexes = [data.index for data in variables.values() if isinstance(data, pd.Series | pd.DataFrame)]
    if any(not first.equals(second) and first.isin(second).any() for first, second in combinations(indexes, 2)):
        raise ValueError(
            "The variables' indexes overlap but differ, so their rows do not match. Align them, as with "
            "pd.concat([x, y], axis=1) or .sort_index(), or pair them by position with .to_numpy()."
        )
    columns: dict[Hashable, Cells] = {}
    groups = []
    for role, part in parts.items():
        groups.append(list(range(len(columns), len(columns) + len(part))))
        for name, cells in part.items():
            name = role if list(part) == [f"{role}1"] else name
            while name in columns:
                name = f"{name} (in {role})"
            columns[name] = cells
    return _read_columns(columns, types, levels), groups


def _read_columns(raw: dict[Hashable, Cells], types: Types, levels: Levels, own: np.ndarray | None = None) -> Table:
    """The table. It shares the user's `own` array of floats, unless a column has to be recoded."""
    labels = list(raw)
    text = [label for label, cells in raw.items() if cells.dtype.kind not in "biuf"]
    kind_of = _by_column("types", types, labels, labels)
    levels_of = _by_column("levels", levels, labels, text)
    for kind in kind_of.values():
        check_choice("types", kind, KINDS)
    values = np.empty((len(raw[labels[0]]), len(labels)), order="F") if own is None else own
    kinds, all_levels, empty = [], [], np.ones(len(values), dtype=bool)
    for k, label in enumerate(labels):
        column = read_column(raw[label], str(label), kind_of.get(label), levels_of.get(label))
        if values is own and column.kind != "continuous":
            values = values.copy(order="F")
        if values is not own:
            values[:, k] = column.values
        empty[empty] = np.isnan(column.values[empty])
        kinds.append(column.kind)
        all_levels.append(column.levels)
    if empty.any():
        values = take_rows(values, ~empty)
    return Table(tuple(labels), values, tuple(kinds), tuple(all_levels))


def _large_array(data: Any) -> np.ndarray | None:
    """A read-only view of the data, if it is all floats and too large to copy lightly."""
    if not (type(data) in (np.ndarray, pd.DataFrame) and data.ndim == 2 and data.size > LARGE_CELLS):
        return None
    if any(dtype != np.float64 for dtype in (data.dtypes if isinstance(data, pd.DataFrame) else [data.dtype])):
        return None
    return np.broadcast_to(np.asarray(data), data.shape)


def _by_column(option: str, given: Any, labels: list[Hashable], everywhere: list[Hashable]) -> dict[Hashable, Any]:
    """An option as a dict by label. A single value stands for each column in `everywhere`."""
    if not isinstance(given, Mapping):
        return {} if given is None else dict.fromkeys(everywhere, given)
    with naming_option(option):
        return {labels[position(labels, column)]: value for column, value in given.items()}
