"""Time and peak memory of an RDF export and of restoring it, on simulated annotations and judgments.

python benchmarks/export_speed.py [IMAGES] [SUFFIX]
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from ontolens import Collection

TYPES = ["Fine ripples", "Coral", "Sand", "Rock", "Silt"]


def prepare(folder: Path, count: int, _: Path) -> None:
    random, names = np.random.default_rng(0), [f"chip-{n}" for n in range(count)]
    rows = (f"{name},S{n % 20},{TYPES[n % 5]},{random.uniform(5, 90):.3f}" for n, name in enumerate(names))
    (folder / "labels.csv").write_text("\n".join(["name,site,bottom type,depth", *rows]), encoding="utf-8")
    pairs = (random.choice(min(count, 1000), 2, replace=False) for _ in range(count // 10))
    votes = (f"r{n % 5},chip-{a},chip-{b},{'left' if a > b else 'right'}" for n, (a, b) in enumerate(pairs))
    (folder / "votes.csv").write_text("\n".join(["rater,left,right,winner", *votes]), encoding="utf-8")
    vectors = random.normal(size=(count, 16))
    for name in ("new", "old"):
        with Collection(folder / name, create=True) as collection:
            collection.add_vectors(names, vectors)
            if name == "old":
                collection.annotate(folder / "labels.csv")
                collection.rate(folder / "votes.csv", shuffles=20)


def export(folder: Path, _: int, file: Path) -> None:
    with Collection(folder / "old") as collection:
        collection.export(file)


def restore(folder: Path, _: int, file: Path) -> None:
    with Collection(folder / "new") as collection:
        collection.annotate(file)


def timed(step: Callable[[Path, int, Path], None], folder: Path, count: int, file: Path) -> None:
    start = time.perf_counter()
    step(folder, count, file)
    usage = resource.getrusage(resource.RUSAGE_SELF)
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    seconds, processor = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    print(f"{step.__name__}: {seconds:.1f} s ({processor:.1f} s of processor time), {megabytes:,.0f} MB", flush=True)


def main(count: str = "100000", suffix: str = ".ttl") -> None:
    with tempfile.TemporaryDirectory() as name:
        file = Path(name) / f"export{suffix}"
        for step in (prepare, export, restore):
            arguments = (step, Path(name), int(count), file)
            process = multiprocessing.get_context("spawn").Process(target=timed, args=arguments)
            process.start()
            process.join()
        print(f"The file has {file.stat().st_size / 2**20:.0f} MB.")


if __name__ == "__main__":
    main(*sys.argv[1:])
