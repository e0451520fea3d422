from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from ontolens import OntolensError


def noise(seed, side=48):
    return np.random.default_rng(seed).integers(20 + seed % 50, 236, (side, side), dtype=np.uint8)


def save_noise(path, seed):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(noise(seed)).save(path)
    return Path(path)


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(text.encode())
    return Path(path)


@contextmanager
def refused(collection, message):
    """The call fails with this message, and changes nothing."""
    before = collection.info()
    with pytest.raises(OntolensError, match=message):
        yield
    assert collection.info() == before
