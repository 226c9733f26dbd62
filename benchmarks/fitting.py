"""Time `multiseg fit` with its defaults, on 20 pictures of a kind that `swa` does badly on."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import imageio.v3 as imageio
import numpy as np
from scipy import ndimage

from multiseg_cli.arrays import Bytes
from multiseg_cli.regions.pieces import label_pieces

SHAPE = (321, 481)


def draw(rng: np.random.Generator) -> tuple[Bytes, Bytes]:
    """Faintly stained patches are the objects. The bold shadows across them are not."""

    def blotches(size: float) -> np.ndarray:
        field = ndimage.gaussian_filter(rng.normal(size=SHAPE), size)
        return field > 0.5 * field.std()

    stained, shaded = blotches(18), blotches(11)
    colour = np.where(stained[..., None], [196, 170, 186], [190, 180, 176])
    picture = rng.normal(colour * np.where(shaded, 0.45, 1)[..., None], 5)
    labels = label_pieces(stained.astype(np.int32) + 1)[0]
    return picture.clip(0, 255).astype(np.uint8), labels.astype(np.uint8)


def main() -> None:
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, name) for name in ("images", "truth")]
        for number in range(20):
            for folder, array in zip(folders, draw(rng), strict=True):
                folder.mkdir(exist_ok=True)
                imageio.imwrite(folder / f"{number}.png", array)
        start = time.perf_counter()
        command = ["-m", "multiseg_cli", "fit", *map(str, folders), "-o", f"{scratch}/fitted.yaml"]
        subprocess.run([sys.executable, *command], check=True)
        print(f"{time.perf_counter() - start:.0f} s")


if __name__ == "__main__":
    main()
