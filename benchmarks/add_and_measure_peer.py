"""A plain scikit-image script that does the work of `add` and `measure`: CHIPS PIXEL_SIZE PROCESSES RESULTS.npz."""

import sys
from functools import partial
from multiprocessing import Pool
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

import naive_metrics
import naive_texture
import numpy as np
from PIL import Image
from skimage import util


def describe_and_measure(pixel_size: float, path: Path) -> tuple[np.ndarray, list[float]]:
    image = util.img_as_float(np.asarray(Image.open(path)))
    with np.errstate(all="ignore"):
        return naive_texture.texture(image), naive_metrics.all_seven(image, pixel_size)


def main(chips: str, pixel_size: str, processes: str, results: str) -> None:
    paths, work = sorted(Path(chips).iterdir()), partial(describe_and_measure, float(pixel_size))
    if int(processes) == 1:
        found = list(map(work, paths))
    else:
        with Pool(int(processes)) as pool:
            found = pool.map(work, paths, chunksize=16)
    vectors, metrics = zip(*found, strict=True)
    np.savez(results, names=[path.name for path in paths], vectors=vectors, metrics=metrics)


if __name__ == "__main__":
    main(*sys.argv[1:])
