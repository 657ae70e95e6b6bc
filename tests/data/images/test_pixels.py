"""Every way of storing a picture gives the pixels that a viewer shows."""

from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

from dasuite.data.images import pixels
from dasuite.data.images.pixels import check_image, read_pixels
from dasuite.errors import InputError
from pictures import noise, save_image

RGB = noise(shape=(16, 16, 3))
GREY = RGB[..., 0]
DEEP = GREY * np.uint16(256) + 128


def shown(path):
    return read_pixels(path, 16, 16, "bicubic")


@pytest.mark.parametrize(
    ("name", "stored"),
    [
        ("grey.png", GREY),
        ("deep.png", DEEP),
        ("deep.tif", DEEP),
        ("big-endian.tif", DEEP.astype(">u2")),
        ("deep.pgm", DEEP),
        ("palette.gif", GREY),
    ],
)
def test_grey_at_any_depth(name, stored):
    assert np.array_equal(shown(save_image(name, stored)), np.dstack([GREY] * 3))


def test_cmyk():
    assert np.array_equal(shown(save_image("a.tif", Image.fromarray(RGB).convert("CMYK"))), RGB)
    orange = Image.new("RGB", (16, 16), (250, 120, 10)).convert("CMYK")
    np.testing.assert_allclose(shown(save_image("a.jpg", orange))[8, 8], (250, 120, 10), atol=3)


def test_what_is_transparent_is_white():
    opaque = GREY > 127
    expected = np.where(opaque[..., None], RGB, 255)
    assert np.array_equal(
        shown(save_image("a.png", np.dstack([RGB, opaque * np.uint8(255)]))), expected
    )
    keyed = shown(save_image("b.png", Image.fromarray(GREY * opaque).convert("P"), transparency=0))
    assert np.array_equal(keyed[..., 1], expected[..., 0])


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_a_photograph_is_turned_upright(name):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    assert np.array_equal(shown(save_image(name, np.rot90(RGB), exif=exif)), RGB)


def test_the_centre_of_the_resized_square_is_kept():
    path = save_image("a.png", noise(shape=(30, 50, 3)))
    expected = Image.open(path).resize((16, 16), Image.BILINEAR).crop((1, 1, 15, 15))
    assert np.array_equal(read_pixels(path, 16, 14, "bilinear"), expected)


def test_a_large_jpeg_decoded_in_part_looks_the_same():
    path = save_image("a.jpg", Image.fromarray(RGB).resize((800, 600)))
    assert np.abs(shown(path).astype(int) - Image.open(path).resize((16, 16))).max() <= 3


@pytest.mark.parametrize("name", ["cut.jpg", "cut.png"])
@pytest.mark.parametrize("kept", [0, 0.7])
def test_a_file_cut_short_is_refused_by_name(name, kept):
    content = save_image(name, noise(shape=(64, 64, 3))).read_bytes()
    Path(name).write_bytes(content[: int(kept * len(content))])
    with pytest.raises(InputError, match=name):
        check_image(Path(name))


def test_too_many_pixels_or_an_unknown_range_are_refused(monkeypatch):
    with pytest.raises(InputError, match=r"float\.tif.*8 or 16 bits"):
        check_image(save_image("float.tif", GREY / np.float32(255)))
    monkeypatch.setattr(pixels, "MAX_PIXELS", 255)
    with pytest.raises(InputError, match=r"large\.png has more than 255 pixels"):
        check_image(save_image("large.png", RGB))
