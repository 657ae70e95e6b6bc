"""Every way of storing a picture gives the pixels that a viewer shows."""

import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from dasuite.data.images import pixels
from dasuite.data.images.backbone import Pretrained
from dasuite.errors import InputError
from pictures import noise, save_image

RGB = noise(shape=(16, 16, 3))
GREY = RGB[..., 0]
DEEP = GREY * np.uint16(256) + 128


def shown(path, crop=16, interpolation="bicubic"):
    backbone = Pretrained("", "", "", 16, crop, interpolation, (), ())
    return pixels.read_pixels(path, path.read_bytes(), backbone)


def directory(*entries):
    """A TIFF header and its tags, each a number, a type, a count and at most four bytes."""
    tags = b"".join(struct.pack("<HHI4s", *entry) for entry in sorted(entries))
    return b"II*\0" + struct.pack("<IH", 8, len(entries)) + tags + bytes(4)


def short(tag, value):
    return tag, 3, 1, struct.pack("<H", value)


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


@pytest.mark.parametrize(("bits", "zero_is_white"), [(12, 0), (16, 0), (16, 1), (8, 1)])
def test_a_tiff_says_its_own_depth_and_which_end_is_white(bits, zero_is_white):
    levels = 255 - GREY if zero_is_white else GREY
    values = np.rint(levels.ravel() / 255 * (2**bits - 1)).astype(int)
    if bits == 12:
        data = bytes.fromhex("".join(f"{value:03x}" for value in values))
    else:
        data = values.astype(f"<u{bits // 8}").tobytes()
    tags = {256: 16, 257: 16, 258: bits, 262: 1 - zero_is_white, 273: 98, 278: 16, 279: len(data)}
    Path("a.tif").write_bytes(directory(*(short(*tag) for tag in tags.items())) + data)
    assert np.array_equal(shown(Path("a.tif")), np.dstack([GREY] * 3))


@pytest.mark.filterwarnings("ignore:Metadata Warning")
@pytest.mark.parametrize("tag", ["Make", "XResolution", "ResolutionUnit", "ExifOffset", "GPSInfo"])
@pytest.mark.parametrize(("kind", "count"), [(1, 1), (2, 2), (2, 4), (3, 2), (7, 1), (11, 1)])
def test_a_jpeg_with_a_mistyped_tag_is_read_and_turned_upright(tag, kind, count):
    tags = {274: short(274, 6), 296: short(296, 2)}
    expected = shown(save_image("a.jpg", RGB, exif=b"Exif\0\0" + directory(*tags.values())))
    tags[ExifTags.Base[tag]] = ExifTags.Base[tag], kind, count, b"7\0\0\0"
    path = save_image("b.jpg", RGB, exif=b"Exif\0\0" + directory(*tags.values()))
    assert np.array_equal(shown(path), expected)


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


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.jpg", "a.webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photograph_is_turned_upright(name, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    path = save_image(name, RGB, exif=exif)
    assert np.array_equal(shown(path), ImageOps.exif_transpose(Image.open(path)))


def test_the_centre_of_the_resized_square_is_kept():
    path = save_image("a.png", noise(shape=(30, 50, 3)))
    expected = Image.open(path).resize((16, 16), Image.BILINEAR).crop((1, 1, 15, 15))
    assert np.array_equal(shown(path, 14, "bilinear"), expected)


def test_a_large_jpeg_decoded_in_part_looks_the_same():
    path = save_image("a.jpg", Image.fromarray(RGB).resize((800, 600)))
    assert np.abs(shown(path).astype(int) - Image.open(path).resize((16, 16))).max() <= 3


@pytest.mark.parametrize("name", ["cut.jpg", "cut.png"])
@pytest.mark.parametrize("kept", [0, 0.7])
def test_a_file_cut_short_is_refused_by_name(name, kept):
    content = save_image(name, noise(shape=(64, 64, 3))).read_bytes()
    Path(name).write_bytes(content[: int(kept * len(content))])
    with pytest.raises(InputError, match=name):
        shown(Path(name))


def test_too_many_pixels_or_an_unknown_range_are_refused(monkeypatch):
    with pytest.raises(InputError, match=r"float\.tif.*8 or 16 bits"):
        shown(save_image("float.tif", GREY / np.float32(255)))
    monkeypatch.setattr(pixels, "MAX_PIXELS", 255)
    with pytest.raises(InputError, match=r"large\.png has more than 255 pixels"):
        shown(save_image("large.png", RGB))
