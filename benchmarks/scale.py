"""Time and peak memory as a collection grows, on simulated images with ten annotations each.

    python benchmarks/scale.py [--sizes 10000 100000 1000000] [--only vectors|files]

A million needs 15 GB in the temporary folder. A search that differs from a scan of the vectors fails the run.
"""

import argparse
import csv
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import httpx
import numpy as np
from PIL import Image
from processes import ONTOLENS, Cost, run, run_cli, serving
from simulated import PARENTS

from ontolens import Collection

DIMENSION, APPENDED, SIDE, ROUNDS, APPENDS = 128, 1000, 16, 7, 20
HAS = ["bottomType=Ripples", "depth<20"]
FILTER = [word for condition in HAS for word in ("--has", condition)]

_Line = tuple[str, Cost | float | str]


def column(name: str, first: int, count: int) -> Iterator[object]:
    """Terms, text, rounded numbers, and two columns in which no two images share a value."""
    random = np.random.default_rng([first, *name.encode()])
    draw: Callable[[int], object] = {
        "site": lambda _: f"S{random.integers(100)}",
        "bottom type": lambda _: list(PARENTS)[random.integers(len(PARENTS))],
        "line": lambda _: f"line {random.integers(1000)}",
        "code": lambda n: f"code-{n}",
        "depth": lambda _: round(100 * random.random(), 3),
        "score": lambda _: random.random(),
    }.get(name, lambda _: round(random.random(), 5))
    return map(draw, range(first, first + count))


def annotations(first: int, count: int) -> dict[str, Iterator[object]]:
    names = ["site", "bottom type", "line", "code", "depth", "score", "edges", "gaps", "disorder", "packing"]
    return {name: column(name, first, count) for name in names}


def vectors(first: int, count: int) -> np.ndarray:
    """In 200 clusters that have no main directions, so that an exact search can rule out little."""
    centres, random = np.random.default_rng(0).standard_normal((200, DIMENSION), "f4"), np.random.default_rng(first + 1)
    return centres[random.integers(200, size=count)] + random.standard_normal((count, DIMENSION), "f4")


def names(first: int, count: int) -> Iterator[str]:
    return (f"chip-{n}" for n in range(first, first + count))


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def median_cost(arguments: list[object]) -> Cost:
    return Cost(*map(statistics.median, zip(*(run_cli(arguments) for _ in range(ROUNDS)), strict=True)))


def disk_use(*paths: Path) -> str:
    files = (file for path in paths for file in [path, *path.rglob("*")] if file.is_file())
    return f"{sum(file.stat().st_size for file in files) / 1e6:,.0f} MB"


def build(folder: Path) -> None:
    matrix = np.load(folder / "vectors.npy", mmap_mode="r")
    with Collection(folder / "collection", create=True) as collection:
        collection.add_vectors(names(0, len(matrix)), matrix, annotations(0, len(matrix)))


def check_search(search: list[object], matrix: np.ndarray) -> None:
    kinds, depths = (column(name, 0, len(matrix)) for name in ("bottom type", "depth"))
    rows = np.flatnonzero(
        [PARENTS[kind] == "Ripples" and depth < 20 for kind, depth in zip(kinds, depths, strict=True)]
    )
    rows = rows[rows != 0]
    nearest = rows[np.linalg.norm(matrix[rows].astype(float) - matrix[0], axis=1).argsort()[:10]]
    found = json.loads(subprocess.check_output([*ONTOLENS, *map(str, search), "--format", "json"]))
    if [hit["name"] for hit in found["hits"]] != [f"chip-{row}" for row in nearest]:
        raise SystemExit("The search differs from a scan.")


