"""Finds and opens image files."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from oracle.contract import Picture
from oracle.sight.frames import MAX_PIXELS, MIN_SIDE
from policy_lab.data.decisions import DataError

SUFFIXES = (".avif", ".bmp", ".gif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp")

_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "AVIF")  # Pillow hands some others to other programs
_SIDEWAYS = (5, 6, 7, 8)  # of EXIF's orientations


def images_in(folder: Path) -> list[Path]:
    """At any depth. Hidden files and folders are left out, such as the ._ files of macOS."""
    found = (path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES and not path.is_dir())
    return sorted(path for path in found if not any(part.startswith(".") for part in path.relative_to(folder).parts))


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    limits = f"an image must be from {MIN_SIDE}×{MIN_SIDE} to 3840×2160 pixels"
    Image.init()
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(path, formats=[name for name in _FORMATS if name in Image.OPEN])
        with image:
            if min(image.size) < MIN_SIDE or image.width * image.height > MAX_PIXELS:
                raise DataError(f"{path}: {limits}, got {image.width}×{image.height}; resize it")
            yield image
    except DataError:
        raise
    except Image.DecompressionBombError:
        raise DataError(f"{path}: {limits}; resize it") from None
    except Image.UnidentifiedImageError:
        raise DataError(f"{path}: this is no image that can be read; save it as PNG or JPEG") from None
    except (OSError, SyntaxError, ValueError) as error:
        raise DataError(f"{path}: cannot read the image ({getattr(error, 'strerror', None) or error})") from None


def image_size(path: Path) -> tuple[int, int]:
    """The height and width of `read_image`, from the file's header."""
    with _opened(path) as image:
        is_sideways = "exif" in image.info and image.getexif().get(ExifTags.Base.Orientation) in _SIDEWAYS
        return image.size if is_sideways else (image.height, image.width)


def read_image(path: Path) -> Picture:
    """Upright, as viewers and labelling tools show it."""
    with _opened(path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith("I"):  # 16 bits of grey, which `convert` would clip
            return np.repeat((np.asarray(image) >> 8).astype(np.uint8)[..., None], 3, axis=2)
        return np.asarray((image.convert("RGBA") if image.mode == "P" else image).convert("RGB"))
