"""Results as pandas DataFrames."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from datetime import date, datetime
from types import UnionType
from typing import TYPE_CHECKING, Any, TypeAlias, get_args, get_type_hints

from ontolens.errors import OntolensError
from ontolens.searching.hits import Annotations, Hits
from ontolens.searching.rows import HIT_COLUMNS, annotated_header, headings, hit_cells

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

try:
    import pandas as pd
except ModuleNotFoundError as error:
    raise OntolensError('to_dataframe needs pandas. In the ontolens folder, run: pip install ".[notebook]"') from error

DataFrame: TypeAlias = pd.DataFrame
Kinds = Mapping[str, type]
"""The types of the columns whose values may not tell, since there are none or all are missing."""


def frame(header: Sequence[Any], rows: Sequence[Sequence[object]], kinds: Kinds | None = None) -> DataFrame:
    columns = {name: _column([row[n] for row in rows], (kinds or {}).get(name)) for n, name in enumerate(header)}
    return pd.DataFrame(columns, index=pd.RangeIndex(len(rows)))


def of_rows(rows: Sequence[Mapping[str, object]], kinds: Kinds | None = None) -> DataFrame:
    return frame(list(rows[0] if rows else ()), [list(row.values()) for row in rows], kinds)


def of_records(kind: "type[DataclassInstance]", records: Iterable[object]) -> DataFrame:
    """A column for each field of a dataclass."""
    kinds = {
        name: get_args(hint)[0] if type(hint) is UnionType else hint for name, hint in get_type_hints(kind).items()
    }
    names = [each.name for each in fields(kind)]
    return frame(names, [[getattr(record, name) for name in names] for record in records], kinds)


def of_field(result: object, name: str, kinds: "Mapping[str, type[DataclassInstance]]") -> DataFrame:
    """One of a result's lists of records."""
    if name not in kinds:
        raise OntolensError(f"of is one of {', '.join(kinds)}, and not {name!r}.")
    return of_records(kinds[name], getattr(result, name))


def of_hits(results: Sequence[Hits]) -> DataFrame:
    return annotated(HIT_COLUMNS, hit_cells(results))


def annotated(fixed: Kinds, images: Sequence[tuple[Sequence[object], Annotations]]) -> DataFrame:
    """The fixed columns, and then one for each property."""
    props = headings(annotations for _, annotations in images)
    rows = [[*cells, *map(annotations.get, props)] for cells, annotations in images]
    return frame(annotated_header(list(fixed), props), rows, fixed)


def _column(values: list[Any], kind: type | None) -> pd.Series:
    """Integers and booleans stay so where some are missing. Several values make a tuple, which can be grouped by."""
    found: set[type | None] = {type(each) for each in values if each is not None} or {kind}
    has_gaps = None in values
    if found == {bool}:
        return pd.Series(values, dtype="boolean" if has_gaps else bool)
    if found == {int} and all(abs(each or 0) < 2**63 for each in values):
        return pd.Series(values, dtype="Int64" if has_gaps else "int64")
    if found <= {int, float} and all(type(each) is not int or abs(each) <= 2**53 for each in values):
        return pd.Series(values, dtype=float)
    if found == {str}:
        return pd.Series(values, dtype=pd.Series([""]).dtype)  # pandas' own choice for text.
    if found <= {date, datetime} and len(zoned := {bool(getattr(each, "tzinfo", 0)) for each in values if each}) == 1:
        return pd.Series(values, dtype="datetime64[us, UTC]" if True in zoned else "datetime64[us]")
    return pd.Series([tuple(each) if isinstance(each, list) else each for each in values], dtype=object)
