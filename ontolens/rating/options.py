"""How a judgments file is to be read, and how judgments become scores."""

import math
import numbers
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypedDict, cast

from ontolens.errors import OntolensError

if TYPE_CHECKING:
    from complexity.elo import EloSettings

MOST_SHUFFLES = 100_000


class JudgmentOptions(TypedDict, total=False):
    map: Mapping[str, str]
    """A role for a column, such as {"who": "rater"}."""
    outcomes: Mapping[str, str]
    """Left, same, right or skip, for each of a file's own codes."""
    rater: str | None
    """Who made the judgments, if the file does not say."""
    question: str | None
    """The one to take, from a file that has several."""
    drawn: str | None
    """"random" or "chosen", if the file does not say how its pairs were drawn."""
    overlap: str | None
    """"known" or "new": what the rows are that a file shares with an earlier one, where that is unclear."""
    encoding: str | None


class ScoreOptions(TypedDict, total=False):
    k: float | None
    start: float | None
    shuffles: int | None
    seed: int | None
    min_consistency: float | None


class RateOptions(JudgmentOptions, ScoreOptions, total=False):
    pass


def check_options(options: RateOptions) -> None:
    limits = {
        "k": (numbers.Real, 1e-9, 1e6, "a positive number, up to a million"),
        "start": (numbers.Real, -1e9, 1e9, "a number, up to a billion"),
        "shuffles": (numbers.Integral, 0, MOST_SHUFFLES, f"a whole number from 0 to {MOST_SHUFFLES:,}"),
        "seed": (numbers.Integral, 0, math.inf, "a whole number from 0 up"),
        "min_consistency": (numbers.Real, -1, 1, "a correlation, from -1 to 1"),
    }
    for name, (kind, least, most, wanted) in limits.items():
        value = options.get(name)
        if value is not None and not (isinstance(value, kind) and least <= float(value) <= most):
            raise OntolensError(f"--{name.replace('_', '-')} takes {wanted}, not {value!r}.")
    for name, choices in (("drawn", ("random", "chosen")), ("overlap", ("known", "new"))):
        if options.get(name) not in (None, *choices):
            raise OntolensError(f"--{name} takes {' or '.join(choices)}, not {options.get(name)!r}.")


def elo_settings(base: "EloSettings", options: ScoreOptions) -> "EloSettings":
    """What the options leave open is as in `base`."""
    given, kinds = cast(dict[str, Any], options), {"k": float, "start": float, "shuffles": int, "seed": int}
    return replace(base, **{name: kind(given[name]) for name, kind in kinds.items() if given.get(name) is not None})


def is_study_name(name: object) -> bool:
    return isinstance(name, str) and name == name.lower() and bool(re.fullmatch(r"[^\W_]\w{0,59}", name))


def study_name(words: str) -> str:
    """The form in which a study is stored, and which begins the names of its properties."""
    name = re.sub(r"[ _-]+", "_", words.strip().lower())
    if not is_study_name(name):
        raise OntolensError(f"A study's name has up to 60 letters, digits, spaces and hyphens, and {words!r} does not.")
    return name
