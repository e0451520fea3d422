"""Simulated raters. Each sees a chip's complexity as a noisy function of what the simulation put in it."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from complexity.judgments import WORDS
from complexity.simulation import outcomes

# Elo points above a bare seabed.
_EFFECTS = {
    "Benign": 0,
    "Sub-sediment structure": 40,
    "Fine ripples": 70,
    "Bioturbation": 110,
    "Clutter": 110,
    "Medium ripples": 260,
    "Coral": 280,
    "Large ripples": 400,
}
_NOISE = (0.25, 0.3, 0.35, 0.3, 0.4, 3.0)  # The last rater is careless.
_REPEATS = 30


def judgments(chips: Sequence[dict[str, object]], each: int, random: Generator) -> list[list[object]]:
    """A table with its header, from the chips' own rows. Each rater judges `each` random pairs, and some again."""
    effects = [sorted(_EFFECTS[kind] for kind in str(chip["bottom type"]).split("; ")) for chip in chips]
    distances = np.array([chip["range"] for chip in chips], float)  # Shadows lengthen with range.
    truth = np.array([top + 0.3 * sum(rest) for *rest, top in effects]) * (0.75 + distances / 100)
    truth += random.normal(0, 25, len(chips))
    table: list[list[object]] = [["rater", "left", "right", "winner", "simulated"]]
    for number, noise in enumerate(_NOISE, 1):
        pairs = np.array([random.choice(len(chips), 2, replace=False) for _ in range(each)])
        left, right = np.concatenate([pairs, pairs[:_REPEATS, ::-1]]).T
        verdicts = outcomes(truth[left] - truth[right], random, noise=noise, margin=35)
        table += [
            [f"simulated rater {number}", chips[one]["file"], chips[other]["file"], WORDS[verdict], True]
            for one, other, verdict in zip(left, right, verdicts, strict=True)
        ]
    return table
