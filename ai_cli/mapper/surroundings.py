"""What the mapper may look at: the folder, the installed programs, and who the user is."""

import os
import sys
from collections.abc import Collection
from typing import NamedTuple

from ai_cli.records import Place

_PROJECT_FILE_LIMIT = 1 << 20


class Surroundings(NamedTuple):
    place: Place
    dialect: str  # gnu, bsd or pwsh
    is_root: bool
    programs: Collection[str] | None = None  # None: those on the PATH
    made: tuple[str, ...] = ()  # by earlier clauses; a folder's path ends in a slash
    is_changed: bool = False  # an earlier clause may have changed files
    today: str = ""  # as YYYY-MM-DD; none: by the clock

    @classmethod
    def of(cls, place: Place) -> "Surroundings":
        dialect = "bsd" if sys.platform == "darwin" or "bsd" in sys.platform else "gnu"
        return cls(place, dialect, is_root=hasattr(os, "geteuid") and os.geteuid() == 0)

    def absolute(self, path: str) -> str:
        if path == "~" or path.startswith("~/"):
            path = self.place.env.get("HOME", "~") + path[1:]
        return os.path.normpath(os.path.join(self.place.cwd, path))

    def exists(self, path: str) -> bool:
        full = self.absolute(path)
        return os.path.lexists(full) or full in self.made or full + "/" in self.made

    def is_folder(self, path: str) -> bool:
        full = self.absolute(path)
        return os.path.isdir(full) or full + "/" in self.made

    def text_of(self, path: str, limit: int = _PROJECT_FILE_LIMIT) -> str:
        """The start of a project file, or nothing."""
        full = self.absolute(path)
        if not (os.path.isfile(full) and os.access(full, os.R_OK)):
            return ""
        with open(full, encoding="utf-8-sig", errors="replace") as file:
            return file.read(limit)

    def has_program(self, name: str) -> bool:
        if self.programs is not None:
            return name in self.programs
        folders = self.place.env.get("PATH", os.defpath).split(os.pathsep)
        return any(os.access(os.path.join(folder, name), os.X_OK) for folder in folders)
