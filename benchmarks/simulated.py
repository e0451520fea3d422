"""Simulated data that the benchmarks share."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

SITES = 100
PARENTS = {"FineRipples": "Ripples", "MediumRipples": "Ripples", "Coral": "Biogenic", "Seagrass": "Biogenic"}
MEASUREMENTS = ["edges", "gaps", "disorder", "packing", "roughness", "direction", "score"]


class Survey:
    """Simulated clustered vectors, each with a site, a bottom type and a depth."""

    def __init__(self, images: int, dimension: int) -> None:
        self.random = random = np.random.default_rng(0)
        self.centres = random.standard_normal((200, dimension), dtype=np.float32)
        self.vectors = self.draw(images)
        self.names = [f"chip-{n}" for n in range(images)]
        self.sites = [f"S{n}" for n in random.integers(SITES, size=images)]
        self.types = random.choice(list(PARENTS), images).tolist()
        self.depths = random.uniform(0, 100, images).round(3).tolist()

    def draw(self, count: int) -> np.ndarray:
        scatter = self.random.standard_normal((count, self.centres.shape[1]), dtype=np.float32)
        return self.centres[self.random.integers(len(self.centres), size=count)] + scatter

    def twelve_properties(self) -> dict[str, Sequence[object]]:
        """Terms in a hierarchy, text, numbers, and a code that each image has to itself."""
        size = len(self.names)
        return {
            "site": self.sites,
            "bottom type": self.types,
            "depth": self.depths,
            "line": [f"line {n}" for n in self.random.integers(1000, size=size)],
            "code": [f"code-{n}" for n in range(size)],
            **{name: self.random.random(size).round(5) for name in MEASUREMENTS},
        }

    def write_judgments(self, file: Path, count: int) -> None:
        """Twenty raters compare pairs of some of the images, and mostly prefer the one with the larger first number."""
        judged = min(len(self.names), max(100, count // 20))
        left = self.random.integers(judged, size=count)
        right = (left + self.random.integers(1, judged, size=count)) % judged
        is_left = self.vectors[left, 0] - self.vectors[right, 0] > self.random.logistic(size=count)
        pairs = zip(np.where(is_left, left, right), np.where(is_left, right, left), strict=True)
        rows = (f"{self.names[winner]},{self.names[loser]},rater {n % 20}\n" for n, (winner, loser) in enumerate(pairs))
        file.write_text("winner,loser,rater\n" + "".join(rows), encoding="utf-8")
