"""Keeps a change to a set of files out of the projects that lie below its folders."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ai_cli.core.formatting import some_of
from ai_cli.core.paths import is_within
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.selection import Selection, Test, fits
from ai_cli.translation.mapper.meaning.values import Declined
from ai_cli.translation.mapper.slots.filesets.survey import is_system_folder, may_match

if TYPE_CHECKING:
    from ai_cli.safety.effects.disk import Disk

_MARKERS = frozenset((
    ".git", ".hg", ".svn", "package.json", "deno.json", "pyproject.toml", "setup.py", "Cargo.toml", "go.mod",
    "pom.xml", "build.gradle", "build.gradle.kts", "Gemfile", "composer.json", "mix.exs", "Package.swift",
    "pubspec.yaml", "pyvenv.cfg",
))  # fmt: skip
_MOST_WALKED = 200_000
_MOST_OF_SYSTEM = 5000  # no walk of / or /usr would end in time
_MOST_SAMPLED = 500  # entries of a project; a larger one is taken to hold some of the files


def spared(selection: Selection, depth: int | None, env: Environment) -> Selection:
    """The selection without the files of those projects, unless the request names them."""
    is_system = all(is_system_folder(root, env) for root in selection.folders)

    def look() -> tuple[list[str], bool]:
        disk = env.simulate(":").disk.fork(env.walk_limit(_MOST_OF_SYSTEM if is_system else _MOST_WALKED))
        paths = [path for root in selection.folders for path in _projects(root, selection, depth, disk, env)]
        return paths, disk.exhausted

    found, is_cut_short = env.once(("projects", selection, depth), look)
    named = list(map(env.absolute, (*selection.roots, *selection.included)))
    projects = [path for path in found if not any(is_within(own, env.absolute(path)) for own in named)]
    if is_cut_short and is_system:
        note = "projects were looked for only near the top of so large a folder"
        selection = selection._replace(notes=(*selection.notes, note))
    elif is_cut_short:
        raise Declined("There are too many files here to look for projects among them. Name a subfolder.")
    if not projects:
        return selection
    names = some_of([path.removeprefix("./") for path in projects])
    note = f"{names} are projects, and are" if projects[1:] else f"{names} is a project, and is"
    return selection._replace(
        projects=tuple(Test("within", (path,)) for path in projects),
        notes=(*selection.notes, f"{note} left alone; to take a project's files, name its folder"),
    )


def _projects(
    root: str, selection: Selection, depth: int | None, disk: "Disk", env: Environment
) -> Iterator[str]:
    """Those that may hold one of the files, each written from its root."""
    left_out = (*selection.exclusions, *selection.destination)
    names_out = [glob for test in left_out if test.kind == "under" for glob in test.arguments]
    paths_out = [env.absolute(test.arguments[0]) for test in left_out if test.kind == "within"]
    pending = [(root.rstrip("/"), disk.resolve(env.absolute(root)), 0)]
    for written, real, level in pending:
        if disk.exhausted:
            return
        names = disk.names(real)
        if level and not _MARKERS.isdisjoint(names):
            with disk.separate_budget(_MOST_SAMPLED):
                inside = (path for path, _ in disk.walk(real) if path != real)
                is_hit = any(may_match(path, selection) for path in inside) or disk.exhausted
            disk.allowance -= _MOST_SAMPLED // 10
            yield from [written] * is_hit
            continue
        for name in sorted(disk.irregular_among(real, names)) if level + 1 != depth else ():
            if name != ".git" and disk.kind(f"{real}/{name}") == "folder":
                path = f"{written}/{name}"
                if not (fits(name, names_out, any_case=False) or env.absolute(path) in paths_out):
                    pending.append((path, f"{real}/{name}", level + 1))
