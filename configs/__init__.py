"""The shipped presets and their fitted weights."""
