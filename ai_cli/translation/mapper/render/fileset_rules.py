"""Makes a selection safe for its action, in the light of the rest of the request."""

import os

from ai_cli.core.paths import is_within
from ai_cli.shell.dialects import dialect_of
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.patterns import Pattern
from ai_cli.translation.mapper.meaning.selection import (
    DEPTH_LABELS,
    RANKINGS,
    TIME_UNITS,
    UNPACKED,
    Selection,
    Test,
    fits,
    leaves,
)
from ai_cli.translation.mapper.meaning.values import (
    Declined,
    Either,
    NewPath,
    Path,
    Qualifiers,
    Reading,
    Slots,
    Term,
    as_a,
)
from ai_cli.translation.mapper.render import binary_files, commands, views, ways
from ai_cli.translation.mapper.slots.filesets.qualifiers import with_clauses
from ai_cli.translation.mapper.slots.filesets.survey import is_system_folder, may_match, survey
from ai_cli.translation.mapper.slots.quantities import locks_folders

_HOW_OLD = 'How old? Add, say, "older than 90 days".'
_OLD_AGES = (30, 180, 365)  # days


def final_selection(reading: Reading, env: Environment) -> Selection | None:
    """The files that a clause's command takes: after stray clauses, views and implied exclusions."""
    slots = with_full_selection(reading.pattern, {**reading.pattern.defaults, **reading.slots}, env)
    for name, value in slots.items():
        if isinstance(value, Selection):
            template = ways.template_of(ways.choose(reading.pattern, slots, env, is_piped=False), env)
            return views.outside_git(views.viewed(template, name, value, env)[1])
    return None


def with_full_selection(pattern: Pattern, slots: Slots, env: Environment) -> Slots:
    """The slots, with their selection completed by the rest of the clause and by the files at hand."""
    if pattern.does.action not in ("query", "opaque"):
        slots = {
            name: _meant(value, pattern, env) if isinstance(value, Path) else value
            for name, value in slots.items()
        }
    if isinstance(out := slots.get("out"), Reading) and isinstance(to := slots.get("to"), Path):
        return slots | {"out": _not_reading(NewPath(to), out, env)}
    name = next((name for name, value in slots.items() if isinstance(value, Selection)), None)
    if name is None:
        return slots
    selection = as_a(Selection, slots[name])
    if selection.other_tests and pattern.does.action == "delete":
        question = "Is that condition for all those kinds of file, or only for the last?"
        labels = ("for all the kinds", "only for the last kind")
        tests = env.either(question, selection.tests, selection.other_tests, labels=labels)
        selection = selection._replace(tests=tests)
    selection = with_stray_clauses(selection, slots)._replace(without_sizes=bool(slots.get("only_names")))
    if selection.spares_folders and pattern.does.action in ("delete", "move", "copy", "archive"):
        selection = _without_folders(selection, env)
    if selection.changes:
        selection = selection._replace(roots=tuple(_meant(root, pattern, env) for root in selection.roots))
    for path in selection.included:
        selection = _reaching(path, selection, env)
    selection = _with_age(selection, env)
    _check_possible(selection, pattern, env)
    selection = _with_unpacked(selection, env)
    if _has_exceptions(selection, env):
        from ai_cli.translation.mapper.render import spared_files

        selection = spared_files.with_wider_exceptions(selection, env)
    if selection.changes:
        selection = _to_change(selection, slots, env)
    elif not (pattern.finds and selection.max_depth == 1) and _may_hold_repository(selection, env):
        selection = selection._replace(skips_git=True)
    selection = _away_from_archive(pattern, slots, selection, env)
    template = ways.template_of(pattern.ways[-1], env) if pattern.ways else ""
    selection = _in_inbox(pattern, template, name, selection, env)
    is_moved = pattern.does.action == "move" and "stays-in-place" not in pattern.traits
    if is_moved or "drops-copies" in pattern.traits:
        selection = _outside_projects(
            selection, views.viewed(template, name, selection, env)[1].max_depth, env
        )
    slots = slots | _implied_slots(pattern, selection, slots, env)
    return slots | {name: binary_files.left_out(selection, template, slots, env)}


