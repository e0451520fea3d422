"""Running a function over image files, on every core, and keeping its results in the cache."""

import math
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from complexity import cues, metrics
from complexity.judgments import Floats
from complexity.metrics.scene import Scene
from ontolens.adding.identity import has_changed
from ontolens.cache.memo import Memo
from ontolens.files import located
from ontolens.images.loading import read_image
from ontolens.images.reading import Raster, UnreadableImageError
from ontolens.images.workers import in_batches
from ontolens.progress import track
from ontolens.storage.records import ImageRecord

_KEPT_AT_ONCE = 256


class Recipe(NamedTuple):
    name: str
    """All that decides the result, apart from the image."""
    doing: str
    function: Callable[[Raster, ImageRecord], ArrayLike]


class Computed(NamedTuple):
    values: dict[int, Floats]
    """By image id, with NaN for what is undefined."""
    faults: list[str]


def with_gaps(values: Floats) -> list[float | None]:
    """None in place of what is undefined."""
    return [each if math.isfinite(each) else None for each in values.tolist()]


def _cues(raster: Raster, image: ImageRecord) -> ArrayLike:
    return cues.cues(raster.picture(image.levels).rgb)


CUES = Recipe(f"cues {cues.VERSION} {metrics.VERSION}", "Looking at images", _cues)


def _glance(raster: Raster, image: ImageRecord) -> ArrayLike:
    return raster.picture(image.levels).resized(32, 32).grey.ravel()


GLANCE = Recipe("glance 1", "Looking for copies", _glance)


def of_scene(measure: Callable[[Scene], Sequence[float | None]]) -> Recipe:
    """`measure` is a dataclass, whose repr holds its parameters."""
    return Recipe(f"{measure!r} {metrics.VERSION}", "Measuring images", partial(_of_scene, measure))


def _of_scene(measure: Callable[[Scene], Sequence[float | None]], raster: Raster, image: ImageRecord) -> ArrayLike:
    picture = raster.picture(image.levels)
    scene = Scene.of(picture.grey, raster.uncompressed(image.levels), picture.valid, image.pixel_size)
    return np.array(measure(scene), np.float64)


def compute(recipe: Recipe, images: Sequence[ImageRecord], root: Path, cache: Path) -> Computed:
    """Only those images are read whose results the cache lacks."""

    def key(image: ImageRecord) -> str:
        return f"{recipe.name} {image.picture_key} {image.pixel_size}"

    with closing(Memo(cache, "measurements", 2)) as memo:
        kept = dict(memo.get_all(map(key, images)))
        found = Computed({image.id: np.frombuffer(data) for image in images if (data := kept.get(key(image)))}, [])
        missing, fresh = [image for image in images if image.id not in found.values], []
        work = partial(_compute_batch, recipe.function, root)
        results = in_batches(work, missing, sum(image.bytes_to_read for image in missing))
        for result, image in zip(track(results, len(missing), recipe.doing), missing, strict=True):
            if isinstance(result, str):
                found.faults.append(result)
                continue
            found.values[image.id] = np.frombuffer(result)
            fresh.append((key(image), result))
            if len(fresh) == _KEPT_AT_ONCE:
                memo.put(fresh)
                fresh.clear()
        memo.put(fresh)
    return found._replace(faults=list(dict.fromkeys(found.faults)))  # A source's chips share theirs.


def _compute_batch(
    function: Callable[[Raster, ImageRecord], ArrayLike], root: Path, images: Sequence[ImageRecord]
) -> list[bytes | str]:
    results: list[bytes | str] = []
    for image in images:
        path = located(root, str(image.path))
        try:
            raster = read_image(path, image.page or 0, image.window)
            if has_changed(root, image):
                raise UnreadableImageError(f"{path} has changed since it was added. Run `ontolens add`.")
            results.append(np.asarray(function(raster, image), np.float64).tobytes())
        except UnreadableImageError as error:
            results.append(str(error))
    return results
