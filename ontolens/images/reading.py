"""Decoding image files to pictures, at their full depth and the right way up."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from complexity.dynamic_range import Levels, Scale, likely_scale
from ontolens.errors import OntolensError
from ontolens.images import tiff_pages
from retrieval.picture import Mask, Picture, Pixels

if TYPE_CHECKING:
    from tifffile import TiffPage

MAX_PIXELS = 150_000_000
CUT_IT = ". Cut it with --chip"

_FORMATS = ("PNG", "JPEG", "TIFF", "GIF", "BMP", "WEBP", "PPM", "JPEG2000")
_PNG = b"\x89PNG"
_PLAIN_PAGES = ((8, 1, 1), (8, 2, 3))  # Bits, photometric code and bands of grey and RGB.
_ORIENTATION_TAG = 274
_GEO_TAGS = (33550, 33922, 34264)  # The pixel scale, tie points and the transformation.
_UPRIGHT: dict[int, Callable[[np.ndarray], np.ndarray]] = {
    2: np.fliplr,
    3: lambda values: np.rot90(values, 2),
    4: np.flipud,
    5: lambda values: values.swapaxes(0, 1),
    6: lambda values: np.rot90(values, -1),
    7: lambda values: np.rot90(values, 2).swapaxes(0, 1),
    8: np.rot90,
}

for _decoder in ("tifffile", "imagecodecs"):  # What matters of their complaints, they raise.
    logging.getLogger(_decoder).addHandler(logging.NullHandler())


class UnreadableImageError(OntolensError):
    """One file's fault, which need not stop the others."""


class MissingExtraError(UnreadableImageError):
    """The file needs a package that is not installed."""


@dataclass(frozen=True)
class Raster:
    """A page's values as the file has them: rows x columns, or rows x columns x 3."""

    values: np.ndarray
    valid: Mask | None
    name: str
    is_chip: bool = False
    """Then its source's levels decide how it is shown, and not its own values."""

    @cached_property
    def reals(self) -> Pixels:
        values = (np.abs(self.values) if np.iscomplexobj(self.values) else self.values).astype(np.float32)
        if self.valid is not None:
            values[~self.valid] = 0
        return values

    @cached_property
    def _is_shown(self) -> bool:
        """Whole numbers from zero up are scaled for display, even if they are called decibels."""
        if self.values.dtype.kind not in "ui":
            return False
        return bool(np.can_cast(self.values.dtype, np.uint16) or (self.reals.min() >= 0 and self.reals.max() <= 65535))

    def _is_compressed_by(self, levels: Levels) -> bool:
        return self.is_chip or levels.scale == "linear" or not self._is_shown

    def magnitudes(self) -> Pixels:
        """The values of the valid pixels."""
        return (self.reals if self.valid is None else self.reals[self.valid]).ravel()

    def uncompressed(self, levels: Levels | None) -> Pixels | None:
        """Grey amplitudes before dynamic range compression; None if the file holds only what is displayed."""
        if levels is None or levels.scale == "display" or not self._is_compressed_by(levels):
            return None
        return Picture(levels.amplitudes(self.reals)).grey

    def picture(self, levels: Levels | None = None) -> Picture:
        """Integers are taken as they are displayed, unless `levels` says that they are linear amplitudes."""
        values = self.reals
        if levels is not None and self._is_compressed_by(levels):
            return Picture.masked(levels.apply(values), self.valid)
        return Picture.masked(values / np.float32(self._white()), self.valid)

    def levels_for_chips(self, scale: Scale | None) -> Levels | None:
        """Those by which every chip is shown as `picture` would show these values. Plain 8 bits need none."""
        if scale == "linear" or (scale and not self._is_shown):
            return Levels.of(self.magnitudes(), scale)
        white = self._white() if self.values.size else 255
        return None if self.values.dtype == np.uint8 else Levels("display", float(white))

    def _white(self) -> int:
        if not self._is_shown:
            likely = "linear" if np.iscomplexobj(self.values) else likely_scale(self.magnitudes())
            raise OntolensError(
                f"{self.name} holds {self.values.dtype.name} values, which could be linear amplitude, decibels or"
                f" display levels. Say which with --scale linear, db or display; they look like {likely}."
            )
        if self.values.itemsize == 1:
            return 255
        # Cameras store 12 bits in 16. A dark 8-bit picture widened to 16 has only multiples of 257.
        return 4095 if self.reals.max() <= 4095 and (self.values % 257).any() else 65535


