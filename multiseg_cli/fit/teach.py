"""Let a teacher label photos: python -m multiseg_cli.fit.teach PHOTOS LESSONS"""

from pathlib import Path

import click
import numpy as np
from tqdm import tqdm

from multiseg_cli.engines.swa.learned.layers import EMBEDDING, NEARBY
from multiseg_cli.engines.swa.learned.leaves import (
    find_leaves,
    merge_leaves,
    saliency_of_borders,
)
from multiseg_cli.engines.swa.learned.scorer import heights_of_odds
from multiseg_cli.engines.swa.learned.sight import look
from multiseg_cli.engines.swa.learned.weights import load_weights
from multiseg_cli.engines.swa.parameters import SwaParameters
from multiseg_cli.errors import InputError, UsageError
from multiseg_cli.evaluate.loading import naming
from multiseg_cli.files import atomic
from multiseg_cli.files.read.folders import files_by_stem
from multiseg_cli.files.read.images import read_source
from multiseg_cli.files.source import IMAGE_SUFFIXES
from multiseg_cli.fit.edges.lessons import SUFFIX, Lesson, write_lesson
from multiseg_cli.fit.edges.loss import BOUNDARY_WEIGHT
from multiseg_cli.fit.edges.subject import as_fitted
from multiseg_cli.image import Image
from multiseg_cli.image.resample import resize
from multiseg_cli.presets import load_preset

# A border is in as many of the cuts at these chances as there would be people, of five, to keep it.
CHANCES = np.array([0.1, 0.3, 0.5, 0.7, 0.9])


def make_lesson(image: Image, parameters: SwaParameters) -> Lesson:
    fitted = parameters.fitted
    assert fitted is not None
    weights, (height, width) = load_weights(fitted.weights), image.shape
    response, planes = look(weights.network, image, fitted.views)
    measured = find_leaves(response, planes, image.valid, fitted, parameters)
    saliency = saliency_of_borders(measured, parameters)
    hierarchy = merge_leaves(measured, saliency, weights, fitted)
    cuts = np.stack(
        [hierarchy.cut(threshold=t) for t in heights_of_odds(CHANCES / (1 - CHANCES), fitted)]
    )

    blocks = response.blocks[: (height + 1) // 2, : (width + 1) // 2]
    nearby = resize(blocks[None, ..., NEARBY].copy(), (2 * len(blocks), 2 * blocks.shape[1]))
    # The loss weighs boundaries up, and would do so again for the pupil.
    boundary = response.edge / (response.edge + BOUNDARY_WEIGHT * (1 - response.edge))
    return Lesson(
        np.stack([boundary, nearby[0, :height, :width]]),
        blocks[..., EMBEDDING:].astype(np.float16),
        cuts.astype(np.min_scalar_type(cuts.max())),
        weights.fitted_on,
    )


@click.command()
@click.argument("photos", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("lessons", type=click.Path(file_okay=False, path_type=Path))
@click.option("--teacher", default="swa-max", show_default=True, metavar="NAME|FILE")
def main(photos: Path, lessons: Path, teacher: str) -> None:
    """Write a model-labelled lesson for each photo that has none. `fit` takes them as TRUTH."""
    try:
        parameters = load_preset(teacher).parameters
        fitted = getattr(parameters, "fitted", None)
        if fitted is None or load_weights(fitted.weights).judge:
            raise UsageError(f"preset {teacher} has no edge network to teach with")
        for stem, photo in tqdm(files_by_stem(photos, IMAGE_SUFFIXES).items(), disable=None):
            if (path := lessons / f"{stem}{SUFFIX}").exists():
                continue
            with naming(photo):
                lesson = make_lesson(as_fitted(read_source(photo).image, parameters), parameters)
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic.writing(path) as file:
                write_lesson(file, lesson)
    except (InputError, UsageError, OSError) as error:
        raise click.ClickException(str(error)) from error


if __name__ == "__main__":
    main()
