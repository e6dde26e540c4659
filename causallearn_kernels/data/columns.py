"""One column of the user's data, as numbers of a known kind."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import islice
from typing import Literal, NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd

from causallearn_kernels.data.frames import Cells

Kind = Literal["continuous", "ordinal", "nominal"]
KINDS: tuple[Kind, ...] = ("continuous", "ordinal", "nominal")

# Numbers with at most this many distinct values are discrete: enough for rating scales and month codes.
MAX_DISCRETE_VALUES = 16
# Labels of which more than this share are distinct identify rows instead of grouping them.
IDENTIFIER_SHARE = 0.9

NUMBER_CONTENTS = {"integer", "floating", "mixed-integer-float", "decimal"}
INVISIBLE = "[\x00-\x08\u00ad\u200b-\u200f\ufeff]"
DATE_AS_TEXT = r"\s*(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ]\d{2,4})([ T]\d.*)?\s*"
NUMBER_AS_TEXT = r"\s*[-+−$€£]?\s*(\d[\d.,' ]*|[.,]\d+)([eE][-+]?\d+)?\s*[%$€£]?\s*"


class Column(NamedTuple):
    """Floats with NaN for missing cells. A discrete column holds positions in `levels`."""

    values: np.ndarray
    kind: Kind
    levels: tuple[Hashable, ...] = ()


def read_column(cells: Cells, name: str, kind: Kind | None = None, levels: Sequence[Hashable] | None = None) -> Column:
    """Validate and encode `cells`. Their kind is inferred unless `kind` or `levels` says what it is."""
    if np.asarray(pd.isna(cells.array if isinstance(cells, pd.Series) else cells)).all():
        raise ValueError(f"Column {name!r} has no values: every cell is missing. Drop it.")
    if levels is None and isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "iuf":
        return _read_numbers(np.asarray(cells, dtype=float), name, kind)

    series = pd.Series(cells).reset_index(drop=True)
    if levels is not None:
        if kind == "continuous":
            raise ValueError(f"Column {name!r} has levels= but is declared continuous. Remove one of the two.")
        return _read_levels(series, name, kind or "ordinal", levels)

    content = pd.api.types.infer_dtype(series, skipna=True)
    if content == "categorical":
        return _read_categorical(series, name, kind)
    if content in NUMBER_CONTENTS:
        return _read_numbers(series.to_numpy(dtype=float, na_value=np.nan), name, kind)
    if content == "boolean":
        column = _read_numbers(series.to_numpy(dtype=float, na_value=np.nan), name, kind or "ordinal")
        return column._replace(levels=tuple(map(bool, column.levels)))
    if content == "string":
        return _read_text(series, name, kind)
    if content in {"mixed", "mixed-integer"} and all(isinstance(v, str | int | float) for v in series.dropna()):
        return _read_text(series.dropna().astype(str).reindex(series.index), name, kind)
    raise TypeError(
        f"Column {name!r} holds {content} values such as {series.dropna().iloc[0]!r}. "
        "Convert it to numbers or labels (a date to days since the start, say), or drop it."
    )


def as_cells(values: np.ndarray, kind: Kind, levels: tuple[Hashable, ...]) -> np.ndarray | pd.Categorical:
    """The reverse of `read_column`: plain numbers where they tell the kind, else a Categorical."""
    if kind == "continuous":
        return values
    labels = pd.Index(levels, tupleize_cols=False)
    cells = pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(int), labels, ordered=kind == "ordinal")
    is_plain = kind == "ordinal" and labels.dtype.kind in "biuf" and labels.is_monotonic_increasing
    return np.asarray(cells) if is_plain else cells


def _read_numbers(values: np.ndarray, name: str, kind: Kind | None) -> Column:
    if np.isinf(values).any():
        raise ValueError(f"Column {name!r} holds infinity. Replace it with a finite number or with NaN.")
    if kind == "continuous" or (kind is None and not _looks_discrete(values)):
        return Column(values, "continuous")
    codes, distinct = pd.factorize(values, sort=True)
    labels = [int(v) if v.is_integer() else v for v in distinct.tolist()]
    return _from_codes(codes, labels, name, kind or "ordinal")


def _looks_discrete(values: np.ndarray) -> bool:
    # A glance at some rows settles most continuous columns without hashing all of them.
    if len(pd.unique(values[: 8 * MAX_DISCRETE_VALUES])) > MAX_DISCRETE_VALUES + 1:
        return False
    observed = values[~np.isnan(values)]
    return len(pd.unique(observed)) <= min(MAX_DISCRETE_VALUES, max(2, len(observed) // 2))


def combinations_of(codes: Iterable[np.ndarray], rows: int) -> np.ndarray:
    """The rows' combinations of these codes, numbered in order of appearance."""
    combined = np.zeros(rows, dtype=np.intp)
    for column in codes:
        if combined.max() > rows:  # Renumbering keeps the products within 64 bits.
            combined = pd.factorize(combined)[0]
        combined = combined * (column.max() + 1) + column
    return pd.factorize(combined)[0]


def _read_categorical(series: pd.Series, name: str, kind: Kind | None) -> Column:
    series = series.cat.remove_unused_categories()
    categories = series.cat.categories
    if series.cat.ordered and kind != "continuous":
        return _from_codes(series.cat.codes.to_numpy(), categories.tolist(), name, kind or "ordinal")
    if pd.api.types.is_numeric_dtype(categories):
        return read_column(series.astype(float), name, kind or "nominal")
    if pd.api.types.infer_dtype(categories) == "string" or kind in {"continuous", "ordinal"}:
        return read_column(series.astype(object), name, kind)
    return _from_codes(series.cat.codes.to_numpy(), categories.tolist(), name, "nominal")