def count_pages(path: Path) -> int:
    """Each page of a TIFF is an image, and so is each frame of an animation. Overviews are not."""
    with decoding(path):
        if _signature(path).startswith(tiff_pages.SIGNATURES):
            return len(tiff_pages.places(path))
        with Image.open(path, formats=_FORMATS) as image:
            return 1 if image.format == "MPO" else tiff_pages.checked_count(getattr(image, "n_frames", 1))


def is_still(path: Path) -> bool:
    """Whether its first bytes show a JPEG, or a PNG that is not animated. Unlike `count_pages`, it finds no damage."""
    start = _signature(path, 4096)
    return start.startswith(b"\xff\xd8\xff") or (start.startswith(_PNG) and b"IDAT" in start and b"acTL" not in start)


def is_georeferenced(path: Path, page: int) -> bool:
    with decoding(path), _tiff_page(path, page) as found:
        return found is not None and _has_geo_tags(found)


def windowed_directory(path: Path, page: int) -> int | None:
    """The page's place in its TIFF, if it is georeferenced or too large to decode whole."""
    with decoding(path), _tiff_page(path, page) as found:
        if found is not None and (_has_geo_tags(found) or found.imagewidth * found.imagelength > MAX_PIXELS):
            return int(found.index)
    return None


def read_raster(path: Path, page: int = 0) -> Raster:
    with decoding(path):
        no_data, signature = None, _signature(path)
        if signature.startswith(tiff_pages.SIGNATURES):
            with tiff_pages.opened_page(path, page) as chosen:
                check_size(chosen.imagewidth, chosen.imagelength, advice=CUT_IT)
                no_data = chosen.nodata if "GDAL_NODATA" in chosen.tags else None
                is_plain = (chosen.bitspersample, chosen.photometric, chosen.samplesperpixel) in _PLAIN_PAGES
                # Pillow would cut some deep ones to 8 bits, and parses every page before the one that it reads.
                if chosen.bitspersample > 8 or (page and is_plain):
                    return masked_raster(*_deep_tiff(chosen), no_data, str(path))
                page = chosen.index
        if _is_deep_colour_png(signature):
            return masked_raster(*_deep_colour_png(path), None, str(path))
        # Given a path, Pillow maps an uncompressed TIFF into memory, and garbles one that is to be turned.
        with path.open("rb") as file, Image.open(file, formats=_FORMATS) as image:
            if page:
                image.seek(page)
            return masked_raster(*_pillow_values(image), no_data, str(path))


def raster_from_pillow(image: Image.Image) -> Raster:
    with decoding("The PIL image"):
        return masked_raster(*_pillow_values(image), None, "The PIL image")


@contextmanager
def decoding(name: object) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except UnreadableImageError:
        raise
    except Image.DecompressionBombError as error:
        raise UnreadableImageError(f"{name} has more than {MAX_PIXELS:,} pixels, which is the limit.") from error
    except UnidentifiedImageError as error:
        raise UnreadableImageError(f"{name} is not an image, or is damaged.") from error
    except Exception as error:  # Decoders raise all kinds of error on damaged files.
        raise UnreadableImageError(f"{name} cannot be read: {getattr(error, 'strerror', None) or error}.") from error


def check_size(width: int, height: int, most: int = MAX_PIXELS, advice: str = "") -> None:
    if not 0 < width * height <= most:
        raise ValueError(f"it has {width:,} x {height:,} pixels, and the limit is {most:,} in all{advice}")


