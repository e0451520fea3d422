"""Queries that use ol:distance, on simulated vectors, beside `search`.

python benchmarks/sparql_distance.py [--images 100000] [--dimension 384]
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial

from simulated import Survey

from ontolens import Collection

_DISTANCE = "BIND(ol:distance(?image, ?like) AS ?d)"
_RIPPLED = "?image ol:bottomType ol:Ripples ; :depth ?depth FILTER(?depth < 20)"
_NEAREST = f"SELECT ?image ?d {{ ?image a ol:Image {_DISTANCE} }} ORDER BY ?d"
SERVED = {
    "10 nearest": f"{_NEAREST} LIMIT 10",
    "10 nearest of a tenth": f"SELECT ?image ?d {{ {_RIPPLED} {_DISTANCE} }} ORDER BY ?d LIMIT 10",
    "mean depth by site of the 50 nearest": f"""SELECT ?site (AVG(?depth) AS ?mean)
        {{ {{ {_NEAREST} LIMIT 50 }} ?image ol:site ?site ; :depth ?depth }} GROUP BY ?site""",
}
MEASURED_ONE_BY_ONE = {"10 farthest": f"{_NEAREST.removesuffix('?d')} DESC(?d) LIMIT 10"}


def median_ms(run: Callable[[str], object], names: list[str]) -> float:
    times = []
    for name in names:
        start = time.perf_counter()
        run(name)
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times[1:])  # The first fills the cache.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=100_000)
    parser.add_argument("--dimension", type=int, default=384)
    options = parser.parse_args()
    survey = Survey(options.images, options.dimension)
    with tempfile.TemporaryDirectory() as folder, Collection(folder, create=True) as collection:

        def ask(query: str, name: str) -> int:
            return len(collection.sparql(query, bind={"like": name}))

        annotations = {"site": survey.sites, "bottom type": survey.types, "depth": survey.depths}
        collection.add_vectors(survey.names, survey.vectors, annotations)
        print(f"{options.images:,} simulated vectors of {options.dimension} dimensions; median ms")
        print(f"{median_ms(collection.search, survey.names[:16]):8.1f}  search, 10 nearest")
        for queries, repeats in ((SERVED, 16), (MEASURED_ONE_BY_ONE, 4)):
            for label, query in queries.items():
                print(f"{median_ms(partial(ask, query), survey.names[:repeats]):8.1f}  {label}", flush=True)


if __name__ == "__main__":
    main()
