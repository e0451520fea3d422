"""Running a function over image files, on every core, and keeping its results in the cache."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import ArrayLike

from complexity import cues, metrics
from complexity.judgments import Floats
from complexity.metrics.scene import Scene
from ontolens.adding.identity import has_changed
from ontolens.batches import batched
from ontolens.cache.memo import Memo
from ontolens.files import located
from ontolens.images.loading import read_image
from ontolens.images.reading import Raster, UnreadableImageError
from ontolens.images.workers import in_batches
from ontolens.plugins.plugin import PluginError
from ontolens.progress import track
from ontolens.scratch import Spool
from ontolens.storage.records import ImageRecord

PLUGINS_MEMO = "plugins"
_KEPT_AT_ONCE = 256


class Recipe(NamedTuple):
    name: str
    """All that decides the result, apart from the image."""
    doing: str
    function: Callable[[Raster, ImageRecord], ArrayLike]
    memo: str = "measurements"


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
    name = f"{measure!r} {metrics.VERSION} {crc32(' '.join(metrics.NAMES).encode())}"
    return Recipe(name, "Measuring images", partial(_of_scene, measure))


def _of_scene(measure: Callable[[Scene], Sequence[float | None]], raster: Raster, image: ImageRecord) -> ArrayLike:
    return np.array(measure(scene_of(raster, image)), np.float64)


def scene_of(raster: Raster, image: ImageRecord) -> Scene:
    picture = raster.picture(image.levels)
    colour = picture.pixels if picture.pixels.ndim == 3 else None
    return Scene.of(picture.grey, raster.uncompressed(image.levels), picture.valid, image.pixel_size, colour)


def compute(recipe: Recipe, images: Sequence[ImageRecord], root: Path, cache: Path) -> Computed:
    faults: dict[str, None] = {}
    return Computed({image.id: row for image, row in each_computed(recipe, images, root, cache, faults)}, list(faults))


def each_computed(
    recipe: Recipe, images: Spool[ImageRecord] | Sequence[ImageRecord], root: Path, cache: Path, faults: dict[str, None]
) -> Iterator[tuple[ImageRecord, Floats]]:
    """In order. Only those images are read whose results the cache lacks, and an unreadable one adds to `faults`."""
    with closing(Memo(cache, recipe.memo, 2)) as memo:
        results = (each for batch in batched(images) for each in _results(recipe, batch, root, memo))
        try:
            for result, image in zip(track(results, len(images), recipe.doing), images, strict=True):
                if isinstance(result, str):
                    faults[result] = None  # A source's chips share theirs.
                else:
                    yield image, np.frombuffer(result)
        except PluginError:
            memo.clear()  # The function will be mended, probably under the same version.
            raise


def _results(recipe: Recipe, images: list[ImageRecord], root: Path, memo: Memo) -> Iterator[bytes | str]:
    keys = [f"{recipe.name} {image.picture_key} {image.pixel_size}" for image in images]
    kept, fresh = dict(memo.get_all(keys)), []
    missing = [image for image, key in zip(images, keys, strict=True) if key not in kept]
    work = partial(_compute_batch, recipe.function, root)
    results = in_batches(work, missing, sum(image.bytes_to_read for image in missing))
    for key in keys:
        result = kept.get(key) or next(results)
        if key not in kept and not isinstance(result, str):
            fresh.append((key, result))
        if len(fresh) == _KEPT_AT_ONCE:
            memo.put(fresh)
            fresh.clear()
        yield result
    next(results, None)  # Its end is not to be taken for an interruption, which would end the workers.
    memo.put(fresh)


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
