"""Simulated haptoral bars: dark rods on a pale slide, in six shape classes, dorsal or ventral."""

from collections.abc import Callable, Iterator

import cv2
import numpy as np
from numpy.random import Generator

from retrieval.picture import blur

SIDE = 160

_ALONG = np.linspace(-1, 1, 121)
# The height of each class's midline along the bar.
_MIDLINES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "Straight": np.zeros_like,
    "Dumbbell": np.zeros_like,
    "V-shaped": lambda along: 0.6 * np.abs(along),
    "U-shaped": lambda along: 0.75 * np.abs(along) ** 2.8,
    "W-shaped": lambda along: -0.3 * np.abs(np.sin(np.pi * along)),
    "T-shaped": lambda along: 0.1 * along**2,
}


def specimens(count: int, stem: str, random: Generator) -> Iterator[tuple[np.ndarray, dict[str, object]]]:
    """Each bar as 8-bit grey, with its row of a table."""
    for number in range(count):
        shape_class = list(_MIDLINES)[number % len(_MIDLINES)]
        view = "ventral" if number // len(_MIDLINES) % 2 else "dorsal"
        row: dict[str, object] = {"file": f"{stem}-{number + 1:03}.png", "view": view, "shape class": shape_class}
        yield _bar(shape_class, view, random), row | {"body part": "Haptoral bar"}


def _bar(shape_class: str, view: str, random: Generator) -> np.ndarray:
    wobble = sum(
        random.normal(0, 0.012) * np.cos(order * np.pi * _ALONG / 2 + random.uniform(0, 6)) for order in (1, 2, 3)
    )
    midline = _ALONG + 1j * (_MIDLINES[shape_class](_ALONG) * random.uniform(0.7, 1.3) + wobble)
    radius = (0.13 if view == "ventral" else 0.10) * random.uniform(0.8, 1.2) * (1 + 4 * wobble)
    radius *= 1 + (random.uniform(0.8, 1.4) if shape_class == "Dumbbell" else random.uniform(-0.2, 0.25)) * _ALONG**4
    if shape_class == "T-shaped":
        midline = np.append(midline, midline[60] - 1j * np.linspace(0, random.uniform(0.35, 0.65), 30))
        radius = np.append(radius, radius[60] * np.linspace(1, 0.6, 30))
    zoom = 4 * SIDE * random.uniform(0.24, 0.32)  # Drawn at four times the size, for smooth edges.
    centre = 4 * SIDE * complex(*random.uniform(0.46, 0.54, 2))
    points = (midline - midline.mean()).conj() * zoom * np.exp(1j * random.normal(0, 0.35)) + centre
    cover = np.zeros((4 * SIDE, 4 * SIDE), np.uint8)
    for point, size in zip(points, radius * zoom, strict=True):
        cv2.circle(cover, (round(point.real), round(point.imag)), round(size), (255,), cv2.FILLED)
    body = blur(cv2.resize(cover, (SIDE, SIDE), interpolation=cv2.INTER_AREA).astype(np.float32), 0.7) / np.float32(255)
    grain = blur(random.standard_normal((SIDE, SIDE), dtype=np.float32), 1.2)
    shade = 0.88 - body * (0.68 - 0.2 * blur(body, 3) + 0.12 * grain) + 0.04 * grain
    return np.asarray(np.clip(shade, 0, 1) * 255, dtype=np.uint8)