def _with_age(selection: Selection, env: Environment) -> Selection:
    """Asks how old "old installers" are, unless they are only to be listed, oldest first."""
    if selection.rough_order != "oldest" or selection.order or selection.is_aged:
        return selection
    days = env.either(_HOW_OLD, *_OLD_AGES, labels=[f"older than {days} days" for days in _OLD_AGES])
    age = Test("age", ("modified", ">"), amount=days * TIME_UNITS["day"])
    return selection._replace(tests=(*selection.tests, age), rough_order="")


def _with_unpacked(selection: Selection, env: Environment) -> Selection:
    if UNPACKED not in leaves(selection.tests + selection.exclusions):
        return selection
    from ai_cli.translation.mapper.render import unpacked_archives

    return unpacked_archives.named(_outside_projects(selection, selection.max_depth, env), env)


def _in_inbox(
    pattern: Pattern, template: str, slot: str, selection: Selection, env: Environment
) -> Selection:
    if not all(map(env.is_inbox, selection.folders)):
        return selection
    from ai_cli.translation.mapper.render import inboxes

    viewed = views.viewed(template, slot, selection, env)[1]
    return inboxes.fitted(selection, viewed, pattern.does.action == "delete", env)


def _away_from_archive(pattern: Pattern, slots: Slots, selection: Selection, env: Environment) -> Selection:
    """One that the request doesn't name would else be packed into itself, half written."""
    gives = pattern.ways[-1].gives if pattern.does.action == "archive" and not pattern.does.to else ""
    if not (gives and all(map(slots.get, commands.slot_names(gives)))):
        return selection
    return _away_from(NewPath(commands.describe(gives, slots, env)), selection, env)


def _outside_projects(selection: Selection, depth: int | None, env: Environment) -> Selection:
    if depth in (0, 1):
        return selection
    from ai_cli.translation.mapper.render import nested_projects

    return nested_projects.spared(selection, depth, env)


def _implied_slots(pattern: Pattern, selection: Selection, slots: Slots, env: Environment) -> Slots:
    """Those that the files fill, by the pattern's traits."""
    if "drops-copies" in pattern.traits:
        from ai_cli.translation.mapper.render import duplicates

        preference = commands.as_text(slots.get("preference"), env)
        files, mark = (
            views.outside_git(views.visible(selection, env)),
            commands.as_text(slots.get("mark") or "", env),
        )
        return duplicates.removals(files, preference, mark, env)
    if "unpacks-apart" in pattern.traits:
        from ai_cli.translation.mapper.render import unpacked_archives

        files = views.outside_git(views.viewed("{files|loose}", "files", selection, env)[1])
        clash = slots["clash"]
        return unpacked_archives.unpackings(files, Term(clash, {}) if isinstance(clash, str) else clash, env)
    if "in-own-folder" not in pattern.traits or slots.get(pattern.does.into):
        return {}
    if selection.roots[1:]:
        raise Declined("Do that for one folder at a time.")
    return {pattern.does.into: selection.folders[0], "deep": selection.deep or None}


def _meant(path: Path, pattern: Pattern, env: Environment) -> Path:
    if not isinstance(path, Either):
        return path
    if not env.is_folder(own := "." + path.rstrip("/")):
        if pattern.does.action == "delete":
            raise Declined(f"There is no such folder here. For the machine's, write {path}.", "which-folder")
        return path
    question = f"Is that {own} or {path}?" if own != "." else "The root of this project, or of the machine?"
    return env.either(question, Path(path), Path(own.removeprefix("./")))


def _without_folders(selection: Selection, env: Environment) -> Selection:
    """Such an action would take a folder with all that it holds."""
    if selection.both:
        return selection
    if not (selection.max_depth or selection.deep or selection.tests) and any(
        map(env.has_subfolders, selection.folders)
    ):
        depth = env.either("The files inside those folders too?", 1, None, labels=DEPTH_LABELS)
        selection = selection._replace(max_depth=depth)
    return selection._replace(type="file")


