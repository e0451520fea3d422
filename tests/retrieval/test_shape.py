import cv2
import numpy as np
import pytest

from retrieval.background import background
from retrieval.descriptors import auto
from retrieval.descriptors.shape import DIMENSION, shape
from retrieval.foreground import foreground
from retrieval.picture import Picture, blur

SIDE = 300
ANCHOR = np.array([0, 40 + 45j, 95 + 10j, 65 + 85j, 60 + 150j, 130 + 165j, 45 + 185j, 20 + 140j])
CIRCLE = np.exp(2j * np.pi * np.arange(360) / 360)
Y, X = np.mgrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j]
LIGHT = np.float32(0.7 * (1 + 0.2 * X - 0.1 * Y) / (1 + 0.15 * ((X - 0.2) ** 2 + Y**2)) ** 2)


def drawn(corners):
    points = corners - corners.mean() + SIDE / 2 * (1 + 1j)
    canvas = np.zeros((SIDE, SIDE), np.uint8)
    return np.float32(cv2.fillPoly(canvas, [np.int32(np.round([points.real, points.imag]).T)], 1))


def star(arms):
    return drawn(CIRCLE * (90 + 30 * (CIRCLE**arms).real))


def distance(one, other):
    return np.linalg.norm(shape(Picture(np.float32(one))) - shape(Picture(np.float32(other))))