def with_vectors(folder: Path, size: int) -> Iterator[_Line]:
    np.save(folder / "vectors.npy", matrix := vectors(0, size))
    path = folder / "collection"
    search = ["search", path, "chip-0", *FILTER]
    yield "`add_vectors`", run([sys.executable, __file__, "--build", folder])
    yield "The first `search`, which fills the cache", run_cli(search)
    check_search(search, matrix)
    yield "On disk: the database", disk_use(path / "collection.sqlite")
    yield "On disk: the cache", disk_use(path / "cache")
    yield "A cold `search`, 10% pass", median_cost(search)
    yield "A cold `search`, no filter", median_cost(search[:3])
    yield "The first `search --approximate`", run_cli([*search[:3], "--approximate"])
    with Collection(path) as collection:
        for label, options in {
            "10% pass": {"has": HAS},
            "no filter": {},
            "no filter, approximate": {"approximate": True},
        }.items():
            times = [seconds(partial(collection.search, name, **options)) for name in names(0, 50)]
            yield f"A search from Python, {label}", statistics.median(times)
        appends, searches = [], []
        for first in range(size, size + APPENDS * APPENDED, APPENDED):
            values = {name: list(each) for name, each in annotations(first, APPENDED).items()}
            appends += [
                seconds(partial(collection.add_vectors, names(first, APPENDED), vectors(first, APPENDED), values))
            ]
            searches += [seconds(partial(collection.search, f"chip-{first}", has=HAS))]
        yield f"Appending {APPENDED:,} vectors, median", statistics.median(appends)
        yield "The same, mean, with the checkpoints of SQLite's log", statistics.mean(appends)
        yield "The search after that", statistics.median(searches)
    with serving(path) as client:
        yield from web_times(client)


def web_times(client: httpx.Client) -> Iterator[_Line]:
    def search(round_: int) -> None:
        chosen = {"pick": "ol:bottomType=ol:Ripples", "span": f":depth={round_}..{round_ + 20}"}
        client.get("/api/facets", params=chosen).raise_for_status()
        client.get("/api/search", params={"like": f"chip-{round_}", **chosen}).raise_for_status()

    yield "Web: the first facets, which fill the cache", seconds(partial(search, 0))
    yield "Web: facets and a search", statistics.median(seconds(partial(search, n)) for n in range(1, 30))


def save_images(folder: Path, first: int, count: int) -> Path:
    """Noise, a thousand to a folder. Gives their table."""
    random, columns = np.random.default_rng(first), annotations(first, count)
    with (table := folder / f"labels-{first}.csv").open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["file", *columns])
        for n, *values in zip(range(first, first + count), *columns.values(), strict=True):
            (image := folder / f"chips/{n // 1000}/{n}.png").parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(random.integers(256, size=(SIDE, SIDE), dtype=np.uint8)).save(image, compress_level=0)
            rows.writerow([image.relative_to(folder), *values])
    return table


def with_files(folder: Path, size: int) -> Iterator[_Line]:
    add = ["add", folder / "collection", "--descriptor", "texture", "--table"]
    yield f"`add --table` of {SIDE} x {SIDE} files", run_cli([*add, save_images(folder, 0, size)])
    costs = [run_cli([*add, save_images(folder, size + n * APPENDED, APPENDED)]) for n in range(3)]
    yield f"`add --table` of {APPENDED:,} more", sorted(costs)[1]
    yield "`measure`", run_cli(["measure", folder / "collection"])


def shown(result: Cost | float | str) -> str:
    if isinstance(result, Cost):
        return f"{shown(result.seconds)}, {result.megabytes:,.0f} MB"
    if isinstance(result, float):
        return f"{1000 * result:.3g} ms" if result < 0.3 else f"{result:,.{2 if result < 10 else 0}f} s"
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--only", choices=["vectors", "files"])
    parser.add_argument("--build", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.build:
        return build(options.build)
    table: dict[str, list[str]] = {}
    for kind, steps in {"vectors": with_vectors, "files": with_files}.items():
        for size in options.sizes if options.only in (None, kind) else ():
            with tempfile.TemporaryDirectory() as folder:
                for label, result in steps(Path(folder), size):
                    table.setdefault(label, []).append(shown(result))
                    print(f"{size:,}: {label}: {shown(result)}", file=sys.stderr)
    print("| Images |", " | ".join(f"{size:,}" for size in options.sizes), "|\n|---|" + "--:|" * len(options.sizes))
    return print("\n".join(f"| {label} | {' | '.join(cells)} |" for label, cells in table.items()))


if __name__ == "__main__":
    main()
