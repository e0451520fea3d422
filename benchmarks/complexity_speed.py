"""Shuffled Elo beside a loop over evalica, and `measure` beside a scikit-image script, all on one core."""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
import time
import zlib
from collections.abc import Callable
from pathlib import Path

os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "LOKY_MAX_CPU_COUNT": "1"}
if hasattr(os, "sched_setaffinity"):  # Worker processes inherit it, so they share this one core.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
sys.path.append(str(Path(__file__).parents[1] / "tests"))

import evalica
import naive_metrics
import numpy as np
import pandas as pd
from PIL import Image
from skimage import io, util

from complexity.elo import EloSettings, elo
from complexity.metrics import Metrics
from complexity.simulation import random_judgments
from ontolens import Collection
from ontolens.demo import seabed

SIDE, PIXEL_SIZE, ROUNDS = 400, 0.025, 3


def race(runners: dict[str, Callable[[], np.ndarray]], unit: str, per: float) -> list[np.ndarray]:
    """Run all in turn, several times, and print the medians. The first is ours."""
    times, results = {name: list[float]() for name in runners}, {}
    for _ in range(ROUNDS):
        for name, run in runners.items():
            started = time.perf_counter()
            results[name] = run()
            times[name].append(time.perf_counter() - started)
    medians = {name: statistics.median(each) for name, each in times.items()}
    for name, seconds in medians.items():
        print(f"  {name:<48}{seconds * per:8.1f} {unit}{seconds / next(iter(medians.values())):7.1f}x")
    return list(results.values())


def time_elo() -> None:
    random = np.random.default_rng(0)
    judgments = random_judgments(random.uniform(800, 1300, 117), 5722, random, margin=50)
    winners = np.array([evalica.Winner.Y, evalica.Winner.Draw, evalica.Winner.X], object)[judgments.outcome + 1]
    index = pd.RangeIndex(117)

    def loop() -> np.ndarray:
        runs = []
        for _ in range(1000):
            order = random.permutation(len(judgments))
            columns = (each[order].tolist() for each in (judgments.left, judgments.right, winners))
            runs.append(evalica.elo(*columns, index=index, initial=1000, k=32).scores.sort_index().to_numpy())
        np.percentile(runs, [2.5, 97.5], axis=0)
        return np.mean(runs, axis=0)

    print("1,000 shuffles of 5,722 simulated judgments of 117 images")
    ours, theirs = race({"ontolens": lambda: elo(judgments, EloSettings()).mean, "evalica": loop}, "ms", 1000)
    print(f"  The means differ by at most {np.abs(ours - theirs).max():.1f} points.")
    assert np.abs(ours - theirs).max() < 8


def write_chips(folder: Path, count: int, scenes: Path | None) -> None:
    """Distinct windows on real scenes, or else simulated chips, enlarged and given fresh speckle."""
    random = np.random.default_rng(0)
    folder.mkdir()
    sources = [np.asarray(Image.open(each).convert("L")) for each in sorted(scenes.iterdir())] if scenes else []
    simulated = seabed.survey(count, random)
    for number in range(count):
        if sources:
            source = sources[number % len(sources)]
            top, left = random.integers(np.subtract(source.shape, SIDE - 1))
            chip = source[top : top + SIDE, left : left + SIDE]
        else:
            enlarged = np.asarray(Image.fromarray(next(simulated)[0]).resize((SIDE, SIDE)))
            chip = np.clip(enlarged + random.normal(8, 8, enlarged.shape), 1, 255).astype(np.uint8)
        Image.fromarray(chip).save(folder / f"{number:05}.png")


def time_measure(scratch: Path, count: int, scenes: Path | None) -> None:
    write_chips(scratch / "chips", count, scenes)
    with Collection(scratch / "added", create=True) as collection:
        collection.add(scratch / "chips", pixel_size=PIXEL_SIZE)
    fresh = [shutil.copytree(scratch / "added", scratch / f"round-{n}") for n in range(ROUNDS)]

    def ours() -> np.ndarray:
        with Collection(fresh.pop()) as collection:
            collection.measure()
            found = map(collection.annotations, collection.names())
            return np.array([[each[f"ol:{name}"] for name in Metrics().methods()] for each in found])

    def script(**png_options: int) -> np.ndarray:
        images = (util.img_as_float(io.imread(path)) for path in sorted((scratch / "chips").iterdir()))
        return np.array([naive_metrics.all_seven(image, PIXEL_SIZE, **png_options) for image in images])

    print(f"\nThe seven metrics of {count:,} {'real' if scenes else 'simulated'} chips of {SIDE} x {SIDE}, from files")
    runners = {
        "ontolens measure, with storing": ours,
        "scikit-image script": script,
        "the script, given our fast PNG settings": lambda: script(compress_level=1, compress_type=zlib.Z_RLE),
    }
    measured, _, theirs = race(runners, "ms a chip", 1000 / count)
    differences = np.median(np.abs(measured / theirs - 1), axis=0)
    for name, difference in zip(Metrics().methods(), differences, strict=True):
        print(f"  {name} differs from the last by {difference:.2%} (median)")
    assert differences.max() < 0.1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chips", type=int, default=300)
    parser.add_argument("--scenes", type=Path, help=f"a folder of images of at least {SIDE} x {SIDE} to cut chips from")
    options = parser.parse_args()
    time_elo()
    with tempfile.TemporaryDirectory() as folder:
        time_measure(Path(folder), options.chips, options.scenes)
