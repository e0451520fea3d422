import naive_metrics
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage
from skimage import filters

from complexity.cues import cues
from complexity.metrics import Metrics
from complexity.metrics.anisotropy import anisotropy
from complexity.metrics.compression import compression_ratios
from complexity.metrics.edge_intensity import edge_intensity
from complexity.metrics.entropy import entropy
from complexity.metrics.fractal_dimension import fractal_dimension
from complexity.metrics.lacunarity import lacunarity as lacunarity_of
from complexity.metrics.scene import Scene

RANDOM = np.random.default_rng


def scene(pixels, pixel_size=None, **more):
    return Scene.of(np.asarray(pixels, np.float32), pixel_size=pixel_size, **more)


def seabed(seed, shape=(200, 200)):
    """Speckle on ripples and blotches, at 8 bits."""
    random, (y, x) = RANDOM(seed), np.indices(shape)
    relief = 0.15 * np.sin(x / 4 + y / 9) + 2 * ndimage.gaussian_filter(random.standard_normal(shape), 6)
    return np.round(np.clip(0.5 + relief + random.normal(0, 0.06, shape), 0.02, 1) * 255) / 255


def grating(angle, period=16, side=256):
    y, x = np.indices((side, side))
    return 0.5 + 0.25 * np.sin(2 * np.pi * (x * np.cos(angle) + y * np.sin(angle)) / period)


def brownian_surface(hurst, side=256):
    """Exact, by circulant embedding (Stein 2002), with the radius and constants that hold up to H = 0.75."""
    y, x = np.abs(np.indices((4 * side,) * 2) - 2 * side) / (2 * side)
    r, alpha, random = np.fft.ifftshift(np.hypot(x, y)), 2 * hurst, RANDOM(0)
    spectrum = np.fft.fft2(np.where(r <= 1, 1 - alpha / 2 - r**alpha + alpha / 2 * r**2, 0)).real.clip(0)
    field = np.fft.ifft2(np.sqrt(spectrum) * np.fft.fft2(random.standard_normal(r.shape))).real[:side, :side]
    field += np.tensordot(np.sqrt(alpha) * random.standard_normal(2), np.indices((side, side)) / (2 * side), 1)
    return (field - field.min()) / np.ptp(field)


@pytest.mark.parametrize(("shape", "pixel_size"), [((200, 200), 0.05), ((400, 400), 0.025), ((150, 333), 0.04)])
def test_all_match_a_naive_version(shape, pixel_size):
    image = seabed(1, shape)
    ours, naive = Metrics()(scene(image, pixel_size)), naive_metrics.all_seven(image, pixel_size)
    assert ours == pytest.approx(naive, rel=1e-4)


def test_edge_intensity_at_three_pixels_is_sobel():
    image = seabed(2)
    expected = np.hypot(filters.sobel_h(image), filters.sobel_v(image))[1:-1, 1:-1].mean()
    assert edge_intensity(scene(image, 0.5)) == pytest.approx(expected, rel=1e-5)


def test_edge_intensity_of_a_ramp_is_its_slope_times_the_kernels_lever():
    y, x = np.indices((120, 120))
    offsets = np.indices((15, 15)) - 7
    weights = offsets[1] / np.maximum((offsets**2).sum(axis=0), 1)
    lever = (weights * offsets[1]).sum() / weights[weights > 0].sum()
    assert edge_intensity(scene((3 * x + 4 * y) / 1000, 0.1)) == pytest.approx(0.005 * lever, rel=1e-4)
    assert edge_intensity(scene(np.full((50, 50), 0.4))) == pytest.approx(0, abs=1e-6)


def test_edge_intensity_sees_the_ripples_that_a_kernel_of_stretched_blocks_would_miss():
    ripples = grating(0, 40, 400)  # 1 m from crest to crest: the paper's most complex seabed.
    blocks = np.kron([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]], np.ones((20, 20))) / 1600
    assert np.abs((sliding_window_view(ripples[:60], (60, 60)) * blocks).sum(axis=(2, 3))).max() < 1e-9
    assert edge_intensity(scene(ripples, 0.025)) > 0.05


def test_sizes_are_in_metres_or_else_a_share_of_the_shorter_side():
    coarse = ndimage.gaussian_filter(seabed(3, (200, 300)), 1.5)
    fine = ndimage.zoom(coarse, 2, order=3, grid_mode=True, mode="reflect")
    for metric in (edge_intensity, lacunarity_of, fractal_dimension, anisotropy):
        assert metric(scene(fine, 0.025)) == pytest.approx(metric(scene(coarse, 0.05)), rel=0.02)
        assert metric(scene(coarse)) == metric(scene(coarse, 0.05))
    assert edge_intensity(scene(fine, 0.05)) != pytest.approx(edge_intensity(scene(coarse, 0.05)), rel=0.1)


