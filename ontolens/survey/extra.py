"""The packages of the `survey` extra, which are imported only when a file needs them."""

import importlib
import importlib.util
import os
from contextlib import AbstractContextManager
from typing import Any

from ontolens.images.reading import MissingExtraError

INSTALL = 'In the ontolens folder, run: pip install ".[survey]"'

_PURPOSES = {"rasterio": "Working with map coordinates", "h5py": "Reading HDF5", "pyxtf": "Reading XTF"}
_GDAL_OPTIONS = {
    # A sidecar file is no part of what a source's content hash covers, and may be a VRT that names a URL.
    "GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR",
    "GDAL_GEOREF_SOURCES": "INTERNAL",
    "GDAL_PAM_ENABLED": "NO",
    "GDAL_CACHEMAX": 256 * 2**20,
}


def is_installed(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


def require(module: str) -> Any:
    if module == "rasterio":
        os.environ["PROJ_NETWORK"] = "OFF"  # conda turns it on, and PROJ would then download datum grids.
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(f"{_PURPOSES[module]} needs {module}. {INSTALL}") from error


def gdal_environment() -> AbstractContextManager[object]:
    """GDAL with a bounded cache, and blind to the files beside the one that it is given."""
    environment: AbstractContextManager[object] = require("rasterio").Env(**_GDAL_OPTIONS)
    return environment
