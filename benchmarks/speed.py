"""Every speed benchmark, each beside its peers in a process of its own. Any wrong answer fails the run.

    python benchmarks/speed.py [--data FOLDER] [NAME...]

FOLDER, or else ONTOLENS_DATA, holds the real images that docs/benchmarks.md lists. It takes about two hours, on Linux.
"""

import argparse
import os
import platform
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

ON_REAL_DATA = ["search_speed", "cold_search", "add_and_measure", "cluster_throughput"]
SIMULATED = [
    "every_command",
    "web_latency",
    "incremental",
    "sparql_distance",
    "evaluate_speed",
    "complexity_speed",
    "scale",
]
LIBRARIES = ["faiss-cpu", "qdrant-edge-py", "lancedb", "pyoxigraph", "rdflib", "scikit-image", "evalica"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"Only these of: {', '.join(ON_REAL_DATA + SIMULATED)}"
    )
    parser.add_argument("--data", metavar="FOLDER", default=os.environ.get("ONTOLENS_DATA"))
    options = parser.parse_args()
    if unknown := set(options.names) - {*ON_REAL_DATA, *SIMULATED}:
        parser.error(f"there is no benchmark {unknown.pop()}")
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()},", end=" ")
    print(", ".join(f"{name} {version(name)}" for name in LIBRARIES))
    for name in options.names or ON_REAL_DATA + SIMULATED:
        print(f"\n## {name}\n", flush=True)
        if name in ON_REAL_DATA and not options.data:
            print("Left out: it needs real images. Give --data.")
            continue
        command = [sys.executable, Path(__file__).with_name(f"{name}.py"), *[options.data] * (name in ON_REAL_DATA)]
        if subprocess.run(command, check=False).returncode:
            raise SystemExit(f"{name} failed.")


if __name__ == "__main__":
    main()
