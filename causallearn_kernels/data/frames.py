"""Whatever container the user passes, as a DataFrame with distinct text names."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd


def as_frame(data: Any, node_names: Sequence[Any] | None = None, prefix: str = "X") -> pd.DataFrame:
    """A new frame over `data`. Columns without names are called `prefix`1, `prefix`2 and so on."""
    frame, named = _to_frame(data)
    if node_names is not None:
        if isinstance(node_names, str) or len(node_names) != frame.shape[1]:
            raise ValueError(f"node_names must list one name for each of the {frame.shape[1]} columns.")
        names = list(node_names)
    else:
        names = list(frame.columns) if named else [f"{prefix}{k + 1}" for k in range(frame.shape[1])]
    names = [str(name) for name in names]
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise ValueError(f"The column name {repeated[0]!r} is repeated. Give each column its own name.")
    if frame.empty:
        raise ValueError(f"The data has no {'columns' if len(frame) else 'rows'}.")
    return frame.set_axis(names, axis="columns").reset_index(drop=True)


def _to_frame(data: Any) -> tuple[pd.DataFrame, bool]:
    """The frame, and whether the user named its columns."""
    if isinstance(data, pd.DataFrame):
        return data, True
    if isinstance(data, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        series = pd.Series(data)
        return series.to_frame(), series.name is not None
    if isinstance(data, Mapping):
        if len({len(column) for column in data.values()}) > 1:
            raise ValueError(f"The columns differ in length: { {name: len(c) for name, c in data.items()} }.")
        return pd.DataFrame(data), True
    if isinstance(data, list | tuple | range):
        if len({len(row) if pd.api.types.is_list_like(row) else None for row in data}) > 1:
            raise ValueError("The rows of the data differ in length. Write a missing cell as None.")
        return pd.DataFrame(list(data)), bool(data) and isinstance(data[0], Mapping)
    if isinstance(data, np.ndarray):
        if data.ndim not in (1, 2):
            raise ValueError(f"The data must have rows and columns, not {data.ndim} dimensions.")
        return pd.DataFrame(data, copy=False), data.dtype.names is not None
    raise TypeError(
        f"The data must be a DataFrame, a Series, an array or a list, not {type(data).__name__}. "
        "Read a file with pd.read_csv first."
    )


def refuse_misread(frame: pd.DataFrame) -> None:
    """Name the cause if `frame` bears the marks of a file that pandas read with the wrong options."""
    names = list(frame.columns)
    for separator in (";", "\t", "|"):
        if len(names) == 1 and separator in names[0]:
            raise ValueError(
                f"The table has one column, {names[0]!r}, so the file's separator was not recognised. "
                f"Read it with pd.read_csv(..., sep={separator!r})."
            )
    unnamed = [name for name in names if re.fullmatch(r"Unnamed: \d+", name)]
    if unnamed == names[:1]:
        raise ValueError(
            f"Column {unnamed[0]!r} looks like a saved row index. Read the file with pd.read_csv(..., index_col=0)."
        )
    if unnamed and 2 * len(unnamed) >= len(names):
        raise ValueError(
            f"Column {unnamed[0]!r} and others have no name, so the file seems to start with a title row. "
            "Read it with pd.read_csv(..., skiprows=1)."
        )
