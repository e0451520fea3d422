"""DINOv2 features (Oquab et al. 2023)."""

from functools import cache
from typing import Any

import numpy as np

from retrieval.descriptors.base import Descriptor, Vectors
from retrieval.picture import Picture

MODEL = "facebook/dinov2-small"
SIDE = 224
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], dtype=np.float32)
IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], dtype=np.float32)


def network_input(picture: Picture) -> Vectors:
    """The whole picture at 224 x 224, channels first. Nothing is cropped: specimens reach the edge."""
    return ((picture.resized(SIDE, SIDE).rgb - IMAGENET_MEAN) / IMAGENET_DEVIATION).transpose(2, 0, 1)


def embed(inputs: Vectors) -> Vectors:
    """The class token of each input, at unit length."""
    import torch

    with torch.inference_mode():
        tokens = _model()(pixel_values=torch.from_numpy(inputs)).pooler_output
        return np.asarray(torch.nn.functional.normalize(tokens).numpy(), dtype=np.float32)


@cache
def _model() -> Any:
    from transformers import Dinov2Model
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:  # Once the model is on disk, nothing reaches the network.
        return Dinov2Model.from_pretrained(MODEL, local_files_only=True, use_safetensors=True).eval()
    except OSError:
        return Dinov2Model.from_pretrained(MODEL, use_safetensors=True).eval()


DEEP = Descriptor("deep", 1, network_input, embed, extra="deep", modules=("torch", "transformers"))
