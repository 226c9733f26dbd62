"""A validated preset, ready to segment."""

import dataclasses
import functools
import hashlib
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from multiseg_cli.engines import Ability, Engine, load_engine
from multiseg_cli.errors import UsageError
from multiseg_cli.presets.changes import inert_notes, replaced_values
from multiseg_cli.presets.documents import SHIPPED, Document, locate, preset_names, read_lineage
from multiseg_cli.presets.validation import Given, build, check_keys, fields_of
from multiseg_cli.schema import Between, Fraction

if TYPE_CHECKING:
    from multiseg_cli.image import Image
    from multiseg_cli.image.windows import LeafStore, Windowed
    from multiseg_cli.regions.segmentation import Segmentation

MOST_REGIONS = 2**31 - 1
LEAST_MEGAPIXELS = 0.001
FILE_KEYS = ("format", "method", "extends", "description")
CUT_TYPES = {"k": Annotated[int, Between(1, MOST_REGIONS)], "threshold": Fraction}

_load_engine_once = functools.cache(load_engine)


@dataclass(frozen=True)
class Preset:
    """An engine with its parameters, and the cut to make when none is asked for.

    ``replaced`` holds the earlier value of each key that the user's files or settings changed.
    A picture of over ``megapixels`` is shrunk for the engine.
    """

    name: str
    method: str
    engine: Engine[Any]
    parameters: Any
    k: int | None
    threshold: float | None
    description: str = ""
    replaced: Mapping[str, Any] = dataclasses.field(default_factory=dict, compare=False)
    megapixels: float | None = None

    @property
    def abilities(self) -> set[Ability]:
        return self.engine.abilities(self.parameters)

    @property
    def takes_windows(self) -> bool:
        """Whether ``segment_windows`` works, for a picture with no given edges."""
        return self.engine.takes_windows(self.parameters)

    def limited_to(self, megapixels: float | str | None) -> "Preset":
        """The preset as ``--megapixels`` leaves it. "all" also lifts an engine's own limit."""
        if megapixels is None:
            return self
        limit = math.inf if megapixels == "all" else megapixels
        if not (isinstance(limit, Real) and float(limit) >= LEAST_MEGAPIXELS):
            raise UsageError(
                f'megapixels must be "all" or from {LEAST_MEGAPIXELS} up, not {megapixels!r}'
            )
        if own := self.engine.capped(self.parameters, 1e6 * float(limit)):
            return dataclasses.replace(self, parameters=own)
        return dataclasses.replace(self, megapixels=None if limit == math.inf else float(limit))

    def most_pixels(self, shape: tuple[int, ...]) -> float | None:
        """The limit, if a picture of this shape is past it."""
        from multiseg_cli.image.scale import capped_shape

        if self.megapixels is None or capped_shape(shape, 1e6 * self.megapixels) == shape:
            return None
        return 1e6 * self.megapixels

    def zoomed(self, zoom: float) -> "Preset":
        """The preset for a picture that has been shrunk already."""
        parameters = self.engine.zoomed(self.parameters, zoom)
        return dataclasses.replace(self, parameters=parameters, megapixels=None)

    def segment(self, image: "Image") -> "Segmentation":
        from multiseg_cli.regions.colours import with_colours

        if image.edges is not None:
            self.require_edges()
        if limit := self.most_pixels(image.shape):
            from multiseg_cli.presets.shrinking import segment_shrunk

            result = segment_shrunk(
                image, limit, lambda small, zoom: self.zoomed(zoom).segment(small)
            )
            return with_colours(result, image.channels)
        result = with_colours(self.engine.segment(image, self.parameters), image.channels)
        inert = inert_notes(self.engine, self.parameters, self.replaced, image, result)
        return self._with_cut(result, *image.notes, *result.notes, *inert)

    def warm_up(self) -> None:
        """Load what the engine needs, by segmenting a scrap."""
        import numpy as np

        from multiseg_cli.image import Image

        scrap = np.random.default_rng(0).random((3, 48, 48), np.float32)
        self.engine.segment(Image(scrap, np.ones((48, 48), bool), is_colour=True), self.parameters)

    def segment_windows(self, picture: "Windowed", leaves: "LeafStore") -> "Segmentation":
        """For a picture larger than memory. ``leaves``, all 0 at first, become the hierarchy's."""
        from multiseg_cli.image.windows import corner_of

        if limit := self.most_pixels(picture.shape):
            from multiseg_cli.presets.shrinking import segment_shrunk_windows

            def segment(small: "Windowed", zoom: float, store: "LeafStore") -> "Segmentation":
                return self.zoomed(zoom).segment_windows(small, store)

            return segment_shrunk_windows(picture, limit, segment, leaves)
        assert self.engine.segment_windows is not None
        result = self.engine.segment_windows(picture, self.parameters, leaves)
        return self._with_cut(result, *corner_of(picture).notes, *result.notes)

    def _with_cut(self, result: "Segmentation", *notes: str) -> "Segmentation":
        once = tuple(dict.fromkeys(notes))
        return dataclasses.replace(
            result, default_k=self.k, default_threshold=self.threshold, notes=once
        )

    def require_edges(self) -> None:
        if "edges" not in self.abilities:
            raise UsageError(f"preset {self.name} cannot use another detector's boundary maps")

    def plain_parameters(self, show_file: Callable[[Path], str] = str) -> dict[str, Any]:
        """The parameters as JSON values."""
        return _plain(self.parameters, show_file)

    @functools.cached_property
    def weights(self) -> dict[str, str]:
        """The SHA-256 of each file that the parameters name, by its path."""
        digests = {}

        def note(path: Path) -> str:
            with path.open("rb") as file:
                digests[str(path)] = hashlib.file_digest(file, "sha256").hexdigest()
            return ""

        self.plain_parameters(note)
        return digests

    def identity(self) -> dict[str, Any]:
        """All that decides a segmentation. A file counts by its contents, not by where it is."""
        parameters = self.plain_parameters(lambda path: self.weights[str(path)])
        limit = {"megapixels": self.megapixels} if self.megapixels else {}
        return {"method": self.method, "parameters": parameters} | limit


