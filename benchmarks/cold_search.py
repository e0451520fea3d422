"""A whole `ontolens search` in a new process, beside `python -c "import faiss, rdflib"`.

    python benchmarks/cold_search.py DATA [--images 200000]

The images are small chips of real sonar, with simulated annotations. The cache is filled and in the system's memory.
"""

import argparse
import csv
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from add_and_measure import core_sets, cut_chips, seconds_for, with_bytecode
from processes import ONTOLENS

from ontolens import Collection

ROUNDS = 15
SIDE = 32


def build(data: Path, folder: Path, count: int) -> tuple[Path, list[str]]:
    """Gives an outside image, and the names that pass the filter."""
    cut_chips(data, folder / "chips", count + 1, SIDE)
    first, *chips = sorted((folder / "chips").iterdir())
    random = np.random.default_rng(0)
    columns = ([f"chips/{each.name}" for each in chips], random.choice(["Fine ripples", "Coral"], count))
    rows = list(zip(*columns, random.uniform(0, 100, count).round(2), strict=True))
    with (folder / "labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("file", "bottom type", "depth"), *rows])
    with Collection(folder / "survey", create=True) as collection:
        collection.add(table=folder / "labels.csv", descriptor="texture")
    return first.rename(folder / "outside.png"), [name for name, kind, depth in rows if kind != "Coral" and depth < 20]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--images", type=int, default=200_000)
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as scratch:
        outside, passing = build(options.data, folder := Path(scratch), options.images)
        search, has = [*ONTOLENS, "search", folder / "survey"], ["--has", "bottomType=Ripples", "--has", "depth<20"]
        where = ["--where", "?image ol:bottomType ol:Ripples ; :depth ?depth FILTER(?depth < 20)"]
        searches = {
            "By name, with `--has`": [*search, passing[0], *has],
            "By name, with `--where`": [*search, passing[0], *where],
            "An outside image, with `--where`": [*search, outside, *where],
        }
        environment = with_bytecode(folder / "bytecode")
        for label, command in searches.items():
            found = json.loads(subprocess.check_output([*command, "--format", "json"], env=environment))
            hits = {hit["name"] for hit in found["hits"]} & set(passing)
            if len(hits) != 10 or found["candidates"] != len(passing) - (outside not in command):
                raise SystemExit(f"{label}: the hits are not ten of those that pass.")
        commands = {"`import faiss, rdflib`": [sys.executable, "-c", "import faiss, rdflib"], **searches}
        rounds = [
            [seconds_for(each, core_sets()[-1], environment) for each in commands.values()] for _ in range(ROUNDS)
        ]
    medians = [statistics.median(each) for each in zip(*rounds, strict=True)]
    print(f"| A new process, at {options.images:,} images | Median s | Ratio |\n|---|--:|--:|")
    for label, seconds in zip(commands, medians, strict=True):
        print(f"| {label} | {seconds:.2f} | {seconds / medians[0]:.1f} |")


if __name__ == "__main__":
    main()
