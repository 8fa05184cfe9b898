"""Works out the bytes that a write or an edit leaves. The pipeline does the writing."""

import codecs
import difflib
import os
import re

from ai_cli.agent.reading import FILE_LIMIT, bytes_of
from ai_cli.agent.secrets import is_source, masked
from ai_cli.agent.workspace import ToolError
from ai_cli.masking import MASK, mask_in
from ai_cli.risk.places import is_secret
from ai_cli.run.writing import Write
from ai_cli.wording import size_text

_SHORT_FILE = 1000  # bytes


def whole(tool: str, path: str, content: str) -> Write:
    """A file that is replaced keeps its byte-order mark and its kind of line end."""
    before = _writable(path) if os.path.lexists(path) else None
    after = _encoded(content, like=before or b"")
    if before and before.startswith(codecs.BOM_UTF8):
        after = codecs.BOM_UTF8 + after.removeprefix(codecs.BOM_UTF8)
    return Write(tool, path, before, after)


def edited(path: str, old: str, new: str) -> Write:
    before = _writable(path)
    if not old:
        raise ToolError("`old` is empty; to write a whole file, use write_file")
    lines = old.replace("\r\n", "\n").encode(errors="replace").split(b"\n")
    wanted = re.compile(rb"\r?\n".join(map(re.escape, lines)))
    if not (found := wanted.search(before)):
        hint = "" if is_secret(path) else masked(_hint(old, before), (), is_source(path))
        raise ToolError(f"`old` is not in the file{hint}")
    rest = found.start() + (2 if found[0].startswith(b"\r\n") else 1)
    if other := wanted.search(before, rest):
        first, second = (before.count(b"\n", 0, each.start()) + 1 for each in (found, other))
        raise ToolError(f"`old` stands more than once (lines {first} and {second}); give more around it")
    its_lines = before[found.start() : before.find(b"\n", found.end()) + 1]
    replacement = _encoded(new, like=its_lines or before)
    return Write("edit_file", path, before, before[: found.start()] + replacement + before[found.end() :])


def _writable(path: str) -> bytes:
    before = bytes_of(path)
    if not os.access(path, os.W_OK):
        raise ToolError("that file is read-only")
    return before


def _encoded(text: str, like: bytes) -> bytes:
    if mask := mask_in(text):
        raise ToolError(f"not written: {mask} stands for a secret, which would be lost; edit around it")
    if len(text) > FILE_LIMIT:
        raise ToolError(f"not written: it is larger than {size_text(FILE_LIMIT)}")
    if 2 * like.count(b"\r\n") > like.count(b"\n"):
        text = text.replace("\r\n", "\n").replace("\n", "\r\n")
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise ToolError("not written: the text holds half of a surrogate pair") from None


def _hint(old: str, before: bytes) -> str:
    if MASK in old:
        return f": {MASK} stands for a secret, so choose text beside it"
    if len(before) <= _SHORT_FILE:  # a small model guesses again sooner than it reads
        return f", which holds:\n{before.decode('utf-8-sig', 'replace')}"
    lines = before.decode(errors="replace").splitlines()[:5000]
    wanted = old.strip().partition("\n")[0][:200]
    nearest = difflib.get_close_matches(wanted, [line for line in lines if len(line) < 400], n=1)
    return (
        f"; the nearest is line {lines.index(nearest[0]) + 1}:\n{nearest[0]}"
        if nearest
        else "; read it again"
    )