def overlap(found, truth):
    """Intersection over union, of the largest object found with its holes filled."""
    contours, _ = cv2.findContours(np.uint8(found), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    filled = cv2.fillPoly(np.zeros(found.shape, np.uint8), [max(contours, key=cv2.contourArea)], 1) > 0
    return (filled & (truth > 0)).sum() / (filled | (truth > 0)).sum()


def micrograph(absorption):
    """Under a gradient and a vignette that are deeper than the specimen, with dust and noise."""
    random = np.random.default_rng(0)
    dust = np.zeros((SIDE, SIDE), np.float32)
    for centre in random.integers(0, SIDE, (8, 2)).tolist():
        cv2.circle(dust, centre, 3, 0.4, -1)
    return np.float32(LIGHT * blur((1 - absorption) * (1 - dust), 1.0) + random.normal(0, 0.015, dust.shape))


BODY = drawn(ANCHOR)
RIM = BODY - cv2.erode(BODY, np.ones((7, 7)))
SPECIMENS = {
    "solid": 0.3 * BODY,
    "faint": 0.08 * BODY,
    "translucent": 0.04 * BODY + 0.3 * RIM,
    "broken rim": 0.3 * RIM * ((np.abs(Y) > 0.03) | (X > -0.05)),
    "haloed": 0.3 * BODY - 0.25 * blur(BODY, 5) * (1 - BODY),
}


@pytest.mark.parametrize("move", [np.rot90, np.fliplr, np.transpose, lambda pixels: 1 - pixels])
def test_moves_that_keep_the_pixels_barely_change_the_vector(move):
    assert distance(BODY, move(BODY)) < distance(BODY, star(3)) / 20


@pytest.mark.parametrize("turn", [0.3, 1.1, 4.0])
@pytest.mark.parametrize("zoom", [0.5, 1.2])
def test_pose_matters_less_than_a_longer_root(turn, zoom):
    longer_root = ANCHOR + (np.arange(len(ANCHOR)) == 2) * (20 - 20j)
    assert 2 * distance(BODY, drawn(ANCHOR * zoom * np.exp(1j * turn))) < distance(BODY, drawn(longer_root))


def test_distance_grows_steadily_as_a_circle_is_squashed():
    ellipses = [drawn(120 * (CIRCLE.real + 1j * aspect * CIRCLE.imag)) for aspect in (1, 0.95, 0.85, 0.7, 0.5, 0.2)]
    distances = [distance(ellipses[0], each) for each in ellipses]
    assert (np.diff(distances) > 0).all()


def test_a_bar_changes_smoothly_as_its_centre_crosses_its_edge():
    along = np.linspace(-1, 1, 50)
    spines = (120 * along + 1j * bow * along**2 for bow in range(10, 50, 4))
    vectors = [shape(Picture(drawn(np.concatenate([spine - 10j, spine[::-1] + 10j])))) for spine in spines]
    steps = np.linalg.norm(np.diff(vectors, axis=0), axis=1)
    assert steps.max() < 2 * np.median(steps)


def test_a_crack_matters_less_than_another_arm():
    cracked = cv2.line(star(5), (150, 150), (299, 160), 0, 4)
    assert distance(star(5), cracked) < min(distance(star(5), star(6)), distance(cracked, star(6)))


def test_a_blank_picture_gives_the_zero_vector():
    assert shape(Picture(np.full((40, 40), 0.5, np.float32))).tolist() == [0] * DIMENSION


@pytest.mark.parametrize("size", [(2, 2), (3, 700), (5, 5), (6, 64), (40, 500), (700, 9)])
def test_narrow_and_empty_pictures_give_finite_vectors(size):
    random = np.random.default_rng(0)
    ramp = np.linspace(0, 1, size[0] * size[1], dtype=np.float32).reshape(size)
    for pixels in (ramp, random.random(size, np.float32), np.float32(random.random(size) < 0.5)):
        for picture in (Picture(pixels), Picture.masked(pixels, random.random(size) < 0.8)):
            assert np.isfinite(shape(picture)).all()
            assert auto.choose([picture]) in auto.REASONS


def test_background_passes_under_a_specimen_that_fills_half_the_picture():
    depth = 0.3
    assert np.abs(background(micrograph(depth * drawn(120 * CIRCLE))) / LIGHT - 1).mean() < depth / 10


@pytest.mark.parametrize("kind", SPECIMENS)
@pytest.mark.parametrize("inverted", [False, True])
def test_the_specimen_is_found_in_a_micrograph(kind, inverted):
    pixels = 1 - micrograph(SPECIMENS[kind]) if inverted else micrograph(SPECIMENS[kind])
    assert overlap(foreground(Picture(pixels)), BODY) > 0.9
    assert distance(pixels, BODY) < distance(BODY, star(3)) / 4
    assert auto.choose([Picture(pixels)]) == "shape"


@pytest.mark.parametrize("pixels", [BODY, 1 - blur(BODY, 1.0), micrograph(0.3 * BODY)], ids=["crisp", "soft", "grey"])
def test_a_tightly_cropped_specimen_is_found(pixels):
    left, top, width, height = cv2.boundingRect(np.uint8(BODY))
    crop = np.s_[top : top + height, left : left + width]
    assert overlap(foreground(Picture(pixels[crop])), BODY[crop]) > 0.9


def test_a_silhouette_may_cover_most_of_the_border():
    cross = np.float32((np.abs(X) < 0.7) | (np.abs(Y) < 0.7))
    assert (foreground(Picture(cross)) == cross).all()


def test_auto_takes_uneven_ground_with_no_specimen_for_texture():
    speckle = np.random.default_rng(0).rayleigh(0.4, LIGHT.shape).astype(np.float32)
    assert auto.choose([Picture(micrograph(0 * BODY))]) == "texture"
    assert auto.choose([Picture(LIGHT * speckle)]) == "texture"
    assert auto.choose([Picture(drawn(120 * CIRCLE) * blur(speckle, 1.0))]) == "texture"


@pytest.mark.parametrize("frames", [[(1, 0.0)], [(6, 1.0)], [(2, 0.0), (8, 1.0)]])
def test_a_frame_is_not_taken_for_the_specimen(frames):
    grey = np.full((160, 200), 0.7, np.float32) + np.linspace(0, 0.1, 200, dtype=np.float32)
    grey[40:120, 50:80] = grey[100:120, 50:160] = 0.3
    framed = grey
    for width, tone in frames:
        framed = np.pad(framed, width, constant_values=tone)
    assert np.linalg.norm(shape(Picture(framed)) - shape(Picture(grey))) < 0.05
    assert auto.choose([Picture(framed)]) == "shape"
