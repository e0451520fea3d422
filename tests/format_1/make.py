"""Makes the format-1 collection in `frozen/`, with something of every kind that is stored. All of it is simulated.

It records how that folder came about. Running it with a later ontolens would not make a format-1 collection, so
`frozen/` is never made again. A new format gets a folder of its own beside this one.

    python tests/format_1/make.py FOLDER
"""

import shutil
import sqlite3
import sys
from contextlib import chdir, closing
from pathlib import Path

import numpy as np
import rasterio
from PIL import Image

from ontolens import Collection, Pair

COUNT, SIDE = 30, 32
ONTOLOGY = """:MadeUpRipples a owl:Class ; rdfs:label "Made-up ripples" ; rdfs:subClassOf ol:Ripples .
:cruise1 rdfs:label "A simulated cruise" ; :vessel [ rdfs:label "Fiction"@en ] .
"""


def seabed(number, shape=(SIDE, SIDE)):
    """The higher the number, the stronger the ripples."""
    waves = np.sin(0.7 * np.indices(shape)[1]) * 90 * number / COUNT
    return (128 + waves + np.random.default_rng(number).normal(0, 6, shape)).clip(1, 255).astype(np.uint8)


def write_inputs():
    Path("images").mkdir()
    labels = ["file,bottom type,site,depth,simulated"]
    for n in range(COUNT):
        Image.fromarray(seabed(n)).save(f"images/s{n}.png")
        bottom = "" if n in (1, 28) else "Sand" if n < 15 else "Fine ripples"
        labels.append(f"images/s{n}.png,{bottom},{'AB'[n % 2]},{10 + n / 4},true")
    Path("labels.csv").write_text("\n".join(labels))
    Path("terms.ttl").write_text(ONTOLOGY)
    pairs = [(n, (n + step) % COUNT) for step in (1, 4, 11) for n in range(COUNT)]
    votes = [
        f"{rater},s{a},s{b},{'same' if abs(a - b) < 2 else 'left' if a > b else 'right'},true"
        for rater in ("r1", "r2")
        for a, b in pairs
    ]
    Path("votes.csv").write_text("\n".join(["rater,left,right,winner,simulated", *votes]))
    Image.fromarray(seabed(31)).save("query.png")
    grid = rasterio.Affine(0.25, 0, 500_000, 0, -0.25, 6_000_000)
    with rasterio.open("mosaic.tif", "w", "GTiff", 2 * SIDE, 2 * SIDE, 1, "EPSG:32632", grid, "uint8") as mosaic:
        mosaic.write(seabed(20, (2 * SIDE, 2 * SIDE)), 1)


def fill(collection):
    collection.annotate("terms.ttl")
    collection.add(table="labels.csv", descriptor="texture", pixel_size=0.25)
    collection.add("mosaic.tif", chip=SIDE)
    collection.edit(collection.names(where="?image ol:easting ?x"), {"simulated": True})
    collection.edit("s29", {"bottom type": "Made-up ripples", "depth": None, "note": "Corrected: é😀"})
    collection.measure()
    study, undone = collection.study(), Pair("s2", "s20", "random")
    study.configure(question="Which simulated seabed is harder to search?")
    collection.rate("votes.csv")
    study.judge(Pair("s0", "s25", "chosen"), "right", "r3", simulated=True)
    study.judge(undone, "left", "r3", simulated=True)
    study.undo(undone)
    collection.mark("s3", "s4", True, where="?image ol:bottomType ol:Benign")
    collection.mark("query.png", "s0", False)
    collection.remove("s7")
    collection.rate()
    collection.learn("bottom type")
    collection.suggest("bottom type", ["s1", "s28"], accept=0.5)
    collection.predict()


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir()
    with chdir(sys.argv[1]):
        Path("SIMULATED.txt").write_text("../make.py simulated every image and judgment here. Never change them.\n")
        write_inputs()
        with Collection("collection", create=True) as created:
            fill(created)
        with Collection("own-vectors", create=True) as created:
            created.add_vectors(["single", "double"], [[0.5, 0], [0.1, 1e-9]], {"simulated": [True, True]})
        for folder in map(Path, ("collection", "own-vectors")):
            shutil.rmtree(folder / "cache", ignore_errors=True)
            with closing(sqlite3.connect(folder / "collection.sqlite")) as connection:
                connection.execute("VACUUM")
