"""PngSuite, EXIF orientations and Pillow's samples. They are not distributed, so these tests need ONTOLENS_DATA."""

from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import pytest

from ontolens.images.reading import read_raster


@pytest.fixture
def formats(real_data):
    return real_data / "image-formats"


def rgb(file):
    picture = read_raster(file).picture()
    return picture.rgb, np.ones(picture.rgb.shape[:2], bool) if picture.valid is None else picture.valid


def test_all_are_added_and_measured(collection, formats):
    report = collection.add(formats, descriptor="pixels")
    assert (report.failed, report.total) == ([], len(list(formats.rglob("*.*"))) + 2)  # One TIFF has three pages.
    assert collection.search("basi2c16", k=1)[0].distance == 0
    nearest = {hit.name.rpartition("/")[2] for hit in collection.search("Portrait_1", k=7)}
    assert nearest == {f"Portrait_{n}.jpg" for n in range(2, 9)}
    assert collection.measure().failed == []
    assert collection.check().errors == []


def test_every_png_reads_as_libpng_reads_it(formats):
    files = list((formats / "pngsuite").glob("*.png"))
    assert len(files) > 150
    for file in files:
        values = np.atleast_3d(imagecodecs.png_decode(file.read_bytes()))
        values = values / np.iinfo(values.dtype).max
        has_alpha = values.shape[2] in (2, 4)
        colours, valid = rgb(file)
        assert (valid == (values[..., -1] > 0.5 if has_alpha else True)).all(), file.name
        assert abs(colours - values[..., : values.shape[2] - has_alpha])[valid].max() < 1e-6, file.name


def test_every_orientation_gives_the_upright_picture(formats):
    for kind in ("Landscape", "Portrait"):
        upright, *others = (rgb(formats / f"exif/{kind}_{n}.jpg")[0] for n in range(1, 9))
        # Each has its own number drawn in the middle, and its own JPEG noise.
        assert max(np.median(abs(each - upright)) for each in others) < 0.02


def test_the_other_formats_read_as_opencv_reads_them(formats):
    compared = []
    for file in (formats / "pillow").glob("*.*"):
        original = file.with_name("hopper.png") if ".Lab." in file.name else file  # OpenCV shifts Lab's colours.
        values = cv2.imread(str(original), cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH)
        colours, valid = rgb(file)
        white = 255 if values.dtype == np.uint8 else 4095 if values.max() <= 4095 else 65535
        compared.append((float(np.median(abs(colours - values / white)[valid])), file.name))
    assert len(compared) > 20
    assert [name for difference, name in compared if difference > 0.02] == []


def test_a_file_that_is_cut_short_is_named(cli, formats):
    Path("cut").mkdir()
    files = [each for each in (formats / "pillow").glob("*.*") if each.stat().st_size > 1000]
    for file in files:
        Path("cut", file.name).write_bytes(file.read_bytes()[: file.stat().st_size // 3])
    Path("cut/whole.png").write_bytes((formats / "pillow/hopper.png").read_bytes())
    said = cli("add", "collection", "cut", status=1).err
    assert [file.name for file in files if file.name not in said] == []
