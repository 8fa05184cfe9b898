"""Fits a set of files to an inbox, such as Downloads or Desktop.

Others have named its files, in any letter case. Its subfolders are unpacked archives, or hold what has been
sorted already.
"""

import os

from ai_cli.core.formatting import some_of
from ai_cli.core.paths import is_within, relative
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.selection import DEPTH_LABELS, Selection, Test, fits
from ai_cli.translation.mapper.slots.filesets.survey import may_match, survey

_MOST_SURVEYED = 20_000


def fitted(selection: Selection, viewed: Selection, deletes: bool, env: Environment) -> Selection:
    """`viewed` is the selection as the command's template narrows it."""
    if selection.type != "file" or selection.is_glob:
        return selection
    entries, is_whole = env.once(
        ("inbox", selection.roots, viewed.max_depth),
        lambda: survey(selection.roots, env, viewed.max_depth, _MOST_SURVEYED),
    )
    if not any(may_match(entry.path, selection) for entry in entries):
        selection = selection._replace(tests=tuple(map(_before_extension, selection.tests)))
    arrived = [env.absolute(test.arguments[0]) for test in selection.destination]
    paths = [entry.path for entry in entries if entry.is_file() and may_match(entry.path, selection)]
    paths = [path for path in paths if not any(is_within(path, folder) for folder in arrived)]
    says_depth = viewed.max_depth is not None or viewed.min_depth or selection.deep or selection.inherited
    if selection.changes and not says_depth:
        selection = _as_deep_as_meant(selection, paths, is_whole, env)
    tests = (_in_case_meant(test, paths, deletes, env) for test in selection.tests)
    return selection._replace(tests=tuple(tests))


def _as_deep_as_meant(selection: Selection, paths: list[str], is_whole: bool, env: Environment) -> Selection:
    tops = list(map(env.absolute, selection.folders))
    nested = [path for path in paths if os.path.dirname(path) not in tops]
    if len(nested) == len(paths) or (is_whole and not nested):
        return selection
    folders = sorted({relative(path, top).partition("/")[0] for path in nested for top in tops[:1]})
    labels = (
        DEPTH_LABELS[0],
        f"{DEPTH_LABELS[1]}, such as {some_of(folders)}" if folders else DEPTH_LABELS[1],
    )
    # The question is the same for each step of a request, so it is answered once.
    return selection._replace(max_depth=env.either("Also those in subfolders?", 1, None, labels=labels))


def _in_case_meant(test: Test, paths: list[str], deletes: bool, env: Environment) -> Test:
    """A name in lower case also finds `Invoice.PDF`. A deletion asks first."""
    if test.kind != "name" or not all(glob.islower() and "*" in glob for glob in test.globs):
        return test
    names = sorted(
        name for name in map(os.path.basename, paths) if not fits(name, test.globs, any_case=False)
    )
    wider = test._replace(kind="iname")
    if names and deletes:
        labels = ("only in lower case", "in any letter case")
        return env.either(f"Also in another letter case, as {names[0]} is?", test, wider, labels=labels)
    return wider if names else test


def _before_extension(test: Test) -> Test:
    """`report (1).pdf` is said to end in "(1)"."""
    ends = [glob for glob in test.globs if glob[0] == "*" != glob[-1] and "." not in glob]
    return test._replace(arguments=(*test.arguments, *(f"{glob}.*" for glob in ends)))
