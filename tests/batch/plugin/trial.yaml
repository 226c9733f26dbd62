# An engine for tests.
format: 1
method: trial
description: "Trial: grey bands"
k: 4
bands: 16  # B, the number of bands
output: tree
takes_edges: true

# What tells regions apart.
cue:  # or null
  strength: [1, 2.5]  # α̃, by level
  # The ends of the range.
  low: 1e-5
  high: 0.9
crash_at_width: 0
megabytes_per_column: 0
