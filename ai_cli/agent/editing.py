"""Works out the bytes that a write or an edit leaves. The pipeline does the writing."""

import codecs
import difflib
import os
import re

from ai_cli.agent.decoding import UNREADABLE, decoded, encoding_of, has_unknown_encoding
from ai_cli.agent.read_tools import FILE_LIMIT, bytes_of
from ai_cli.agent.secrets import Secrets
from ai_cli.agent.workspace import ToolError
from ai_cli.core.formatting import size_text
from ai_cli.run.writing import Write
from ai_cli.safety.effects.secret_files import is_secret
from ai_cli.safety.masking import MASK, mask_in

_SHORT_FILE = 1000  # characters
_HINTED = 200_000  # characters in which a near match is looked for


def whole(tool: str, path: str, content: str) -> Write:
    """Plans writing a whole file. An existing one keeps its byte-order mark and its line endings."""
    before = _writable(path) if os.path.lexists(path) else None
    after = _checked(content, like=(before or b"").decode(errors="replace")).encode()
    if before and before.startswith(codecs.BOM_UTF8):
        after = codecs.BOM_UTF8 + after.removeprefix(codecs.BOM_UTF8)
    return Write(tool, path, before, after)


def edited(path: str, old: str, new: str, secrets: Secrets | None = None) -> Write:
    """Plans replacing `old` with `new`. Every byte outside the match is kept, even an undecodable one."""
    before = _writable(path)
    if not old:
        raise ToolError(
            "`old` is empty; to add text, put the line before it in `old`, and both in `new`;"
            " to write a whole file, use write_file"
        )
    encoding = encoding_of(before)
    errors = "surrogateescape" if encoding == "utf-8" else "surrogatepass"
    text = before.decode(encoding, errors)
    wanted = re.compile(r"\r?\n".join(map(re.escape, old.replace("\r\n", "\n").split("\n"))))
    if not (found := wanted.search(text)):
        start = (secrets or Secrets()).mask_part(path, decoded(before), 0, _HINTED)
        hint = "" if is_secret(path) else _hint(old, start)
        raise ToolError(f"`old` is not in the file{hint}")
    rest = found.start() + (2 if found[0].startswith("\r\n") else 1)
    if other := wanted.search(text, rest):
        first, second = (text.count("\n", 0, each.start()) + 1 for each in (found, other))
        raise ToolError(
            f"`old` appears more than once (lines {first} and {second}); include more of the text around it"
        )
    its_lines = text[found.start() : text.find("\n", found.end()) + 1]
    replacement = _checked(new, like=its_lines or text)
    if not new.isascii() and has_unknown_encoding(before):
        raise ToolError(
            "not written: the file is not UTF-8 and its encoding is unknown, so `new` must be ASCII;"
            " or convert the file with iconv"
        )
    after = text[: found.start()] + replacement + text[found.end() :]
    return Write("edit_file", path, before, after.encode(encoding, errors))


def _writable(path: str) -> bytes:
    before = bytes_of(path)
    if not os.access(path, os.W_OK):
        raise ToolError("that file is read-only")
    return before


def _checked(text: str, like: str) -> str:
    """Returns it with the line ends of `like`."""
    if mask := mask_in(text):
        raise ToolError(f"not written: {mask} stands for a secret, which would be lost; edit around it")
    if len(text) > FILE_LIMIT:
        raise ToolError(f"not written: it is larger than {size_text(FILE_LIMIT)}")
    if re.search(r"[\ud800-\udfff]", text):
        raise ToolError("not written: the text holds half of a surrogate pair")
    if 2 * like.count("\r\n") > like.count("\n"):
        return text.replace("\r\n", "\n").replace("\n", "\r\n")
    return text


def _hint(old: str, text: str) -> str:
    if MASK in old:
        return f": {MASK} stands for a secret, so choose text beside it"
    if UNREADABLE in old:
        return f": {UNREADABLE} stands for bytes that are not UTF-8, so choose text beside it"
    # A small model guesses again sooner than it reads.
    spaced = r"\s+".join(map(re.escape, old.replace("\\n", "\n").split()))
    if spaced and (found := re.search(spaced, text)):
        start = len(text[: found.start()].rstrip(" \t"))
        return f": its spaces or line breaks differ. Copy `old` from this:\n{text[start : found.end()]}"
    if len(text) <= _SHORT_FILE:
        return f". Copy `old` from its text, or rewrite it with write_file:\n{text}"
    lines = text.split("\n")
    wanted = old.strip().partition("\n")[0][:200]
    nearest = difflib.get_close_matches(wanted, [line for line in lines if len(line) < 400], n=1)
    if not nearest:
        return "; read it again with read_file, and copy `old` from that"
    at = lines.index(nearest[0])
    quoted = "\n".join(lines[at : at + old.strip().count("\n") + 1])[:_SHORT_FILE]
    return f"; the nearest is line {at + 1}. Copy `old` from this:\n{quoted}"