def masked_raster(values: np.ndarray, valid: Mask | None, no_data: float | None, name: str) -> Raster:
    masks: list[Any] = [] if valid is None else [valid]
    if values.dtype.kind in "fc":
        masks.append(np.atleast_3d(np.isfinite(values)).all(axis=2))
    if no_data is not None:
        masks.append(np.atleast_3d(values != no_data).any(axis=2))
    if values.ndim == 3 and _is_grey(values[::16]) and _is_grey(values):  # A few rows settle most.
        values = values[..., 0]
    return Raster(values, np.logical_and.reduce(masks) if masks else None, name)


def _is_grey(rgb: np.ndarray) -> bool:
    return np.array_equal(rgb[..., 0], rgb[..., 1]) and np.array_equal(rgb[..., 1], rgb[..., 2])


def _pillow_values(image: Image.Image) -> tuple[np.ndarray, Mask | None]:
    check_size(*image.size)
    image.load()  # Pillow turns a TIFF as it loads it, and finds a PNG's trailing EXIF.
    if image.getexif().get(_ORIENTATION_TAG, 1) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode[0] in "IF":
        values = np.asarray(image)
        return values, values != image.info["transparency"] if "transparency" in image.info else None
    if image.has_transparency_data:
        values = np.asarray(image.convert("RGBA"))
        return values[..., :3], values[..., 3] >= 128
    mode = "L" if image.mode in ("1", "L") else "RGB"
    return np.asarray(image if image.mode == mode else image.convert(mode)), None


def _signature(path: Path, size: int = 26) -> bytes:
    """The start of a file: enough to tell a TIFF, and a PNG's depth and colour type."""
    with path.open("rb") as file:
        return file.read(size)


def _is_deep_colour_png(signature: bytes) -> bool:
    """Pillow would cut these to 8 bits."""
    return signature.startswith(_PNG) and signature[24:25] == b"\x10" and signature[25:] != b"\0"


def _deep_colour_png(path: Path) -> tuple[np.ndarray, Mask | None]:
    from imagecodecs import png_decode

    with Image.open(path) as image:
        check_size(*image.size)
        orientation = image.getexif().get(_ORIENTATION_TAG, 1)
    values = _UPRIGHT.get(orientation, np.asarray)(png_decode(path.read_bytes()))
    return _without_alpha(values, values.shape[2] in (2, 4))


def _without_alpha(values: np.ndarray, has_alpha: bool) -> tuple[np.ndarray, Mask | None]:
    valid = values[..., -1] > values[..., -1].max() / 2 if has_alpha else None
    return values[..., 0] if values.shape[2] - has_alpha == 1 else values[..., :3], valid


def _tiff_page(path: Path, page: int) -> AbstractContextManager["TiffPage | None"]:
    """None if the file is no TIFF."""
    return tiff_pages.opened_page(path, page) if _signature(path).startswith(tiff_pages.SIGNATURES) else nullcontext()


def _has_geo_tags(page: "TiffPage") -> bool:
    return any(tag in page.tags for tag in _GEO_TAGS)


def _deep_tiff(page: "TiffPage") -> tuple[np.ndarray, Mask | None]:
    has_alpha = any(extra in (1, 2) for extra in page.extrasamples)
    bands = page.samplesperpixel - has_alpha
    if bands not in (1, 3) or page.photometric not in (0, 1, 2):
        raise ValueError(f"it has {bands} bands of more than 8 bits that are neither grey nor RGB")
    values: Any = page.asarray()
    values = np.atleast_3d(np.moveaxis(values, 0, -1) if page.axes.startswith("S") else values)
    values = _UPRIGHT.get(page.tags.valueof(_ORIENTATION_TAG), np.asarray)(values)
    values, valid = _without_alpha(values, has_alpha)
    if page.photometric == 0 and values.dtype.kind == "u":  # White is zero.
        values = 2**page.bitspersample - 1 - values
    return values, valid
