"""One file of an OME-TIFF set, as an image of its own. The set's other files are other inputs."""

import itertools
import math
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np


def describe_own_planes(xml: str, path: Path, page_count: int) -> str | None:
    """OME-XML for the planes that lie in this file, or None if they make no regular array."""
    root = ElementTree.fromstring(xml)
    uuid = root.get("UUID")
    if (pointer := root.find("{*}BinaryOnly")) is not None:
        holder = path.with_name(Path(pointer.get("MetadataFile") or path.name).name)
        if not holder.is_file():
            return None
        root = ElementTree.fromstring(_read_description(holder))
    elif root.find(".//{*}TiffData/{*}UUID") is None:
        return xml
    files = {link.text: link.get("FileName") for link in root.iterfind(".//{*}TiffData/{*}UUID")}
    if uuid not in files:
        uuid = next((key for key, name in files.items() if name == path.name), uuid)
    if uuid is None and len(files) == 1:
        [uuid] = files  # A lone file that has been renamed.

    for image in root.findall("{*}Image"):
        pixels = image.find("{*}Pixels")
        planes = {} if pixels is None else _own_planes(pixels, uuid, page_count)
        if pixels is None or not planes:
            root.remove(image)
        elif not _keep_only(pixels, planes):
            return None
    return None if root.find("{*}Image") is None else ElementTree.tostring(root, "unicode")


def _read_description(path: Path) -> str | bytes:
    """A set's metadata is in a companion file, or in one of its TIFFs."""
    if path.suffix.lower() in (".ome", ".xml"):
        return path.read_bytes()
    import tifffile

    with tifffile.TiffFile(path) as file:
        return file.ome_metadata or ""


def _axes(pixels: Element) -> str:
    """Z, C and T, the slowest first."""
    return pixels.attrib["DimensionOrder"][:1:-1]


def _samples(pixels: Element, axis: str) -> int:
    """The size of C counts samples, of which a plane can hold several."""
    channel = pixels.find("{*}Channel") if axis == "C" else None
    return 1 if channel is None else int(channel.get("SamplesPerPixel", 1))


def _own_planes(pixels: Element, uuid: str | None, page_count: int) -> dict[tuple[int, ...], int]:
    """The page of each plane in this file, by its position along the axes."""
    axes = _axes(pixels)
    shape = [int(pixels.attrib[f"Size{axis}"]) // _samples(pixels, axis) for axis in axes]
    planes = {}
    for data in pixels.iterfind("{*}TiffData"):
        if data.findtext("{*}UUID", uuid) != uuid:
            continue
        page = int(data.get("IFD", 0))
        count = int(data.get("PlaneCount", 1 if "IFD" in data.attrib else page_count))
        first = int(np.ravel_multi_index([int(data.get(f"First{a}", 0)) for a in axes], shape))
        for step in range(min(count, page_count - page, math.prod(shape) - first)):
            planes[tuple(map(int, np.unravel_index(first + step, shape)))] = page + step
    return planes


def _keep_only(pixels: Element, planes: dict[tuple[int, ...], int]) -> bool:
    """Shrink the axes to these planes, if they fill a grid."""
    axes, used = _axes(pixels), [sorted(set(along)) for along in zip(*planes, strict=True)]
    if math.prod(map(len, used)) != len(planes):
        return False
    listed = pixels.findall("{*}TiffData")
    pixels[:] = pixels.findall("{*}Channel")[: len(used[axes.index("C")])]
    for axis, along in zip(axes, used, strict=True):
        pixels.set(f"Size{axis}", str(len(along) * _samples(pixels, axis)))
    places = itertools.product(*(range(len(along)) for along in used))
    for place, position in zip(places, itertools.product(*used), strict=True):
        firsts = {f"First{axis}": str(at) for axis, at in zip(axes, place, strict=True)}
        pixels.append(Element(listed[0].tag, firsts, IFD=str(planes[position]), PlaneCount="1"))
    return True
