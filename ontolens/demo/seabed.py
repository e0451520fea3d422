"""Simulated side-looking sonar chips: a relief lit from the left, with shadows and speckle.

The five sites follow the descriptions in the sonar complexity paper.
"""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from complexity.dynamic_range import Levels
from retrieval.picture import Pixels, blur, resize

SIDE = 200
PIXEL_SIZE = 0.05  # So a chip is 10 m across.

# The bottom types that a chip from each site may show.
SITES = {
    "A": [["Benign"], ["Benign"], ["Benign", "Bioturbation"]],
    "B": [["Medium ripples"], ["Medium ripples"], ["Large ripples"]],
    "C": [["Benign", "Sub-sediment structure"], ["Benign", "Clutter"], ["Clutter", "Sub-sediment structure"]],
    "D": [["Coral"], ["Coral", "Medium ripples"], ["Bioturbation"], ["Bioturbation", "Medium ripples"]],
    "E": [["Fine ripples"], ["Fine ripples"], ["Fine ripples", "Clutter"]],
}
_WAVELENGTHS = {"Fine ripples": (0.2, 0.3), "Medium ripples": (0.5, 0.9), "Large ripples": (1.1, 1.6)}
_Y, _X = np.mgrid[:SIDE, :SIDE].astype(np.float32) * np.float32(PIXEL_SIZE)


def survey(count: int, random: Generator) -> Iterator[tuple[np.ndarray, dict[str, object]]]:
    """Each chip as 8-bit grey, with its row of a table."""
    for number in range(count):
        site = list(SITES)[number % len(SITES)]
        kinds = SITES[site][number // len(SITES) % len(SITES[site])]
        distance = round(random.uniform(10, 40), 1)
        row = {
            "file": f"chips/chip-{number + 1:03}.png",
            "site": site,
            "bottom type": "; ".join(kinds),
            "range": distance,
        }
        yield _chip(kinds, distance, random), row


def _chip(kinds: list[str], distance: float, random: Generator) -> np.ndarray:
    height = 0.002 * _field(0.15, random) + 0.02 * _field(2.0, random)
    backscatter = np.exp(0.06 * _field(1.5, random))
    patch = np.clip(0.5 + 1.5 * _field(3.0, random), 0, 1) if len(kinds) > 1 else np.ones_like(height)
    for kind in kinds:
        if kind in _WAVELENGTHS:
            height += _ripples(random.uniform(*_WAVELENGTHS[kind]), random) * (
                1 if "Clutter" in kinds else 1 - patch * (len(kinds) > 1)
            )
        elif kind == "Coral":
            heads = np.maximum(_field(0.5, random) - 0.3, 0) ** 0.6 * patch
            height += heads * (0.16 + 0.025 * _field(0.1, random))
            backscatter *= 1 + 1.5 * heads
        elif kind == "Bioturbation":
            height += _spots(random.integers(60, 140), (0.08, 0.2), (-0.07, 0.05), random) * patch
        elif kind == "Clutter":
            objects = _spots(random.integers(3, 9), (0.12, 0.3), (0.2, 0.45), random)
            height += objects
            backscatter *= 1 + 12 * objects
        elif kind == "Sub-sediment structure":
            backscatter *= 1 + 1.2 * np.exp(-((4 * _field(2.5, random)) ** 2))
    grazing = 6 / distance  # The tangent of the grazing angle, from 6 m above the seabed.
    facing = np.clip(1 + np.gradient(height, PIXEL_SIZE, axis=1) / (grazing + 0.15), 0.05, None)
    horizon = height + grazing * _X
    is_lit = horizon >= np.maximum.accumulate(horizon, axis=1)
    power = blur((backscatter * facing**2 * is_lit).astype(np.float32), 0.5) + 0.01
    amplitude = np.sqrt(power * random.gamma(3, 1 / 3, power.shape)).astype(np.float32)
    shown = np.clip((Levels("linear", 5.0).apply(amplitude) - 0.35) / 0.65, 0, 1) ** 1.4
    return np.asarray(shown * 255, dtype=np.uint8)


def _field(size: float, random: Generator) -> Pixels:
    """Smooth noise of unit deviation, with features about `size` metres across."""
    cells = round(2 * SIDE * PIXEL_SIZE / size) + 2
    coarse = blur(random.standard_normal((cells, cells), dtype=np.float32), 0.8)
    field = blur(resize(coarse, SIDE, SIDE), max(0.3, size / PIXEL_SIZE / 5))
    return np.asarray((field - field.mean()) / field.std(), dtype=np.float32)


def _ripples(wavelength: float, random: Generator) -> Pixels:
    heading = random.uniform(-0.8, 0.8)
    phase = 2 * np.pi * (_X * np.cos(heading) + _Y * np.sin(heading)) / wavelength
    wander = 1.6 * _field(4 * wavelength, random)
    return np.asarray(0.035 * wavelength * np.sin(phase + wander) * (1 + 0.25 * _field(1.5, random)), dtype=np.float32)


def _spots(
    count: np.integer | int, radii: tuple[float, float], heights: tuple[float, float], random: Generator
) -> Pixels:
    relief = np.zeros((SIDE, SIDE), np.float32)
    for _ in range(count):
        (x, y), radius = random.uniform(0, SIDE * PIXEL_SIZE, 2), random.uniform(*radii)
        across, along = (np.exp(-(((axis - centre) / radius) ** 2)) for axis, centre in ((_X[0], x), (_Y[:, 0], y)))
        relief += random.uniform(*heights) * np.outer(along, across)
    return relief
