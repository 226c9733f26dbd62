"""Segmenting a z-stack as one thing, with any preset that has a hierarchy."""

from dataclasses import replace

import numpy as np

from multiseg_cli.errors import UsageError
from multiseg_cli.image.stack import Stack
from multiseg_cli.presets.changes import inert_notes
from multiseg_cli.presets.preset import Preset
from multiseg_cli.regions.segmentation import Segmentation


def require_hierarchy(preset: Preset) -> None:
    if "hierarchy" not in preset.abilities:
        raise UsageError(
            f"preset {preset.name} makes a K-way cut of one picture; a volume needs a hierarchy"
        )


def segment_stack(preset: Preset, stack: Stack) -> Segmentation:
    """The leaves are (Z, H, W). Nothing of the engine's inside is kept."""
    require_hierarchy(preset)
    if stack.strip.edges is not None:
        preset.require_edges()
    if limit := preset.most_pixels(stack.shape[1:]):
        from multiseg_cli.presets.shrinking import segment_shrunk_stack

        return segment_shrunk_stack(
            stack, limit, lambda small, zoom: segment_stack(preset.zoomed(zoom), small)
        )
    if stack.shape[0] == 1:
        result = preset.segment(stack.strip)
        assert result.hierarchy is not None
        hierarchy = replace(result.hierarchy, leaves=result.hierarchy.leaves[None])
        return replace(result, hierarchy=hierarchy, summary=dict, levels=None, salient=None)
    if own := preset.engine.segment_stack(stack, preset.parameters):
        inert = inert_notes(preset.engine, preset.parameters, preset.replaced, stack.plane(0), own)
        result = replace(own, notes=(*stack.strip.notes, *own.notes, *inert))
    else:
        result = _join_slices(preset, stack)
    return replace(result, default_k=preset.k, default_threshold=preset.threshold)


def _join_slices(preset: Preset, stack: Stack) -> Segmentation:
    """One slice's segmentation is held at a time. A note is kept if it holds for them all."""
    from multiseg_cli.regions.ground import set_on_ground
    from multiseg_cli.regions.volumes.joining import join_sections
    from multiseg_cli.regions.volumes.sections import cut_sections

    leaves, slices, notes, facts = np.empty(stack.shape, np.int32), [], [], {}
    has_objects = has_ground = False
    for z in range(len(leaves)):
        image = stack.plane(z)
        result = preset.segment(image)
        leaves[z], sections = cut_sections(result, image, stack.spacing[1:])
        slices.append(sections)
        has_objects |= result.has_objects
        has_ground |= bool(result.hierarchy and result.hierarchy.ground)
        if image.valid.any():
            notes.append(result.notes)
            facts = {key: value for key, value in result.facts.items() if key == "cues"}
    hierarchy, pairs = join_sections(leaves, slices, stack.spacing[0])
    if has_ground:
        objects = hierarchy.leaf_labels(k=preset.k, threshold=preset.threshold)
        hierarchy = set_on_ground(
            hierarchy, pairs, stack.valid, objects, np.ones(objects.max() + 1)
        )
    first, *others = notes or [stack.strip.notes]
    return Segmentation(
        hierarchy,
        facts=facts | {"leaves": hierarchy.leaf_count},
        notes=tuple(note for note in first if all(note in each for each in others)),
        has_objects=has_objects,
    )
