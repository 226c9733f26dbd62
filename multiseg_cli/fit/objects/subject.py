"""Fitting to label maps of objects, in which 0 is the background."""

from collections.abc import Iterable

import numpy as np

from multiseg_cli.engines.swa.learned.objects.channels import object_planes
from multiseg_cli.engines.swa.parameters import SwaParameters
from multiseg_cli.evaluate.objects import read_objects, score_objects, summarise_objects
from multiseg_cli.fit.architectures import object_network
from multiseg_cli.fit.dataset import Pair, read_pair
from multiseg_cli.fit.objects.judge_training import fit_merger_and_judge
from multiseg_cli.fit.objects.loss import object_loss
from multiseg_cli.fit.objects.views import MASKED, Specimen, make_specimen
from multiseg_cli.fit.subjects import Subject
from multiseg_cli.presets import Preset
from multiseg_cli.regions.pieces import label_pieces


def _read(pair: Pair, parameters: SwaParameters) -> Specimen:
    image, labels = read_pair(pair, read_objects)
    objects = np.where(image.valid, label_pieces(labels)[0], np.int32(MASKED))
    return make_specimen(object_planes(image), objects)


def _score(preset: Preset, pairs: Iterable[Pair]) -> dict[str, float]:
    read = (read_pair(pair, read_objects) for pair in pairs)
    scores = summarise_objects([score_objects(preset.segment(i).cut(), truth) for i, truth in read])
    return {
        "precision at IoU 0.5": scores.precision,
        "mean precision": scores.mean_precision,
        "F1": scores.f1,
        "count error": scores.count_error,
    }


OBJECTS = Subject(
    new_network=object_network,
    steps=(800, 20000),
    rates=(0.008, 0.022),
    read=_read,
    arrays=lambda specimen: (specimen.octaves[0][:, ::4], specimen.labels[::4]),
    loss=lambda collections: lambda model, rng, _: object_loss(collections, model, rng),
    fit_scorers=fit_merger_and_judge,
    score=_score,
)
