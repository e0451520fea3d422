"""Finding the specimen in a cut-out, a silhouette or a micrograph."""

import cv2
import numpy as np

from retrieval.background import background, border, surround
from retrieval.picture import Mask, Picture, Pixels, blur

UNEXPLAINED = 0.05  # The most of a silhouette's variance that may lie within its figure and its ground.
SMOOTHING = (0.7, 1.0, 1.4, 2.0, 2.8)  # Pixels. The first that gives CLEAR is used.
CLEAR = 12  # Contrast over noise.
ABOVE_NOISE = 3  # The least relief of a pixel of the specimen, in deviations of the noise.
OF_CONTRAST = 0.2  # The same, as a share of the specimen's contrast.
OF_EDGE = 0.45  # The same, as a share of the highest relief close by.
GAPS = (3, 8)  # Half the width, in pixels, of the breaks in a rim that are bridged.
WIDEST_FRAME = 0.08  # Of the picture's side.
FRAME_STEP = 0.08  # The least difference between a frame and the ground, as a share of the picture's range.


def unframed(picture: Picture) -> Picture:
    """Without a plain border drawn around it, or a margin left by cutting it from a page."""
    for _ in range(2):  # There may be both.
        grey = picture.grey
        differs = np.abs(grey - grey[0, 0]) > FRAME_STEP * np.ptp(grey)
        left, top, width, height = cv2.boundingRect(differs.view(np.uint8))
        inner = np.s_[top + 1 : top + height - 1, left + 1 : left + width - 1]  # Less the pixels that blend.
        is_thin = min(width / grey.shape[1], height / grey.shape[0]) > 1 - 2 * WIDEST_FRAME
        if picture.valid is not None or not (left and top and is_thin) or min(width, height) < 16:
            break
        # Unless it is a rectangular specimen, with nothing in it.
        if border(differs[inner]).mean() < 0.99 or np.ptp(grey[inner]) < FRAME_STEP * np.ptp(grey):
            break
        picture = Picture(np.ascontiguousarray(picture.pixels[inner]))
    return picture


def foreground(picture: Picture) -> Mask:
    """The opaque part of a cut-out, the figure of a silhouette, or else whatever stands out from the background."""
    valid = picture.valid
    if valid is not None and border(valid).mean() < 0.5:
        return valid
    specimen = _silhouette(picture.grey)
    if specimen is None:
        specimen = _standing_out(relief_of(picture))
    return specimen if valid is None else specimen & valid


def relief_of(picture: Picture) -> Pixels:
    """How much brighter than its background each pixel is."""
    grey = picture.grey
    relief = grey - background(grey)
    return relief if picture.valid is None else relief * picture.valid


def _silhouette(grey: Pixels) -> Mask | None:
    """The side of Otsu's threshold that keeps off the border; None unless the picture has just two tones."""
    levels = cv2.normalize(grey, np.empty(0), 0, 255, cv2.NORM_MINMAX).round().astype(np.uint8)
    bright: Mask = cv2.threshold(levels, 0, 1, cv2.THRESH_BINARY | cv2.THRESH_OTSU)[1] > 0
    if not _is_two_tone(levels, bright):
        return None
    # A tightly cropped specimen may cover most of the border, but seldom the corners too.
    corners = bright[[0, 0, -1, -1], [0, -1, 0, -1]]
    return ~bright if border(bright).mean() + corners.mean() > 1 else bright


def _is_two_tone(levels: np.ndarray, bright: Mask) -> bool:
    """Whether each side is nearly flat, apart from the antialiased pixels where they meet."""
    unexplained = 0.0
    for side in (bright, ~bright):
        core = cv2.erode(side.astype(np.uint8), _disc(1))
        unexplained += core.mean() * cv2.meanStdDev(levels, mask=core)[1].item() ** 2
    return bool(unexplained <= UNEXPLAINED * cv2.meanStdDev(levels)[1].item() ** 2)


def _standing_out(relief: Pixels) -> Mask:
    """Edges are placed at about half their own height, so that faint parts are kept and strong ones do not spread."""
    for sigma in SMOOTHING:
        smooth = blur(relief, sigma)
        noise, contrast = _noise_and_contrast(smooth)
        if contrast >= CLEAR * noise:
            break
    floor = max(ABOVE_NOISE * noise, OF_CONTRAST * contrast, 1e-3)
    height = _unsigned(smooth, floor, contrast)
    edge = cv2.dilate(height, _disc(round(2.5 * sigma + 1)))
    marked = (height > np.maximum(OF_EDGE * edge, floor)).astype(np.uint8)
    return _with_interior(cv2.morphologyEx(marked, cv2.MORPH_CLOSE, _disc(round(sigma))) > 0)


def _noise_and_contrast(relief: Pixels) -> tuple[float, float]:
    sizes = np.sort(np.abs(relief[::3, ::3]), axis=None)
    # A quarter of normal noise lies within 0.32 deviations, and half within 0.67. A specimen inflates either estimate.
    noise = min(sizes[len(sizes) // 4] / 0.32, np.median(np.abs(surround(relief))) / 0.67)
    return float(noise), float(sizes[-1 - len(sizes) // 200])


def _unsigned(relief: Pixels, floor: float, contrast: float) -> Pixels:
    """The weaker sign is played down as a halo, unless it rivals the stronger as a shadow under oblique light does."""
    bright, dark = (np.square(np.minimum(side[side > floor], max(contrast, floor))).sum() for side in (relief, -relief))
    stronger = max(bright, dark, 1e-12)
    return np.asarray(np.maximum(relief * (bright / stronger) ** 2, -relief * (dark / stronger) ** 2))


def _with_interior(marked: Mask) -> Mask:
    """Adds what a broken rim all but encloses, if that is too large to be a mere notch."""
    distance = cv2.distanceTransform((~marked).astype(np.uint8), cv2.DIST_L2, 3)
    for gap in GAPS:
        enclosed = np.pad((distance > gap).astype(np.uint8), 1, constant_values=1)
        cv2.floodFill(enclosed, None, (0, 0), 0)
        interior = (cv2.dilate(enclosed[1:-1, 1:-1], _disc(gap + 1)) > 0) & ~marked
        if interior.sum() > 0.3 * marked.sum():
            return np.asarray(marked | interior)
    return marked


def _disc(radius: int) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))
