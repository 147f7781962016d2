"""Maps as Nav2's map_server reads them: a YAML file and an image."""

import io
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image
from pydantic import Field

from priorplan_core.arrays import Bools
from priorplan_core.errors import InputError
from priorplan_core.files import FilePath, read_bytes, read_yaml
from usv_dwa.formats.places import Foreign
from usv_dwa.sim.world import Raster

MAX_PIXELS = 64_000_000


class _Map(Foreign):
    image: str
    resolution: float = Field(gt=0, le=1e4)
    origin: tuple[float, float, float]
    occupied_thresh: float = Field(ge=0, le=1)
    free_thresh: float = Field(ge=0, le=1)
    negate: bool = False
    mode: Literal["trinary", "scale", "raw"] = "trinary"


def read_map(path: FilePath) -> Raster:
    """Return a map's grid. Unknown cells are never free."""
    about = _Map.parse(read_yaml(path), path)
    if about.free_thresh > about.occupied_thresh:
        problem = f"{about.free_thresh} must not be above occupied_thresh, {about.occupied_thresh}"
        raise InputError(problem, path, "free_thresh")
    image_path = Path(path).parent / about.image
    content = read_bytes(image_path)
    try:
        with Image.open(io.BytesIO(content)) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            blocked = _blocked(image, about)
    except Image.DecompressionBombError:
        raise InputError(f"has more than the limit of {MAX_PIXELS:,} pixels", image_path) from None
    except (OSError, ValueError, SyntaxError):
        raise InputError("not a whole PGM, PNG or BMP image", image_path) from None
    return Raster(blocked[::-1], about.resolution, about.origin)


def _blocked(image: Image.Image, about: _Map) -> Bools:
    if image.mode.startswith("I"):
        levels, white, hidden = np.asarray(image), 2**16 - 1, np.zeros((1, 1), bool)
    else:
        pixels = np.asarray(image.convert("RGBA"))
        levels, white, hidden = pixels[..., :3].sum(axis=2, dtype=np.uint16), 3 * 255, pixels[..., 3] < 255
    shade = np.arange(white + 1) / white
    occupancy = shade * 255 / 100 if about.mode == "raw" else shade if about.negate else 1 - shade
    # Between the thresholds a trinary map is unknown; the other modes give a cost there, which is passable.
    by_level = (
        occupancy >= about.free_thresh if about.mode == "trinary" else occupancy > about.occupied_thresh
    )
    blocked: Bools = by_level[levels.clip(0, white)] | hidden
    return blocked
