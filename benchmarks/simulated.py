"""Simulated data that the benchmarks share."""

import numpy as np

SITES = 100
PARENTS = {"FineRipples": "Ripples", "MediumRipples": "Ripples", "Coral": "Biogenic", "Seagrass": "Biogenic"}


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
