"""Values as programs give them, from numpy and pandas too, made plain."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from ontolens.errors import OntolensError


def python_values(entry: object) -> list[object]:
    """One value or several as a list, without those that mean "missing"."""
    if type(entry) in (str, int, float):  # The tests below take ten times as long.
        return [entry] if entry == entry else []
    if isinstance(entry, np.ndarray):
        entry = entry.ravel()
    elif isinstance(entry, Mapping):
        raise OntolensError(f"{entry!r} is not a value or a list of values.")
    several = entry if isinstance(entry, Iterable) and not isinstance(entry, str | bytes) else [entry]
    # NaN and pandas' NaT differ from themselves, and pandas' NA is not even sure of that.
    return [value for value in map(plain, several) if value is not None and (value == value) is True]


def column_values(column: Iterable[object]) -> Iterator[list[object]]:
    """The `python_values` of each entry."""
    # A pandas column hands out Python floats, but its array knows that they were float32.
    entries = getattr(column, "array", column)
    if isinstance(entries, np.ndarray) and entries.ndim == 1 and (entries.dtype == float or entries.dtype.kind in "iU"):
        entries = map(entries.item, range(len(entries)))
    return map(python_values, entries)


def plain(value: object) -> object:
    if isinstance(value, np.floating):  # By its digits, so that a float32 0.3 stays 0.3.
        return float(str(value))
    if isinstance(value, np.generic):
        value = (value.astype("datetime64[us]") if isinstance(value, np.datetime64) else value).item()
    return value.decode() if isinstance(value, bytes) else value
