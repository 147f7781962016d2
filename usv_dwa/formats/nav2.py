"""Maps as Nav2's map_server reads them: a YAML file and an image."""

from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from PIL import Image
from pydantic import BeforeValidator, Field

from priorplan_core.arrays import Bools
from priorplan_core.errors import InputError
from priorplan_core.files import FilePath, read_yaml
from priorplan_core.grids import read_image
from usv_dwa.formats.places import Foreign
from usv_dwa.raster import Raster
from usv_dwa.route import MAX_COORDINATE

MAX_PIXELS = 64_000_000
FORMATS = ("PPM", "PNG", "BMP", "JPEG", "GIF", "TIFF")

_Coordinate = Annotated[float, Field(gt=-MAX_COORDINATE, lt=MAX_COORDINATE)]
_ANY_CASE = BeforeValidator(lambda word: word.lower() if isinstance(word, str) else word)


class _Map(Foreign):
    image: str
    resolution: float = Field(ge=1e-6, le=1e4)
    origin: tuple[_Coordinate, _Coordinate, _Coordinate]
    occupied_thresh: float = Field(ge=0, le=1)
    free_thresh: float = Field(ge=0, le=1)
    negate: bool = False
    mode: Annotated[Literal["trinary", "scale", "raw"], _ANY_CASE] = "trinary"


def read_map(path: FilePath) -> Raster:
    """Return a map's grid. Unknown cells are never free."""
    about = _Map.parse(read_yaml(path), path)
    if about.free_thresh > about.occupied_thresh:
        problem = f"{about.free_thresh} must not be above occupied_thresh, {about.occupied_thresh}"
        raise InputError(problem, path, "free_thresh")
    image = read_image(Path(path).parent / about.image, FORMATS, MAX_PIXELS)
    if image.mode not in ("1", "L", "LA", "P", "PA", "RGB", "RGBA") and not image.mode.startswith("I"):
        raise InputError(f"has {image.mode} pixels; save it as grey or RGB", path, "image")
    return Raster(_blocked(image, about)[::-1], about.resolution, about.origin)


def _blocked(image: Image.Image, about: _Map) -> Bools:
    blocked: Bools
    if image.mode.startswith("I"):
        levels = np.asarray(image).clip(0, 2**16 - 1)
        blocked = _by_level(2**16 - 1, about)[levels] | (levels == image.info.get("transparency", -1))
    elif image.mode == "L" and "transparency" not in image.info:  # as map_saver writes it
        blocked = np.asarray(image.point(_by_level(255, about).astype(int).tolist())).astype(bool)
    else:
        *colours, alpha = map(np.asarray, image.convert("RGBA").split())
        blocked = _by_level(3 * 255, about)[sum(colours, np.zeros(alpha.shape, np.uint16))] | (alpha < 255)
    return blocked


def _by_level(white: int, about: _Map) -> Bools:
    """Tell which of the levels from black to `white` are blocked."""
    shade = np.arange(white + 1) / white
    occupancy = shade * 255 / 100 if about.mode == "raw" else shade if about.negate else 1 - shade
    # Between the thresholds a trinary map is unknown; the other modes give a cost there, which is passable.
    return occupancy >= about.free_thresh if about.mode == "trinary" else occupancy > about.occupied_thresh
