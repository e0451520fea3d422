"""The seven metrics as a plain scikit-image script would compute them, for tests and the benchmark to compare with."""

import io
import zlib

import imagecodecs
import numpy as np
from matplotlib import colormaps
from PIL import Image
from scipy import ndimage
from skimage import feature, filters, metrics, transform, util

VIRIDIS = np.round(np.multiply(colormaps["viridis"].colors, 255)).astype(np.uint8)


def edge_intensity(image, width):
    """`width` is the kernel's, in pixels."""
    taps = min(15, (int(width) - 1) // 2 * 2 + 1)
    small = transform.resize_local_mean(image, [round(side * taps / width) for side in image.shape])
    y, x = np.mgrid[:taps, :taps] - taps // 2
    kernel = x / np.maximum(x**2 + y**2, 1)
    kernel /= kernel[kernel > 0].sum()
    magnitude = np.hypot(ndimage.correlate(small, kernel), ndimage.correlate(small, kernel.T))
    return util.crop(magnitude, taps // 2).mean()


def lacunarity(image, side):
    def window_means(values):
        total = np.pad(transform.integral_image(values), (1, 0))
        return (total[side:, side:] - total[:-side, side:] - total[side:, :-side] + total[:-side, :-side]) / side**2

    mean = window_means(image)
    return np.mean((window_means(image**2) - mean**2) / mean**2)


def entropy(image, levels=64):
    grey = util.img_as_ubyte(image) // (256 // levels)
    joint = feature.graycomatrix(grey, [1], [0, np.pi / 2], levels, symmetric=True).sum(axis=(2, 3))
    joint = joint / joint.sum()
    apart, seen = np.outer(joint.sum(axis=1), joint.sum(axis=0)), joint > 0
    together = -np.sum(joint[seen] * np.log(joint[seen]))
    mutual = np.sum(joint[seen] * np.log(joint[seen] / apart[seen]))
    return together / (2 * np.log(levels)) - mutual / np.log(levels)


def compression_ratios(image):
    smooth = util.crop(filters.rank.median(np.pad(util.img_as_ubyte(image), 7, "edge"), np.ones((15, 15), bool)), 7)
    coloured = VIRIDIS.take(smooth, axis=0)
    jpeg = io.BytesIO()
    Image.fromarray(coloured).save(jpeg, "JPEG", quality=75)
    # Pillow is slower, and cannot be told which filter to use.
    png = imagecodecs.png_encode(coloured, level=1, strategy=zlib.Z_RLE, filter=imagecodecs.PNG.FILTER.PAETH)
    ratio = jpeg.tell() / len(png)
    return ratio, ratio / np.sqrt(metrics.mean_squared_error(coloured, np.asarray(Image.open(jpeg))))


def fractal_dimension(image, lags):
    def squared_differences(lag):
        return np.concatenate([(image[lag:] - image[:-lag]).ravel(), (image[:, lag:] - image[:, :-lag]).ravel()]) ** 2

    slope = np.polyfit(np.log(lags), np.log([squared_differences(lag).mean() for lag in lags]), 1)[0]
    return np.clip(3 - slope / 2, 2, 3)


def anisotropy(image, sigma):
    smooth = filters.gaussian(image, sigma, truncate=np.ceil(3 * sigma) / sigma)
    gradients = [
        util.crop(each(smooth), int(np.ceil(3 * sigma)) + 1).ravel() for each in (filters.scharr_v, filters.scharr_h)
    ]
    low, high = np.linalg.eigvalsh(np.inner(gradients, gradients))
    return (high - low) / (high + low)


def all_seven(image, pixel_size):
    """Of a float image in [0, 1]."""
    return [
        edge_intensity(image, round(1.5 / pixel_size, 6)),
        lacunarity(image, round(1.5 / pixel_size)),
        entropy(image),
        *compression_ratios(image),
        fractal_dimension(image, [round(metres / pixel_size) for metres in (0.1, 0.2, 0.4, 0.8)]),
        anisotropy(image, 0.05 / pixel_size),
    ]
