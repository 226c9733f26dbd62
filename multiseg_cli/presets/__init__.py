"""Presets: YAML files that name a method and hold its parameters."""

from multiseg_cli.presets.documents import parse_setting, preset_names
from multiseg_cli.presets.preset import Preset, load_preset

__all__ = ["Preset", "load_preset", "parse_setting", "preset_names"]
