"""The texture descriptor as a plain scipy script would compute it, for tests and the benchmark to compare with."""

import numpy as np
from scipy import ndimage
from skimage import transform

FLOOR = 1e-3
RING = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))
BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)
PATTERN_BINS = np.where((np.roll(BITS, 1, axis=1) != BITS).sum(axis=1) <= 2, BITS.sum(axis=1, dtype=int), 9)


def blur(image, sigma):
    return ndimage.gaussian_filter(image, sigma, mode="mirror", radius=int(np.ceil(4 * sigma)))


def gradients(image):
    return (
        ndimage.correlate1d(
            ndimage.correlate1d(image, [-1, 0, 1], axis, mode="mirror"),
            [3 / 16, 10 / 16, 3 / 16],
            1 - axis,
            mode="mirror",
        )
        for axis in (1, 0)
    )


def grain(band):
    size = np.abs(band)
    contrast, power = size.mean() + FLOOR, np.mean(band**2) + FLOOR**2
    x, y = gradients(band)
    xx, yy, xy = np.mean(x * x), np.mean(y * y), np.mean(x * y)
    return [
        np.log(contrast),
        np.hypot(xx - yy, 2 * xy) / (xx + yy + FLOOR**2),
        np.mean(band * size) / power,
        np.log(np.sqrt(2 / np.pi * power) / contrast),
        np.abs(ndimage.uniform_filter(size, 9, mode="mirror") - size.mean()).mean() / contrast,
    ]


def relief(band):
    x, y = gradients(band)
    energies, axials, diagonals = x * x + y * y + FLOOR**2, x * x - y * y, 2 * x * y
    energy = energies.mean()
    return [
        energy,
        np.log(np.sqrt(np.pi / 4 * energy) / np.sqrt(energies).mean()),
        np.hypot(np.mean(axials / energies), np.mean(diagonals / energies)),
        abs(diagonals.mean()) / energy,
        axials.mean() / energy,
    ]


def binary_patterns(level):
    """scikit-image's own patterns lie on a circle and have no threshold, so they are not the same."""
    level = blur(level, 0.6)
    padded, threshold, (height, width) = np.pad(level, 1, "edge"), level + FLOOR / 10, level.shape
    codes = sum(
        (padded[row : row + height, column : column + width] > threshold) * np.uint8(1 << bit)
        for bit, (row, column) in enumerate(RING)
    )
    return np.bincount(PATTERN_BINS[codes].ravel(), minlength=10) / level.size


def halved(image):
    if image.shape[0] % 2 or image.shape[1] % 2:
        return transform.resize_local_mean(image, [(side + 1) // 2 for side in image.shape])
    return (image[::2, ::2] + image[1::2, ::2] + image[::2, 1::2] + image[1::2, 1::2]) / 4


def texture(image):
    """Of a float image in [0, 1]."""
    brightness = image.mean() + 10 * FLOOR
    level, grains, reliefs, patterns, areas = image / brightness, [], [], [], []
    for octave in range(5):
        smooth = blur(level, 1)
        grains.append(grain(level - smooth))
        reliefs.append(relief(smooth - blur(smooth, 2)))
        areas.append(level.size)
        if octave < 3:
            patterns.append(binary_patterns(level))
        if octave < 4:
            level = halved(smooth)
    trust = np.array([1, 1, 1, 0.75, 0.5]) * areas / np.add(areas, 250)
    contrast, coherence, *spread = np.transpose(grains)
    energy, sparseness, *directions = np.transpose(reliefs)
    return np.concatenate(
        [
            [np.log(brightness), contrast[0] / 2, *(contrast[1:] / 3)],
            1.5 * trust * coherence,
            np.ravel(trust * spread),
            2 * trust * sparseness,
            np.average(directions, axis=1, weights=energy) * [2, 2, 1 / 4],
            1.5 * np.sqrt(np.ravel(patterns)),
        ]
    )
