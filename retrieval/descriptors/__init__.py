"""The descriptors, by name. Each is in the module of that name, as a constant of that name in capitals."""

from importlib import import_module

from retrieval.descriptors.base import Descriptor

_NAMES = ("pixels", "texture", "shape", "deep")

DESCRIPTORS: dict[str, Descriptor] = {
    name: getattr(import_module(f"{__name__}.{name}"), name.upper()) for name in _NAMES
}
