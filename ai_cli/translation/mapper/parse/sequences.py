"""Clauses that are each right, and together would lose files or miss their aim."""

import os
from itertools import pairwise

from ai_cli.core.wording import is_within
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.plan import Clause
from ai_cli.translation.mapper.meaning.selection import Selection
from ai_cli.translation.mapper.meaning.values import Declined, Path, Reading, paths_in
from ai_cli.translation.mapper.parse.doubts import AS, INTO, new_name_in, sources_in
from ai_cli.translation.mapper.render.fileset_rules import with_stray_clauses
from ai_cli.translation.mapper.slots.filesets.survey import may_match
from ai_cli.translation.mapper.slots.paths import FOLDER_NOUNS, looks_like_path

_CONTENTS = ("files.copy-contents", "files.move-contents", "files.copy-except")
_WRITES = ("editing.save", "editing.append", "editing.merge", "sets.merge", "sets.append")
_DESTROYS = ("files.delete", "files.empty-folder", "editing.empty", "sets.delete", "sets.truncate")
_MAKE_NO_FILE = ("files.enter", "files.make-folder")
_OF_FILES = ("files", "text")
_ALONE = "Ask for that step by itself."


def check(clauses: list[Clause], keys: list[str]) -> None:
    for first, second in pairwise(clauses):
        _check_not_skipped(*first)
        _check_git(first.reading, second.reading, keys)
        _check_text(first.reading, second.reading, keys)
        if _id(second.reading) in _DESTROYS:
            _check_deletion(first, second, keys)
    for at, (reading, env) in enumerate(clauses):
        if at and _id(reading) in _DESTROYS:
            _check_reach(reading, env, clauses[:at], keys)


def _id(reading: Reading) -> str:
    return str(reading.pattern.id)


def _check_not_skipped(reading: Reading, env: Environment) -> None:
    """`cp -n` and `mv -n` succeed when they do nothing, so the next clause would go on regardless."""
    if _id(reading) in AS:
        targets = [str(new_name_in(reading))]
    elif _id(reading) in INTO and isinstance(to := reading.slots["to"], Path):
        targets = [os.path.join(to, os.path.basename(path.rstrip("/"))) for path in sources_in(reading)]
    elif _id(reading) in _CONTENTS:
        _, folders, files = next(os.walk(env.absolute(sources_in(reading)[0])), ("", [], []))
        targets = [os.path.join(reading.slots["to"], name) for name in folders + files]
    else:
        return
    for target in filter(env.exists, targets):
        raise Declined(f"{target} is there already and would be kept, so the next step would go wrong.")


def _check_git(first: Reading, second: Reading, keys: list[str]) -> None:
    one, other = _id(first), _id(second)
    if one in ("git.new-branch", "git.rename-branch") and other.startswith(("git.commit", "git.push")):
        raise Declined('That would go to the branch that you are on now. Say "and switch to it" first.')
    if one.startswith("git.delete-") and other == "git.push":
        raise Declined('A plain push deletes nothing. Say "delete … from origin".')
    if one == other == "git.stash-drop":
        raise Declined(f"The first step changes the stashes' numbers. {_ALONE}")
    if one == "git.commit" and "" not in keys and second.pattern.category in _OF_FILES:
        raise Declined("Where does the message end? Put it in quotes.")
    is_unstaged = first.pattern.category in _OF_FILES or one == "git.ignore"
    if is_unstaged and other == "git.commit" and not first.pattern.enters:
        raise Declined("That change isn't staged, so it wouldn't be committed. Say \"commit all changes\".")


def _check_text(first: Reading, second: Reading, keys: list[str]) -> None:
    if _id(first) == _id(second) == "editing.save" and first.slots["to"] == second.slots["to"]:
        raise Declined('The second step would overwrite the first. Say "append".')


def _doomed(reading: Reading, env: Environment) -> list[str]:
    """The paths that it names, and not those of a set."""
    return [env.absolute(path) for path in paths_in(reading.slots)]


def _check_deletion(first: Clause, second: Clause, keys: list[str]) -> None:
    reading, env = first
    doomed, name = _doomed(*second), _id(reading)
    made = reading.slots.get("archive") if name.startswith("archives.create") else None
    made = reading.slots.get("to") if name.startswith(INTO + _CONTENTS + _WRITES) else made
    if isinstance(made, Path) and any(is_within(env.absolute(made), path) for path in doomed):
        raise Declined(f"That would delete {made}, with what was just put there. Name what is to go.")
    files = reading.slots.get("files")
    if name in INTO and isinstance(files, Selection) and files.type == "file" and not files.tests:
        for root in files.roots:
            if env.absolute(root) in doomed and env.has_subfolders(root):
                raise Declined(f'The subfolders of {root} would be lost. Say "everything in {root}".')
    # After "stop the container", "the logs" are hardly the folder of that name.
    if reading.pattern.category not in _OF_FILES and FOLDER_NOUNS.isdisjoint(keys):
        for path in paths_in(second.reading.slots):
            if ("the", path) in pairwise(keys) and not looks_like_path(path):
                raise Declined(f'Do you mean the folder {path}? Say "the {path} folder".')


def _check_reach(reading: Reading, env: Environment, before: list[Clause], keys: list[str]) -> None:
    """A deletion must not take what the steps before it have made, nor reach further than they did."""
    others = [clause for clause in before if _id(clause.reading) not in _DESTROYS + _MAKE_NO_FILE]
    if "files" in keys:  # unlike "the images", these can't be what a step with no values is about
        others = [clause for clause in others if clause.reading.slots]
    made = [then.absolute(to) for step, then in others if isinstance(to := step.slots.get("to"), Path)]
    made += env.made
    files = reading.slots.get("files")
    if not isinstance(files, Selection):
        folders = [path for path in _doomed(reading, env) if path + "/" not in env.made]
        hits = [path for path in made for folder in folders if is_within(path, folder) and path != folder]
    elif files.inherited or not others:
        return
    elif not (files := with_stray_clauses(files, reading.slots)).roots:
        raise Declined("Which of those, and where? Name their folder, or ask for that step by itself.")
    else:
        hits = [
            path
            for path in made
            for root in map(env.absolute, files.roots)
            if is_within(path, root) and (env.is_folder(path) or may_match(path, files))
        ]
    for path in hits:
        shown = os.path.relpath(path, env.place.cwd)
        raise Declined(f"That would also take what was just put in {shown}. {_ALONE}")
