"""The texture descriptor, and the colours that the deep descriptor adds to its network's features."""

import naive_texture
import numpy as np
import pytest

from retrieval.descriptors.colour import colours
from retrieval.descriptors.texture import texture
from retrieval.picture import Picture

SIDE = 160
ROWS, COLUMNS = np.mgrid[:SIDE, :SIDE]


def speckled(backscatter=1.0, seed=0):
    return np.float32(0.3 * backscatter * np.sqrt(np.random.default_rng(seed).gamma(16, 1 / 16, (SIDE, SIDE))))


def ripples(wavelength=12, degrees=0, seed=0):
    heading = np.radians(degrees)
    phase = 2 * np.pi * (COLUMNS * np.cos(heading) + ROWS * np.sin(heading)) / wavelength
    return speckled(1 + 0.3 * np.sin(phase + seed), seed)


def boulders(seed):
    centres = np.random.default_rng(seed).uniform(10, SIDE - 10, (5, 2))
    return speckled(1 + sum(1.5 * (np.hypot(ROWS - row, COLUMNS - column) < 4) for row, column in centres), seed)


def distance(one, other):
    first, second = (texture(each if isinstance(each, Picture) else Picture(each)) for each in (one, other))
    return np.linalg.norm(first - second)


@pytest.mark.parametrize("chip", [speckled(), ripples(degrees=30), boulders(0), ripples(40)[:75, :133]])
def test_matches_a_naive_version(chip):
    assert texture(Picture(chip)) == pytest.approx(naive_texture.texture(chip.astype(float)), abs=1e-3)


@pytest.mark.parametrize("axis", [0, 1])
def test_port_and_starboard_look_alike(axis):
    chip = ripples(degrees=30)
    assert distance(chip, np.flip(chip, axis)) < 0.01


def test_gain_moves_the_vector_by_its_logarithm():
    assert distance(ripples(), 1.5 * ripples()) == pytest.approx(np.log(1.5), abs=0.02)


@pytest.mark.parametrize(("wavelength", "degrees"), [(6, 0), (24, 0), (12, 20), (12, 90)])
def test_other_ripples_are_nearer_than_flat_seabed(wavelength, degrees):
    assert distance(ripples(), ripples(wavelength, degrees, seed=1)) < distance(ripples(), speckled())


def test_oblique_ripples_differ_from_those_along_the_track():
    oblique = ripples(degrees=40)
    assert 3 * distance(oblique, ripples(degrees=-50, seed=1)) < distance(oblique, ripples(seed=1))


def test_a_few_objects_tell_a_chip_from_flat_seabed():
    assert 2 * distance(boulders(0), boulders(1)) < distance(boulders(0), speckled())


def test_a_smaller_chip_stays_near():
    assert 3 * distance(ripples(), ripples(seed=1)[:64, :64]) < distance(ripples(), speckled())


@pytest.mark.parametrize(
    "valid",
    [ROWS + COLUMNS < SIDE, abs(ROWS - COLUMNS) < 30, np.random.default_rng(0).random((SIDE, SIDE)) > 0.02],
    ids=["corner", "swath", "dropouts"],
)
def test_no_data_is_not_taken_for_texture(valid):
    masked = Picture.masked(ripples(), valid)
    assert distance(masked, Picture.masked(np.where(valid, ripples(), np.float32("nan")), valid)) == 0
    assert 3 * distance(masked, ripples()) < distance(ripples(), speckled())


def test_one_valid_pixel_gives_a_finite_vector():
    assert np.isfinite(texture(Picture.masked(ripples(), (ROWS == 7) & (COLUMNS == 9)))).all()


def card(colour, top=10):
    rgb = np.full((56, 56, 3), 0.8, np.float32)
    rgb[top : top + 14, 5:30] = colour
    return rgb


def test_colours_ignore_the_light_and_mirroring():
    red = card((0.7, 0.1, 0.1))
    assert colours(red[:, ::-1] * np.float32([0.6, 0.7, 0.5])) == pytest.approx(colours(red), abs=0.005)


def test_colours_tell_hue_and_place():
    red = colours(card((0.7, 0.1, 0.1)))
    assert np.linalg.norm(red - colours(card((0.1, 0.1, 0.7)))) > 0.2
    assert np.linalg.norm(red - colours(card((0.7, 0.1, 0.1), top=35))) > 0.2


@pytest.mark.parametrize("level", [0, 1])
def test_colours_of_a_blank_are_finite(level):
    vector = colours(np.full((1, 1, 3), level, np.float32))
    assert vector.dtype == np.float32
    assert np.isfinite(vector).all()
