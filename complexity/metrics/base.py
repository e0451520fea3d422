"""What a metric is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from complexity.metrics.scene import Scene


@dataclass(frozen=True)
class Metric:
    """A pure function of one scene. Its value is None where an image cannot have one."""

    function: Callable[..., float | tuple[float | None, ...] | None]
    methods: Mapping[str, str]
    """The parameters of each value that it gives, by that value's name in the vocabulary."""
    size: str | None = None
    """The field of `Metrics` that is the function's second argument. The methods may show it, as in {size:g}."""

    def values(self, scene: Scene, sizes: object) -> tuple[float | None, ...]:
        found = self.function(scene, getattr(sizes, self.size)) if self.size else self.function(scene)
        return found if isinstance(found, tuple) else (found,)

    def shown(self, sizes: object) -> dict[str, str]:
        size = self.size and getattr(sizes, self.size)
        return {name: method.format(size=size) for name, method in self.methods.items()}
