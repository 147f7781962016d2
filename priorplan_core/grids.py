"""Users' images and NumPy files, within stated limits."""

import io
import warnings
from collections.abc import Sequence

import numpy as np
from PIL import Image

from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError
from priorplan_core.files import FilePath, read_bytes


def read_image(path: FilePath, formats: Sequence[str], max_pixels: int) -> Image.Image:
    """Return a decoded image in one of Pillow's `formats`. Its size is checked before it is decoded.

    `info["rounded"]` tells whether Pillow cut a PNG's 16 bits to 8, as it does for all but plain grey.
    """
    content = read_bytes(path)
    try:
        with warnings.catch_warnings(action="ignore"):  # Pillow has a size limit too, and warns of odd tags
            image = Image.open(io.BytesIO(content), formats=list(formats))
            if image.width * image.height > max_pixels:
                raise Image.DecompressionBombError
            image.load()
    except Image.DecompressionBombError:
        raise InputError(f"has more than the limit of {max_pixels:,} pixels", path) from None
    except Exception:  # each decoder has errors of its own
        names = ", ".join(formats).replace("PPM", "PGM")
        raise InputError(f"not a whole image; accepted: {names}", path) from None
    image.info["rounded"] = image.format == "PNG" and content[24] == 16 and not image.mode.startswith("I")
    return image


def read_array(path: FilePath, max_values: int) -> Floats:
    """Return the 2-D array of numbers in an .npy file, which is never unpickled."""
    content = io.BytesIO(read_bytes(path))
    try:
        values = np.lib.format.read_array(content, allow_pickle=False)
    except Exception:  # the header is parsed as Python, which can raise almost anything
        raise InputError("not a NumPy array file of numbers", path) from None
    if values.ndim != 2 or values.dtype.kind not in "fiu":
        raise InputError(
            f"holds {values.dtype} of shape {values.shape}; expected a 2-D array of numbers", path
        )
    if values.size > max_values:
        raise InputError(f"holds {values.size:,} numbers; the limit is {max_values:,}", path)
    return values.astype(np.float64)
