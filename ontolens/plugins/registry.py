"""The plug-ins of this process: those that its code has registered, and those that installed packages offer.

A name is only ever looked up among these, so one that comes from a collection or an export can import nothing else.
"""

import re
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from ontolens.plugins.plugin import Kind, Plugin, PluginError

if TYPE_CHECKING:
    from importlib.metadata import EntryPoints

HOW_TO_PLUG_IN = "install the package that offers it, or run the code that registers it"

_Function = TypeVar("_Function", bound=Callable[[Any], object])

_registered: dict[tuple[Kind, str], Plugin] = {}
_registrations = 0


def register_descriptor(
    name: str, *, version: int, at_ground_resolution: bool = False
) -> Callable[[_Function], _Function]:
    """A decorator for a function from a `Picture` to a flat array of numbers, for use as `descriptor=name`.

    Raise `version` whenever its output changes. With `at_ground_resolution`, pictures of known pixel size are first
    resampled to the collection's.
    """
    from ontolens.storage.records import GIVEN_VECTORS
    from retrieval.descriptors import DESCRIPTORS

    _check("descriptor", name, version, lambda: name.lower() in ("auto", GIVEN_VECTORS, *DESCRIPTORS))
    return _decorator("descriptor", name, version, at_ground_resolution)


def register_metric(name: str, *, version: int) -> Callable[[_Function], _Function]:
    """A decorator for a function from a `Scene` to a number or None, which `measure` then stores as `:name`.

    Raise `version` whenever its output changes.
    """
    from ontology import vocabulary
    from ontology.lexicon import Lexicon

    _check("metric", name, version, lambda: bool(Lexicon(vocabulary.triples(), {}, {}).properties_called(name)))
    return _decorator("metric", name, version)


def _check(kind: Kind, name: object, version: object, is_built_in: Callable[[], bool]) -> None:
    if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII)):
        raise PluginError(f"A {kind}'s name is a letter, and then letters, digits or underscores, not {name!r}.")
    if is_built_in():
        raise PluginError(f"The name {name!r} is built in. Give your {kind} another.")
    if type(version) is not int or version < 0:
        raise PluginError(f"The version of the {kind} {name!r} must be a whole number, such as 1, not {version!r}.")


def _decorator(
    kind: Kind, name: str, version: int, at_ground_resolution: bool = False
) -> Callable[[_Function], _Function]:
    def register(function: _Function) -> _Function:
        global _registrations
        if not callable(function):
            raise PluginError(f"The {kind} {name!r} must be a function, not {type(function).__name__}.")
        earlier = _registered.get((kind, name))
        if earlier and earlier.version == version and _code(earlier.function) != _code(function):
            warnings.warn(
                f"The {kind} {name!r} has changed, but its version is still {version}, so what it has already made"
                " stays. Raise the version to have that made again.",
                stacklevel=2,
            )
        _registered[kind, name] = Plugin(kind, name, version, function, at_ground_resolution)
        _registrations += 1
        return function

    return register


def _code(function: Any) -> object:
    """Enough to tell a notebook's cell that was edited from one that was only run again."""
    code = getattr(function, "__code__", None)
    return code and (code.co_code, code.co_consts, code.co_names, repr(function.__defaults__))


def registrations() -> int:
    """How many there have been. A worker that was started before the last may have imported older code."""
    return _registrations


def names(kind: Kind) -> list[str]:
    """Of all that `find` would find. Nothing is imported."""
    return sorted({name for its_kind, name in list(_registered) if its_kind == kind} | _offers(kind).names)


def find(kind: Kind, name: str) -> Plugin | None:
    """Installed packages are searched only for a name that is not registered."""
    if (kind, name) not in _registered:
        _load(kind, name)
    return _registered.get((kind, name))


def _offers(kind: Kind) -> "EntryPoints":
    from importlib.metadata import entry_points

    return entry_points(group=f"ontolens.{kind}s")


def _load(kind: Kind, name: str) -> None:
    if not (offers := list(_offers(kind).select(name=name))):
        return
    packages = " and ".join(sorted(each.dist.name if each.dist else each.module for each in offers))
    if len(offers) > 1:
        raise PluginError(f"The packages {packages} offer a {kind} of the same name, {name!r}. Keep only one.")
    start, earlier = f"The package {packages} offers the {kind} {name!r}, but", _registered.copy()
    try:
        offers[0].load()
    except Exception as error:
        raise PluginError(f"{start} loading it raised {error!r}. Mend the package, or uninstall it.") from error
    finally:
        _registered.update(earlier)  # The module may register other names too, and the user's own functions stay.
    if (kind, name) not in _registered:
        raise PluginError(f"{start} {offers[0].module} does not register that name with `register_{kind}`.")
