"""What a descriptor is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from retrieval.picture import Picture

Vectors = NDArray[np.float32]


@dataclass(frozen=True)
class Descriptor:
    """A pure function of one image, whose vectors are compared by Euclidean distance.

    Raise `version` whenever the output changes: collections then describe their images again.
    """

    name: str
    version: int
    prepare: Callable[[Picture], Vectors]
    """One picture to its vector, or to the input of `embed`."""
    embed: Callable[[Vectors], tuple[Vectors, Vectors]] | None = None
    """A network from a stack of prepared pictures to vectors and extras. It must run in a process without faiss."""
    extra_blocks: tuple[int, ...] = ()
    """The width of each kind of feature in the extras, which help to predict but play no part in search."""
    at_ground_resolution: bool = False
    """Whether pictures of known pixel size are first resampled to one common size of pixel."""
    extra: str | None = None
    """The package extra that supplies `modules`."""
    modules: tuple[str, ...] = ()

    def finish(self, prepared: Sequence[Vectors]) -> list[tuple[Vectors, Vectors]]:
        """Each picture's vector and extras."""
        if self.embed:
            return list(zip(*self.embed(np.stack(prepared)), strict=True))
        return [(vector, vector[:0]) for vector in prepared]
