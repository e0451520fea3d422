"""The time of every command through the API, the command line and the web app, at several sizes.

    python benchmarks/every_command.py [--sizes 150 10000 100000] [--commands annotate rate] [--interfaces API CLI]

The data is simulated. Each command has a fresh copy of a collection, so none gains from another.
"""

import argparse
import math
import os
import platform
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path

from commands import Command, Inputs, commands
from processes import Cost, run_cli, serving

from ontolens import Collection

INTERFACES = ("API", "CLI", "web")
WARM_ROUNDS = 3
TOLERATED_GROWTH = 1.5  # Times the growth of the input.

Costs = dict[str, dict[str, dict[int, Cost]]]  # By command, interface and size.


def _timed(work: Callable[[], object]) -> Cost:
    start = time.perf_counter()
    work()
    return Cost(time.perf_counter() - start, math.nan)


def measure(command: Command, interface: str, given: Inputs) -> Cost:
    with ExitStack() as stack:
        folder = shutil.copytree(
            given.stage(command.stage), given.folder / "copy", ignore=shutil.ignore_patterns("cache")
        )
        stack.callback(shutil.rmtree, folder)
        os.sync()  # Or the first write would wait for the copy to reach the disk.
        collection = stack.enter_context(Collection(folder))
        if interface == "web":
            client = stack.enter_context(serving(folder))
            client.get("/api").raise_for_status()
        run = {
            "API": lambda: _timed(lambda: command.api(collection)),
            "CLI": lambda: run_cli(command.cli(folder)),
            "web": lambda: _timed(lambda: command.web(client).raise_for_status()),
        }[interface]
        costs = []
        for _ in range(1 + WARM_ROUNDS * command.is_warm):
            command.before(collection)
            costs.append(run())
        return Cost(*map(statistics.median, zip(*costs[command.is_warm :], strict=True)))


def measure_all(sizes: Sequence[int], dimension: int, wanted: Sequence[str], interfaces: Sequence[str]) -> Costs:
    costs: Costs = {}
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            given = Inputs(Path(folder), size, dimension)
            chosen = [each for each in commands(given) if each.label.startswith(tuple(wanted))]
            if not chosen:
                raise SystemExit(f"The commands are: {'; '.join(each.label for each in commands(given))}.")
            for command in chosen:
                for interface in (each for each in interfaces if getattr(command, each.lower())):
                    if interface == "API" and size == sizes[0] and size < 1000:
                        measure(command, interface, given)  # Modules load on first use, which would outweigh the work.
                    cost = measure(command, interface, given)
                    costs.setdefault(command.label, {}).setdefault(interface, {})[size] = cost
                    print(f"{size:,} {command.label}, {interface}: {cost.seconds:.3f} s", file=sys.stderr, flush=True)
    return costs


def _figure(value: float) -> str:
    """To two digits, or to the unit."""
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


def table(costs: Costs, interfaces: Sequence[str]) -> Iterator[str]:
    """A cell has a figure for each size."""
    columns = [(f"{each}, s", each, "seconds") for each in interfaces]
    columns += [("CLI, peak MB", "CLI", "megabytes")] * ("CLI" in interfaces)
    yield f"| Command | {' | '.join(heading for heading, _, _ in columns)} |"
    yield "|---|" + "--:|" * len(columns)
    for label, by_interface in costs.items():
        cells = (
            " / ".join(_figure(getattr(cost, field)) for cost in by_interface.get(interface, {}).values())
            for _, interface, field in columns
        )
        yield f"| {label} | {' | '.join(cells)} |"


def steep_growth(costs: Costs) -> Iterator[str]:
    for label, by_interface in costs.items():
        for interface, by_size in by_interface.items():
            for (small, less), (large, more) in pairwise(by_size.items()):
                for name, before, after in zip(("time", "memory"), less, more, strict=True):
                    if after / before > TOLERATED_GROWTH * large / small:
                        yield f"{label} ({interface}): {after / before:.0f}x the {name}, {small:,} to {large:,} images"


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sizes", type=int, nargs="+", default=[150, 10_000, 100_000], help="100 or more images.")
    parser.add_argument("--dimension", type=int, default=384)
    parser.add_argument("--commands", nargs="+", default=[""], help="The beginnings of their labels.")
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=INTERFACES)
    options = parser.parse_args(argv)
    sizes = sorted(set(options.sizes))
    costs = measure_all(sizes, options.dimension, options.commands, options.interfaces)
    print(f"{' / '.join(f'{size:,}' for size in sizes)} simulated images, {options.dimension} dimensions")
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print(*table(costs, options.interfaces), sep="\n")
    if len(sizes) > 1:
        steep = [f"- {line}" for line in steep_growth(costs)] or ["- Nothing"]
        print(f"\nGrows over {TOLERATED_GROWTH} times as fast as the input:", *steep, sep="\n")


if __name__ == "__main__":
    main()
