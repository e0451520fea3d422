"""Choosing a descriptor from a sample of the images."""

from collections import Counter
from collections.abc import Iterable

import cv2
import numpy as np

from retrieval.background import border
from retrieval.foreground import foreground, relief_of, unframed
from retrieval.picture import Mask, Picture, blur

REASONS = {
    "shape": "most of the images show one object on a plain background",
    "pixels": "most of the images are colour pictures; the `deep` descriptor usually does better on those",
    "texture": "most of the images are filled with texture",
}


def choose(sample: Iterable[Picture]) -> str:
    """The name of the descriptor that suits most of the sample, among those that need no download."""
    votes = Counter(_suited_to(unframed(picture).within(192)) for picture in sample)
    return max(REASONS, key=lambda name: (votes[name], name == "texture"))


def _suited_to(picture: Picture) -> str:
    specimen = foreground(picture)
    is_object = _is_one_object(picture, specimen)
    if _is_colourful(picture):
        return "shape" if is_object and picture.grey[specimen].std() < 0.03 else "pixels"
    return "shape" if is_object else "texture"


def _is_one_object(picture: Picture, specimen: Mask) -> bool:
    if not 0.005 < specimen.mean() < 0.95 or border(specimen).mean() > 0.6:
        return False
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(specimen.astype(np.uint8))
    areas = stats[1:, cv2.CC_STAT_AREA]
    outside = picture.grey[~specimen]
    if picture.valid is not None or outside.std() < 0.002 or np.median(outside) == 0:
        # Against nothing at all stands either a cut-out specimen or a swath of speckled seabed.
        core = cv2.erode(specimen.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0
        stands_out = not core.any() or np.median(np.abs(picture.grey - blur(picture.grey, 1.0))[core]) < 0.01
    else:
        # A patch of seabed typically has 4 times the median relief of the rest, and a faint specimen 20.
        relief = np.abs(blur(relief_of(picture), 1.0))
        largest = pieces == 1 + areas.argmax()
        stands_out = np.sqrt(np.square(relief[largest]).mean()) > 10 * np.median(relief[~specimen])
    return bool(areas.max() > 0.7 * areas.sum() and stands_out)


def _is_colourful(picture: Picture) -> bool:
    """Whether colour says more than brightness does. A grey image under a colour map is not colourful."""
    if picture.pixels.ndim == 2:
        return False
    grey = picture.grey.ravel()
    colours = picture.pixels.reshape(-1, 3)
    bins = ((grey - grey.min()) / (np.ptp(grey) + 1e-6) * 31).astype(np.intp)
    sizes = np.maximum(np.bincount(bins), 1)
    tints = (colours - grey[:, None]).T
    unexplained = [tint - (np.bincount(bins, tint) / sizes)[bins] for tint in tints]
    return bool(np.std(unexplained) > 0.012)
