from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from helpers import noise
from PIL import Image

from complexity.dynamic_range import Levels
from ontolens.images.reading import UnreadableImageError, count_pages, is_still, read_raster

GREY = noise(0)[:, :40]
WIDE = GREY.astype(np.uint16) * 257
TWELVE_BITS = np.round(GREY / 255 * 4095).astype(np.uint16)
UNDO_ORIENTATION = [
    None,
    "FLIP_LEFT_RIGHT",
    "ROTATE_180",
    "FLIP_TOP_BOTTOM",
    "TRANSPOSE",
    "ROTATE_90",
    "TRANSVERSE",
    "ROTATE_270",
]

WRITERS = {
    "16.png": lambda path: Image.fromarray(WIDE).save(path),
    "12.png": lambda path: Image.fromarray(TWELVE_BITS).save(path),
    "12-rgb.png": lambda path: Path(path).write_bytes(imagecodecs.png_encode(np.dstack([TWELVE_BITS] * 3))),
    "big-endian.tif": lambda path: tifffile.imwrite(path, WIDE, byteorder=">"),
    "lzw.tif": lambda path: tifffile.imwrite(path, WIDE, compression="lzw"),
    "planes.tif": lambda path: tifffile.imwrite(path, np.stack([WIDE] * 3), photometric="rgb", planarconfig="separate"),
    "white-is-zero.tif": lambda path: tifffile.imwrite(path, 65535 - WIDE, photometric="miniswhite"),
    "palette.png": lambda path: Image.fromarray(GREY).convert("P").save(path),
    "rgb.bmp": lambda path: Image.fromarray(GREY).convert("RGB").save(path),
    "cmyk.tif": lambda path: Image.fromarray(GREY).convert("CMYK").save(path),
    "lossless.webp": lambda path: Image.fromarray(GREY).save(path, lossless=True),
}


def picture(path, levels=None):
    return read_raster(Path(path)).picture(levels)


@pytest.mark.parametrize("name", WRITERS)
def test_every_form_of_a_picture_reads_the_same(name):
    WRITERS[name](name)
    np.testing.assert_allclose(picture(name).pixels, GREY / 255, atol=2e-4)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(("name", "values"), [("a.png", GREY), ("a.tif", GREY), ("wide.tif", WIDE)])
def test_orientation_is_applied(orientation, name, values):
    image, undo = Image.fromarray(values), UNDO_ORIENTATION[orientation - 1]
    exif = Image.Exif()
    exif[0x0112] = orientation
    (image.transpose(Image.Transpose[undo]) if undo else image).save(name, exif=exif)
    np.testing.assert_allclose(picture(name).pixels, GREY / 255, atol=1e-6)


def test_hidden_pixels_influence_nothing():
    hidden = np.tile(np.arange(40) < 10, (48, 1))
    Image.fromarray(np.dstack([np.where(hidden, 0, GREY), ~hidden * np.uint8(255)])).save("alpha.png")
    tifffile.imwrite("nan.tif", np.where(hidden, np.nan, GREY).astype(np.float32))
    tifffile.imwrite("no-data.tif", np.where(hidden, -99, GREY.astype(np.float32)), extratags=[(42113, "s", 0, "-99")])
    expected = np.where(hidden, GREY[~hidden].mean(), GREY) / 255
    for name in ("alpha.png", "nan.tif", "no-data.tif"):
        read = picture(name, Levels("display", 255))
        np.testing.assert_allclose(read.pixels, expected, atol=1e-6)
        assert (read.valid == ~hidden).all()


@pytest.mark.parametrize("bands", [(), (3,)])
def test_each_page_of_a_stack_reads_as_it_would_alone(bands):
    for count in (3, 4):  # The second takes the place of the first.
        stack = np.random.default_rng(count).integers(256, size=(count, 9, 7, *bands), dtype=np.uint8)
        tifffile.imwrite("stack.tif", stack, photometric="rgb" if bands else "minisblack")
        assert all((read_raster(Path("stack.tif"), page).values == stack[page]).all() for page in range(count))


def test_an_overview_that_comes_first_is_not_the_image():
    with tifffile.TiffWriter("pyramid.tif") as tiff:
        tiff.write(WIDE[::2, ::2], subfiletype=1)
        tiff.write(WIDE)
    assert (read_raster(Path("pyramid.tif")).values == WIDE).all()


@pytest.mark.parametrize("name", ["a.png", "a.gif", "a.tif", "a.webp"])
def test_only_a_file_of_one_page_is_taken_for_still(name):
    frames = [Image.fromarray(noise(seed)) for seed in range(2)]
    frames[0].save(name, save_all=True, append_images=frames[1:])
    assert (is_still(Path(name)), count_pages(Path(name))) == (False, 2)
    frames[0].save(name)
    assert (is_still(Path(name)), count_pages(Path(name))) == (name == "a.png", 1)


def test_a_huge_image_is_refused_before_it_is_decoded():
    tifffile.imwrite("huge.tif", shape=(20_000, 20_000), dtype=np.uint8)
    with pytest.raises(UnreadableImageError, match="limit is 150,000,000"):
        picture("huge.tif")
