"""Wide tables as baskets: one-hot columns, and attributes as `column=value` items."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patmine_dist.engine.arrays import to_lists
from patmine_dist.errors import InputError, option
from patmine_dist.formats.chunks import tidy
from patmine_dist.formats.names import is_unnamed, unnamed
from patmine_dist.formats.values.dictionaries import distinct_values
from patmine_dist.formats.values.spelled_numbers import number_readings

_PRESENT = {"true", "t", "yes", "y", "x", "wahr", "vrai"}
_ABSENT = {"false", "f", "no", "n", "", "?", "nan", "falsch", "faux"}
_ROW_LABELS = (unnamed(0), "Unnamed: 0", "__index_level_0__")  # As pandas and R save their index.


def basket_items(table: pa.Table, names: Sequence[str], layout: str, place: Callable[[int], str]) -> pa.Array:
    """Make one list of items for each row out of the named columns."""
    item_of = _flag if layout == "one-hot" else _attribute
    rows, codes, items = [np.empty(0, np.int64)], [np.empty(0, np.int64)], dict[str, int]()
    for name in names:
        if name in _ROW_LABELS or table[name].null_count == len(table):
            continue
        if is_unnamed(name):
            raise InputError(
                f"{place(0)}: {name} has values but no name. "
                f"See {option('header_line')} and {option('ignore_col')}."
            )
        try:
            column = table[name]
            is_coded = pa.types.is_dictionary(column.type)
            values, indices = distinct_values(column if is_coded else column.cast(pa.string()))
            texts = values.cast(pa.string())
        except pa.ArrowException as error:
            raise InputError(
                f"The column {name!r} must hold single values. Leave it out with {option('ignore_col')}."
            ) from error
        labels = []
        for code, text in enumerate(texts.to_pylist()):
            try:
                item = item_of(name, tidy(text))
            except ValueError as error:
                raise InputError(f"{place(pc.index(indices, code).as_py())}: {error}") from error
            labels.append(None if item is None else items.setdefault(item, len(items)))
        found = pa.array(labels, pa.int64()).take(indices)
        rows.append(np.flatnonzero(found.is_valid()))
        codes.append(found.drop_null().to_numpy())
    owners = np.concatenate(rows)
    in_order = pa.array(np.concatenate(codes)[np.argsort(owners, kind="stable")], pa.int32())
    starts = np.concatenate([[0], np.cumsum(np.bincount(owners, minlength=len(table)))])
    return to_lists(starts, pa.DictionaryArray.from_arrays(in_order, pa.array(items, pa.string())))


def _flag(name: str, text: str) -> str | None:
    numbers = set(number_readings(text).values())
    if text.lower() in _PRESENT or 1 in numbers:
        return name
    if text.lower() in _ABSENT or 0 in numbers:
        return None
    raise ValueError(
        f"{text[:60]!r} in the column {name!r} is not 0, 1, true or false. If the column is no item, "
        f"name it with {option('id_col')} or {option('ignore_col')}."
    )


def _attribute(name: str, text: str) -> str | None:
    return f"{name}={text}" if text else None
