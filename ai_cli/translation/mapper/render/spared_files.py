"""Reads an exception generously, by the files at hand: what was meant to be spared must not be changed."""

import os

from ai_cli.shell.literals import glob_literal
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.selection import Selection, Test, fits
from ai_cli.translation.mapper.meaning.values import Declined
from ai_cli.translation.mapper.slots.filesets.narrowing import OfFolders
from ai_cli.translation.mapper.slots.filesets.survey import survey

_MOST_SEEN = 20_000
_LIKENESS = 0.8
# To spare one extension is to spare the others of its line.
_SAME_FORMAT = """
    jpg jpeg jpe jfif | tif tiff | heic heif | htm html xhtml | yml yaml | md markdown | tar tar.* tgz
    | doc docx docm | xls xlsx xlsm | ppt pptx pptm | mpg mpeg | mp4 m4v | aif aiff | mid midi | js mjs cjs
    | cpp cc cxx | py pyw pyi | sh bash | log log.* | tmp temp | sqlite sqlite3
"""
# To spare three of a family, as "the spreadsheets" does, is to spare all of it.
_FAMILIES = """
    xls xlsx xlsm ods csv tsv numbers
    | jpg jpeg png gif webp bmp tif tiff heic heif svg avif ico psd raw dng cr2 cr3 nef arw orf raf rw2
    | mp4 mkv avi mov webm m4v mpg mpeg wmv flv 3gp mts m2ts ogv vob
    | mp3 wav flac ogg m4a aac opus wma aif aiff
    | zip tar gz tgz bz2 xz 7z rar zst tbz2 txz
    | py js jsx ts tsx c h cc cpp hpp java go rs rb php cs swift kt sh pl lua scala vue sql html css
"""
# These are spared out of habit, whether or not there is one.
_USUAL_FOLDERS = "node_modules __pycache__ vendor venv .venv .git .svn build dist target tmp cache"


def with_wider_exceptions(selection: Selection, env: Environment) -> Selection:
    """Widens its exceptions, and asks about one that names a file and matches none."""
    widener = _ExceptionWidener(selection, env)
    exclusions = [widener.widened(test, spares=True) for test in selection.exclusions]
    if selection.changes:  # "except those containing final" may be said of their names
        names = (f"*{glob_literal(t.arguments[0])}*" for t in selection.exclusions if t.kind == "content")
        exclusions += [Test("iname", (glob,)) for glob in names if widener.may_take(glob)]
    return selection._replace(
        tests=tuple(widener.widened(test, spares=False) for test in selection.tests),
        exclusions=tuple(test for test in exclusions if test.arguments or test.parts),
        notes=selection.notes + tuple(f"also spares {name}" for name in widener.added[:1]),
    )


def _is_literal(glob: str) -> bool:
    return glob_literal(glob.replace("\\", "")) == glob


def _related_globs(globs: tuple[str, ...]) -> list[str]:
    """Patterns for the files that these may have been meant to cover too."""
    parts = [glob.lower().rpartition(".") for glob in globs]
    related = [f"{glob}.*" for glob in globs if _is_literal(glob) and "." not in glob]
    for table, least in ((_SAME_FORMAT, 1), (_FAMILIES, 3)):
        for group in map(str.split, table.split("|")):
            stems = [stem for stem, _, ending in parts if stem and ending in group]
            related += [f"{stem}.{ending}" for stem in stems if len(stems) >= least for ending in group]
    return [glob for glob in dict.fromkeys(related) if glob not in globs]


