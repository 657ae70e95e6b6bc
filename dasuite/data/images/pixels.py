"""An image file as the 8-bit RGB pixels that a viewer shows."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np

from dasuite.arrays import AnyArray
from dasuite.errors import InputError, describe

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PIXELS = 120_000_000  # above a 108-megapixel photograph
MANY_PIXELS = 16_000_000
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "PPM", "JPEG2000", "AVIF")
# A JPEG is decoded at a fraction of its size if that still leaves this many times what is needed.
OVERSAMPLING = 3

_one_at_a_time = Lock()  # or each core could hold a gigabyte of one large image


def check_image(path: Path) -> None:
    """Refuse the file unless it decodes to its end."""
    with _decoded(path, smallest_side=1):
        pass


def read_pixels(path: Path, resize: int, crop: int, interpolation: str) -> AnyArray:
    """The centre of the image once it is resized to a square: crop x crop x 3 bytes."""
    from PIL.Image import Resampling

    with _decoded(path, smallest_side=OVERSAMPLING * resize) as image:
        square = image.resize((resize, resize), Resampling[interpolation.upper()])
    margin = (resize - crop) // 2
    return np.asarray(square)[margin : margin + crop, margin : margin + crop]


@contextmanager
def _decoded(path: Path, smallest_side: int) -> Iterator["Image"]:
    from PIL import Image, ImageOps, UnidentifiedImageError

    try:
        with Image.open(path, formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            image.draft(None, (smallest_side, smallest_side))
            with _one_at_a_time if image.width * image.height > MANY_PIXELS else nullcontext():
                image.load()
                ImageOps.exif_transpose(image, in_place=True)
                yield _as_rgb(image)
    except Image.DecompressionBombError:
        raise InputError(
            f"{path} has more than {MAX_PIXELS:,} pixels; scale it down or remove it"
        ) from None
    except UnidentifiedImageError:
        raise InputError(
            f"{path} is not an image that can be read; save it as JPEG or PNG, or remove it"
        ) from None
    except Exception as error:  # each decoder fails in its own way
        raise InputError(
            f"{path} cannot be read ({describe(error)}); replace or remove it"
        ) from None


def _as_rgb(image: "Image") -> "Image":
    from PIL import Image

    if image.mode.startswith("I;16") or (image.mode, image.format) == ("I", "PPM"):
        # Pillow's own conversion would clip everything above 255 to white.
        image = Image.fromarray(np.rint(np.asarray(image) / np.float32(257)).astype(np.uint8))
    elif image.mode in ("I", "F"):
        raise ValueError("32-bit values have no fixed black and white, so use 8 or 16 bits")
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")
