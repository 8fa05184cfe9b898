"""Narrows a selection as a command's template asks, as in `{files|whole}`, and keeps it out of `.git`."""

import os

from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.selection import EMPTY, HIDDEN, VIEWS, Selection, Test
from ai_cli.translation.mapper.meaning.values import Declined

_IN_GIT, _IN_HIDDEN = Test("under", (".git",)), Test("under", HIDDEN.arguments)


def names_whole(test: Test) -> bool:
    """If a folder's path holds a text, so do the paths of all that is in it."""
    is_open_path = test.kind in ("path", "ipath") and all(glob.endswith("*") for glob in test.arguments)
    return test.kind in ("name", "iname") or is_open_path


def spares_only_top_level(selection: Selection, env: Environment) -> bool:
    roots = selection.folders
    folders = list(map(env.absolute, roots))

    def is_at_top(kind: str, name: str) -> bool:
        if kind in ("at", "within"):
            return env.exists(name) and os.path.dirname(env.absolute(name)) in folders
        return kind in ("name", "under") and all(env.exists(f"{root}/{name}") for root in roots)

    return all(t.arguments and all(is_at_top(t.kind, n) for n in t.arguments) for t in selection.exclusions)


def _as_wholes(selection: Selection, env: Environment) -> Selection:
    """For an action that takes a folder with its contents, and so would take what is spared inside it."""
    if not selection.may_take_folders:
        return selection
    if not all(map(names_whole, selection.tests)) and selection.max_depth != 1:
        raise Declined(
            'Folders go with all that they hold. Name them, or say "top-level folders" or "files".'
        )
    names = (test for test in selection.exclusions if test.kind == "name")
    spares_files = any(Test("under", test.arguments) not in selection.exclusions for test in names)
    if not spares_only_top_level(selection, env) or (selection.tests and spares_files):
        raise Declined("What is to be spared may be inside those folders. Name a top-level entry.")
    if not selection.tests:
        spared = tuple(test for test in selection.exclusions if test.kind != "under")
        depth = selection.max_depth or selection.min_depth or 1
        selection = selection._replace(max_depth=depth, exclusions=spared)
    return selection._replace(whole_folders=True)


def _gathered(selection: Selection, env: Environment) -> Selection:
    """Gathering all the files of a folder in another doesn't flatten its subfolders unasked."""
    is_plain = {*selection.tests} <= {HIDDEN} and not (
        selection.order or selection.deep or selection.min_depth
    )
    if selection.type == "file" and is_plain and selection.max_depth is None:
        return selection._replace(max_depth=1)
    return _as_wholes(selection, env)


def below_root(selection: Selection, _: Environment) -> Selection:
    return selection._replace(min_depth=max(selection.min_depth, int(selection.may_take_folders)))


def _inside_first(selection: Selection, env: Environment) -> Selection:
    """For an action that renames, after which a folder couldn't be entered."""
    return below_root(selection, env)._replace(inside_first=True)


def regular(selection: Selection, _: Environment) -> Selection:
    if selection.both or selection.type not in ("", "file"):
        raise Declined(f"I can do that to such files, but not to {selection.type or 'folder'}s.")
    return selection._replace(type="file")


def _unlinked(selection: Selection, _: Environment) -> Selection:
    """For a program that would follow a link out of the selection."""
    if selection.type == "link":
        raise Declined("That would change what the links point to. Name those files.")
    links = () if selection.type else (Test("type", ("link",)),)
    return selection._replace(exclusions=selection.exclusions + links)


def visible(selection: Selection, env: Environment) -> Selection:
    """Tidying leaves hidden files, and all that hidden folders hold, unless they were asked for."""
    if selection.with_hidden or selection.max_depth == 0 or any(it.startswith(".") for it in selection.globs):
        return regular(selection, env)
    hidden = (HIDDEN,) if selection.max_depth == 1 else (HIDDEN, _IN_HIDDEN)
    exclusions = (test for test in selection.exclusions if test != _IN_GIT)
    return regular(selection, env)._replace(exclusions=tuple(dict.fromkeys((*exclusions, *hidden))))


def _loose(selection: Selection, env: Environment) -> Selection:
    """The files that lie in a folder itself. Those in its subfolders have been put away already."""
    if selection.max_depth is None and not (selection.deep or selection.min_depth > 1):
        selection = selection._replace(max_depth=1)
    return visible(selection, env)


def _nested(selection: Selection, env: Environment) -> Selection:
    depth = None if selection.is_glob else selection.max_depth
    return visible(selection._replace(min_depth=max(selection.min_depth, 2), max_depth=depth), env)


_NARROWERS = (
    _gathered,
    _as_wholes,
    below_root,
    regular,
    _unlinked,
    _inside_first,
    visible,
    _loose,
    _nested,
)


def viewed(template: str, slot: str, selection: Selection, env: Environment) -> tuple[str, Selection]:
    """The template without its views, and the selection as they narrow it."""
    for view, narrow in zip(VIEWS, _NARROWERS, strict=True):
        if (hole := f"{{{slot}|{view}}}") in template:
            template, selection = template.replace(hole, f"{{{slot}}}"), narrow(selection, env)
    return template, selection


def extension_of(selection: Selection) -> str:
    """The extension that all these files have, as a shell pattern for what follows the dot."""
    for test in selection.tests:
        if test.globs and all("." in glob[1:] for glob in test.arguments):
            only = test.arguments[0].partition("*.")[2]
            is_exact = test.kind == "name" and len(test.arguments) == 1 and only.replace(".", "").isalnum()
            if is_exact or all(glob.rpartition(".")[2].isalnum() for glob in test.arguments):
                return only if is_exact else "*"
    raise Declined('Which extension do they have now? Say it as in "rename all .txt files to .md".')


def rules_out_git(test: Test) -> bool:
    if not test.globs:
        return test.kind == "size" or test == EMPTY
    return all(glob[-1:] not in "*?]" and not ".git".endswith(glob.lstrip("*")) for glob in test.arguments)


def outside_git(selection: Selection) -> Selection:
    """Adds the exclusions that the request didn't have to spell out."""
    added = [test for test in selection.destination if test.kind == "at" or selection.max_depth != 1]
    texts = (*selection.roots, *(text for test in selection.tests for text in test.arguments))
    is_asked_for = any(".git" in text.split("/") for text in texts)
    if (selection.changes or selection.skips_git) and not is_asked_for and selection.max_depth != 0:
        may_show = selection.type == "file" or selection.with_hidden or HIDDEN in selection.tests
        is_ruled_out = HIDDEN in selection.exclusions or any(map(rules_out_git, selection.tests))
        if not is_ruled_out and (selection.changes or not may_show):
            added.append(Test("name", (".git",)))
        if selection.max_depth != 1 and _IN_HIDDEN not in selection.exclusions:
            added.append(_IN_GIT)
    return selection._replace(exclusions=(*selection.exclusions, *added, *selection.projects))