def test_lacunarity_of_known_distributions():
    random = RANDOM(0)
    for values, expected in (
        (random.exponential(size=(400, 400)), 1),
        (random.rayleigh(size=(400, 400)), 4 / np.pi - 1),
        (random.random((400, 400)) < 0.2, 4),
        (np.full((400, 400), 0.3), 0),
    ):
        for gain in (1, 1e-6, 1e6):
            assert lacunarity_of(scene(values * gain)) == pytest.approx(expected, rel=0.02, abs=1e-9)


def test_lacunarity_is_the_mean_over_every_window_even_in_strips(monkeypatch):
    image = seabed(4, (61, 47)).astype(np.float32)
    windows = sliding_window_view(image.astype(float), (6, 6))
    expected = (windows.var(axis=(2, 3)) / windows.mean(axis=(2, 3)) ** 2).mean()
    assert lacunarity_of(scene(image, 0.25)) == pytest.approx(expected, rel=1e-9)
    monkeypatch.setitem(lacunarity_of.__globals__, "_STRIP_PIXELS", 400)
    assert lacunarity_of(scene(image, 0.25)) == pytest.approx(expected, rel=1e-9)


def test_entropy_of_known_images():
    assert entropy(scene(RANDOM(0).integers(256, size=(700, 700)) / 255)) == pytest.approx(1, abs=0.002)
    assert entropy(scene(RANDOM(0).integers(2, size=(300, 300)))) == pytest.approx(1 / 6, abs=0.001)
    assert entropy(scene(np.full((9, 9), 0.5))) == 0
    steps = np.tile(np.repeat(np.arange(64) * 4 / 255, 2000), (2, 1))
    assert entropy(scene(steps)) == pytest.approx(-0.5, abs=0.002)


def test_compression_ignores_specks_and_barely_notices_a_turn():
    image = seabed(5)
    step = np.tile(np.repeat([0.2, 0.6], 100), (200, 1))
    specked = np.where((RANDOM(0).random((200, 200)) < 0.05) & (np.abs(np.arange(200) - 100) > 20), 1, step)
    assert compression_ratios(scene(specked)) == compression_ratios(scene(step)) != (None, None)
    assert compression_ratios(scene(image.T)) == pytest.approx(compression_ratios(scene(image)), rel=0.05)


@pytest.mark.parametrize("hurst", [0.2, 0.5, 0.75])
def test_fractal_dimension_of_brownian_surfaces(hurst):
    assert fractal_dimension(scene(brownian_surface(hurst))) == pytest.approx(3 - hurst, abs=0.05)


def test_fractal_dimension_of_noise_is_three():
    assert fractal_dimension(scene(RANDOM(0).random((200, 200)))) == pytest.approx(3, abs=0.005)


@pytest.mark.parametrize("angle", [0, 0.3, np.pi / 4, 2])
def test_anisotropy_of_gratings(angle):
    one, across = grating(angle), grating(angle + np.pi / 2)
    assert anisotropy(scene(one)) == pytest.approx(1, abs=0.001)
    assert anisotropy(scene((one + across) / 2)) == pytest.approx(0, abs=0.02)
    assert anisotropy(scene((2 * one + across) / 3)) == pytest.approx((4 - 1) / (4 + 1), abs=0.02)


def test_pixels_with_no_data_influence_nothing():
    image, (y, x) = seabed(6), np.indices((200, 200))
    swath = y > x - 110
    with_junk = [Metrics()(scene(np.where(swath, image, junk), 0.05, valid=swath)) for junk in (0, 1)]
    assert with_junk[0] == with_junk[1]
    assert with_junk[0] == pytest.approx(Metrics()(scene(image, 0.05)), rel=0.12)
    framed = Scene.of(np.pad(image, 30).astype(np.float32), valid=np.pad(np.ones((200, 200), bool), 30))
    assert Metrics()(framed) == Metrics()(scene(image))


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (300, 2), (14, 14), (40, 40)])
@pytest.mark.parametrize("pixel_size", [None, 0.001, 30])
@pytest.mark.parametrize("kind", ["black", "grey", "noise", "empty", "one pixel"])
def test_a_metric_is_finite_or_none(shape, pixel_size, kind):
    pixels = RANDOM(0).random(shape) if kind == "noise" else np.full(shape, 0.5 * (kind != "black"))
    valid = {"empty": np.zeros(shape, bool), "one pixel": np.arange(pixels.size).reshape(shape) == 0}.get(kind)
    values = Metrics()(scene(pixels, pixel_size, valid=valid))
    assert all(value is None or np.isfinite(value) for value in values)
    if kind != "noise":
        assert values[3:] == [None] * 4
    if pixel_size is None:
        assert np.isfinite(cues(np.dstack([pixels] * 3).astype(np.float32))).all()
