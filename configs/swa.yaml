format: 1
method: swa
extends: swa-classic
description: The pyramid with fitted cues
