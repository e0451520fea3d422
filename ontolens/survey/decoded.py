"""An ordinary image file as a source. It cannot be read in parts, so it is decoded once and kept."""

from functools import lru_cache
from pathlib import Path

from ontolens.images.reading import Raster, read_raster
from ontolens.storage.windows import Window
from ontolens.survey.source import KEPT_WHOLE, Source


class DecodedImage(Source):
    def __init__(self, path: Path, page: int) -> None:
        self._page, self._version = page, object()
        raster = _decoded(path, page, self._version)
        super().__init__(path, *raster.values.shape[:2])
        self.may_have_gaps = raster.valid is not None
        self.is_amplitude = raster.values.dtype.kind == "c"

    def _read(self, window: Window) -> Raster:
        whole = _decoded(self.path, self._page, self._version)
        valid = None if whole.valid is None else whole.valid[window.slices]
        return Raster(whole.values[window.slices], valid, whole.name)


@lru_cache(maxsize=KEPT_WHOLE)
def _decoded(path: Path, page: int, _version: object) -> Raster:
    return read_raster(path, page)
