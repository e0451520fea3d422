"""Filtered top 10 through the Python API, beside its peers, on real vectors. Every answer is checked against numpy.

    python benchmarks/search_speed.py DATA [--images 200000] [--queries 200]

DATA is a folder of about a thousand pictures. Indexes are built on all cores, and every search runs on one.
"""

import argparse
import gc
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

from search_workload import CASES, NAMESPACES, NO_FILTER, Case, K, Question, Workload, with_constants
from threadpoolctl import threadpool_limits

from ontolens import Collection, Iri

Search = Callable[[Question], list[str]]

MOST_SECONDS = 8  # For one system and filter. A slow one answers only the first few queries.
FLOAT32 = 1e-5  # A peer's exact hit may be this much farther than the tenth.
RECALL = 0.99


class Timing(NamedTuple):
    median: float
    mean: float
    recall: float


def search(collection: Collection, question: Question, **options: Any) -> list[str]:
    bind = {
        name: Iri(NAMESPACES[name] + each) if name in NAMESPACES else each for name, each in question.constants.items()
    }
    hits = collection.search(vector=question.vector, where=question.case.where, bind=bind, k=K, **options)
    return [hit.name for hit in hits]


def search_by_new_text(collection: Collection, question: Question) -> list[str]:
    where = question.case.where and f"{with_constants(question)} # {time.perf_counter_ns()}"
    return [hit.name for hit in collection.search(vector=question.vector, where=where, k=K)]


@contextmanager
def one_core() -> Iterator[None]:
    def allow(cores: set[int]) -> None:
        for thread in Path("/proc/self/task").iterdir():
            os.sched_setaffinity(int(thread.name), cores)

    cores = os.sched_getaffinity(0)
    allow({min(cores)})
    with threadpool_limits(1):
        yield
    allow(cores)


def answered(run: Search, questions: list[Question], most_seconds: float) -> tuple[list[float], list[list[str]]]:
    seconds, answers = [], []
    for question in questions:
        start = time.perf_counter()
        answers.append(run(question))
        seconds.append(time.perf_counter() - start)
        if len(seconds) >= 3 * (most_seconds > 1) and sum(seconds) > most_seconds:
            break
    return seconds, answers


def compared(
    workload: Workload, case: Case, count: int, systems: list[Search], tolerances: list[float]
) -> list[Timing]:
    """Each system warms up for up to a second on other queries, and then all answer the same ones."""
    warm_up, questions, timings = workload.questions(case, 500), workload.questions(case, count), []
    for run, tolerance in zip(systems, tolerances, strict=True):
        answered(run, warm_up, 1)
        seconds, answers = answered(run, questions, MOST_SECONDS)
        recall = workload.recalls(questions, answers, tolerance).mean()
        timings.append(Timing(1000 * statistics.median(seconds), 1000 * statistics.mean(seconds), recall))
    return timings


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" + "|--:" * (len(cells) - 1) + "|")


def exact(workload: Workload, collection: Collection, peers: list[Any], count: int) -> None:
    header("Exact, median ms", "ontolens", "First-seen text", *(peer.name for peer in peers))
    systems = [partial(search, collection), partial(search_by_new_text, collection), *(peer.search for peer in peers)]
    ratios = []
    for case in [*CASES, NO_FILTER]:
        ours, by_text, *theirs = timings = compared(workload, case, count, systems, [0, 0, *[FLOAT32] * len(peers)])
        if any(each.recall != 1 for each in timings):
            raise SystemExit(f"An answer is not exact for {case.label}: {timings}")
        ratios.append([each.median / ours.median for each in theirs])
        cells = (f"{each.median:,.2f} ({each.median / ours.median:,.1f}x)" for each in theirs)
        row(case.label, f"{ours.median:.2f}", f"{by_text.median:.2f}", *cells)
        if case == CASES[-1]:
            row(
                "Geometric mean",
                "",
                "",
                *(f"{statistics.geometric_mean(each):,.1f}x" for each in zip(*ratios, strict=True)),
            )