def load_preset(name_or_path: str | Path, overrides: Mapping[str, Any] | None = None) -> Preset:
    """Load a shipped preset or a file, then apply ``overrides`` by dotted key."""
    path = locate(name_or_path)
    files = read_lineage(path)
    method, engine = _engine_of(files)
    settings = [
        Document("--set", Path.cwd(), _nest(key, value)) for key, value in (overrides or {}).items()
    ]
    parameters = _build_parameters(engine.parameters, files, settings)
    description = Given(files[-1].values.get("description"), files[-1])
    preset = Preset(
        name=path.stem,
        method=method,
        engine=engine,
        parameters=parameters,
        description=build(str | None, [description], "description") or "",
        replaced=_replaced(parameters, method, files, settings),
        **_default_cut([*files, *settings]),
    )
    if preset.threshold is not None and "hierarchy" not in preset.abilities:
        raise UsageError(f"{files[-1].label}: threshold: a K-way cut has no heights; give k")
    return preset


def restore_preset(name: str, method: str, parameters: Any, k: int | None) -> Preset:
    """Rebuild a K-way preset from the ``plain_parameters`` that a dump keeps."""
    engine = _load_engine_once(method)
    given = Given(parameters, Document(f"preset {name}", Path.cwd(), {}))
    return Preset(name, method, engine, build(engine.parameters, [given]), k, None)


def _build_parameters(schema: Any, files: list[Document], settings: Sequence[Document] = ()) -> Any:
    fields = fields_of(schema)
    layers = []
    for documents, own_keys in (files, [*FILE_KEYS, *CUT_TYPES]), (settings, [*CUT_TYPES]):
        for document in documents:
            check_keys(Given(document.values, document), [*fields, *own_keys], schema)
            values = {key: value for key, value in document.values.items() if key in fields}
            layers.append(Given(values, document))
    return build(schema, layers)


def _replaced(
    parameters: Any, method: str, files: list[Document], settings: list[Document]
) -> dict[str, Any]:
    """What the user's files changed in a shipped preset, and what the settings changed in those.

    A file that extends no shipped preset is compared with the one that is most like it.
    """

    def changed_since(lineage: list[Document]) -> dict[str, Any]:
        try:
            return replaced_values(_build_parameters(type(parameters), lineage), parameters)
        except UsageError:  # These files need the settings to be whole.
            return {}

    replaced = {}
    if files[-1].folder != SHIPPED:
        origins = [[file for file in files if file.folder == SHIPPED]]
        if not origins[0]:
            lineages = [read_lineage(locate(name)) for name in preset_names()]
            origins = [each for each in lineages if each[0].values["method"] == method]
        replaced = min(map(changed_since, origins), key=len, default={})
    return replaced | changed_since(files) if settings else replaced


def _engine_of(files: list[Document]) -> tuple[str, Engine[Any]]:
    named = [Given(file.values["method"], file) for file in files if "method" in file.values]
    if not named:
        raise UsageError(f"{files[0].label}: missing key 'method'; give it, or use `extends`")
    method = build(str, named[:1], "method")
    for given in named:
        if given.value != method:
            raise given.refuse("method", f"must be {method!r}, as in the preset that it extends")
    try:
        return method, _load_engine_once(method)
    except UsageError as error:
        raise named[0].refuse("method", str(error)) from None


def _default_cut(documents: list[Document]) -> dict[str, Any]:
    """The last document to give ``k`` or ``threshold`` decides both."""
    for document in reversed(documents):
        keys = [key for key in CUT_TYPES if document.values.get(key) is not None]
        if len(keys) == 2:
            raise UsageError(f"{document.label}: give either k or threshold, not both")
        for key in keys:
            value = build(CUT_TYPES[key], [Given(document.values[key], document)], key)
            return dict.fromkeys(CUT_TYPES) | {key: value}
    raise UsageError(f"{documents[0].label}: missing key 'k' or 'threshold'")


def _nest(dotted_key: str, value: Any) -> dict[str, Any]:
    for name in reversed(dotted_key.split(".")):
        value = {name: value}
    return value


def _plain(value: Any, show_file: Callable[[Path], str]) -> Any:
    if dataclasses.is_dataclass(value):
        return {name: _plain(getattr(value, name), show_file) for name in fields_of(type(value))}
    if isinstance(value, tuple):
        return [_plain(item, show_file) for item in value]
    return show_file(value) if isinstance(value, Path) else value
