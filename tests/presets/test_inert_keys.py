"""A changed key gets a note exactly if it changes nothing, for every key of both engines."""

import dataclasses
import functools
from pathlib import Path

import imageio.v3 as imageio
import numpy as np
import pytest
from batch.harness import multiseg, save
from scenes import patchwork

from multiseg_cli import segment
from multiseg_cli.errors import UsageError
from multiseg_cli.presets import load_preset

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # The notes, said again.

COLOUR = imageio.imread(Path(__file__).parents[2] / "sample_images/coffee.jpg")[::4, ::4][:72, :104]
EDGES = np.hypot(*np.gradient(COLOUR[..., 1] / 255))
PATCHES = patchwork(0, (130, 170), cells=9)[0]  # Straight sides, for section 4.2 to continue,
PATCHES[:, 75:87] = 255  # some of them behind a post.
PICTURES = {
    "colour": {"array": COLOUR},
    "patches": {"array": PATCHES},
    "grey": {"array": COLOUR[..., 1]},
    "bands": {"array": np.dstack([COLOUR, COLOUR[::-1, :, :2]])},
    "edges": {"array": COLOUR, "edges": EDGES},
}
# Values to try where a half and a double would not do.
OTHER_VALUES = {
    "channels": ["grey", "all"],
    "criterion": ["normalized"],
    "weights": [str(load_preset("swa-best").parameters.fitted.weights)],
    "scale": [{"pixels": 100_000, "object_size": 24}],
    "orientation": [{"weight": 10, "from_level": 2}],
    "amodal": [{"reach": 5, "occluder_gamma": 100}],
    "from_level": [1, 3, 40],
    "least": [2, 10**5],
    "area": [2, 10**5],
    "least_peak": [1e-3, 1],
    "least_eigenvalue": [1e-6, 1],
    "least_area": [1, 10**6],
    "working_pixels": [3000, 10**7],
    "refined_up_to": [0],
    "max_energy": [0, 50],
    "max_distance": [0, 50],
    "share": [0.01],
    "calm": [0.01],
}


def tried_values(name, value):
    if name in OTHER_VALUES:
        return [other for other in OTHER_VALUES[name] if other != value]
    if value is None or isinstance(value, bool):
        return [] if value is None else [not value]
    if isinstance(value, list):
        return [[2 * item for item in value]]
    whole = isinstance(value, int)
    return [value // 2 if whole else value / 2, value * 2, value * 10] if value else [2, 50]


def flatten(section, prefix=""):
    for name, value in section.items():
        if isinstance(value, dict):
            yield from flatten(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", name, value


def regions(result):
    if result.hierarchy is None:
        return result.cut(5).tobytes(), result.facts["cuts"]
    return [np.asarray(part).tobytes() for part in dataclasses.astuple(result.hierarchy)]


@pytest.mark.parametrize(
    ("preset", "picture", "settings"),
    [
        *(("swa", picture, "") for picture in ("colour", "grey", "bands", "edges")),
        ("swa-classic", "grey", "variance: {beta: 0}\nlinkage: {size_exponent: 0}"),
        ("swa-paper", "patches", ""),
        *(("average-cuts", picture, "") for picture in ("colour", "grey", "bands")),
        ("average-cuts", "colour", "hierarchy: {eigenvectors: 0}\ncolour: false"),
        ("average-cuts-paper", "colour", "scales: [1]\nelongations: [1]\nleaves: {nodes: 400}"),
    ],
)
def test_a_note_is_given_exactly_where_nothing_changes(preset, picture, settings):
    Path("base.yaml").write_text(f"extends: {preset}\n{settings}")
    run = functools.partial(segment, preset="base.yaml", **PICTURES[picture])
    before, faults, named = run(), [], 0
    for key, name, value in flatten(load_preset("base.yaml").plain_parameters()):
        silent_repeats, reaches = [], False
        for other in tried_values(name, value):
            try:
                result = run(overrides={key: other})
            except UsageError:  # Out of bounds.
                continue
            same = regions(result) == regions(before)
            if key == "saliency.segments":
                same = len(result.salient()) == len(before.salient())
            noted = any(
                key in note.split(" has no")[0].replace(",", "").split() for note in result.notes
            )
            named, reaches = named + noted, reaches or not same
            faults += [f"{key}={other} is called inert"] if noted and not same else []
            silent_repeats += [other] if same and not noted else []
        if silent_repeats and not reaches:
            faults.append(f"{key}={silent_repeats} changes nothing, unsaid")
    assert not faults
    assert named


def test_a_working_scale_is_named_only_if_the_picture_keeps_its_size():
    picture = COLOUR.repeat(3, 0).repeat(3, 1)
    for preset, key in ("swa", "fitted.scale"), ("average-cuts", "hierarchy.scale"):
        (note,) = segment(picture, preset, overrides={f"{key}.pixels": 70_000}).notes
        assert "no effect on this picture, whose coarsest scale is 312×216" in note and key in note
        shrunk = segment(picture, preset, overrides={key: {"pixels": 10_000, "object_size": 1}})
        assert shrunk.facts["octaves"][-1][0] < 216 / 2
        assert not any(f"{key}.pixels" in note.split(" has no")[0] for note in shrunk.notes)


@pytest.mark.parametrize(
    ("picture", "setting", "advice"),
    [
        ("colour", {"alpha": 9}, "use fitted.alpha"),
        ("colour", {"scale.pixels": 2000}, "use fitted.scale.pixels"),
        ("colour", {"linkage.half_cost": 9}, "use fitted.half_probability"),
        ("colour", {"chroma": 9}, "with fitted=null"),
        ("colour", {"given_edges.linkage.rim": 9}, "with --edges"),
        ("bands", {"alpha": 9}, "use fitted.alpha"),
        ("edges", {"linkage.rim": 9}, "use given_edges.linkage.rim"),
    ],
)
def test_the_note_names_the_key_that_does_the_job(picture, setting, advice):
    (note,) = segment(overrides=setting, **PICTURES[picture]).notes
    assert advice in note


def test_only_changed_values_are_named_in_any_sort_of_file():
    assert segment(COLOUR, overrides={"alpha": 1.5}).notes == ()
    Path("parent.yaml").write_text("extends: swa\nalpha: 9\nchroma: 1.8")
    Path("child.yaml").write_text("extends: parent.yaml\nblock: 1")
    full = multiseg("presets", "swa-classic").stdout
    assert "extends" not in full
    Path("full.yaml").write_text(full)
    Path("edited.yaml").write_text(full.replace("gain: 2.0", "gain: 3"))
    notes = {path.stem: segment(COLOUR, path).notes for path in Path().glob("[pcfe]*.yaml")}
    assert {name: [note.split()[1] for note in notes[name]] for name in notes} == {
        "parent": ["alpha"],
        "child": ["block", "alpha"],
        "full": [],
        "edited": ["sharpening.gain"],
    }


def test_the_command_says_it_once():
    result = multiseg("run", "--set", "alpha=9", save("a.png"))
    assert result.stderr.count("changing alpha has no effect") == 1


def test_the_notes_on_reading_a_picture_are_passed_on_once():
    (note,) = segment(COLOUR, value_range=(0, 1)).notes
    imageio.imwrite("a.png", COLOUR)
    assert multiseg("run", "--range", "0,1", "a.png").stderr.count(note) == 1


def test_an_engine_that_makes_no_claims_gets_no_notes():
    assert segment(COLOUR[:8, :8], "trial.yaml", overrides={"cue.low": 0.2}).notes == ()
