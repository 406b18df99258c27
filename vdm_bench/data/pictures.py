"""Picture files: whether they can be read, what they hold, and how they enter a benchmark."""

import hashlib
import io
import os
import shutil
import stat
from pathlib import Path
from typing import NamedTuple

from PIL import Image, UnidentifiedImageError

MAX_PICTURE_BYTES = 100_000_000
MAX_PICTURE_PIXELS = 80_000_000
SUFFIX_OF_FORMAT = {
    "JPEG": ".jpg",
    "PNG": ".png",
    "GIF": ".gif",
    "BMP": ".bmp",
    "WEBP": ".webp",
    "TIFF": ".tif",
}
PICTURE_SUFFIXES = (*SUFFIX_OF_FORMAT.values(), ".jpeg", ".tiff")
_END_OF_JPEG = b"\xff\xd9"

Size = tuple[int, int]


class UnreadablePictureError(Exception):
    """Its text completes "The picture cannot be used: ..."."""


class PictureContent(NamedTuple):
    digest: str
    suffix: str
    """From the bytes, since a file's own suffix can name its source."""
    size: Size


def read_picture(path: str | Path) -> bytes:
    try:
        status = os.stat(path)  # noqa: PTH116  A build reads 200,000 files, and pathlib doubles the cost.
        if not stat.S_ISREG(status.st_mode):
            raise UnreadablePictureError("it is not a file")
        if status.st_size > MAX_PICTURE_BYTES:
            raise UnreadablePictureError(f"it is larger than {MAX_PICTURE_BYTES / 1e6:g} MB")
        with open(path, "rb", buffering=0) as stream:  # noqa: PTH123
            return stream.readall()
    except OSError as error:
        raise UnreadablePictureError(str(error.strerror).lower()) from None


def open_picture(data: bytes, *, decode: bool = True) -> Image.Image:
    """Without `decode`, a JPEG that has its header and its end is taken as whole, which is far faster."""
    try:
        picture = Image.open(io.BytesIO(data), formats=list(SUFFIX_OF_FORMAT))
        if picture.width * picture.height > MAX_PICTURE_PIXELS:
            raise Image.DecompressionBombError
        if decode or picture.format != "JPEG" or not data.endswith(_END_OF_JPEG):
            picture.load()
    except Image.DecompressionBombError:
        raise UnreadablePictureError(f"it has more than {MAX_PICTURE_PIXELS:,} pixels") from None
    except UnidentifiedImageError:
        raise UnreadablePictureError(f"it is not a picture ({', '.join(SUFFIX_OF_FORMAT)})") from None
    except (OSError, ValueError, SyntaxError, EOFError):
        raise UnreadablePictureError("it is cut short or damaged") from None
    return picture


def inspect_picture(path: str | Path) -> PictureContent:
    data = read_picture(path)
    picture = open_picture(data, decode=False)
    # Pillow calls a camera's JPEG with a second frame MPO.
    suffix = SUFFIX_OF_FORMAT.get(str(picture.format), ".jpg")
    return PictureContent(hashlib.sha256(data).hexdigest(), suffix, picture.size)


def same_shape(first: Size, second: Size) -> bool:
    """Whether one is the other at another scale, allowing for the rounding of the smaller one's sides."""
    small, large = sorted((first, second), key=max)
    scale = max(small) / max(large)
    return all(abs(side - other * scale) <= 1.5 for side, other in zip(small, large, strict=True))


def link_or_copy(source: str, destination: str) -> None:
    # A hard link to a symbolic link would itself be a symbolic link.
    real = os.path.realpath(source) if os.path.islink(source) else source  # noqa: PTH114
    try:
        os.link(real, destination)
    except OSError:
        shutil.copyfile(real, destination)