def _read_text(series: pd.Series, name: str, kind: Kind | None) -> Column:
    series = series.str.normalize("NFC")
    codes, distinct = pd.factorize(series.mask(series.str.strip().isin([""])), sort=True)
    labels = pd.Series(distinct, dtype=object)
    if labels.empty:
        raise ValueError(f"Column {name!r} has no values: every cell is blank. Drop it.")
    if kind != "nominal":
        _refuse_dates_as_text(labels, name)
        _refuse_numbers_as_text(series.dropna(), name)
    _refuse_respellings(labels, name)
    if kind == "continuous":
        raise ValueError(f"Column {name!r} is declared continuous but holds text such as {labels[0]!r}.")
    if kind == "ordinal" and len(labels) > 2:
        raise ValueError(f"Column {name!r} is declared ordinal, but text has no order. {ask_for_order(name, labels)}")
    return _from_codes(codes, labels.tolist(), name, kind or "nominal")


def ask_for_order(name: str, labels: Iterable[Hashable]) -> str:
    """Advice that cannot be pasted as it is, since the alphabet's order is seldom the scale's."""
    shown = ", ".join(map(repr, islice(labels, MAX_DISCRETE_VALUES)))
    return f"Give the order as levels={{{name!r}: [lowest, ..., highest]}}. In no particular order, it holds {shown}."


def _refuse_dates_as_text(labels: pd.Series, name: str) -> None:
    dates = labels[labels.str.fullmatch(DATE_AS_TEXT)]
    if 2 * len(dates) > len(labels):
        raise ValueError(
            f"Column {name!r} holds dates such as {dates.iloc[0]!r}. Convert them to numbers (days since the start, "
            f"say), or drop the column. If they are labels, pass types={{{name!r}: 'nominal'}} or levels=."
        )


def _refuse_numbers_as_text(cells: pd.Series, name: str) -> None:
    codes, distinct = pd.factorize(cells)
    labels = pd.Series(distinct, dtype=object)
    numeric = labels.str.fullmatch(NUMBER_AS_TEXT).to_numpy(dtype=bool)
    words = ~numeric & (labels.str.strip() != "").to_numpy()
    if words[codes].sum() > numeric[codes].sum() and words.sum() >= numeric.sum():
        return
    unreadable = pd.to_numeric(labels, errors="coerce").isna() | (labels != labels.str.strip())
    example = pd.concat([labels[~numeric], labels[unreadable], labels]).iloc[0]
    raise ValueError(
        f"Column {name!r} holds numbers that were read as text, such as {example!r}. "
        "Read the file again with pandas' decimal=, thousands= or na_values=, or convert the column with "
        f"pd.to_numeric. If they are labels, pass types={{{name!r}: 'nominal'}} or levels=."
    )


def _refuse_respellings(labels: pd.Series, name: str) -> None:
    visible = labels.str.normalize("NFKC").str.replace(INVISIBLE, "", regex=True)
    plain = visible.str.casefold().str.replace(r"(?<=\w)\.\s*$", "", regex=True).str.split().str.join(" ")
    repeated = plain[plain.duplicated()]
    if len(repeated):
        first, second = labels[plain == repeated.iloc[0]].iloc[:2]
        if normalize("NFKC", first) == normalize("NFKC", second):
            raise ValueError(
                f"Column {name!r} has labels that differ only in Unicode form, such as the width of letters: {first!a} "
                f"and {second!a}. Merge them with .str.normalize('NFKC'), or list them in levels= if they differ."
            )
        raise ValueError(
            f"Column {name!r} has labels that differ only in case or spaces, or by a last period, such as {first!r} "
            f"and {second!r}. Merge them, as with .str.strip(' .').str.lower(), or list them in levels= if they differ."
        )


def _read_levels(series: pd.Series, name: str, kind: Kind, levels: Sequence[Hashable]) -> Column:
    if isinstance(levels, str | set | frozenset) or len(set(levels)) < len(levels):
        raise ValueError(f"levels= for column {name!r} must list each label once, from lowest to highest.")
    codes, found = pd.factorize(series)
    distinct, levels = list(map(_composed, found)), list(map(_composed, levels))
    blank = [isinstance(label, str) and not label.strip() for label in distinct]
    unlisted = [label for label, empty in zip(distinct, blank, strict=True) if not empty and label not in list(levels)]
    if unlisted:
        raise ValueError(
            f"Column {name!r} holds {unlisted[0]!r}, which is not among its levels {list(levels)}. "
            "Add it to levels=, or replace it with NaN."
        )
    used = [label for label in levels if label in set(distinct)]
    recoded = np.array([used.index(label) if label in used else -1 for label in distinct] + [-1])
    return _from_codes(recoded[codes], used, name, kind)


def _composed(label: Hashable) -> Hashable:
    """An accent may be part of its letter or follow it, as in files from a Mac. Both spell one label."""
    return normalize("NFC", label) if isinstance(label, str) else label


def _from_codes(codes: np.ndarray, labels: list[Hashable], name: str, kind: Kind) -> Column:
    observed = codes >= 0
    if kind == "nominal" and len(labels) > max(2, IDENTIFIER_SHARE * observed.sum()):
        raise ValueError(
            f"Column {name!r} looks like an identifier: it has {len(labels)} different labels in "
            f"{observed.sum()} rows. Drop it, or make it the index."
        )
    return Column(np.where(observed, codes, np.nan), kind, tuple(labels))
