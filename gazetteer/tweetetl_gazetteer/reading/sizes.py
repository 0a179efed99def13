"""The limit on a file of polygons, all of which are held in memory."""

import gzip
import io
import re
import zipfile
from pathlib import Path

import msgspec

from ..errors import GazetteerError

MAX_BYTES = 8 << 30
# Outlines pack to about a fifth. Only what is over both of these is refused.
MAX_UNPACKED_BYTES, MAX_RATIO = 256 << 20, 100
_VERTEX_BYTES = 16
_ARCS_USED = re.compile(rb'"arcs"\s*:([-\d\s,\[\]]*)')


class _Topology(msgspec.Struct):
    objects: msgspec.Raw
    arcs: list[msgspec.Raw] = []


def check_stored(path: Path) -> None:
    """Check a file, a folder, a zip or a shapefile's parts, by their sizes alone."""
    files = list(path.rglob("*")) if path.is_dir() else [path]
    if path.suffix.lower() == ".shp":
        files.append(path.with_suffix(".dbf" if path.suffix.islower() else ".DBF"))
    size = stored = sum(file.stat().st_size for file in files if file.is_file())
    if path.suffix.lower() == ".zip" and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(entry.file_size for entry in archive.infolist())
    _check(path, size, stored)


def read(path: Path) -> bytes:
    """The contents of a file, which may be gzipped."""
    packed = path.read_bytes()
    if not packed.startswith(b"\x1f\x8b"):
        return packed
    content = io.BytesIO()
    with gzip.open(io.BytesIO(packed)) as file:
        while content.write(file.read(1 << 24)):
            _check(path, content.tell(), len(packed))
    return content.getvalue()


def check_arcs(path: Path, topojson: bytes) -> None:
    """Check the size of a topology's outlines, each of which may use an arc any number of times."""
    topology = msgspec.json.decode(topojson, type=_Topology)
    vertices = [bytes(arc).count(b"[") - 1 for arc in topology.arcs]
    used = map(int, re.findall(rb"-?\d+", b" ".join(_ARCS_USED.findall(topology.objects))))
    total = sum(vertices[at] for arc in used if (at := max(arc, ~arc)) < len(vertices))
    _check(path, _VERTEX_BYTES * total, len(topojson))


def _check(path: Path, size: int, stored: int) -> None:
    if size > MAX_BYTES:
        raise GazetteerError(
            f"{path} is over the limit of {MAX_BYTES >> 30} GB for polygons: simplify them, or "
            "keep only those that you need"
        )
    if size > max(MAX_UNPACKED_BYTES, MAX_RATIO * stored):
        raise GazetteerError(
            f"{path} unpacks to over the limit of {MAX_UNPACKED_BYTES >> 20} MB and {MAX_RATIO} "
            "times its size: is it a file of polygons?"
        )
