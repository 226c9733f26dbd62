from pathlib import Path

import pytest
from batch.harness import multiseg, run, save

from multiseg_cli.errors import UsageError
from multiseg_cli.presets import load_preset, parse_setting, preset_names


def child(text, name="mine.yaml", parent="trial.yaml"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(f"extends: {parent}\n{text}\n")
    return name


def test_a_child_changes_single_keys_and_settings_win_over_it():
    preset = load_preset(child("bands: 8\ncue: {low: 0.25, high: 0.5}"), {"cue.high": 0.75})
    assert (preset.name, preset.method, preset.parameters.bands) == ("mine", "trial", 8)
    assert preset.plain_parameters()["cue"] == {"strength": [1, 2.5], "low": 0.25, "high": 0.75}


def test_the_last_cut_given_replaces_the_other_sort():
    preset = load_preset(child("threshold: 0.3"))
    assert (preset.k, preset.threshold) == (None, 0.3)
    preset = load_preset("mine.yaml", {"k": 7})
    assert (preset.k, preset.threshold) == (7, None)


@pytest.mark.parametrize(
    ("text", "value"),
    [("1e-3", 0.001), ("1E2", 100), ("010", 10), (".5", 0.5), ("+2.", 2), ("[1e-3]", (0.001,))],
)
def test_numbers_mean_what_they_say(text, value):
    assert load_preset(child(f"cue:\n  strength: {text}")).parameters.cue.strength == value
    overrides = dict([parse_setting(f"cue.strength={text}")])
    assert load_preset("trial.yaml", overrides).parameters.cue.strength == value


def test_a_section_can_be_switched_off_or_to_another_schema():
    Path("w.npz").write_bytes(b"1")
    assert load_preset(child("cue: null")).parameters.cue is None
    assert load_preset(child("cue: {weights: w.npz}")).parameters.cue.weights.name == "w.npz"
    with pytest.raises(UsageError, match=r"--set: missing key 'cue\.strength'"):
        load_preset(child("cue: null"), {"cue.low": 0.1})


def test_a_file_is_found_beside_its_preset_and_counts_by_its_contents():
    for folder in "ab":
        child("cue: {weights: w.npz}", f"{folder}/fitted.yaml", "../trial.yaml")
        Path(folder, "w.npz").write_bytes(b"1")
    preset = load_preset(child("", parent="a/fitted.yaml"))
    assert list(preset.weights) == [str(Path("a/w.npz").absolute())]
    assert preset.identity() == load_preset("b/fitted.yaml").identity()
    Path("b/w.npz").write_bytes(b"2")
    assert preset.identity() != load_preset("b/fitted.yaml").identity()


LAUGHS = "a0: &a0 [1, 1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60))
MISTAKES = [
    ("bnads: 3", "unknown key 'bnads'; did you mean 'bands'?"),
    ("cue: {strenth: 3}", "unknown key 'cue.strenth'; did you mean 'cue.strength'?"),
    ("low: 0.1", "did you mean 'cue.low'?"),
    ("treshold: 0.1", "did you mean 'threshold'?"),
    ("bands: many", "bands: expected a whole number, not 'many'"),
    ("bands: true", "bands: expected a whole number"),
    ("bands: 2.5", "bands: expected a whole number"),
    ("bands: 1e9", "bands: must be from 2 to 256"),
    ("bands: 1:30", "bands: expected a whole number"),
    ("crash_at_width: " + "9" * 400, "crash_at_width: must be from"),
    ("cue: {low: .nan}", "cue.low: expected a number"),
    ("cue: {low: !!float nan}", "cue.low: must be from 0 to 1"),
    ("cue: {weights: ~nobody-at-all/w}", "cue.weights: cannot read"),
    ("cue: {low: 0.95}", "cue: low is above high"),
    ("cue: {strength: [1, -1]}", "cue.strength[1]: must be from 0 to 1000"),
    ("cue: {strength: []}", "cue.strength: must hold from 1 to 4 values"),
    ("cue: {weights: gone.npz}", "cue.weights: cannot read"),
    ("cue: 3", "cue: expected a section"),
    ("output: trees", "output: expected 'tree' or 'classes'"),
    ("k: 0", "k: must be from 1"),
    ("k: 3\nthreshold: 0.5", "either k or threshold"),
    ("output: classes\nthreshold: 0.5", "a K-way cut has no heights"),
    ("method: swa", "method: must be 'trial'"),
    ("format: 2", "reads format 1 only"),
    ("format: '1'", "format: a number in quotes is text"),
    ("bands:\xa03\nk: 2", "for each no-break space"),
    ("cue:\n\tlow: 0", "for each tab"),
    ("bands: 3\nbands: 4", "line 3: 'bands' is given twice"),
    ("cue:\n\tlow: 0", "line 3: not valid YAML"),
    ("bands: !!python/object/apply:os.getpid []", "not valid YAML"),
    ("bands: !!bool perhaps", "perhaps"),
    ("bands: \0", "not a text file"),
    ("bands: &a [*a]", "more than 5,000 values"),
    (LAUGHS, "more than 5,000 values"),
    ("bands: " + "[" * 2000, "nested too deeply"),
    ("#" * 100_000, "at most 64 KiB"),
]


@pytest.mark.parametrize(("text", "message"), MISTAKES, ids=range(len(MISTAKES)))
def test_a_mistake_gets_one_line_before_any_work(text, message):
    result = multiseg("run", "--preset", child(text), save("a.png"), status=2)
    (line,) = result.stderr.splitlines()
    assert "mine.yaml" in line
    assert message in line
    assert not Path("multiseg-out").exists()


def test_an_error_names_the_file_that_holds_it():
    child("bands: 0", "parent.yaml")
    with pytest.raises(UsageError, match=r"parent\.yaml: bands"):
        load_preset(child("k: 3", parent="parent.yaml"))


def test_bad_names_and_circles_are_refused():
    with pytest.raises(UsageError, match="circle"):
        load_preset(child("", parent="mine.yaml"))
    with pytest.raises(UsageError, match="did you mean 'average-cuts-paper'"):
        load_preset("average-cuts-papr")
    assert "KEY=VALUE" in run("--set", "bands", save("a.png"), status=2).stderr
    assert "did you mean 'bands'" in run("--set", "band=3", "a.png", status=2).stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_preset_saved_on_windows_reads_and_prints_the_same(encoding):
    Path("saved.yaml").write_text(Path("trial.yaml").read_text(), encoding, newline="\r\n")
    assert multiseg("presets", "saved.yaml").stdout == multiseg("presets", "trial.yaml").stdout


def test_a_printed_preset_holds_its_ancestors_values_and_comments():
    printed = multiseg("presets", child("bands: 8\ncue: {high: 0.5}")).stdout
    assert "bands: 8  # B, the number of bands\n" in printed
    assert "\n# What tells regions apart.\ncue:  # or null\n" in printed
    assert "  strength: [1.0, 2.5]  # α̃, by level\n  # The ends of the range.\n  low:" in printed
    expected = load_preset("mine.yaml").identity()
    Path("trial.yaml").unlink()
    Path("copy.yaml").write_text(printed)
    assert load_preset("copy.yaml").identity() == expected


@pytest.mark.parametrize("name", preset_names())
def test_a_shipped_preset_is_listed_and_can_be_saved_anywhere(name):
    shipped = load_preset(name)
    assert name in [line.split()[0] for line in multiseg("presets").stdout.splitlines()]
    Path(f"{name}.yaml").write_text(multiseg("presets", name).stdout)
    saved = load_preset(f"{name}.yaml")
    assert saved.identity() == shipped.identity()
    assert (saved.k, saved.threshold) == (shipped.k, shipped.threshold)
