"""The main objects of a photo, for the picker to learn from.

People's regions are mostly parts, and users pick whole things. So DINOv2's attention says where a
photo's subjects are, and SAM outlines them. The labels are model-labelled.
"""

import functools

import numpy as np
import torch
from scipy import ndimage
from torch.nn import functional
from transformers import Dinov2Model, Sam2Config, Sam2Model

from multiseg_cli.arrays import Bytes, Floats
from multiseg_cli.engines.swa.learned.backbone_files import find_backbones
from multiseg_cli.engines.swa.learned.torch_network import standardised

DINO_SIDE, DINO_GRID = 224, 16
SAM_SIDE, SAM_GRID = 512, 128  # Half of SAM's own size, to save time
LEAST_ATTENTION = 0.36
LEAST_AREA, MOST_BOX = 0.012, 0.85  # Shares of the picture
MOST_SUBJECTS = 2
LEAST_CONFIDENCE, LEAST_AGREEMENT = 0.85, 0.45  # SAM's own, and its IoU with the attention


@functools.cache
def _models() -> tuple[Sam2Model, Dinov2Model]:
    sam, dino = find_backbones()
    config = Sam2Config.from_pretrained(sam)
    config.prompt_encoder_config.image_size = SAM_SIDE
    config.vision_config.backbone_feature_sizes = [[SAM_GRID // step] * 2 for step in (1, 2, 4)]
    return (
        Sam2Model.from_pretrained(sam, config=config).eval(),
        Dinov2Model.from_pretrained(dino, attn_implementation="eager").eval(),
    )


def _resized(planes: torch.Tensor, *shape: int) -> torch.Tensor:
    return functional.interpolate(planes[None], shape, mode="bilinear", antialias=True)


def _attention(rgb: torch.Tensor) -> Floats:
    """From 0 to 1. It falls on heads and faces, so each patch shares in that of its likes."""
    seen = _models()[1](standardised(_resized(rgb, DINO_SIDE, DINO_SIDE)), output_attentions=True)
    patches = functional.normalize(seen.last_hidden_state[0, 1:], dim=1)
    likeness = (patches @ patches.T).clamp(min=0) ** 3
    spread = likeness @ seen.attentions[-1][0, :, 0, 1:].mean(0).sqrt() / likeness.sum(1)
    spread = (spread - spread.min()) / (spread.max() - spread.min())
    return _resized(spread.view(1, DINO_GRID, DINO_GRID), SAM_GRID, SAM_GRID)[0, 0].numpy()


@torch.no_grad()
def find_subjects(channels: Floats) -> Bytes:
    """Labels from 1 up, or all 0 where the two models are not sure of any."""
    rgb = torch.from_numpy(channels).expand(3, -1, -1)
    labels = np.zeros(rgb.shape[1:], np.uint8)
    spots = ndimage.label(_attention(rgb) > LEAST_ATTENTION)[0]
    guesses = [
        (spot, [SAM_SIDE / SAM_GRID * end for end in (x.start, y.start, x.stop, y.stop)])
        for label, (y, x) in enumerate(ndimage.find_objects(spots), 1)
        if (spot := spots == label).mean() > LEAST_AREA and spots[y, x].size < MOST_BOX * spots.size
    ]
    guesses = sorted(guesses, key=lambda guess: -guess[0].sum())[:MOST_SUBJECTS]
    if not guesses:
        return labels
    pixels = standardised(_resized(rgb, SAM_SIDE, SAM_SIDE))
    answer = _models()[0](pixels, input_boxes=torch.tensor([[box for _, box in guesses]]))
    for (spot, _), logits, confidence in zip(
        guesses, answer.pred_masks[0], answer.iou_scores[0].numpy(), strict=True
    ):
        masks = logits.numpy() > 0
        agreement = (masks & spot).sum(axis=(1, 2)) / (masks | spot).sum(axis=(1, 2))
        best = np.argmax(agreement + confidence)
        if confidence[best] > LEAST_CONFIDENCE and agreement[best] > LEAST_AGREEMENT:
            inside = _resized(logits[best, None], *labels.shape)[0, 0].numpy() > 0
            labels[inside & (labels == 0)] = labels.max() + 1
    return labels
