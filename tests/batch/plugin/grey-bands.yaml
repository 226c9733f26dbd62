format: 1
method: grey-bands
description: Patches of one grey band, merged by contrast
threshold: 0.1
bands: 16  # Grey levels that tell leaves apart
