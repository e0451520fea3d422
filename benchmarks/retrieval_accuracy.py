"""How well search, `learn` and `suggest` do on four public sets. DATA is the folder that holds them.

The descriptors were chosen on one half of each set, so each figure is also given for either half.
"""

import argparse
import csv
import hashlib
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ontolens import Collection


class DataSet(NamedTuple):
    relevant: str
    suggested: str
    halved_by: str
    filter_by: str | None = None
    group: str | None = None
    descriptor: str = "auto"


SETS = {
    "seafloor": DataSet("label", "label", "path"),
    "ligophorus": DataSet("species,position", "species", "species", "position", "specimen_id"),
    "heliconius": DataSet("Species,Subspecies,View", "Subspecies", "NHM_Specimen", "View", "NHM_Specimen", "deep"),
    "mpeg7": DataSet("label", "label", "label"),
}
Rows = dict[str, dict[str, str]]  # By the image's name.


def share(rows: Rows, column: str, every: int, start: int = 0) -> set[str]:
    """The images with every nth of a column's values, in the order of their hashes."""
    values = sorted({row[column] for row in rows.values()}, key=lambda each: hashlib.sha256(each.encode()).digest())
    chosen = set(values[start::every])
    return {name for name, row in rows.items() if row[column] in chosen}


def show(label: str, values: dict[str, float], chosen_on: set[str]) -> None:
    halves = ([value for name, value in values.items() if (name in chosen_on) == side] for side in (True, False))
    first, other = map(np.mean, halves)
    print(f"  {label:<18}{np.mean(list(values.values())):.3f}  (chosen on: {first:.3f}, other half: {other:.3f})")


def retrieval(collection: Collection, rows: Rows, data: DataSet) -> None:
    chosen_on = share(rows, data.halved_by, 2)
    for learn in (False, True):
        result = collection.evaluate(data.relevant, filter_by=data.filter_by, group=data.group, learn=learn)
        for name, model in result.models.items():
            if learn == (name == "model3"):
                show(f"{model.title} MAP", dict(zip(result.queries, model.per_query["map"], strict=True)), chosen_on)
                print(f"    in random order {model.random_order['map']:.3f}")
    if not data.filter_by:  # By the published protocol, in which copies count.
        sizes, found = Counter(row[data.relevant] for row in rows.values()), {}
        for name, row in rows.items():
            hits = collection.search(name, k=2 * (size := sizes[row[data.relevant]]) - 1)
            found[name] = (1 + sum(rows[hit.name][data.relevant] == row[data.relevant] for hit in hits)) / size
        show("Bull's-eye score", found, chosen_on)


def suggestions(collection: Collection, rows: Rows, data: DataSet) -> None:
    """Hide the annotations of a fifth of the groups, then of a fifth of the classes, and then spoil some."""
    prop, groups = data.suggested, data.group or next(iter(next(iter(rows.values()))))

    def with_hidden(column: str) -> list[tuple[bool, float | None]]:
        found = []
        for start in range(5):
            collection.edit(share(rows, column, 5, start), {prop: None})
            guesses = collection.suggest(prop, group=data.group).suggestions
            found += [(each.value == rows[each.name][prop], each.confidence) for each in guesses]
            collection.withdraw("edits")
        return found

    known, new = with_hidden(groups), with_hidden(prop)
    right, confidence = np.array(sorted((each for each in known if each[1] is not None), key=lambda each: each[1])).T
    gap = np.mean([abs(part.mean()) for part in np.array_split(right - confidence, 10)])
    unlike = [np.mean([each[1] is None for each in found]) for found in (known, new)]
    print(f"  suggest {prop}: {right.mean():.1%} right, at a mean confidence of {confidence.mean():.1%}")
    print(f"    calibration error {gap:.3f}, over ten bins of equal size")
    print(f"    unlike anything here: {unlike[0]:.1%} of known classes, {unlike[1]:.1%} of new ones")

    random, values = np.random.default_rng(0), sorted({row[prop] for row in rows.values()})
    spoiled = set(random.choice(list(rows), len(rows) // 50, replace=False).tolist())
    for name in sorted(spoiled):
        collection.edit(name, {prop: str(random.choice([each for each in values if each != rows[name][prop]]))})
    listed = {each.name for each in collection.suggest(prop, group=data.group).doubtful}
    print(f"    look wrong: {len(listed & spoiled)} of {len(spoiled)} spoiled, and {len(listed - spoiled)} others")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    options = parser.parse_args()
    for set_name in options.sets:
        table, data_set = options.data / set_name / "labels.csv", SETS[set_name]
        table_rows = {next(iter(row.values())): row for row in csv.DictReader(table.read_text("utf-8").splitlines())}
        with tempfile.TemporaryDirectory() as folder, Collection(folder, create=True) as opened:
            print(f"{set_name}, {opened.add(table=table, descriptor=data_set.descriptor).descriptor}")
            retrieval(opened, table_rows, data_set)
            suggestions(opened, table_rows, data_set)
