"""How well `predict` does on images with known scores, and how many judgments it saves.

TABLE names image files and has a column of scores. The raters are simulated, with those scores as the truth.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from complexity.correlation import spearman
from complexity.elo import EloSettings, elo
from complexity.estimation import estimate
from complexity.pairs import PairRules
from complexity.regression import Blocks
from complexity.simulation import drawn_judgments, random_judgments
from ontolens import Collection
from ontolens.predicting.features import Features
from ontolens.predicting.lessons import numeric_values
from ontolens.searching.conditions import find_property

FEW, MANY = 1000, 2500
SPANS = (500, 1000)  # Elo points from the lowest true score to the highest. The sonar paper's span about 500.


def learn(table: Path, column: str, descriptor: str) -> tuple[Blocks, np.ndarray]:
    """Print the accuracy of `predict --from`, and give the features and the scores."""
    with tempfile.TemporaryDirectory() as folder, Collection(folder, create=True) as collection:
        collection.add(table=table, descriptor=descriptor)
        print(f"--descriptor {descriptor}\n{collection.predict(column)}\n")
        with collection._workspace.read() as view:
            features, values = (
                Features(view.reader, view.cache),
                numeric_values(view.reader, find_property(view, column)),
            )
            images = sorted((features.images[image] for image in values), key=lambda image: image.name)
            return features.of(images), np.array([values[image.id] for image in images])


def simulate(features: dict[str, Blocks], truth: np.ndarray, runs: int) -> None:
    found: dict[str, list[float | None]] = {}
    for run in range(runs):
        random = np.random.default_rng(run)
        for count in (FEW, MANY):
            scores = elo(random_judgments(truth, count, random), EloSettings()).mean
            found.setdefault(f"Elo, {count:,} pairs as in the paper", []).append(spearman(scores, truth))
        for choice in ("random", "chosen"):
            judgments = drawn_judgments(truth, FEW, PairRules(choice, repeat_share=0), random)
            for descriptor, blocks in features.items():
                scores = estimate(judgments, blocks).judged.value
                found.setdefault(f"ol:complexity, {FEW:,} {choice} pairs, {descriptor}", []).append(
                    spearman(scores, truth)
                )
    print(f"Spearman with the truth, which spans {np.ptp(truth):.0f} points: the mean of {runs} runs, and its error")
    for name, values in found.items():
        print(f"  {name:<46}{np.mean(values):.3f} ± {np.std(values, ddof=1) / runs**0.5:.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, metavar="TABLE")
    parser.add_argument("--column", default="complexity")
    parser.add_argument("--descriptors", nargs="+", default=["auto", "deep"])
    parser.add_argument("--runs", type=int, default=50)
    options = parser.parse_args()
    learned = {name: learn(options.table, options.column, name) for name in options.descriptors}
    known = next(iter(learned.values()))[1]
    with threadpool_limits(1):
        for span in SPANS:
            simulate(
                {name: blocks for name, (blocks, _) in learned.items()}, known * span / np.ptp(known), options.runs
            )
