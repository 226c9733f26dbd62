"""Where the backbones of `swa-max` are. Nothing heavy is imported until they are found."""

import os
from pathlib import Path

from multiseg_cli.errors import UsageError
from multiseg_cli.extras import require_extra

NAMES = ("facebook/sam2.1-hiera-tiny", "facebook/dinov2-small")
FILES = ("config.json", "model.safetensors")
FOLDER_VARIABLE = "MULTISEG_BACKBONES"


def find_backbones() -> list[Path]:
    """A folder for each of NAMES. The hub is asked only for what its cache lacks."""
    require_extra("max", "swa-max")
    if not (given := os.environ.get(FOLDER_VARIABLE)):
        return [_from_hub(name) for name in NAMES]
    folders = [Path(given, name.partition("/")[2]).expanduser() for name in NAMES]
    for name, folder in zip(NAMES, folders, strict=True):
        if not all((folder / file).is_file() for file in FILES):
            raise UsageError(
                f"{FOLDER_VARIABLE}: {folder} must hold {' and '.join(FILES)} of {name}"
            )
    return folders


def unusable(folder: Path, cause: str) -> UsageError:
    first_line = cause.strip().partition("\n")[0]
    return UsageError(f"{folder}: cannot use this backbone ({first_line}); download it again")


def _from_hub(name: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    for file in FILES:
        if not isinstance(path := try_to_load_from_cache(name, file), str):
            try:
                path = hf_hub_download(name, file)
            except Exception as error:  # Offline, refused, a full disk: the advice is the same.
                raise UsageError(
                    f"swa-max cannot download {name} ({type(error).__name__}); go online, or set "
                    f"{FOLDER_VARIABLE} to a folder that holds "
                    + " and ".join(each.partition("/")[2] for each in NAMES)
                ) from error
    return Path(path).parent
