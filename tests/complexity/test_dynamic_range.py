import numpy as np
import pytest

from complexity.dynamic_range import Levels, likely_scale

SPECKLE = np.random.default_rng(0).rayleigh(3, 20_000).astype(np.float32) ** 2


def test_fifty_decibels_span_black_to_white():
    amplitudes = np.float32([0, 10**-2.5, 10**-1.25, 1, 7]) * 40
    assert Levels("linear", 40).apply(amplitudes) == pytest.approx([0, 0, 0.5, 1, 1], abs=1e-6)


def test_a_scene_looks_the_same_in_amplitude_and_in_decibels():
    decibels = 20 * np.log10(SPECKLE) - 13
    expected = Levels.of(SPECKLE, "linear").apply(SPECKLE)
    assert Levels.of(decibels, "db").apply(decibels) == pytest.approx(expected, abs=1e-4)


def test_hot_pixels_do_not_set_the_level():
    hot = np.append(SPECKLE, np.float32([1e9, 1e12]))
    assert Levels.of(hot, "linear").reference == pytest.approx(Levels.of(SPECKLE, "linear").reference, rel=0.05)


def test_likely_scale():
    assert likely_scale(SPECKLE) == "linear"
    assert likely_scale(20 * np.log10(SPECKLE)) == "db"
    assert likely_scale(np.linspace(0, 1, 100, dtype=np.float32)) == "display"
