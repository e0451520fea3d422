"""`evaluate` with every image as a query, beside ranking with numpy and scoring with ir_measures, in one run.

The vectors are simulated. The run fails if the two differ in any measure. Peak memory is then taken at a larger
size, from the command in a process of its own.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import ir_measures
import numpy as np
from processes import run_cli

from ontolens import Collection

CLASSES = 20
MEASURES = {
    "map": ir_measures.AP,
    "r_precision": ir_measures.Rprec,
    "precision": ir_measures.P @ 10,
    "recall": ir_measures.R @ 10,
}


def simulate(collection: Collection, size: int, dimension: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    random = np.random.default_rng(0)
    kinds, views = random.integers(CLASSES, size=size), random.integers(2, size=size)
    vectors = (random.normal(0, 0.3, (CLASSES, dimension))[kinds] + random.normal(size=(size, dimension))).astype("f4")
    collection.add_vectors(map(str, range(size)), vectors, {"kind": kinds, "side": views})
    return vectors, kinds * 2 + views, views


def ours(folder: Path) -> list[float | None]:
    with Collection(folder) as collection:
        models = collection.evaluate("kind,side", filter_by="side").models
    return [model[name] for model in models.values() for name in MEASURES]


def peer(vectors: np.ndarray, classes: np.ndarray, views: np.ndarray) -> list[float]:
    """The fastest plain way: dictionaries in memory, qrels of the relevant images only, and one evaluator."""
    names, others = np.array(list(map(str, range(len(vectors)))), object), ~np.eye(len(vectors), dtype=bool)
    norms = np.vecdot(vectors, vectors)
    scores = 2 * vectors @ vectors.T - norms
    relevant = others & (classes[:, None] == classes)
    qrels = {name: dict.fromkeys(names[row], 1) for name, row in zip(names, relevant, strict=True)}
    evaluator, found = ir_measures.evaluator(MEASURES.values(), qrels), []
    for candidates in (others, others & (views[:, None] == views)):
        rows = zip(names, scores, candidates, strict=True)
        run = {name: dict(zip(names[kept], row[kept].tolist(), strict=True)) for name, row, kept in rows}
        means = evaluator.calc_aggregate(run)
        found += [means[each] for each in MEASURES.values()]
    return found


def race(folder: Path, size: int, dimension: int) -> None:
    with Collection(folder, create=True) as collection:
        data = simulate(collection, size, dimension)
    times: dict[str, list[float]] = {"ontolens": [], "numpy + ir_measures": []}
    for _ in range(5):
        answers = []
        for name, work in zip(times, (lambda: ours(folder), lambda: peer(*data)), strict=True):
            start = time.perf_counter()
            answers.append(work())
            times[name].append(time.perf_counter() - start)
        np.testing.assert_allclose(*answers, atol=1e-5)
    own, other = map(statistics.median, times.values())
    print(
        f"{size:,} images, Models 1 and 2: ontolens {own:.2f} s, numpy + ir_measures {other:.2f} s ({other / own:.1f}x)"
    )


def peak(folder: Path, size: int, dimension: int) -> None:
    with Collection(folder, create=True) as collection:
        simulate(collection, size, dimension)
    for more in ([], ["--learn", "--report", str(folder / "report.html")]):
        cost = run_cli(["evaluate", folder, "--relevant", "kind,side", "--filter-by", "side", *more])
        print(f"{size:,} images {' '.join(more[:2])}: {cost.seconds:.1f} s, peak {cost.megabytes:,.0f} MB")


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=2000)
    parser.add_argument("--large", type=int, default=20_000)
    parser.add_argument("--dimension", type=int, default=384)
    options = parser.parse_args(argv)
    with tempfile.TemporaryDirectory() as scratch:
        race(Path(scratch, "small"), options.images, options.dimension)
        peak(Path(scratch, "large"), options.large, options.dimension)


if __name__ == "__main__":
    main()
