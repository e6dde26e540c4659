"""The marks that a file leaves on a DataFrame when pandas reads it with the wrong options."""

import re

import pandas as pd

SEPARATORS = (";", "\t", "|")
UNNAMED = re.compile(r"Unnamed: \d+(\.\d+)?")


def without_blank_tail(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame without the last columns that have neither a name nor a value, as spreadsheets export them."""
    while frame.shape[1] > 1 and UNNAMED.fullmatch(str(frame.columns[-1])) and frame.iloc[:, -1].isna().all():
        frame = frame.iloc[:, :-1]
    return frame


def refuse_misread(frame: pd.DataFrame) -> None:
    """Name the cause, and the option of `pd.read_csv` that removes it."""
    names = [str(name) for name in frame.columns]
    # pandas makes an index of the leading fields when the rows have more fields than the header.
    has_surplus_fields = not isinstance(frame.index, pd.RangeIndex) and not any(frame.index.names)
    first_row = "".join(map(str, frame.iloc[0, :1]))

    for separator in SEPARATORS:
        if len(names) == 1 and separator in names[0] and not names[0].startswith("sep="):
            raise ValueError(
                f"The table has one column, {names[0]!r}, so the file's separator was not recognised. "
                f"Read it with pd.read_csv(..., sep={separator!r})."
            )
    if len(names) == 1 and (isinstance(frame.index, pd.MultiIndex) or any(s in first_row for s in SEPARATORS)):
        raise _title_row(f"The table has one column, {names[0]!r}")

    unnamed = [name for name in names if UNNAMED.fullmatch(name)]
    filled = [name for name in unnamed if frame.iloc[:, names.index(name)].notna().any()]
    saved_index = [name for name in filled if name.startswith("Unnamed: 0")]
    if filled and filled == saved_index:
        raise ValueError(
            f"Column {filled[0]!r} looks like a saved row index. Drop it, or read the file with "
            "pd.read_csv(..., index_col=0)."
        )
    if filled and 2 * len(unnamed) >= len(names):
        raise _title_row(f"Column {filled[0]!r} has no name")
    if has_surplus_fields and frame.iloc[:, -1].isna().all():
        raise ValueError(
            f"The last column, {names[-1]!r}, has no values. If the file's rows end in a separator, every name now "
            "stands over the wrong column: read it with pd.read_csv(..., index_col=False). Otherwise drop the column."
        )


def _title_row(sign: str) -> ValueError:
    return ValueError(
        f"{sign}, so the file seems to start with a title row. Read it with pd.read_csv(..., skiprows=1), "
        "or with as many rows as stand above the header."
    )
