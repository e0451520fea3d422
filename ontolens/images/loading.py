"""The pixels of an image of a collection, be it a page, a survey file or a chip."""

from pathlib import Path

from ontolens.files import located
from ontolens.images.reading import Raster, read_raster
from ontolens.storage.records import ImageRecord, is_survey_file
from ontolens.storage.windows import Window


def read_image(path: Path, page: int, window: Window | None) -> Raster:
    if window is None and not is_survey_file(path.name):
        return read_raster(path, page)
    from ontolens.survey.opening import open_source

    source = open_source(path, page)
    return source.chip(window) if window else source.read(source.whole)


def read_record(root: Path, image: ImageRecord) -> Raster:
    return read_image(located(root, str(image.path)), image.page or 0, image.window)
