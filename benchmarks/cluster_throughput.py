"""`add`, `measure` and `search` on a Dask cluster of one and of two single-thread workers, beside a local run.

The client, the scheduler and the workers share this machine. Any answer that differs from the local one fails the run.
The processor time that the client spends on each of many tiny images bounds the pace of any number of workers.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
from add_and_measure import SOURCES, cut_chips, with_bytecode
from processes import ONTOLENS, run_cli
from simulated import Survey

from complexity.metrics.scene import CHIP_METRES
from ontolens import Collection
from ontolens.cluster import unload
from ontolens.storage.database import Database

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from clusters import RealCluster

TINY_SIDE = 16
SEARCH = ["chip-17", "--has", "depth<50"]


def content(collection: Path) -> object:
    with closing(Database(collection, create=False)) as database, database.read() as reader:
        images = reader.all_images()
        return images, reader.vectors_of(each.id for each in images), sorted(reader.triples(inferred=True))


def processor_seconds(cluster: RealCluster | None) -> np.ndarray:
    """Of the commands that have ended, and of the scheduler."""
    scheduler = sum(psutil.Process(cluster.scheduler.pid).cpu_times()[:2]) if cluster else 0
    return np.array([sum(os.times()[2:4]), scheduler])


def add_and_measure(chips: Path, options: Sequence[object], cluster: RealCluster | None) -> tuple[str, object]:
    """The cells of a row of the table, and what the collection holds."""
    count, cells = len(list(chips.iterdir())), []
    with tempfile.TemporaryDirectory(dir=chips.parent) as folder:
        collection, where = Path(folder, "collection"), ["--cluster", cluster.address] if cluster else []
        for command in (["add", collection, chips, *options], ["measure", collection]):
            before = processor_seconds(cluster)
            cells.append(f"{count / run_cli([*command, *where]).seconds:,.0f}")
            client, scheduler = 1e6 * (processor_seconds(cluster) - before) / count
            cells.append(f"{client:,.0f} + {scheduler:,.0f}" if cluster else "")
        return " | ".join(cells), content(collection)


def answer(collection: Path, where: Sequence[str]) -> object:
    command = [*ONTOLENS, "search", str(collection), *SEARCH, "--format", "json", *where]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def search(collection: Path, cluster: RealCluster | None) -> tuple[str, object]:
    """The cells of a row of the table, and the answers."""
    where, client = (["--cluster", cluster.address], cluster.client) if cluster else ([], None)
    if client:
        unload(client)
    first = run_cli(["search", collection, *SEARCH, *where])
    later = [run_cli(["search", collection, *SEARCH, *where]) for _ in range(3)]
    answers, seconds = [answer(collection, where)], []
    with Collection(collection) as opened:
        for number in range(11):
            started = time.perf_counter()
            answers.append(list(opened.search(f"chip-{number}", has=SEARCH[-1], cluster=client)))
            seconds.append(time.perf_counter() - started)
    sizes = client.run(lambda: psutil.Process().memory_info().rss).values() if client else []
    cells = [
        f"{first.seconds:.1f} s, {first.megabytes:,.0f} MB",
        f"{statistics.median(each.seconds for each in later):.2f} s, {later[-1].megabytes:,.0f} MB",
        f"{1000 * statistics.median(seconds):.0f} ms",
        ", ".join(f"{each / 1e6:,.0f} MB" for each in sizes),
    ]
    return " | ".join(cells), answers


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", default=os.environ.get("ONTOLENS_DATA"), help=f"the folder of {SOURCES}")
    parser.add_argument("--chips", type=int, default=4000, help="0 leaves them out")
    parser.add_argument("--side", type=int, default=200, help="of a chip, in pixels")
    parser.add_argument("--tiny", type=int, default=20_000, help=f"images of {TINY_SIDE} pixels; 0 leaves them out")
    parser.add_argument("--vectors", type=int, default=1_000_000, help="0 leaves the search out")
    parser.add_argument("--collection", type=Path, help="search this one, with names and depths as in simulated.py")
    options = parser.parse_args(argv)
    if not options.data:
        parser.error("give the folder of real data, or set ONTOLENS_DATA")
    return options


def main(argv: Sequence[str] | None = None) -> None:
    options = parse(argv)
    with tempfile.TemporaryDirectory() as temporary:
        folder, cases = Path(temporary), {}
        os.environ.update(with_bytecode(folder / "bytecode"))
        heading = "| Where | `add`, images/s | Client + scheduler, CPU µs/image | `measure`, images/s | The same |"
        for count, side, descriptor in (options.chips, options.side, "texture"), (options.tiny, TINY_SIDE, "pixels"):
            if count:
                cut_chips(Path(options.data), chips := folder / f"chips-{side}", count, side)
                how = ["--descriptor", descriptor, "--pixel-size", CHIP_METRES / side]
                title = f"{count:,} real chips of {side} x {side}, by the {descriptor} descriptor\n\n{heading}"
                cases[title] = lambda cluster, chips=chips, how=how: add_and_measure(chips, how, cluster)
        if options.vectors:
            collection = options.collection or folder / "vectors"
            with Collection(collection, create=not options.collection) as opened:
                if not options.collection:
                    survey = Survey(options.vectors, 128)
                    opened.add_vectors(survey.names, survey.vectors, {"depth": survey.depths})
                opened.search(SEARCH[0], has=SEARCH[-1])  # So that every row finds the filter's columns made.
                title = f"A search of {len(opened):,} simulated vectors, of which half pass the filter\n\n"
            title += "| Where | First command | Later commands | With an open `Collection` and `Client` | Each worker |"
            cases[title] = lambda cluster: search(collection, cluster)

        cut_chips(Path(options.data), few := folder / "warm-up", 32, options.side)
        add_and_measure(few, ["--descriptor", "texture"], None)
        results = {f"Local, {os.cpu_count()} cores": [run(None) for run in cases.values()]}
        with RealCluster(folder / "dask") as cluster:
            for name in "1 worker", "2 workers":
                cluster.start_workers(1, options=["--nanny"])
                add_and_measure(few, ["--descriptor", "texture"], cluster)
                results[name] = [run(cluster) for run in cases.values()]

    for title, rows in zip(cases, zip(*results.values(), strict=True), strict=True):
        print(f"{title}\n|---|--:|--:|--:|--:|")
        for name, (cells, found) in zip(results, rows, strict=True):
            print(f"| {name} | {cells} |")
            if found != rows[0][1]:
                sys.exit(f"With {name}, the result is not the local one.")
        print()


if __name__ == "__main__":
    main()
