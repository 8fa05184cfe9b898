"""Makes a selection safe for its action, in the light of the rest of the request."""

import os

from ai_cli.core.wording import is_within
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.patterns import Pattern
from ai_cli.translation.mapper.meaning.selection import VIEWS, Selection, Test, reads_content
from ai_cli.translation.mapper.meaning.values import Declined, NewPath, Path, Reading, Slots
from ai_cli.translation.mapper.render import ways
from ai_cli.translation.mapper.slots.filesets.qualifiers import Qualifiers, amended

_DOCUMENTS = (".pdf", ".doc", ".docx", ".xls", ".xlsx", ".ppt", ".pptx", ".odt", ".ods", ".epub")


def final_selection(reading: Reading, env: Environment) -> Selection | None:
    """The files that a clause's command takes: after stray clauses, views and implied exclusions."""
    slots = settled(reading.slots, env)
    for name, value in slots.items():
        if isinstance(value, Selection):
            template = ways.template_of(ways.choose(reading.pattern, slots, env, is_piped=False), env)
            return outside_git(viewed(template, name, value, env)[1])
    return None


def settled(slots: Slots, env: Environment) -> Slots:
    """Joins stray clauses to their selection, and keeps it out of the command's own destination."""
    if isinstance(slots.get("out"), Reading) and isinstance(slots.get("to"), Path):
        return slots | {"out": _not_reading(NewPath(slots["to"]), slots["out"], env)}
    name = next((name for name, value in slots.items() if isinstance(value, Selection)), None)
    if name is None:
        return slots
    selection: Selection = slots[name]
    if selection.follows and selection.changes:
        raise Declined("That would change files wherever the links lead. Name those folders.")
    selection = with_stray_clauses(selection, slots)._replace(without_sizes=bool(slots.get("only_names")))
    if selection.changes and selection.skip and not (selection.tests or selection.deep):
        # "All files in logs but the 5 newest" doesn't rank those of its subfolders unasked.
        selection = selection._replace(max_depth=selection.max_depth or selection.min_depth or 1)
    if selection.changes and selection.exclusions:
        from ai_cli.translation.mapper.render import near_misses

        near_misses.check(selection, env)
    is_for_entry = any(slots.get(slot) for slot in ("mode", "user", "group")) and (
        selection.both
        or (all(test.kind in ("owner", "group") for test in selection.tests) and bool(selection.tests))
    )
    if not (selection.type or is_for_entry) and selection.changes and _has_conditions(selection, env):
        if "to" in slots and not selection.tests and any(map(env.has_subfolders, selection.roots or ".")):
            raise Declined('I can spare those only among files, and not inside subfolders. Say "the files".')
        selection = _regular(selection, env)  # a folder's age or name says nothing of what it holds
    if selection.changes and not (selection.type or selection.both or selection.deep) and slots.get("mode"):
        selection = _below_root(selection, env)  # "everything in docs" is not docs
    for slot, value in slots.items():
        if isinstance(value, Path) and selection.changes and slot != "from":
            selection = _away_from(value, selection, env)
    return slots | {name: selection}


def _not_reading(output: NewPath, stage: Reading, env: Environment) -> Reading:
    """A command that copies or sums the text of a set of files to one more would meet its own output."""
    slots = dict(stage.slots)
    for name, value in slots.items():
        if isinstance(value, Reading):
            slots[name] = _not_reading(output, value, env)
        elif isinstance(value, Selection) and _opens_files(stage.pattern):
            slots[name] = _away_from(output, value, env)
    return Reading(stage.pattern, slots)


def _opens_files(pattern: Pattern) -> bool:
    templates = (template for way in pattern.ways for template in way.commands.values())
    return any("|regular} -exec" in template or "-exec {" in template for template in templates)


def with_stray_clauses(selection: Selection, slots: Slots) -> Selection:
    """What other words of its clause say of it, as "docs" does in "search docs for PDFs"."""
    if slots.get("deep"):
        selection = selection._replace(deep=True, max_depth=None)
    for value in slots.values():
        if isinstance(value, Qualifiers):
            selection = amended(selection, value)
    return selection


def _names_whole(test: Test) -> bool:
    """If a folder's path holds a text, so do the paths of all that is in it."""
    is_open_path = test.kind in ("path", "ipath") and all(glob.endswith("*") for glob in test.arguments)
    return test.kind in ("name", "iname") or is_open_path


def _has_conditions(selection: Selection, env: Environment) -> bool:
    by_name = all(_names_whole(test) or test.kind == "is" for test in selection.tests)
    return bool(selection.order) or not (by_name and _spares_only_top_level(selection, env))


def _spares_only_top_level(selection: Selection, env: Environment) -> bool:
    roots = selection.roots or (".",)
    folders = [env.absolute(root) for root in roots]

    def is_at_top(kind: str, name: str) -> bool:
        if kind in ("at", "within"):
            return env.exists(name) and os.path.dirname(env.absolute(name)) in folders
        return kind in ("name", "under") and all(env.exists(f"{root}/{name}") for root in roots)

    return all(is_at_top(test.kind, name) for test in selection.exclusions for name in test.arguments)


def _away_from(path: Path, selection: Selection, env: Environment) -> Selection:
    full = env.absolute(path)
    roots = [env.absolute(root) for root in selection.roots or (".",)]
    if not any(is_within(full, root) and full != root for root in roots):
        return selection
    is_folder = env.is_folder(path) or not isinstance(path, NewPath)
    tests = []
    if (selection.type != "file") if is_folder else may_match(full, selection):
        tests.append(Test("at", (str(path),)))
    if is_folder and selection.max_depth != 1:
        tests.append(Test("within", (str(path),)))
    return selection._replace(destination=tuple(tests))


