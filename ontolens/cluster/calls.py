"""A call to one of our functions, as it travels to a worker and back.

To Dask it is `pickle.loads` of some bytes. So the scheduler needs no ontolens, and no bytecode is sent: a plug-in
travels as its name and version, and each worker finds its own copy.
"""

import io
import pickle
import sys
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from typing import Any, NamedTuple

from ontolens.cluster import ClusterError
from ontolens.errors import OntolensError
from ontolens.plugins import registry
from ontolens.plugins.plugin import Kind, Plugin, PluginError

_PROTOCOL = 2  # Raise it when anything that is sent to a worker, or sent back, changes its form.


class WorkerError(OntolensError):
    """Raised on a worker. Its text follows "The worker ADDRESS"."""


class Reply(NamedTuple):
    worker: str
    value: Any


def packed(function: Callable[..., object], *arguments: object, on_images: bool = False) -> bytes:
    """Unpickling this makes the call, and gives the bytes for `unpacked`."""
    call = io.BytesIO()
    _Pickler(call, 5).dump((function, arguments))
    return pickle.dumps(_Call(_versions(on_images), on_images, call.getvalue()), 5)


def unpacked(answer: bytes, worker: str = "") -> Reply:
    named, value, failure = pickle.loads(answer)
    if isinstance(failure, WorkerError):
        raise ClusterError(f"The worker {named or worker} {failure}")
    if failure:
        raise failure
    return Reply(named or worker, value)


def keep_apart(wanted: str, other: str) -> None:
    """torch and faiss crash in one process on macOS, and a Dask worker may start no process of its own."""
    if sys.platform == "darwin" and other in sys.modules:
        raise WorkerError(
            f"has loaded {other}, and on macOS it would crash with {wanted} beside it."
            " Start the workers again between adding with the deep descriptor and searching."
        )


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: object) -> Any:
        return (_own_plugin, (value.kind, value.name, value.version)) if isinstance(value, Plugin) else NotImplemented


def _own_plugin(kind: Kind, name: str, version: int) -> Plugin:
    try:
        plugin = registry.find(kind, name)
    except PluginError as error:
        raise WorkerError(f"says: {error}") from error
    if plugin is None or plugin.version != version:
        raise WorkerError(
            f"has {f'version {plugin.version}' if plugin else 'no copy'} of the {kind} {name!r}, and this machine has"
            f" version {version}. Install the same plug-in package on both, and start the worker again."
        )
    return plugin


class _Call:
    def __init__(self, *arguments: object) -> None:
        self._arguments = arguments

    def __reduce__(self) -> tuple[Callable[..., bytes], tuple[object, ...]]:
        return _answer, self._arguments


def _answer(expected: dict[str, object], on_images: bool, call: bytes) -> bytes:
    """Every call checks the versions, since a worker may join at any time."""
    value, failure = None, None
    try:
        for name, own in _versions(on_images).items():
            if own != expected.get(name):
                raise WorkerError(
                    f"has {name} {own}, and this machine has {expected.get(name, 'none')}."
                    " Install the same ontolens on both, and start the worker again."
                )
        function, arguments = pickle.loads(call)
        value = function(*arguments)
    except OntolensError as error:
        failure = error
    except Exception as error:
        failure = WorkerError(f"failed with {type(error).__name__}: {error}")
    return pickle.dumps((_own_address(), value, failure), 5)


def _own_address() -> str:
    """`Client.run` makes its calls outside any task, and tells the caller the address itself."""
    from distributed import get_worker

    try:
        return str(get_worker().address)
    except ValueError:
        return ""


@cache
def _versions(on_images: bool) -> dict[str, object]:
    """All that decides a result. A search does without the image libraries, which are slow to import."""
    found: dict[str, object] = {"ontolens": version("ontolens"), "cluster protocol": _PROTOCOL}
    if on_images:
        from complexity import metrics
        from retrieval.descriptors import DESCRIPTORS

        found |= {f"{name} descriptor version": each.version for name, each in DESCRIPTORS.items()}
        found |= {"metrics version": metrics.VERSION, "the metrics": ", ".join(metrics.NAMES)}
    return found
