"""What a command asks for: the cuts, the output kinds, and the folder that they go to."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from multiseg_cli import __version__
from multiseg_cli.errors import UsageError
from multiseg_cli.files.records import fingerprint
from multiseg_cli.files.units import PixelSize
from multiseg_cli.files.write.kinds import KINDS, Kind
from multiseg_cli.files.write.volumes import VOLUME_KINDS

DEFAULT_PARENT = "multiseg-out"
LONGEST_NAME_PART = 80

Cut = dict[str, Any]  # Keywords of ``Segmentation.cut``, such as {"k": 8, "max_size": 500}.
# By the name of each folder to fill: its kind, and which of the cuts it shows, if any.
Targets = dict[str, tuple[Kind, int | None]]


@dataclass(frozen=True)
class Request:
    """With neither ``ks`` nor ``threshold``, the preset's own cut is made."""

    kinds: tuple[str, ...]
    ks: tuple[int, ...] = ()
    threshold: float | None = None
    min_size: int = 1
    max_size: int | None = None
    exclude_edges: bool = False
    pixel_size: PixelSize | None = None
    simplify: float = 0

    def __post_init__(self) -> None:
        if self.ks and self.threshold is not None:
            raise UsageError("give either -k or --threshold, not both")
        if self.max_size is not None and self.max_size < self.min_size:
            raise UsageError("--max-size is under --min-size, so nothing would be left")
        if self.simplify and not {"outlines", "rois"} & set(self.kinds):
            raise UsageError("--simplify is for polygons; add outlines or rois to --save")

    @property
    def measures(self) -> bool:
        return any(KINDS[name].measures for name in self.kinds)

    def cuts(self, default_k: int | None, default_threshold: float | None) -> list[Cut]:
        cuts: list[Cut] = [{"k": k} for k in self.ks]
        if self.threshold is not None:
            cuts = [{"threshold": self.threshold}]
        own: Cut = {"k": default_k} if default_k else {"threshold": default_threshold}
        limits = {"max_size": self.max_size, "exclude_edges": self.exclude_edges}
        return [cut | {key: on for key, on in limits.items() if on} for cut in cuts or [own]]

    def key(self, cuts: list[Cut]) -> str:
        given = filter(None, [self.pixel_size, self.simplify])
        return fingerprint([__version__, cuts, self.min_size, *given])

    def targets(self, *, has_objects: bool = False) -> Targets:
        """Objects, and regions that get a table, are always counted too."""
        names = self.kinds + ("summary",) * (has_objects or "regions" in self.kinds)
        endings = [f"-k{k}" for k in self.ks] if len(self.ks) > 1 else [""]
        targets: Targets = {}
        for kind in (KINDS[name] for name in names):
            if kind.depends_on_cut:
                targets |= {kind.name + end: (kind, i) for i, end in enumerate(endings)}
            else:
                targets[kind.name] = kind, None
        return targets

    def check(self, abilities: Collection[str], giver: str) -> None:
        """Refuse what an engine or a dump with these abilities cannot give."""
        if self.threshold is not None and "hierarchy" not in abilities:
            raise UsageError(f"{giver} has no hierarchy to threshold; use -k")
        for name in self.kinds:
            needed = KINDS[name].ability
            if needed is not None and needed not in abilities:
                lack = "salient segments" if needed == "salient" else needed
                raise UsageError(f"cannot save {name}: {giver} has no {lack}")

    def check_volume(self) -> None:
        if flat := [name for name in self.kinds if name not in VOLUME_KINDS]:
            kinds = ", ".join(VOLUME_KINDS)
            raise UsageError(f"cannot save {', '.join(flat)} for a volume; choose from {kinds}")

    def default_folder(self, variant: str) -> Path:
        ending = f"-k{','.join(map(str, self.ks))}" if self.ks else ""
        if self.threshold is not None:
            ending = f"-t{self.threshold}"
        return Path(DEFAULT_PARENT, _name_part(variant) + _name_part(ending)).absolute()


def describe_limits(cut: Cut, min_size: int) -> str:
    """The options that drop or join some of a cut's regions, as they are typed."""
    limits = [f"--min-size {min_size}"] * (min_size > 1)
    limits += [f"--max-size {cut.get('max_size')}"] * ("max_size" in cut)
    limits += ["--exclude-edges"] * ("exclude_edges" in cut)
    return " ".join(limits)


def variant_name(preset: str, overrides: Mapping[str, Any]) -> str:
    """A preset's name with the settings that change it."""
    shown = {None: "null", True: "true", False: "false"}
    settings = (
        f"-{key}={shown[value] if value is None or isinstance(value, bool) else value}"
        for key, value in sorted(overrides.items())
    )
    return preset + "".join(settings)


def kind_of(folder_name: str) -> Kind | None:
    """The kind that a folder such as ``labels`` or ``labels-k8`` holds."""
    return KINDS.get(re.sub(r"-k\d+$", "", folder_name))


def _name_part(text: str) -> str:
    """Text that is safe in a folder's name. If any of it is lost, a digest keeps it distinct."""
    safe = re.sub(r"[^\w.,=+-]+|^\.", "_", text.replace(", ", ","), flags=re.ASCII)
    if safe == text and len(text) <= LONGEST_NAME_PART:
        return text
    return f"{safe[:LONGEST_NAME_PART].rstrip('_')}-{fingerprint(text)[:8]}"
