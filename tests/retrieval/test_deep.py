"""The deep descriptor. torch stays out of this process, which has faiss."""

from importlib.util import find_spec

import loky
import numpy as np
import pytest

from retrieval.descriptors import deep
from retrieval.picture import Picture, resize

pytestmark = pytest.mark.skipif(not find_spec("transformers"), reason="the deep extra is not installed")

RANDOM = np.random.default_rng(0)
INPUTS = np.stack(
    [deep.network_input(Picture(resize(RANDOM.random((side, side, 3), np.float32), 300, 300))) for side in (3, 20, 150)]
)


@pytest.fixture(scope="module")
def apart():
    with loky.ProcessPoolExecutor(1) as pool:
        yield lambda function, *arguments: pool.submit(function, *arguments).result()


def assert_same(found, expected):
    (vectors, extras), (expected_vectors, expected_extras) = found, expected
    assert np.linalg.norm(vectors - expected_vectors, axis=1).max() < 1e-4
    assert np.linalg.norm(vectors[1:] - vectors[:-1], axis=1).min() > 0.1
    np.testing.assert_allclose(extras, expected_extras, rtol=1e-3, atol=1e-3)  # They are stored as float16.


def test_a_batch_gives_the_vectors_of_single_images(apart):
    singles = [apart(deep.embed, each[None], "cpu") for each in INPUTS]
    assert_same(apart(deep.embed, INPUTS, "cpu"), map(np.vstack, zip(*singles, strict=True)))


def test_a_gpu_gives_the_vectors_of_the_cpu(apart):
    if apart(deep.best_device) == "cpu":
        pytest.skip("torch finds no GPU")
    assert_same(apart(deep.embed, INPUTS), apart(deep.embed, INPUTS, "cpu"))


@pytest.mark.parametrize(
    ("has_cuda", "has_mps", "device"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]
)
def test_a_gpu_is_chosen_where_torch_finds_one(apart, has_cuda, has_mps, device):
    def choose():
        from unittest.mock import patch

        with (
            patch("torch.cuda.is_available", lambda: has_cuda),
            patch("torch.backends.mps.is_available", lambda: has_mps),
        ):
            return deep.best_device()

    assert apart(choose) == device


def test_tf32_is_off(apart):
    def allowed():
        import torch

        deep.embed(INPUTS[:1])
        return torch.backends.cuda.matmul.allow_tf32, torch.backends.cudnn.allow_tf32

    assert apart(allowed) == (False, False)
