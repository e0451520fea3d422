"""DINOv2 features (Oquab et al. 2023), with colour."""

from functools import cache, partial
from typing import Any

import numpy as np

from retrieval.descriptors.base import Descriptor, Vectors
from retrieval.descriptors.colour import colours
from retrieval.picture import Picture

MODEL = "facebook/dinov2-small"
SIDE = 224
EARLY_LAYER = 4
EARLY_WEIGHT = 3  # That token differs between pictures about a tenth as much as the last does.
COLOUR_WEIGHT = 0.5
_PATCHES = SIDE // 14
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], dtype=np.float32)
IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], dtype=np.float32)


def network_input(picture: Picture) -> Vectors:
    """The whole picture at 224 x 224, channels first. Nothing is cropped: specimens reach the edge."""
    return ((picture.resized(SIDE, SIDE).rgb - IMAGENET_MEAN) / IMAGENET_DEVIATION).transpose(2, 0, 1)


def embed(inputs: Vectors, device: str | None = None) -> tuple[Vectors, Vectors]:
    """Each input's vector, of unit length, and what its patch tokens say of the picture's make-up.

    The last class token says what is shown, but was trained to overlook much of the colour and fine pattern that
    tell close kinds apart. An early class token and the colours themselves put those back.

    The network runs on `device`, by default a GPU if there is one.
    """
    import torch

    model = _model(device or best_device())
    with torch.inference_mode():
        output = model(pixel_values=torch.from_numpy(inputs).to(model.device), output_hidden_states=True)
        layers = torch.stack([*output.hidden_states[3:10:3], output.last_hidden_state], dim=1)
        early = model.layernorm(output.hidden_states[EARLY_LAYER][:, 0])
        layers, last, early = (each.cpu().numpy() for each in (layers, output.pooler_output, early))
    colour = np.array([colours(each.transpose(1, 2, 0) * IMAGENET_DEVIATION + IMAGENET_MEAN) for each in inputs])
    vectors = _unit(np.hstack([_unit(last), EARLY_WEIGHT * _unit(early), COLOUR_WEIGHT * colour]))
    return vectors, np.array([_extras(patches) for patches in layers[:, :, 1:]], np.float32)


def _unit(rows: Vectors) -> Vectors:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True), np.float32)


def _extras(patches: Vectors) -> Vectors:
    """From layers x patches x features: how varied each layer's patches are, and the last two layers' moments."""
    late = patches[-2:]
    return np.concatenate([*map(_variety, patches), late.mean(axis=1).ravel(), late.std(axis=1).ravel()])


def _variety(patches: Vectors) -> list[float]:
    """Distances between all patches, adjacent ones and the most alike, and the dimensions that they span."""
    units = _unit(patches)
    grid = units.reshape(_PATCHES, _PATCHES, -1)
    adjacent = 1 - np.array([(grid[1:] * grid[:-1]).sum(axis=2), (grid[:, 1:] * grid[:, :-1]).sum(axis=2).T])
    apart = np.sort(1 - units @ units.T, axis=1).mean(axis=0)
    centred = units - units.mean(axis=0)
    spectrum = np.maximum(np.linalg.eigvalsh(centred @ centred.T), 1e-9)
    shares = spectrum / spectrum.sum()
    spanned = -(shares * np.log(shares)).sum(), np.log1p(spectrum).sum()
    return [float(each) for each in (apart.mean(), *apart[[1, 8, 32]], adjacent.mean(), np.median(adjacent), *spanned)]


def best_device() -> str:
    import torch

    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


@cache
def _model(device: str) -> Any:
    import torch
    from transformers import Dinov2Model
    from transformers.utils import logging

    # TF32 keeps 10 bits of each number, so that a vector would depend on the machine that made it.
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    load = partial(Dinov2Model.from_pretrained, MODEL, use_safetensors=True, dtype=torch.float32)
    try:  # Once the model is on disk, nothing reaches the network.
        model = load(local_files_only=True)
    except OSError:
        model = load()
    return model.to(device).eval()


DEEP = Descriptor(
    "deep", 2, network_input, embed, extra_blocks=(4 * 8, 4 * 384), extra="deep", modules=("torch", "transformers")
)
