"""Whatever container the user passes, as columns of equal length with distinct labels."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

Cells: TypeAlias = np.ndarray | pd.Series


def default_names(count: int, prefix: str = "X") -> tuple[str, ...]:
    """X1, X2 and so on, as in causal-learn."""
    return tuple(f"{prefix}{k + 1}" for k in range(count))


def as_columns(data: Any, node_names: Sequence[Any] | None = None, prefix: str = "X") -> dict[Hashable, Cells]:
    """Views of the columns of `data`. Those without names are called `prefix`1, `prefix`2 and so on."""
    columns, names = _split(data)
    if node_names is not None:
        if not pd.api.types.is_list_like(node_names, allow_sets=False) or len(node_names) != len(columns):
            raise ValueError(f"node_names must list one name for each of the {len(columns)} columns.")
        names = list(node_names)
    names = names or list(default_names(len(columns), prefix))
    if repeated := [name for name, count in (Counter(names) | Counter(map(str, names))).items() if count > 1]:
        raise ValueError(f"The column name {repeated[0]!r} is repeated. Give each column its own name.")
    if not columns or not len(columns[0]):
        raise ValueError(f"The data has no {'rows' if columns else 'columns or no rows'}.")
    return dict(zip(names, columns, strict=True))


def _split(data: Any) -> tuple[list[Cells], list[Any] | None]:
    """The columns, and their names if the user gave any."""
    if isinstance(data, np.ndarray) and data.ndim not in (1, 2):
        raise ValueError(f"The data must have rows and columns, not {data.ndim} dimensions.")
    if type(data) is np.ndarray and data.dtype.names is None:
        return [data] if data.ndim == 1 else list(data.T), None
    if isinstance(data, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        series = pd.Series(data)
        return [_without_arrow(series)], None if series.name is None else [series.name]
    frame, named = _to_frame(data)
    return [_without_arrow(column) for _, column in frame.items()], list(frame.columns) if named else None


def _without_arrow(series: pd.Series) -> pd.Series:
    return series.array.__arrow_array__().to_pandas() if isinstance(series.dtype, pd.ArrowDtype) else series


def _to_frame(data: Any) -> tuple[pd.DataFrame, bool]:
    """The frame, and whether the user named its columns."""
    if isinstance(data, pd.DataFrame):
        return data, True
    if isinstance(data, Mapping):
        if single := [name for name, column in data.items() if not pd.api.types.is_list_like(column)]:
            raise TypeError(f"Column {single[0]!r} must be a list of values, not {data[single[0]]!r}.")
        aligns = all(isinstance(column, pd.Series) for column in data.values())
        if not aligns and len({len(column) for column in data.values()}) > 1:
            raise ValueError(f"The columns differ in length: { {name: len(c) for name, c in data.items()} }.")
        return pd.DataFrame(data), True
    if isinstance(data, list | tuple | range):
        rows: Sequence[Any] = data
        if len({len(row) if pd.api.types.is_list_like(row) else None for row in rows}) > 1:
            raise ValueError("The rows of the data differ in length. Write a missing cell as None.")
        return pd.DataFrame(list(data)), bool(data) and isinstance(data[0], Mapping)
    if isinstance(data, np.ndarray):  # Masked, structured and other special arrays.
        return pd.DataFrame(data), data.dtype.names is not None
    return _from_other_library(data)


def _from_other_library(data: Any) -> tuple[pd.DataFrame, bool]:
    """A table or column of polars, pyarrow or any other library that narwhals knows."""
    import narwhals.stable.v2 as nw

    other = nw.from_native(data, eager_only=True, allow_series=True, pass_through=True)
    if not isinstance(other, nw.DataFrame | nw.Series):
        raise TypeError(
            f"The data must be a table of pandas, polars or pyarrow, a Series, an array or a list, not "
            f"{type(data).__name__}. Read a file with pd.read_csv first, and .collect() a lazy table."
        )
    columns = {}
    for column in other.iter_columns() if isinstance(other, nw.DataFrame) else [other]:
        cells = column.to_numpy() if column.dtype.is_numeric() else column.to_list()
        if column.dtype in (nw.Categorical, nw.Enum):
            ordered = nw.is_ordered_categorical(column)
            cells = pd.Categorical(cells, column.cat.get_categories().to_list() if ordered else None, ordered)
        columns[column.name] = cells
    return pd.DataFrame(columns, copy=False), any(columns)