def tuned(workload: Workload, qdrant: Any, case: Case, count: int) -> partial[list[str]]:
    """Qdrant's quickest setting that reaches the recall, on queries of its own."""
    questions, reaching = workload.questions(case, count), []
    for int8 in (True, False):
        for ef in (10, 16, 24, 32, 48, 64, 96, 128, 192, 256, 512):
            seconds, answers = answered(run := partial(qdrant.search, exact=False, ef=ef, int8=int8), questions, 60)
            if workload.recalls(questions, answers, FLOAT32).mean() >= RECALL:
                reaching.append((statistics.median(seconds), run))
                break
    return min(reaching, key=lambda each: each[0])[1]


def approximate(workload: Workload, collection: Collection, qdrant: Any, count: int) -> None:
    header(
        "Approximate: median ms, mean ms, recall",
        "ontolens",
        "Names only",
        "Qdrant, default",
        "Qdrant, tuned",
        "Its ef",
    )
    ours, ratios = partial(search, collection, approximate=True), []
    for case in [*CASES[:3], NO_FILTER]:
        best = tuned(workload, qdrant, case, count)
        systems = [ours, partial(ours, annotations=False), partial(qdrant.search, exact=False), best]
        timings = compared(workload, case, count, systems, [FLOAT32] * 4)
        cells = (f"{each.median:.2f}, {each.mean:.2f}, {each.recall:.3f}" for each in timings)
        row(case.label, *cells, f"{best.keywords['ef']}{', int8' * best.keywords['int8']}")
        ratios.append([each.median / timings[1].median for each in timings[2:]])
        if case == CASES[2]:
            means = (f"{statistics.geometric_mean(each):.1f}x" for each in zip(*ratios, strict=True))
            row("Geometric mean, against names only", "", "", *means, "")


def first_searches(folder: Path, questions: list[Question]) -> tuple[list[float], int]:
    """In a process of its own: seconds to the first exact and approximate answers, and the peak MB after many."""
    seconds = []
    with Collection(folder) as collection:
        for is_approximate in (False, True):
            start = time.perf_counter()
            search(collection, questions[0], approximate=is_approximate)
            seconds.append(time.perf_counter() - start)
            for question in questions:
                search(collection, question, approximate=is_approximate)
    status = Path("/proc/self/status").read_text()
    return seconds, int(status.partition("VmHWM:")[2].split()[0]) * 1024 // 10**6


def main(arguments: list[str] | None = None) -> None:
    import search_peers as peers

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--images", type=int, default=200_000)
    parser.add_argument("--queries", type=int, default=200)
    options = parser.parse_args(arguments)
    workload = Workload(options.data, options.images)
    print(f"{options.images:,} real vectors of {workload.vectors.shape[1]} dimensions, with simulated annotations")
    with (
        tempfile.TemporaryDirectory() as scratch,
        Collection(folder := Path(scratch, "own"), create=True) as collection,
    ):
        collection.add_vectors(workload.names, workload.vectors, workload.annotations)
        questions = [each for case in CASES for each in workload.questions(case, options.queries)]
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            (cache_seconds, index_seconds), peak = pool.submit(first_searches, folder, questions).result()
        kinds = (peers.Qdrant, peers.Lance, peers.Oxigraph, peers.Rdflib)
        systems = [kind(workload, Path(scratch, kind.__name__)) for kind in kinds]
        theirs = systems[0].index_seconds
        print(f"First exact search, which fills the cache: {cache_seconds:.1f} s")
        print(f"Approximate index: {index_seconds:.1f} s; Qdrant's: {theirs:.1f} s ({theirs / index_seconds:.1f}x)")
        print(f"Peak memory, building included: {peak:,} MB, for {workload.vectors.nbytes // 10**6:,} MB of vectors")
        gc.freeze()  # Or else rdflib's millions of objects would slow every system's collections.
        with one_core():
            exact(workload, collection, systems, options.queries)
            approximate(workload, collection, systems[0], options.queries)
        systems[0].shard.close()


if __name__ == "__main__":
    main()
