"""An ordinary image file as a source. It cannot be read in parts, so it is decoded once and kept."""

from pathlib import Path

from ontolens.images.reading import Raster, read_raster
from ontolens.storage.windows import Window
from ontolens.survey.source import Source


class DecodedImage(Source):
    def __init__(self, path: Path, page: int) -> None:
        self._raster = raster = read_raster(path, page)
        super().__init__(path, *raster.values.shape[:2])
        self.may_have_gaps = raster.valid is not None
        self.is_amplitude = raster.values.dtype.kind == "c"

    def _read(self, window: Window) -> Raster:
        values, valid = self._raster.values, self._raster.valid
        return Raster(values[window.slices], None if valid is None else valid[window.slices], str(self.path))
