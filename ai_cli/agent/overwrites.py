"""Finds the files that a command would overwrite, and those that it fills with its own output."""

import filecmp
import os
import re
from collections.abc import Iterator
from contextlib import suppress

from ai_cli.agent.decoding import decoded
from ai_cli.core.paths import relative
from ai_cli.core.records import Act, Effects

# These put anything in any file, as does the shell, whose name is empty. Others write what they make.
_PLAIN_WRITERS = ("", "tee", "dd", "truncate", "ln", "curl", "wget")
_GENERATED = r"(?:^|/)(?:_?build|dist|out|target|coverage)/|\.(?:log|out|tmp)$"
_SNIFFED = 8192  # bytes


def replaced_texts(effects: Effects, root: str) -> Iterator[str]:
    """The text files that a redirect, a copy or a move would replace. A build's outputs are left out."""
    sources = {target.path: target.source for target in effects.targets if target.act is Act.WRITE}
    writes_plainly = any(call.program in _PLAIN_WRITERS and not call.quiet for call in effects.calls)
    reads = _reads(effects)
    for path in effects.overwritten:
        source = sources.get(path)
        is_filtered = path in reads and source in sources  # `sort a > new && mv new a` is an edit
        is_generated = re.search(_GENERATED, relative(path, root))
        is_lost = (source or writes_plainly) and not (is_filtered or is_generated) and _is_text(path)
        if is_lost and not (source and source not in sources and _are_equal(source, path)):
            yield path


def own_outputs(effects: Effects, root: str) -> list[str]:
    """The files that will hold nothing but what the command prints or copies. Asked before it runs."""
    moved = {target.path for target in effects.targets if target.act is Act.MOVE}
    replaced = {*replaced_texts(effects, root), *(set(effects.overwritten) - _reads(effects))}
    return [
        path
        for path, act, _, source in effects.targets
        if act in (Act.WRITE, Act.APPEND) and source not in moved
        if path in replaced or not os.path.lexists(path)
    ]


def _reads(effects: Effects) -> set[str]:
    return {path for call in effects.calls for path in call.reads}


def _are_equal(some: str, other: str) -> bool:
    with suppress(OSError):
        return filecmp.cmp(some, other, shallow=False)
    return False


def _is_text(path: str) -> bool:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with open(path, "rb") as file:
        start = decoded(file.read(_SNIFFED))
    return bool(start) and "\0" not in start
