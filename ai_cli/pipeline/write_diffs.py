"""The diff that is shown for an agent's write, with the file's secrets masked."""

import codecs
import difflib
import io
import os
from collections.abc import Callable
from itertools import takewhile, zip_longest

_DIFF_LINES = 20_000  # beyond this, finding the shortest diff takes longer than anyone waits
_DIFF_CONTEXT = 3  # lines
_DIFF_MASKED = 400_000  # characters of the old text

MaskPart = Callable[[str, int, int], str]  # takes a text, and the start and end of the part


def masked_diff(before: bytes, after: bytes, mask: MaskPart) -> str:
    """What is added is shown as it is, since that is what the user approves."""
    is_utf16 = before.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    texts = (data.decode("utf-16", "replace") if is_utf16 else os.fsdecode(data) for data in (before, after))
    old, new = (io.StringIO(text, newline=None).read() for text in texts)
    old_lines, new_lines = (text.removesuffix("\n").split("\n") if text else [] for text in (old, new))
    if old_lines == new_lines:
        return "@@ only the ends of lines change @@\n" if before != after else ""
    masked = _masked_lines(old_lines, new_lines, mask)
    rows = _diff_rows(old_lines, new_lines)
    return "".join(
        f"{row[0]}{masked.get(row[1:], row[1:])}\n" if row[0] in " -" else f"{row}\n" for row in rows
    )


def _masked_lines(old: list[str], new: list[str], mask: MaskPart) -> dict[str, str]:
    """What a diff shows in place of those old lines that hold a secret, or are too long to look through."""
    head, tail = common_ends(old, new)
    first = max(0, head - _DIFF_CONTEXT)
    lines = old[first : len(old) - tail + _DIFF_CONTEXT]
    start, size = sum(map(len, old[:first])) + first, len("\n".join(lines))
    shown = mask("\n".join(old), start, start + min(size, _DIFF_MASKED)) + "…" * (size > _DIFF_MASKED)
    return {line: safe for line, safe in zip_longest(lines, shown.split("\n"), fillvalue="…") if safe != line}


def _diff_rows(old: list[str], new: list[str]) -> list[str]:
    if max(len(old), len(new)) <= _DIFF_LINES:
        return list(difflib.unified_diff(old, new, n=_DIFF_CONTEXT, lineterm=""))[2:]
    first, last = common_ends(old, new)
    removed, added = old[first : len(old) - last], new[first : len(new) - last]
    return [f"@@ line {first + 1} @@", *(f"-{x}" for x in removed), *(f"+{x}" for x in added)]


def common_ends(old: list[str], new: list[str]) -> tuple[int, int]:
    """The numbers of lines that two texts share at their start and, of the rest, at their end."""
    head = _common_start(old, new)
    return head, _common_start(old[head:][::-1], new[head:][::-1])


def _common_start(old: list[str], new: list[str]) -> int:
    return sum(1 for _ in takewhile(bool, map(str.__eq__, old, new)))