def may_match(path: str, selection: Selection) -> bool:
    from fnmatch import fnmatch

    name = path.rpartition("/")[2].lower()
    named = [test for test in selection.tests if test.kind in ("name", "iname")]
    return all(any(fnmatch(name, glob.lower()) for glob in test.arguments) for test in named)


def _as_wholes(selection: Selection, env: Environment) -> Selection:
    """For an action that takes a folder with its contents, and so would take what is spared inside it."""
    if selection.type not in ("", "folder"):
        return selection
    if not all(map(_names_whole, selection.tests)) and selection.max_depth != 1:
        raise Declined("Folders go with all that they hold. Name them, or speak of the files inside.")
    spares_files = {t.arguments for t in selection.exclusions if t.kind == "name"} - {
        t.arguments for t in selection.exclusions if t.kind == "under"
    }
    if not _spares_only_top_level(selection, env) or (selection.tests and spares_files):
        raise Declined("What is to be spared could lie inside those folders. Name it as it stands here.")
    if not selection.tests:
        spared = tuple(test for test in selection.exclusions if test.kind != "under")
        selection = selection._replace(
            max_depth=selection.max_depth or selection.min_depth or 1, exclusions=spared
        )
    return selection._replace(whole_folders=True)


def _gathered(selection: Selection, env: Environment) -> Selection:
    """Gathering all the files of a folder in another doesn't flatten its subfolders unasked."""
    is_plain = not (selection.tests or selection.order or selection.deep or selection.min_depth)
    if selection.type == "file" and is_plain and selection.max_depth is None:
        return selection._replace(max_depth=1)
    return _as_wholes(selection, env)


def _below_root(selection: Selection, _: Environment) -> Selection:
    may_take_root = selection.type in ("", "folder")
    return selection._replace(min_depth=max(selection.min_depth, 1)) if may_take_root else selection


def _inside_first(selection: Selection, env: Environment) -> Selection:
    """For an action that renames, after which a folder couldn't be entered."""
    return _below_root(selection, env)._replace(inside_first=True)


def _regular(selection: Selection, _: Environment) -> Selection:
    if selection.both or selection.type not in ("", "file"):
        raise Declined(f"I can do that to such files, but not to {selection.type or 'folder'}s.")
    return selection._replace(type="file")


def _unlinked(selection: Selection, _: Environment) -> Selection:
    """For a program that would follow a link out of the selection."""
    if selection.type == "link":
        raise Declined("That would change what the links point to. Name those files.")
    links = () if selection.type else (Test("type", ("link",)),)
    return selection._replace(exclusions=selection.exclusions + links)


_NARROWERS = (_gathered, _as_wholes, _below_root, _regular, _unlinked, _inside_first)


def viewed(template: str, slot: str, selection: Selection, env: Environment) -> tuple[str, Selection]:
    """The template without its views, and the selection as they narrow it."""
    for view, narrow in zip(VIEWS, _NARROWERS, strict=True):
        if (hole := f"{{{slot}|{view}}}") in template:
            template, selection = template.replace(hole, f"{{{slot}}}"), narrow(selection, env)
    return template, selection


def check_plain_text(selection: Selection, template: str) -> None:
    """grep finds no words in a PDF, and cat makes no document of two."""
    reads = any(map(reads_content, selection.tests)) or {"grep", "cat", "sed"} & set(template.split())
    names = (test.arguments for test in selection.tests if test.kind in ("name", "iname"))
    if reads and any(
        "*.zip" in globs or all(g.lower().endswith(_DOCUMENTS) for g in globs) for globs in names
    ):
        raise Declined("Those files aren't plain text. Name one, or convert them first.")


def extension_of(selection: Selection) -> str:
    """The extension that all these files have, as a shell pattern for what follows the dot."""
    for test in selection.tests:
        if test.kind in ("name", "iname") and all("." in glob[1:] for glob in test.arguments):
            only = test.arguments[0].partition("*.")[2]
            is_exact = test.kind == "name" and len(test.arguments) == 1 and only.replace(".", "").isalnum()
            if is_exact or all(glob.rpartition(".")[2].isalnum() for glob in test.arguments):
                return only if is_exact else "*"
    raise Declined('Which extension do they have now? Say it as in "rename all .txt files to .md".')


def _rules_out_git(test: Test) -> bool:
    if test.kind not in ("name", "iname"):
        return test.kind == "size" or test == ("is", ("empty",))
    return all(glob[-1] not in "*?]" and not ".git".endswith(glob.lstrip("*")) for glob in test.arguments)


def outside_git(selection: Selection) -> Selection:
    """Adds the exclusions that the request didn't have to spell out."""
    added = [test for test in selection.destination if test.kind == "at" or selection.max_depth != 1]
    is_asked_for = any(".git" in root.split("/") for root in selection.roots) or any(
        test.kind == "name" and ".git" in test.arguments for test in selection.tests
    )
    if selection.changes and not is_asked_for:
        if not any(map(_rules_out_git, selection.tests)):
            added.append(Test("name", (".git",)))
        if selection.max_depth != 1:
            added.append(Test("under", (".git",)))
    return selection._replace(exclusions=selection.exclusions + tuple(added))
