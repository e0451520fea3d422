"""Calling a user's function: checking what it gives, and taking it to worker processes."""

import pickle
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ontolens.errors import OntolensError
from retrieval.index import LARGEST_COMPONENT, Singles

Kind = Literal["descriptor", "metric"]


class PluginError(OntolensError):
    """A plug-in's fault, which stops the whole command."""


class NotPortableError(OntolensError):
    """The function cannot be taken to a worker process, so the caller must run it."""


@dataclass(frozen=True, eq=False)
class Plugin:
    kind: Kind
    name: str
    version: int
    function: Callable[[Any], object] | None
    """None in a worker that it did not reach."""
    at_ground_resolution: bool = False

    def vector(self, picture: object) -> Singles:
        wanted = "a flat array of real numbers"
        values = self._numbers(self._call(picture), wanted)
        if values.ndim != 1 or not values.size:
            raise self._fault(f"gave an array of shape {values.shape}. It must give {wanted}.")
        if not (np.abs(values) <= LARGEST_COMPONENT).all():
            raise self._fault(f"gave NaN, infinity or a number beyond {LARGEST_COMPONENT:g}.")
        return values.astype(np.float32)

    def number(self, scene: object) -> float | None:
        if (result := self._call(scene)) is None:
            return None
        wanted = "one finite number, or None for an image that cannot have one"
        value = self._numbers(result, wanted)
        if value.ndim or not np.isfinite(value):
            given = f"an array of shape {value.shape}" if value.ndim else str(value).replace("nan", "NaN")
            raise self._fault(f"gave {given}. It must give {wanted}.")
        return float(value)

    def _call(self, image: object) -> object:
        if self.function is None:
            raise NotPortableError(f"The {self.kind} {self.name!r} cannot run in a worker process.")
        try:
            return self.function(image)
        except (Exception, SystemExit) as error:
            own_frames = traceback.extract_tb(error.__traceback__)[1:2]
            place = "".join(f" at line {each.lineno} of {each.filename}" for each in own_frames)
            raise self._fault(f"raised {error!r}{place}.") from error

    def _numbers(self, result: Any, wanted: str) -> np.ndarray:
        try:
            return np.ma.filled(np.asanyarray(result).astype(np.float64, casting="same_kind"), np.nan)
        except Exception as error:  # Whatever the result's own conversion raises.
            given = f"{result.dtype} values" if isinstance(result, np.ndarray) else f"{result!r:.60}"
            raise self._fault(f"gave {given}. It must give {wanted}.") from error

    def _fault(self, text: str) -> PluginError:
        return PluginError(f"The {self.kind} {self.name!r} {text}")

    def __reduce__(self) -> tuple[Callable[..., "Plugin"], tuple[object, ...]]:
        """cloudpickle sends a function of `__main__` whole. It fails if that uses a lock, say, or an open file."""
        import cloudpickle  # type: ignore[import-untyped]

        try:
            packed = cloudpickle.dumps(self.function)
        except Exception:
            packed = pickle.dumps(None)
        return _arrived, (self.kind, self.name, self.version, packed)


def _arrived(kind: Kind, name: str, version: int, packed: bytes) -> Plugin:
    try:
        function = pickle.loads(packed)
    except Exception:  # It refers to something that only the caller's `__main__` has.
        function = None
    return Plugin(kind, name, version, function)


@contextmanager
def blaming(image: object) -> Iterator[None]:
    """Name the image in a plug-in's error."""
    try:
        yield
    except PluginError as error:
        raise PluginError(f"{image}: {error}") from error.__cause__
