"""Real vectors for the search benchmarks: DINOv2's descriptors of the 14-pixel patches of a folder's pictures."""

import zlib
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from ontolens.images.reading import read_raster
from retrieval.descriptors import deep

PATCHES = 256  # Of each picture.
SETS = ("seafloor", "sas-scenes", "heliconius", "photo-complexity")


def pictures(data: Path) -> list[Path]:
    """Those of the known sets, or of the whole folder if it has none of them, in a fixed shuffled order."""
    folders = [data / name for name in SETS if (data / name).is_dir()] or [data]
    files = sorted(file for folder in folders for file in folder.rglob("*") if file.suffix.lower() in (".png", ".jpg"))
    return [files[place] for place in np.random.default_rng(0).permutation(len(files))]


def patch_vectors(files: list[Path]) -> np.ndarray:
    """Pictures x patches x 384. They are kept in the user's cache folder, since 800 pictures take minutes."""
    kept = user_cache_path("ontolens", ensure_exists=True) / f"patches-{zlib.crc32(str(files).encode())}.npy"
    if not kept.exists():
        import torch
        from transformers import Dinov2Model

        model, tokens = Dinov2Model.from_pretrained(deep.MODEL).eval(), []
        for start in range(0, len(files), 16):
            inputs = [deep.network_input(read_raster(file).picture(None)) for file in files[start : start + 16]]
            with torch.inference_mode():
                tokens.append(model(torch.from_numpy(np.array(inputs))).last_hidden_state[:, 1:].numpy())
        np.save(kept, np.concatenate(tokens))
    return np.load(kept, mmap_mode="r")
