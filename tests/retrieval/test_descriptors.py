import cv2
import numpy as np
import pytest

from retrieval.descriptors import DESCRIPTORS, auto
from retrieval.picture import Picture

HOOK = np.array([0, 60, 60 + 15j, 15 + 15j, 15 + 90j, 90j])
WEDGE = np.array([0, 70, 25 + 90j])
LOCAL = ["pixels", "texture", "shape"]


def silhouette(corners, turn=0.0, zoom=1.0, centre=150 + 150j):
    points = (corners - corners.mean()) * zoom * np.exp(1j * turn) + centre
    canvas = np.full((300, 300), 255, np.uint8)
    cv2.fillPoly(canvas, [np.int32(np.round([points.real, points.imag]).T)], 0)
    return np.float32(canvas / 255)


def ripples(wavelength, seed, contrast=0.2):
    speckle = np.random.default_rng(seed).normal(0, 0.05, (128, 128))
    return np.float32(0.5 + contrast * np.sin(np.arange(128) * 2 * np.pi / wavelength + seed) + speckle)


def distance(name, one, other):
    first, second = (
        DESCRIPTORS[name].prepare(each if isinstance(each, Picture) else Picture(each)) for each in (one, other)
    )
    return np.linalg.norm(first - second)


@pytest.mark.parametrize(
    "same",
    [
        silhouette(HOOK, turn=0.7),
        silhouette(HOOK, turn=3.3, zoom=1.8),
        silhouette(HOOK, centre=70 + 200j),
        silhouette(HOOK.conj()),
        1 - silhouette(HOOK),
        0.6 + 0.1 * silhouette(HOOK),
    ],
    ids=["turned", "enlarged", "moved", "mirrored", "inverted", "faint"],
)
def test_shape_ignores_pose_and_shade(same):
    assert distance("shape", silhouette(HOOK), same) < distance("shape", silhouette(HOOK), silhouette(WEDGE)) / 5


def test_shape_of_a_cut_out_is_its_opaque_part():
    cut_out = Picture.masked(np.random.default_rng(0).random((300, 300), np.float32), silhouette(HOOK) < 0.5)
    assert distance("shape", silhouette(HOOK), cut_out) == 0


def test_texture_tells_wavelengths_apart_whatever_the_phase_and_speckle():
    same = distance("texture", ripples(8, 0), ripples(8, 1))
    assert 2 * same < distance("texture", ripples(8, 0), ripples(16, 0))
    assert 2 * same < distance("texture", ripples(8, 0), ripples(8, 0, contrast=0))


def test_texture_of_half_a_chip_is_near_that_of_the_whole():
    valid = np.tile(np.arange(128)[:, None] < 64, 128)
    half = Picture.masked(ripples(8, 0), valid)
    assert distance("texture", ripples(8, 0), half) < distance("texture", ripples(8, 0), Picture(half.pixels)) / 2


def test_pixels_distance_is_the_root_mean_square_difference():
    assert distance("pixels", np.full((50, 70), 0.2, np.float32), np.full((9, 9), 0.5, np.float32)) == pytest.approx(
        0.3
    )


@pytest.mark.parametrize("name", LOCAL)
@pytest.mark.parametrize("size", [(1, 1), (1, 500), (500, 2), (64, 64), (5, 5, 3)])
@pytest.mark.parametrize("level", [0, 1, None])
def test_degenerate_images_give_finite_vectors(name, size, level):
    pixels = np.random.default_rng(0).random(size, np.float32) if level is None else np.full(size, level, np.float32)
    for picture in (Picture(pixels), Picture.masked(pixels, np.zeros(size[:2], bool))):
        vector = DESCRIPTORS[name].prepare(picture)
        assert vector.dtype == np.float32
        assert vector.shape == DESCRIPTORS[name].prepare(Picture(ripples(8, 0))).shape
        assert np.isfinite(vector).all()


def test_auto_chooses_by_content():
    colours = cv2.resize(np.random.default_rng(0).random((6, 6, 3), np.float32), (90, 90))
    sepia = ripples(8, 0)[..., None] * np.float32([1, 0.7, 0.3])
    assert auto.choose([Picture(silhouette(HOOK)), Picture(1 - silhouette(WEDGE))]) == "shape"
    assert auto.choose([Picture(ripples(8, 0)), Picture(ripples(30, 1))]) == "texture"
    swath = silhouette(HOOK)[90:218, 90:218] < 0.5
    assert auto.choose([Picture.masked(ripples(8, 0), swath)]) == "texture"
    assert auto.choose([Picture(sepia)]) == "texture"
    assert auto.choose([Picture(colours)]) == "pixels"
