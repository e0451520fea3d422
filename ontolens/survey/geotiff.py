"""A GeoTIFF, or any TIFF that is too large to decode whole, as a source."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from ontolens.images.reading import Raster, check_size, masked_raster
from ontolens.storage.windows import Window
from ontolens.survey.extra import gdal_environment, require
from ontolens.survey.georeference import AffineGeoreference
from ontolens.survey.source import Source


class GeoTiff(Source):
    """GDAL gets no choice of driver, so that a VRT in disguise cannot send it elsewhere."""

    def __init__(self, path: Path, directory: int) -> None:
        with gdal_environment():
            name = f"GTIFF_DIR:{directory + 1}:{path.absolute()}" if directory else path.absolute()
            self._dataset = dataset = require("rasterio").open(name, driver="GTiff")
            super().__init__(path, dataset.height, dataset.width)
            check_size(*dataset.block_shapes[0])
            roles = [role.name for role in dataset.colorinterp]
            self._bands = [band for band, role in enumerate(roles, 1) if role != "alpha"]
            if len(self._bands) not in (1, 3):
                raise ValueError(f"it has {len(self._bands)} bands, which are neither grey nor RGB")
            self._palette = _palette(dataset) if roles[0] == "palette" else None
            self._has_mask = any(flags[0].name != "all_valid" for flags in dataset.mask_flag_enums)
            self.is_amplitude = dataset.dtypes[0].startswith("complex")
            self.may_have_gaps = self._has_mask or "int" not in dataset.dtypes[0]
            self._locate(dataset)

    def _locate(self, dataset: Any) -> None:
        transform, crs = dataset.transform, dataset.crs
        if transform.is_identity or transform.is_degenerate or not all(map(math.isfinite, transform[:6])):
            if dataset.gcps[0]:
                self.notes = [f"{self.path} is placed by control points, which are not used. Warp it to a grid first."]
            return
        is_on_earth = crs and (crs.is_geographic or crs.is_projected)
        self.georeference = AffineGeoreference(crs.to_string() if is_on_earth else None, tuple(transform[:6]))
        self.spacing = self.georeference.spacing(self.height / 2, self.width / 2)
        if self.spacing and not all(0 < each < math.inf for each in self.spacing):
            raise ValueError("its coordinates lie outside its coordinate system")
        if not is_on_earth:
            self.notes = [f"{self.path} names no coordinate system, so its units and its place on Earth are unknown."]

    def _read(self, window: Window) -> Raster:
        area = tuple((each.start, each.stop) for each in window.slices)
        with gdal_environment():
            try:
                values = np.moveaxis(self._dataset.read(self._bands, window=area), 0, -1)
                masks = self._dataset.read_masks(self._bands, window=area) if self._has_mask else None
            except OSError as error:  # rasterio keeps GDAL's reason in the cause.
                raise ValueError(error.__cause__ or error) from error
        values = values[..., 0] if len(self._bands) == 1 else values
        values = values if self._palette is None else self._palette[values]
        return masked_raster(values, None if masks is None else (masks >= 128).any(axis=0), None, str(self.path))


def _palette(dataset: Any) -> np.ndarray:
    colours = dataset.colormap(1)
    palette = np.zeros((2**16, 3), np.uint8)
    palette[list(colours)] = [colour[:3] for colour in colours.values()]
    return palette