def _reaching(path: Path, selection: Selection, env: Environment) -> Selection:
    """The search goes into a folder that is included. An included file must lie where it goes."""
    roots = selection.folders
    path = path if env.exists(path) else Path(os.path.join(roots[0], path))
    full, limit = env.absolute(path), selection.max_depth
    depths = [full[len(root) :].count("/") for root in map(env.absolute, roots) if is_within(full, root)]
    if env.is_folder(path) and depths and limit is None:
        return selection._replace(deep=True)
    if env.is_folder(path):
        apart = (root for root in roots if limit or not is_within(env.absolute(root), full))
        return selection._replace(roots=(*apart, path))
    if not (env.exists(path) and depths) or (limit and min(depths) > limit):
        raise Declined(f"I see no {path} among those files. Name it in a request of its own.", "not-among")
    return selection


def _check_possible(selection: Selection, pattern: Pattern, env: Environment) -> None:
    if selection.rest and pattern.does.action == "delete" and not selection.globs:
        raise Declined('The rest of which files? Name a kind, as in "the remaining installers".', "referent")
    if selection.changes and (word := selection.kind_or_verb):
        raise Declined(
            f'Is "{word}" a kind of file, or a second step? For the kind, say "and the {word} files"; '
            "for a step, make it a request of its own.",
            "kind-or-verb",
        )
    if selection.rough_order and (selection.changes or not selection.order):
        raise Declined('Which files? Give a size or an age, as in "older than 30 days".', "missing-value")
    if selection.changes and selection.follows:
        raise Declined(
            "That would change files wherever the links lead. Name those folders.", "follows-links"
        )
    for kind, (value, *_), *_ in leaves(selection.tests + selection.exclusions):
        if not value and selection.changes:  # as from a script's unset variable; every file has that text
            raise Declined("The text in those quotes is empty. Give the name or the text.", "empty-text")
        if kind == "newer" and value.replace("/", "").isdecimal() and not env.exists(value):
            raise Declined(f"{value} is no date that I know. Write one as 2024-03-01.", "no-date")
    stamps = [
        t.arguments[0] for t in leaves(selection.tests + selection.exclusions) if t.kind in ("age", "since")
    ]
    if "created" in (*stamps, *RANKINGS.get(selection.order, ())) and _lacks_birth_times(selection, env):
        raise Declined(
            'This file system doesn\'t record when files were created. Say "modified".', "no-birth-time"
        )


def _lacks_birth_times(selection: Selection, env: Environment) -> bool:
    folders = list(filter(os.path.exists, map(env.absolute, selection.folders)))
    has_unix_tools = dialect_of(env.place.shell).uses_unix_tools
    if not (folders and has_unix_tools) or hasattr(os.stat_result, "st_birthtime"):
        return False
    import subprocess

    try:
        times = subprocess.run(["stat", "-c", "%W", *folders], capture_output=True, check=False).stdout
    except OSError:
        return True
    return not all(time.isdigit() and int(time) for time in times.split() or [b""])


def _has_exceptions(selection: Selection, env: Environment) -> bool:
    """If nothing is changed, only a bare word that names nothing here needs a look: it may be a stem."""
    if selection.changes:
        return bool(selection.exclusions) or any(test.parts for test in selection.tests)
    names = (name for test in selection.exclusions for name in test.globs)
    return any(name.replace("-", "_").isidentifier() and not env.exists(name) for name in names)


def _may_hold_repository(selection: Selection, env: Environment) -> bool:
    if any(env.exists(f"{root}/.git") for root in selection.folders):
        return True
    if selection.max_depth == 1 or any(test.globs and views.rules_out_git(test) for test in selection.tests):
        return False
    own = [root for root in selection.folders if not is_system_folder(root, env)]
    entries, is_whole = survey(own, env, selection.max_depth) if own else ([], True)
    return not is_whole or any(entry.name == ".git" for entry in entries)


