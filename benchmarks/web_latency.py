"""How long the web app takes to answer, through HTTP, from `ontolens serve` in a process of its own.

    python benchmarks/web_latency.py [--images 100000] [--dimension 384] [--rounds 200] [--judgments 20000]

The data is simulated. Every search has a new query image and new facet choices, and is checked against numpy.
A row's time is for all the requests that the page makes for it, sent one after another.
"""

import argparse
import os
import platform
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import httpx
import numpy as np
from processes import serving
from simulated import PARENTS, SITES, Survey

from ontolens import Collection


def build(folder: Path, survey: Survey, judgments: int) -> None:
    survey.write_judgments(votes := folder.with_suffix(".csv"), judgments)
    with Collection(folder, create=True) as collection:
        collection.add_vectors(survey.names, survey.vectors, survey.twelve_properties())
        collection.rate(votes)


class User:
    def __init__(self, client: httpx.Client, survey: Survey) -> None:
        self.client, self.survey, self.random = client, survey, survey.random
        self.parents, self.sites = np.array([PARENTS[each] for each in survey.types]), np.array(survey.sites)
        self.depths = np.array(survey.depths)
        self.searches: list[tuple[int, dict[str, Any], list[str]]] = []
        self.ticket = ""

    def ask(self, method: str, path: str, **options: Any) -> Any:
        response = self.client.request(method, path, **options).raise_for_status()
        return response.json() if response.content else None

    def choices(self) -> dict[str, Any]:
        """Each of three facets is used half of the time."""
        low = round(self.random.uniform(0, 60), 1)
        drawn = {
            "kind": self.random.choice(["Ripples", "Biogenic"]),
            "sites": [f"S{n}" for n in self.random.integers(SITES, size=3)],
            "depths": (low, low + 40),
        }
        return {name: value for name, value in drawn.items() if self.random.random() < 0.5}

    def narrow(self, chosen: dict[str, Any]) -> dict[str, list[str]]:
        picks = [f"ol:site=:{each}" for each in chosen.get("sites", ())]
        picks += [f"ol:bottomType=ol:{chosen['kind']}"] if "kind" in chosen else []
        filters = {"pick": picks, "span": [":depth={}..{}".format(*chosen["depths"])] if "depths" in chosen else []}
        self.ask("GET", "/api/facets", params=filters)
        return filters

    def search(self) -> None:
        row, chosen = int(self.random.integers(len(self.depths))), self.choices()
        name = self.survey.names[row]
        found = self.ask("GET", "/api/search", params={"like": name, **self.narrow(chosen)})
        self.ask("GET", "/api/marks", params={"like": name})
        self.ask("GET", "/api/image", params={"name": name})
        self.searches.append((row, chosen, [hit["name"] for hit in found["hits"]]))

    def grid(self) -> None:
        self.ask("GET", "/api/images", params={"limit": 120, "sort": ":depth", **self.narrow(self.choices())})

    def edit(self) -> None:
        values = {"line": [f"line {self.random.integers(1000)}"]}
        self.ask("PATCH", "/api/annotations", json={"images": [f"chip-{self.random.integers(100)}"], "values": values})

    def next_pair(self) -> None:
        self.ticket = self.ask("POST", "/judge/complexity/pairs", json={"rater": "rater 1"})["ticket"]

    def vote(self) -> None:
        verdict = {"ticket": self.ticket, "rater": "rater 1", "winner": "left", "simulated": True}
        self.ask("POST", "/judge/complexity/votes", json=verdict)

    def check(self) -> None:
        for row, chosen, hits in self.searches:
            low, high = chosen.get("depths", (0, 100))
            passes = (self.depths >= low) & (self.depths <= high) & (np.arange(len(self.depths)) != row)
            passes &= self.parents == chosen.get("kind", self.parents)
            rows = np.flatnonzero(passes & np.isin(self.sites, chosen["sites"]) if "sites" in chosen else passes)
            distances = np.linalg.norm(self.survey.vectors[rows] - self.survey.vectors[row], axis=1)
            if set(hits) != {self.survey.names[each] for each in rows[np.argsort(distances)[:10]]}:
                raise SystemExit(f"The hits for {self.survey.names[row]} under {chosen} differ from numpy's.")


def report(label: str, rounds: int, work: Callable[[], None], before: Callable[[], None] = lambda: None) -> None:
    """The first round is shown apart, since it may fill the cache."""
    times = []
    for _ in range(rounds + 1):
        before()
        start = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - start))
    print(
        f"| {label} | {np.median(times[1:]):.0f} | {np.percentile(times[1:], 95):.0f} | {times[0]:,.0f} |", flush=True
    )


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--images", type=int, default=100_000)
    parser.add_argument("--dimension", type=int, default=384)
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--judgments", type=int, default=20_000)
    options = parser.parse_args(argv)
    survey, rounds = Survey(options.images, options.dimension), options.rounds
    print(f"{options.images:,} simulated images, {options.dimension} dimensions, {options.judgments:,} judgments, ms")
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    with tempfile.TemporaryDirectory() as scratch:
        build(folder := Path(scratch) / "survey", survey, options.judgments)
        with serving(folder) as client:
            user = User(client, survey)
            print("| Work | Median | 95th percentile | First |\n|---|--:|--:|--:|")
            report("Faceted search: counts, top 10, marks and the query's values", rounds, user.search)
            report("Faceted grid: counts and 120 images, sorted", rounds, user.grid)
            report("Editing one image", rounds // 4, user.edit)
            report("Faceted search straight after an edit", rounds // 4, user.search, user.edit)
            user.next_pair()
            report("Next pair, after each vote", rounds, user.next_pair, user.vote)
            report("Vote", rounds, user.vote, user.next_pair)
            user.check()
    print("\nAll hits were numpy's.")


if __name__ == "__main__":
    main()
