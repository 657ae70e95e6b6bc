"""An image file as the 8-bit RGB pixels that a viewer shows."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from io import BytesIO
from pathlib import Path
from threading import Lock

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from PIL.JpegImagePlugin import JpegImageFile
from PIL.TiffImagePlugin import BITSPERSAMPLE, PHOTOMETRIC_INTERPRETATION, TiffImageFile

from dasuite.arrays import AnyArray
from dasuite.data.images.backbone import Backbone, PlainPixels
from dasuite.errors import InputError, describe

MAX_PIXELS = 120_000_000  # above a 108-megapixel photograph
MANY_PIXELS = 16_000_000
JPEG_SIGNATURE = b"\xff\xd8\xff"
OTHER_FORMATS = ("PNG", "BMP", "GIF", "TIFF", "WEBP", "PPM", "JPEG2000", "AVIF")
# A JPEG is decoded at a fraction of its size if that still leaves this many times what is needed.
OVERSAMPLING = 3

_one_at_a_time = Lock()  # Without it, every core could hold a gigabyte for a large image.


def read_pixels(path: Path, content: bytes, backbone: Backbone) -> AnyArray:
    """The file's `content` at the size that the backbone takes: height x width x channels bytes."""
    if isinstance(backbone, PlainPixels):
        size = backbone.width, backbone.height
        with _decoded(path, content, OVERSAMPLING * max(size)) as image:
            resized = image.resize(size, Image.Resampling.BICUBIC)
        return np.atleast_3d(np.asarray(resized.convert("L" if backbone.channels == 1 else "RGB")))
    side, crop = backbone.resize, backbone.crop
    with _decoded(path, content, OVERSAMPLING * side) as image:
        square = image.resize((side, side), Image.Resampling[backbone.interpolation.upper()])
    margin = (side - crop) // 2
    return np.asarray(square)[margin : margin + crop, margin : margin + crop]


class _Jpeg(JpegImageFile):
    def _read_dpi_from_exif(self) -> None:
        """The resolution is not needed, and Pillow rejects the file if its tag is mistyped."""


def _open(content: bytes) -> Image.Image:
    if content.startswith(JPEG_SIGNATURE):
        return _Jpeg(BytesIO(content))
    return Image.open(BytesIO(content), formats=OTHER_FORMATS)


@contextmanager
def _decoded(path: Path, content: bytes, smallest_side: int) -> Iterator[Image.Image]:
    try:
        with _open(content) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            image.draft(None, (smallest_side, smallest_side))
            with _one_at_a_time if image.width * image.height > MANY_PIXELS else nullcontext():
                image.load()
                # Once the tags are read, their bytes must go, or Pillow would write them again and
                # fail on one that is mistyped.
                image.getexif()
                image.info.pop("exif", None)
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
    except Exception as error:  # Each decoder has its own exceptions.
        raise InputError(
            f"{path} cannot be read ({describe(error)}); replace or remove it"
        ) from None


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16") or (image.mode, image.format) == ("I", "PPM"):
        image = Image.fromarray(_eight_bit_grey(image))
    elif image.mode in ("I", "F"):
        raise ValueError("32-bit values have no fixed black and white, so use 8 or 16 bits")
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _eight_bit_grey(image: Image.Image) -> AnyArray:
    """Pillow holds 12 or 16 bits as they are stored, and would clip values above 255 to white."""
    bits, zero_is_white = 16, False
    if isinstance(image, TiffImageFile):
        bits = image.tag_v2[BITSPERSAMPLE][0]
        zero_is_white = image.tag_v2.get(PHOTOMETRIC_INTERPRETATION) == 0
    grey: AnyArray = np.rint(np.asarray(image) / np.float32((2**bits - 1) / 255)).astype(np.uint8)
    return 255 - grey if zero_is_white else grey
