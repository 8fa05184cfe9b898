"""The installed program: its variant, its manual, and the subcommands that were added to it."""

import glob
import mmap
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from ai_cli.core.records import Place
from ai_cli.shell import git
from ai_cli.shell.tools import Tools, tools
from ai_cli.translation.generator.programs import location
from ai_cli.translation.generator.usage import manuals
from ai_cli.translation.generator.usage.entries import entry_for
from ai_cli.translation.generator.usage.manuals import Manual

_SYSTEM_FOLDERS = ("/bin", "/usr/bin", "/sbin", "/usr/sbin")
_SCRIPT_START = 2000  # bytes
_MAX_SEARCHED = 5_000_000  # a larger file takes too long, and holds most words


class Program:
    def __init__(self, word: str, place: Place) -> None:
        self.name = os.path.basename(word)
        self.path = location(word, place) or ""
        self.entry = entry_for(self.name)
        self.is_system_tool = os.path.dirname(self.path) in _SYSTEM_FOLDERS
        self._real = os.path.realpath(self.path) if self.path else ""
        self._is_busybox = os.path.basename(self._real) in ("busybox", "toybox")
        self._place = place

    @cached_property
    def manual(self) -> Manual | None:
        return self.page("")

    def page(self, suffix: str) -> Manual | None:
        return manuals.page(self.path, suffix) if self.path and not self._is_busybox else None

    @cached_property
    def help_text(self) -> Manual | None:
        may_run = self.entry.get("help") and self.is_system_tool and self.variant != "BSD"
        return manuals.help_text(self.path) if may_run else None

    @cached_property
    def variant(self) -> Tools | None:
        """Whether a standard tool is GNU's, BSD's or BusyBox's."""
        if self._is_busybox:
            return "BusyBox"
        if self.manual:
            return "BSD" if self.manual.is_mdoc else "GNU"
        return tools({"PATH": os.pathsep.join(_SYSTEM_FOLDERS)}) if self.is_system_tool else None

    @cached_property
    def is_imitation(self) -> bool:
        """Whether another program is installed under its name, as podman may be for docker."""
        if self._is_busybox or not self.path:
            return self._is_busybox
        with suppress(OSError), open(self.path, "rb") as file:
            start = file.read(_SCRIPT_START)
            text = os.path.basename(self._real) + os.fsdecode(start if start.startswith(b"#!") else b"")
            return any(name in text for name in self.entry.get("imitators", ()))
        return False

    def binary_has(self, flag: str) -> bool:
        """Whether its binary holds this long flag's name, as it does if the manual merely leaves it out."""
        name = re.escape(os.fsencode(flag.removeprefix("--")))
        with (
            suppress(OSError, ValueError),
            open(self.path, "rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
        ):
            if len(data) > _MAX_SEARCHED:
                return True
            end = rb"\b" if data[:2] == b"#!" else rb"\x00"
            return re.search(rb"%b(?<!\w%b)%b" % (name, name, end), data) is not None
        return False

    def has_added(self, subcommands: list[str]) -> bool:
        """Whether a newer version, a plug-in or an alias gives it the last of these subcommands."""
        name = subcommands[-1]
        parents = self.page("".join(f"-{each}" for each in subcommands[:-1]))
        if self.page("".join(f"-{each}" for each in subcommands)) or (parents and parents.has_heading(name)):
            return True
        if len(subcommands) > 1:
            return False
        if self.name == "git":  # its aliases may be in any file that its settings include
            own = git.lines(self._place, "--list-cmds=main,alias")
            if name in own or name.lower() in own:
                return True
        return self._has_plugin(name) or any(
            re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text) for text in self._alias_files()
        )

    def _has_plugin(self, name: str) -> bool:
        if "plugins" not in self.entry:
            return False
        folders = [*os.get_exec_path(self._place.env), *map(self._expanded, self.entry["plugins"])]
        # kubectl writes a dash as `_`, and runs `kubectl-a-b` for `kubectl a b`.
        stem = f"{self.name}-{glob.escape(name).replace('-', '[-_]')}"
        return any(
            glob.glob(stem + end, root_dir=folder) for folder in folders if folder for end in ("", "-*")
        )

    def _alias_files(self) -> Iterator[str]:
        here = Path(self._place.cwd)
        for name in self.entry.get("aliases", ()):
            for path in {folder / self._expanded(name) for folder in (here, *here.parents)}:
                with suppress(OSError):
                    yield path.read_text(errors="replace") if path.is_file() else ""

    def _expanded(self, path: str) -> str:
        return re.sub(r"^\$(\w+)", lambda variable: self._place.env.get(variable[1], variable[0]), path)
