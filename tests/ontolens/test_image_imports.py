"""A search by an outside image, and every worker, pays for whatever describing an image imports."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

OUR_PACKAGES = {"ontolens", "ontology", "retrieval", "complexity"}
DESCRIBE = """
import sys
from pathlib import Path

at_start = set(sys.modules)
from ontolens.images.describing import describe_picture, descriptor_named
from ontolens.images.reading import read_raster

for name in ("texture", "shape", "pixels"):
    describe_picture(descriptor_named(name), read_raster(Path(sys.argv[1])).picture(), 1.0)
print(*{module.partition(".")[0] for module in set(sys.modules) - at_start} - sys.stdlib_module_names)
"""


@pytest.mark.parametrize("name", ["grey.png", "cut-out.png", "colour.jpg"])
def test_describing_one_image_imports_only_numpy_opencv_and_pillow(tmp_path, name):
    bands = {"grey.png": (), "cut-out.png": (4,), "colour.jpg": (3,)}[name]
    Image.fromarray(np.random.default_rng(0).integers(256, size=(80, 90, *bands), dtype=np.uint8)).save(tmp_path / name)
    run = subprocess.run([sys.executable, "-c", DESCRIBE, tmp_path / name], capture_output=True, text=True, check=True)
    assert set(run.stdout.split()) - OUR_PACKAGES == {"numpy", "cv2", "PIL"}
