"""The table of output kinds. A writer is imported only when it is used."""

import pkgutil
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from multiseg_cli.engines import Ability
    from multiseg_cli.files.result import Result


@dataclass(frozen=True)
class Kind:
    """``extensions`` lists every one that the kind may write; ``write`` says which it did.

    A kind that ``measures`` uses every channel of the source, if the source is there.
    """

    name: str
    writer: str
    extensions: tuple[str, ...]
    depends_on_cut: bool = False
    needs_pixels: bool = False
    ability: "Ability | None" = None
    measures: bool = False

    def write(self, stem: Path, result: "Result") -> list[Path]:
        """Write ``stem`` plus an extension, atomically, and return the files made."""
        return pkgutil.resolve_name(f"{__package__}.{self.writer}")(stem, result)


KINDS = {
    kind.name: kind
    for kind in (
        Kind("labels", "labels:write_labels", (".png", ".tif"), depends_on_cut=True),
        Kind("overlay", "overlays:write_overlay", (".jpg", ".png"), True, needs_pixels=True),
        Kind("overlay-png", "overlays:write_overlay_png", (".png",), True, needs_pixels=True),
        Kind("pyramid", "pyramid:write_pyramid", (".npz",)),
        Kind("levels", "sheets:write_levels", (".npz", ".png"), ability="levels"),
        Kind("salient", "sheets:write_salient", (".npz", ".png"), False, True, ability="salient"),
        Kind("mean", "overlays:write_mean", (".png",), depends_on_cut=True, needs_pixels=True),
        Kind("boundaries", "boundaries:write_boundaries", (".png",), ability="hierarchy"),
        Kind("ucm2", "boundaries:write_ucm2", (".mat",), ability="hierarchy"),
        Kind("regions", "regions:write_regions", (".csv",), True, needs_pixels=True, measures=True),
        Kind("summary", "summary:write_summary", (".csv",), depends_on_cut=True),
        Kind(
            "outlines", "geojson:write_outlines", (".geojson",), depends_on_cut=True, measures=True
        ),
        Kind("rois", "rois:write_rois", (".zip",), depends_on_cut=True),
        Kind("coco", "coco:write_coco", (".json",), depends_on_cut=True),
        Kind("mask", "masks:write_mask", (".png",), depends_on_cut=True),
        Kind("cutout", "masks:write_cutout", (".png",), depends_on_cut=True, needs_pixels=True),
    )
}
DEFAULT_KINDS = ("labels", "overlay", "pyramid")
