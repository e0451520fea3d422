"""`ontolens add` and `ontolens measure` beside a scikit-image script with the same outputs, on real sonar chips."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from processes import ONTOLENS

from complexity.metrics import Metrics
from complexity.metrics.scene import CHIP_METRES
from ontolens import Collection
from ontolens.storage.database import Database

PEER = Path(__file__).with_name("add_and_measure_peer.py")
SOURCES = ("seafloor/images", "sas-scenes/images")
TARGET = 5
VECTOR_TOLERANCE = 0.01  # A distance.
METRIC_TOLERANCE = 1e-4  # A share of the value, or of 0.01 if the value is less.
# What ontolens arranges for its own workers: no idle threads, and no page faults for each image's scratch arrays.
PEER_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**27),
}


def cut_chips(data: Path, folder: Path, count: int, side: int) -> dict[str, int]:
    """Windows at random, shared equally among the sources as far as they go. Gives the number from each.

    No two are alike, since ontolens would work out a copy only once.
    """
    folder.mkdir(parents=True)
    random, counts = np.random.default_rng(0), dict[str, int]()
    for position, source in enumerate(SOURCES):
        scenes = [np.asarray(Image.open(each).convert("L")) for each in sorted((data / source).iterdir())]
        shapes = [np.maximum(np.subtract(scene.shape, side - 1), 0) for scene in scenes]
        starts = np.cumsum([0, *map(np.prod, shapes)])
        share = min(starts[-1], (count - sum(counts.values())) // (len(SOURCES) - position))
        name = source.partition("/")[0]
        for window in random.choice(starts[-1], share, replace=False):
            scene = np.searchsorted(starts, window, side="right") - 1
            top, left = np.unravel_index(window - starts[scene], shapes[scene])
            Image.fromarray(scenes[scene][top : top + side, left : left + side]).save(folder / f"{name}-{window}.png")
        counts[name] = int(share)
    if sum(counts.values()) < count:
        sys.exit(f"{data} does not hold {count:,} chips of {side} x {side}.")
    return counts


def core_sets() -> list[list[int]]:
    """One core and all of them; only all where a process cannot be confined."""
    if not hasattr(os, "sched_getaffinity"):
        return [list(range(os.cpu_count() or 1))]
    cores = sorted(os.sched_getaffinity(0))
    return [cores[:1], cores] if len(cores) > 1 else [cores]


def seconds_for(command: Sequence[object], cores: list[int], environment: dict[str, str]) -> float:
    confine = partial(os.sched_setaffinity, 0, cores) if hasattr(os, "sched_setaffinity") else None
    started = time.perf_counter()
    run = subprocess.run(list(map(str, command)), env=environment, preexec_fn=confine, capture_output=True)
    if run.returncode:
        sys.exit(run.stderr.decode())
    return time.perf_counter() - started


def differences(collection: Path, results: Path) -> np.ndarray:
    """Chips x 8: how far our stored vector and each of our stored metrics are from the peer's."""
    with np.load(results) as peer, Collection(collection) as ours:
        names, vectors, metrics = [f"chips/{name}" for name in peer["names"]], peer["vectors"], peer["metrics"]
        if sorted(ours.names()) != sorted(names):
            sys.exit("The collection does not hold the peer's chips.")
        stored = [
            [each.get(f"ol:{name}", np.nan) for name in Metrics().methods()] for each in map(ours.annotations, names)
        ]
    with closing(Database(collection, create=False)) as database, database.read() as reader:
        ids = {image.name: image.id for image in reader.all_images()}
        distances = np.linalg.norm(reader.matrix([ids[name] for name in names]) - vectors, axis=1)
    return np.column_stack([distances, np.abs(stored - metrics) / np.maximum(np.abs(metrics), 0.01)])


def with_bytecode(folder: Path) -> dict[str, str]:
    """An environment in which Python keeps what it compiles, as it has for any installed package."""
    return os.environ | {"PYTHONPYCACHEPREFIX": str(folder), "PYTHONDONTWRITEBYTECODE": ""}


def race(
    chips: Path, pixel_size: float, cores: list[int], environment: dict[str, str]
) -> tuple[list[float], np.ndarray]:
    """The seconds for `add`, `measure` and the peer, and the greatest difference in each output."""
    with tempfile.TemporaryDirectory(dir=chips.parent) as folder:
        collection, results = Path(folder, "collection"), Path(folder, "results.npz")
        add = [*ONTOLENS, "add", collection, chips, "--descriptor", "texture", "--pixel-size", pixel_size]
        peer = [sys.executable, PEER, chips, pixel_size, len(cores), results]
        seconds = [
            seconds_for(add, cores, environment),
            seconds_for([*ONTOLENS, "measure", collection], cores, environment),
            seconds_for(peer, cores, environment | PEER_ENVIRONMENT),
        ]
        return seconds, differences(collection, results).max(axis=0)


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", default=os.environ.get("ONTOLENS_DATA"), help=f"the folder of {SOURCES}")
    parser.add_argument("--chips", type=int, default=2000)
    parser.add_argument("--side", type=int, default=200, help=f"in pixels; a chip is {CHIP_METRES:g} m across")
    parser.add_argument("--rounds", type=int, default=1, help="the times are medians over these")
    options = parser.parse_args(argv)
    if not options.data:
        parser.error("give the folder of real data, or set ONTOLENS_DATA")
    return options


def main(argv: Sequence[str] | None = None) -> dict[int, float]:
    """Prints a table, and gives the peer's time over ours by number of cores. Exits if any output differs."""
    options, ratios, worst = parse(argv), {}, np.zeros(1 + len(Metrics().methods()))
    with tempfile.TemporaryDirectory() as folder:
        chips, pixel_size = Path(folder, "chips"), CHIP_METRES / options.side
        environment, few = with_bytecode(Path(folder, "bytecode")), Path(folder, "warm-up", "chips")
        cut_chips(Path(options.data), few, 4, options.side)
        race(few, pixel_size, core_sets()[-1], environment)
        seconds_for([sys.executable, "-c", "import loky"], core_sets()[-1], environment)
        counts = cut_chips(Path(options.data), chips, options.chips, options.side)
        sources = ", ".join(f"{count:,} from {name}" for name, count in counts.items())
        print(f"add and measure of {options.chips:,} real chips of {options.side} x {options.side}: {sources}\n")
        print(f"| Cores | `add` | `measure` | Both | scikit-image script | Ratio (target {TARGET}x) |")
        print("|--:|--:|--:|--:|--:|--:|")
        for cores in core_sets():
            rounds = [race(chips, pixel_size, cores, environment) for _ in range(options.rounds)]
            worst = np.max([worst, *(gaps for _, gaps in rounds)], axis=0)
            add, measure, peer = map(statistics.median, zip(*(seconds for seconds, _ in rounds), strict=True))
            ratios[len(cores)] = peer / (add + measure)
            times = " | ".join(f"{each:.1f} s" for each in (add, measure, add + measure, peer))
            print(f"| {len(cores)} | {times} | {ratios[len(cores)]:.1f}x |", flush=True)
    gaps = (f"{name} {gap:.1e}" for name, gap in zip(["vector", *Metrics().methods()], worst, strict=True))
    print(f"\nThe greatest differences from the peer, over all chips: {', '.join(gaps)}")
    if not (worst[0] <= VECTOR_TOLERANCE and (worst[1:] <= METRIC_TOLERANCE).all()):
        sys.exit(f"That is over the tolerance: {VECTOR_TOLERANCE:g} for a vector, {METRIC_TOLERANCE:g} for a metric.")
    return ratios


if __name__ == "__main__":
    main()
