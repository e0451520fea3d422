"""Refusing an upload that cannot be searched with. One that is too large is told by its header, and never decoded."""

import warnings
from contextlib import suppress
from itertools import islice
from pathlib import Path

from PIL import Image
from tifffile import TiffFile, TiffFileError

from ontolens.collection import Collection
from ontolens.errors import OntolensError
from ontolens.images.reading import UnreadableImageError, count_pages
from ontolens.web import limits

_MOST_BANDS = 4
_MOST_TIFF_PAGES = 64  # One picture, with its overviews and masks.


def check_upload(collection: Collection, file: Path) -> None:
    too_large = OntolensError(
        f"{file} has more than {limits.MOST_UPLOAD_PIXELS / 1e6:g} million pixels, the most that an upload may have."
        " Crop it, or make it smaller."
    )
    several = OntolensError(f"{file} has several pages. Save the one to search with as a file of its own.")
    if _is_long(file):
        raise several
    try:
        if count_pages(file) > 1:
            raise several
    except UnreadableImageError as error:
        raise too_large if isinstance(error.__cause__, Image.DecompressionBombError) else error from None
    if _claimed_pixels(file) > limits.MOST_UPLOAD_PIXELS:
        raise too_large
    collection.picture(file)  # Reads it as a search does, and so refuses damaged pixels.


def _is_long(file: Path) -> bool:
    """Counting all the pages of these could take minutes. What is wrong with a damaged file is told later."""
    with suppress(Exception), TiffFile(file) as tiff:
        return any(True for _ in islice(tiff.pages, _MOST_TIFF_PAGES, None))
    with suppress(Exception), warnings.catch_warnings(action="ignore"), Image.open(file, formats=["GIF"]) as image:
        return bool(getattr(image, "is_animated", False))
    return False


def _claimed_pixels(file: Path) -> int:
    with suppress(TiffFileError), TiffFile(file) as tiff:
        pages = [page.aspage() for page in tiff.pages]
        return max(max(page.imagewidth * page.imagelength, page.size // _MOST_BANDS) for page in pages)
    with warnings.catch_warnings(action="ignore"), Image.open(file) as image:
        return image.width * image.height
