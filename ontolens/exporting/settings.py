"""The settings that travel in an export, and the shape that each must have on its way back."""

import math
import re
from collections.abc import Callable, Iterator
from typing import Any

from ontolens.rating.options import MOST_SHUFFLES, is_study_name
from ontolens.storage.judgments import Ballots
from ontolens.storage.reader import Reader
from ontology.namespaces import SET_BY_ADD
from ontology.terms import is_valid_iri

_Check = Callable[[Any], bool]


def _text(value: Any) -> bool:
    return isinstance(value, str) and not re.search("[\ud800-\udfff]", value)


def _iri(value: Any) -> bool:
    return _text(value) and is_valid_iri(value)


def _term(value: Any) -> bool:
    return _text(value) and value[:1] + value[-1:] == "<>" and is_valid_iri(value[1:-1])


def _fillable(value: Any) -> bool:
    return _term(value) and value not in SET_BY_ADD


def _number(least: float, most: float = 1e300) -> _Check:
    return lambda value: type(value) in (int, float) and least <= value <= most


def _whole(most: float = math.inf) -> _Check:
    return lambda value: type(value) is int and 0 <= value <= most


def _optional(check: _Check) -> _Check:
    return lambda value: value is None or check(value)


def _list(check: _Check, least: int = 0) -> _Check:
    return lambda value: isinstance(value, list) and len(value) >= least and all(map(check, value))


def _mapping(keys: _Check, values: _Check) -> _Check:
    return lambda value: isinstance(value, dict) and all(map(keys, value)) and all(map(values, value.values()))


def _some_of(**fields: _Check) -> _Check:
    return lambda value: isinstance(value, dict) and all(key in fields and fields[key](value[key]) for key in value)


def _all_of(**fields: _Check) -> _Check:
    return lambda value: _some_of(**fields)(value) and len(value) == len(fields)


_SIZE, _SHARE, _NAME = _number(1e-300), _number(0, 1), _optional(_text)
_ELO = _all_of(k=_number(1e-9, 1e6), start=_number(-1e9, 1e9), shuffles=_whole(MOST_SHUFFLES), seed=_whole())
_RULES = _some_of(choice=lambda value: value in ("random", "chosen"), random_share=_SHARE, repeat_share=_SHARE)
_SHAPES: dict[str, _Check] = {
    "descriptor": _some_of(name=_text, version=lambda value: _text(value) or _whole()(value)),
    "ground_resolution": _SIZE,
    "prefixes": _mapping(_text, _iri),
    "default_namespaces": _list(_iri),
    "aliases": _mapping(_text, _fillable),
    "hierarchies": _mapping(_fillable, _list(_text, least=2)),
    "text_columns": _list(_text),
    "metrics": _all_of(sizes=_all_of(edge_kernel=_SIZE, lacunarity_window=_SIZE), version=_whole()),
    "scored": _mapping(
        is_study_name, _all_of(elo=_ELO, min_consistency=_optional(_number(-1, 1)), judgments=_optional(_whole()))
    ),
    "predictions": _mapping(
        _text, _all_of(properties=_list(_term, least=1), options=_all_of(from_=_NAME, study=_NAME, group=_NAME))
    ),
    "learned": _all_of(by=_list(_term, least=1)),
}
_OF_A_STUDY: dict[str, _Check] = {
    "study": _some_of(question=_text, rules=_RULES, images=_list(_term)),
    "questions": _list(_text),
}


def shape_of(key: str) -> _Check | None:
    """None for a setting that stays with its collection."""
    kind, _, study = key.partition(" ")
    return _OF_A_STUDY.get(kind) if is_study_name(study) else _SHAPES.get(key)


def portable_settings(reader: Reader) -> Iterator[tuple[str, Any]]:
    """With nothing in them that rests on the database's ids."""
    for key in filter(shape_of, reader.values("SELECT key FROM settings")):
        if not (value := reader.setting(key)):
            continue
        if key == "learned":
            value = {"by": value["by"]}
        elif key == "scored":
            for study, made in value.items():
                stamp = made.pop("stamp")
                made["judgments"] = stamp[0] if stamp == Ballots(reader, study).stamp() else None
        elif key.startswith("study ") and "images" in value:
            value["images"] = list(reader.texts(value["images"]).values())
        yield key, value