def _to_change(selection: Selection, slots: Slots, env: Environment) -> Selection:
    if selection.skip and not (selection.limit or selection.tests or selection.deep):
        # "All files in logs but the 5 newest" doesn't rank those of its subfolders unasked.
        selection = selection._replace(max_depth=selection.max_depth or selection.min_depth or 1)
    if not selection.type and slots.get("mode") and locks_folders(commands.as_text(slots["mode"], env)):
        if selection.both:
            raise Declined(
                'That mode would lock the folders. Say "all files", or "all folders".', "locks-folders"
            )
        note = "the folders keep their mode, since this one would lock them"
        selection = selection._replace(type="file", notes=(*selection.notes, note))
    is_by_owner = selection.tests and all(test.kind in ("owner", "group") for test in selection.tests)
    is_for_entry = any(map(slots.get, ("mode", "user", "group"))) and (selection.both or is_by_owner)
    if not (selection.type or is_for_entry) and (
        _has_conditions(selection, env) or ("to" not in slots and _spares_deeper_file(selection, env))
    ):
        if "to" in slots and not selection.tests and any(map(env.has_subfolders, selection.folders)):
            raise Declined('I can spare those only among files, and not inside subfolders. Say "the files".')
        selection = views.regular(selection, env)  # a folder's age or name says nothing of what it holds
    if not (selection.type or selection.both or selection.deep) and slots.get("mode"):
        selection = views.below_root(selection, env)  # "everything in docs" is not docs
    for slot, value in slots.items():
        if isinstance(value, Path) and slot != "from":
            selection = _away_from(value, selection, env)
    return selection


def _not_reading(output: NewPath, stage: Reading, env: Environment) -> Reading:
    """A command that copies or sums the text of a set of files to one more would meet its own output."""
    slots = dict(stage.slots)
    for name, value in slots.items():
        if isinstance(value, Reading):
            slots[name] = _not_reading(output, value, env)
        elif isinstance(value, Selection) and "reads-text" in stage.pattern.traits:
            slots[name] = _away_from(output, value, env)
    return Reading(stage.pattern, slots)


def with_stray_clauses(selection: Selection, slots: Slots) -> Selection:
    """What other words of its clause say of it, as "docs" does in "search docs for PDFs"."""
    if slots.get("deep"):
        selection = selection._replace(deep=True, max_depth=None)
    for value in slots.values():
        if isinstance(value, Qualifiers):
            result = with_clauses(selection, value)
            may_order = (
                result and not selection.order and (result.skip or not (result.changes or result.is_top))
            )
            if not (result and (may_order or result.order == selection.order)):
                raise Declined("I can't tell which files are meant. Describe them in one piece.")
            selection = result._replace(is_top=False)
    return selection


def _has_conditions(selection: Selection, env: Environment) -> bool:
    by_name = all(views.names_whole(test) or test.kind == "is" for test in selection.tests)
    return bool(selection.order) or not (by_name and views.spares_only_top_level(selection, env))


def _spares_deeper_file(selection: Selection, env: Environment) -> bool:
    """Whether a subfolder holds another file of a spared name, which would go with that folder."""
    names = [glob for test in selection.exclusions for glob in test.globs]
    if not names or selection.tests or selection.max_depth == 1:
        return False
    tops = [env.absolute(root) for root in selection.folders]
    spared = [e for e in survey(selection.roots, env).entries if fits(e.name, names, any_case=False)]
    return any(entry.is_file() and os.path.dirname(entry.path) not in tops for entry in spared)


def _away_from(path: Path, selection: Selection, env: Environment) -> Selection:
    full = env.absolute(path)
    if not any(is_within(full, root) and full != root for root in map(env.absolute, selection.folders)):
        return selection
    is_folder = env.is_folder(path) or not isinstance(path, NewPath)
    tests = []
    if (selection.type != "file") if is_folder else may_match(full, selection):
        tests.append(Test("at", (str(path),)))
    if is_folder and selection.max_depth != 1:
        tests.append(Test("within", (str(path),)))
    return selection._replace(destination=tuple(tests))
