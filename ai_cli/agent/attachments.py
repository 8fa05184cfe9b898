"""Reads the images, audio and video that a task names as `@file`."""

import base64
import os
import re

from ai_cli.core.errors import LimitError, UsageError
from ai_cli.core.formatting import size_text
from ai_cli.providers.messages import Attachment

LIMIT = 15 << 20  # for one task; in base64 it fills the 20 MB that a request may have
_MENTION = r"""(?<![^\s(])@(?:"([^"]+)"|'([^']+)'|(\S+))"""
# Not `mimetypes`, whose answers depend on the machine, and are not always the names that back ends know.
_TYPES = {
    "png": "image/png", "jpg": "image/jpeg", "jpeg": "image/jpeg", "gif": "image/gif", "webp": "image/webp",
    "heic": "image/heic", "heif": "image/heif", "bmp": "image/bmp", "tif": "image/tiff", "tiff": "image/tiff",
    "wav": "audio/wav", "mp3": "audio/mpeg", "aac": "audio/aac", "ogg": "audio/ogg", "flac": "audio/flac",
    "m4a": "audio/m4a", "opus": "audio/opus", "aiff": "audio/aiff", "mp4": "video/mp4", "mov": "video/mov",
    "mpeg": "video/mpeg", "mpg": "video/mpg", "avi": "video/avi", "webm": "video/webm", "wmv": "video/wmv",
}  # fmt: skip


def named_in(task: str, cwd: str) -> tuple[Attachment, ...]:
    """Loads the media files named as `@file`. Any other `@word` stays text."""
    names = (
        double or single or bare.rstrip(".,;:!?)") for double, single, bare in re.findall(_MENTION, task)
    )
    attachments, room = [], LIMIT
    for name in dict.fromkeys(names):
        if media_type := _TYPES.get(os.path.splitext(name)[1][1:].lower()):
            path = os.path.join(cwd, os.path.expanduser(name))
            if not os.path.isfile(path):
                raise UsageError(f"there is no file {name} to attach")
            if (room := room - os.path.getsize(path)) < 0:
                raise LimitError(f"with {name}, the attachments are larger than {size_text(LIMIT)}")
            with open(path, "rb") as file:
                attachments.append(Attachment(name, media_type, base64.b64encode(file.read()).decode()))
    return tuple(attachments)
