"""Shuffled Elo beside a loop over evalica, on one core."""

import os
import statistics
import time
from collections.abc import Callable

os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

import evalica
import numpy as np
import pandas as pd

from complexity.elo import EloSettings, elo
from complexity.simulation import random_judgments

ROUNDS = 3


def race(runners: dict[str, Callable[[], np.ndarray]]) -> list[np.ndarray]:
    """Run all in turn, several times, and print the medians. The first is ours."""
    times, results = {name: list[float]() for name in runners}, {}
    for _ in range(ROUNDS):
        for name, run in runners.items():
            started = time.perf_counter()
            results[name] = run()
            times[name].append(time.perf_counter() - started)
    medians = {name: statistics.median(each) for name, each in times.items()}
    for name, seconds in medians.items():
        print(f"  {name:<48}{seconds * 1000:8.1f} ms{seconds / next(iter(medians.values())):7.1f}x")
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
    ours, theirs = race({"ontolens": lambda: elo(judgments, EloSettings()).mean, "evalica": loop})
    print(f"  The means differ by at most {np.abs(ours - theirs).max():.1f} points.")
    assert np.abs(ours - theirs).max() < 8


if __name__ == "__main__":
    time_elo()
