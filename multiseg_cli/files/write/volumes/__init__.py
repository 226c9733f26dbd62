"""The output kinds that a volume has. A writer is imported only when it is used."""

import dataclasses

from multiseg_cli.files.write.kinds import KINDS

VOLUME_KINDS = {
    name: dataclasses.replace(KINDS[name], writer=writer or KINDS[name].writer)
    for name, writer in {
        "labels": None,
        "overlay": "volumes.sheet:write_sheet",
        "overlay-png": "volumes.sheet:write_sheet_png",
        "pyramid": None,
        "regions": "volumes.table:write_volume_regions",
        "summary": None,
    }.items()
}