class _ExceptionWidener:
    def __init__(self, selection: Selection, env: Environment) -> None:
        self._selection, self._env = selection, env
        self._entries, is_whole = survey(selection.roots, env, limit=_MOST_SEEN)
        self._is_known = is_whole and not env.is_changed
        self._asked = [test for test in selection.tests if test.globs]
        self._names = sorted({entry.name for entry in self._entries})
        self._at_risk = [name for name in self._names if all(fits(name, t.globs) for t in self._asked)]
        self.added: list[str] = []

    def may_take(self, glob: str) -> bool:
        return not self._is_known or any(fits(name, (glob,)) for name in self._at_risk)

    def widened(self, test: Test, spares: bool) -> Test:
        """`spares` tells whether a file that meets the test is spared, or taken."""
        if test.parts:
            inner = spares != (test.kind == "not")
            return test._replace(parts=tuple(self.widened(part, inner) for part in test.parts))
        if not spares:
            return test
        if (test.globs or test.kind == "under") and all(map(_is_literal, test.arguments)):
            return self._by_name(test)
        if not self._selection.changes:
            return test
        if test.kind == "at":
            self._check_path(test.arguments[0])
        elif test.kind == "path" and test.arguments[0].startswith("*"):
            paths = (entry.path for entry in self._entries)
            if any(fits(path, test.arguments) != fits(path, test.arguments, False) for path in paths):
                return test._replace(kind="ipath")
        elif test.kind in ("content", "word") and not test.arguments[0].isupper():
            return test._replace(kind="i" + test.kind)
        return self._by_glob(test) if test.globs else test

    def _by_glob(self, test: Test) -> Test:
        # "All .jpeg files except the .jpg ones" tells the two apart itself.
        asked = {glob.lower() for other in self._asked if len(other.globs) == 1 for glob in other.globs}
        if not asked.isdisjoint(map(str.lower, test.globs)):
            return test
        missed = [name for name in self._at_risk if not fits(name, test.globs, test.kind == "iname")]
        related = [glob for glob in _related_globs(test.globs) if glob not in asked]
        if self._is_known:
            related = [glob for glob in related if any(fits(name, (glob,)) for name in missed)]
        wider = Test("iname", (*test.globs, *related))
        added = [name for name in missed if fits(name, wider.globs)]
        self.added += added
        return wider if added or not self._is_known else test

    def _by_name(self, test: Test) -> Test:
        """Names each file that the name may mean."""
        wanted, selection = test.arguments, self._selection
        related = [] if test.kind == "under" or isinstance(test, OfFolders) else _related_globs(wanted)
        found = [name for name in self._names if fits(name, (*wanted, *related))]
        is_there = found or any(self._env.exists(f"{root}/{wanted[0]}") for root in selection.folders)
        if not is_there and test.kind != "under":
            self._ask(wanted[0].replace("\\", ""), self._names)
        if test.kind == "under" and test in selection.exclusions and self._is_known and not is_there:
            is_stem = any(fits(name, _related_globs(wanted)) for name in self._names)
            return Test("under") if is_stem else test  # the word is for a file, and no folder
        exact = [name for name in found if fits(name, wanted, test.kind == "iname")]
        if found == exact or (exact and not selection.changes):
            return test
        self.added += [name for name in found if exact and name not in exact and name in self._at_risk]
        kept = () if self._is_known else wanted
        return Test("under" if test.kind == "under" else "name", (*kept, *map(glob_literal, found)))

    def _check_path(self, path: str) -> None:
        if not any(self._env.exists(os.path.join(root, path)) for root in (".", *self._selection.roots)):
            self._ask(path, [os.path.relpath(entry.path, self._env.place.cwd) for entry in self._entries])

    def _ask(self, name: str, others: list[str]) -> None:
        if not (self._selection.changes and self._at_risk):
            return
        if self._env.is_folder(name) and name not in _USUAL_FOLDERS.split():
            inside = " or ".join(self._selection.folders)
            raise Declined(
                f"{name} isn't inside {inside}, so I can't tell what to spare.", "nothing-to-spare"
            )
        from difflib import get_close_matches

        near = [other for other in others if other.endswith("/" + name)]
        near = near or get_close_matches(name, others, 1, _LIKENESS)
        if near or not (self._env.is_changed or name in _USUAL_FOLDERS.split()):
            hint = f", but there is {near[0]}. Is that the one?" if near else ". Give its name or its path."
            raise Declined(f"I see no {name} to spare{hint}", "nothing-to-spare")
