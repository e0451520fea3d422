"""Compression ratios: how much better an image packs with loss than without."""

import zlib
from functools import partial
from math import sqrt

import cv2
import imagecodecs
import numpy as np

from complexity.metrics.base import Metric
from complexity.metrics.scene import Scene

MEDIAN_PIXELS = 15
JPEG_QUALITY = 75

_COLOURS = cv2.applyColorMap(np.arange(256, dtype=np.uint8)[:, None], cv2.COLORMAP_VIRIDIS)
_JPEG = (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY)
_JPEG_LONGEST_SIDE = 65_500
# Paeth's filter favours neither rows nor columns, and run-length matching leaves zlib's builds little to differ on.
_png = partial(imagecodecs.png_encode, level=1, strategy=zlib.Z_RLE, filter=imagecodecs.PNG.FILTER.PAETH)


def compression_ratios(scene: Scene) -> tuple[float | None, float | None]:
    """JPEG bytes over PNG bytes, and that over the JPEG's root mean square error in levels of 255.

    The image is first cleared of speckle by a 15-pixel median filter, and coloured with viridis.
    """
    shape = scene.shown.shape
    if min(shape) < MEDIAN_PIXELS or max(shape) > _JPEG_LONGEST_SIDE:
        return None, None
    smooth = cv2.medianBlur(scene.bytes, MEDIAN_PIXELS)
    if smooth.min() == smooth.max():  # Only the files' overheads would be compared.
        return None, None
    coloured = cv2.applyColorMap(smooth, _COLOURS)
    jpeg, png = cv2.imencode(".jpg", coloured, _JPEG)[1], _png(cv2.cvtColor(coloured, cv2.COLOR_BGR2RGB))
    error = cv2.norm(coloured, np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR)), cv2.NORM_L2) / sqrt(coloured.size)
    ratio = len(jpeg) / len(png)
    return ratio, ratio / error if error else None


METRIC = Metric(
    compression_ratios,
    {
        "compressionRatio": f"{MEDIAN_PIXELS}-pixel median filter, viridis, JPEG at quality {JPEG_QUALITY} over PNG",
        "compressionRatioRmse": "the compression ratio over the JPEG's error in levels of 255",
    },
)
