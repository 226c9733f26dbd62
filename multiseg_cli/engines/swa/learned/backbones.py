"""Frozen SAM 2.1 and DINOv2, from the Hugging Face hub or from the user's folder."""

import functools
import threading

import torch
from torch.nn import functional
from transformers import Dinov2Model, Sam2Model
from transformers.utils import logging

from multiseg_cli.engines.swa.learned.backbone_files import find_backbones, unusable
from multiseg_cli.engines.swa.learned.torch_network import has_half_precision, standardised

SAM_CELL, DINO_CELL = 16, 14  # In pixels, for SAM's third stage
_LOADING = threading.Lock()


@functools.cache
def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def load_backbones() -> tuple[torch.nn.Module, torch.nn.Module]:
    with _LOADING:
        return _load()


@functools.cache
def _load() -> tuple[torch.nn.Module, torch.nn.Module]:
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    halved = best_device().type == "cpu" and has_half_precision()
    models = []
    for kind, folder in zip((Sam2Model, Dinov2Model), find_backbones(), strict=True):
        try:
            model, report = kind.from_pretrained(folder, output_loading_info=True)
        except Exception as error:  # Each of the libraries below has errors of its own.
            raise unusable(folder, str(error)) from error
        if report["missing_keys"]:  # They would be left random.
            raise unusable(folder, "it holds another model")
        models.append(model.to(best_device(), torch.bfloat16 if halved else torch.float32).eval())
    return models[0].vision_encoder.backbone, models[1]


@torch.no_grad()
def backbone_maps(rgb: torch.Tensor, dino_share: float) -> list[torch.Tensor]:
    """BACKBONE_MAPS of (N, 3, H, W) in [0, 1], each vector standardised. Sides divide by 32."""
    sam, dino = load_backbones()
    pixels, grid = standardised(rgb), [side // SAM_CELL for side in rgb.shape[2:]]
    stages = sam(pixels.to(dino.dtype)).intermediate_hidden_states
    coarse = [max(round(dino_share * n), 1) for n in grid]
    pixels = functional.interpolate(
        pixels, [DINO_CELL * n for n in coarse], mode="bilinear", antialias=True
    )
    tokens = dino(pixels.to(dino.dtype)).last_hidden_state[:, 1:].unflatten(1, coarse)
    maps = [functional.layer_norm(m, m.shape[3:]).permute(0, 3, 1, 2) for m in (*stages, tokens)]
    return [*maps[:-1], functional.interpolate(maps[-1], grid, mode="bilinear")]
