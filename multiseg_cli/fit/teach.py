"""Let a teacher label photos: python -m multiseg_cli.fit.teach PHOTOS LESSONS"""

from collections.abc import Callable
from pathlib import Path
from typing import IO

import click
import imageio.v3 as imageio
from tqdm import tqdm

from multiseg_cli.engines.swa.learned.sight import pictures_of
from multiseg_cli.engines.swa.learned.weights import load_weights
from multiseg_cli.errors import InputError, UsageError
from multiseg_cli.evaluate.loading import naming
from multiseg_cli.extras import require_extra
from multiseg_cli.files import atomic
from multiseg_cli.files.read.folders import files_by_stem
from multiseg_cli.files.read.images import read_source
from multiseg_cli.files.source import IMAGE_SUFFIXES
from multiseg_cli.fit.edges.lessons import SUFFIX, write_lesson
from multiseg_cli.image import Image
from multiseg_cli.presets import load_preset

Labeller = Callable[[IO[bytes], Image], object]


def _lessons_of(teacher: str) -> Labeller:
    require_extra("fit", "teaching")
    from multiseg_cli.fit.edges.subject import as_fitted
    from multiseg_cli.fit.edges.teaching import make_lesson

    parameters = load_preset(teacher).parameters
    fitted = getattr(parameters, "fitted", None)
    if fitted is None or load_weights(fitted.weights).judge:
        raise UsageError(f"preset {teacher} has no edge network to teach with")
    return lambda file, image: write_lesson(
        file, make_lesson(as_fitted(image, parameters), parameters)
    )


def _subjects(file: IO[bytes], image: Image) -> None:
    require_extra("max", "--subjects")
    from multiseg_cli.fit.picker.subjects import find_subjects

    imageio.imwrite(file, find_subjects(pictures_of(image)[0].channels), extension=".png")


@click.command()
@click.argument("photos", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("lessons", type=click.Path(file_okay=False, path_type=Path))
@click.option("--teacher", default="swa-max", show_default=True, metavar="NAME|FILE")
@click.option("--subjects", is_flag=True, help="Outline the main objects instead, for the picker.")
def main(photos: Path, lessons: Path, teacher: str, subjects: bool) -> None:
    """Write a model-labelled lesson for each photo that has none. `fit` takes them as TRUTH."""
    try:
        suffix, label = (".png", _subjects) if subjects else (SUFFIX, _lessons_of(teacher))
        for stem, photo in tqdm(files_by_stem(photos, IMAGE_SUFFIXES).items(), disable=None):
            if (path := lessons / f"{stem}{suffix}").exists():
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            with naming(photo), atomic.writing(path) as file:
                label(file, read_source(photo).image)
    except (InputError, UsageError, OSError) as error:
        raise click.ClickException(str(error)) from error


if __name__ == "__main__":
    main()
