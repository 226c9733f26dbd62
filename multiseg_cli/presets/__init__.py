"""Loading and checking presets."""
