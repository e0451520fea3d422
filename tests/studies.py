"""Small simulated studies, for the tests of measure, rate and predict."""

from pathlib import Path

import numpy as np
from helpers import write
from PIL import Image

from complexity.simulation import random_judgments

WORDS = {1: "left", 0: "same", -1: "right"}
HEADER = "rater,left,right,winner"


def save_ripples(count, folder="chips", side=64):
    """chips/c0.png and so on, in which the ripples grow stronger. Gives their strengths, from 0 to 1."""
    Path(folder).mkdir(exist_ok=True)
    random, (y, x) = np.random.default_rng(0), np.indices((side, side))
    strengths = np.linspace(0, 1, count)
    for number, strength in enumerate(strengths):
        waves = np.sin(x * random.uniform(0.4, 0.6) + y * random.uniform(-0.2, 0.2))
        pixels = 128 + 80 * strength * waves + random.normal(0, 8, (side, side))
        Image.fromarray(pixels.clip(1, 255).astype(np.uint8)).save(f"{folder}/c{number}.png")
    return strengths


def vote_rows(images, count, seed=0, raters=("r1", "r2", "r3")):
    """Lines of a judgments file on these numbers of images, in which a higher number tends to win."""
    images = list(images)
    votes = random_judgments(np.array(images) * 30.0, count, np.random.default_rng(seed), margin=30)
    return [
        f"{raters[n % len(raters)]},c{images[left]},c{images[right]},{WORDS[outcome]}"
        for n, (left, right, outcome) in enumerate(zip(votes.left, votes.right, votes.outcome, strict=True))
    ]


def write_votes(path, rows, header=HEADER):
    return write(path, "\n".join([header, *rows, ""]))


def values_of(collection, prop):
    return {row["n"]: row["v"] for row in collection.sparql(f"SELECT ?n ?v {{ ?i ol:name ?n ; {prop} ?v }}")}
