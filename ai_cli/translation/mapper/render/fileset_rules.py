"""Makes a selection safe for its action, in the light of the rest of the request."""

import os
from itertools import pairwise

from ai_cli.core.wording import is_within
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.patterns import Pattern
from ai_cli.translation.mapper.meaning.selection import (
    BINARY,
    EMPTY,
    HIDDEN,
    VIEWS,
    Selection,
    Test,
    all_of,
    any_of,
    leaves,
    negated,
    reads_content,
)
from ai_cli.translation.mapper.meaning.values import Declined, Either, NewPath, Path, Reading, Slots, Term
from ai_cli.translation.mapper.render import commands, ways
from ai_cli.translation.mapper.slots.filesets.qualifiers import Qualifiers, amended
from ai_cli.translation.mapper.slots.filesets.survey import fits, is_system_folder, survey
from ai_cli.translation.mapper.slots.quantities import locks_folders

_DOCUMENTS = (".pdf", ".doc", ".docx", ".xls", ".xlsx", ".ppt", ".pptx", ".odt", ".ods", ".epub")
_BINARIES = (
    *_DOCUMENTS, ".jpg", ".jpeg", ".png", ".gif", ".webp", ".bmp", ".tif", ".tiff", ".heic", ".ico", ".mp3",
    ".wav", ".flac", ".ogg", ".m4a", ".mp4", ".mkv", ".avi", ".mov", ".webm", ".zip", ".tar", ".gz", ".tgz",
    ".bz2", ".xz", ".7z", ".rar",
)  # fmt: skip
_TEXT_TOOLS = ("grep", "sed", "cat", "awk", "head", "tail", "wc", "{end}", "{stage}")
_MOST_OPENED = 300


def final_selection(reading: Reading, env: Environment) -> Selection | None:
    """The files that a clause's command takes: after stray clauses, views and implied exclusions."""
    slots = settled(reading.pattern, reading.slots, env)
    for name, value in slots.items():
        if isinstance(value, Selection):
            template = ways.template_of(ways.choose(reading.pattern, slots, env, is_piped=False), env)
            return outside_git(viewed(template, name, value, env)[1])
    return None


def settled(pattern: Pattern, slots: Slots, env: Environment) -> Slots:
    """Completes a command's selection by the rest of its clause and by the files at hand."""
    if pattern.does.action not in ("query", "opaque"):
        slots = {
            name: _meant(value, env) if isinstance(value, Path) else value for name, value in slots.items()
        }
    if isinstance(slots.get("out"), Reading) and isinstance(slots.get("to"), Path):
        return slots | {"out": _not_reading(NewPath(slots["to"]), slots["out"], env)}
    name = next((name for name, value in slots.items() if isinstance(value, Selection)), None)
    if name is None:
        return slots
    selection: Selection = slots[name]
    if selection.other_tests and pattern.does.action == "delete":
        question = "Is that condition for all those kinds of file, or only for the last?"
        selection = selection._replace(tests=env.either(question, selection.tests, selection.other_tests))
    selection = with_stray_clauses(selection, slots)._replace(without_sizes=bool(slots.get("only_names")))
    if selection.changes:
        selection = selection._replace(roots=tuple(_meant(root, env) for root in selection.roots))
    _check_possible(selection, env)
    if _has_exceptions(selection, env):
        from ai_cli.translation.mapper.render import spared_files

        selection = spared_files.generous(selection, env)
    if selection.changes:
        selection = _to_change(selection, slots, env)
    elif not (pattern.finds and selection.max_depth == 1) and _may_hold_repository(selection, env):
        selection = selection._replace(skips_git=True)
    return slots | {name: _only_text(selection, pattern, slots, env)}


def _meant(path: Path, env: Environment) -> Path:
    if not (isinstance(path, Either) and env.is_folder(own := "." + path.rstrip("/"))):
        return path
    question = f"Is that {own} or {path}?" if own != "." else "The root of this project, or of the machine?"
    return env.either(question, Path(path), Path(own.removeprefix("./")))


def _check_possible(selection: Selection, env: Environment) -> None:
    if selection.changes and selection.doubt:
        raise Declined(selection.doubt, "kind-or-verb")
    if selection.changes and selection.follows:
        raise Declined(
            "That would change files wherever the links lead. Name those folders.", "follows-links"
        )
    roots = [env.absolute(root) for root in selection.roots or (".",)]
    for path in selection.included:
        full = env.absolute(path if env.exists(path) else os.path.join(roots[0], path))
        depths = [full[len(root) :].count("/") for root in roots if is_within(full, root)]
        if not (env.exists(full) and depths) or min(depths) > (selection.max_depth or min(depths)):
            raise Declined(
                f"I see no {path} among those files. Name it in a request of its own.", "not-among"
            )
    conditions = leaves(selection.tests + selection.exclusions)
    for test in conditions:
        if (
            test.kind == "newer"
            and test.arguments[0].replace("/", "").isdecimal()
            and not env.exists(test.arguments[0])
        ):
            raise Declined(f"{test.arguments[0]} is no date that I know. Write one as 2024-03-01.", "no-date")
        if (
            test.kind in ("age", "since")
            and test.arguments[0] == "created"
            and _lacks_birth_times(roots, env)
        ):
            raise Declined(
                'This file system doesn\'t record when files were created. Say "modified".', "no-birth-time"
            )


def _lacks_birth_times(roots: list[str], env: Environment) -> bool:
    folders = list(filter(os.path.exists, roots))
    if not folders or hasattr(os.stat(folders[0]), "st_birthtime") or env.place.shell == "pwsh":
        return False
    import subprocess

    try:
        times = subprocess.run(
            ["stat", "-c", "%W", *folders], capture_output=True, text=True, check=False
        ).stdout
    except OSError:
        return True
    return not all(time.isdecimal() and int(time) for time in times.split() or [""])


def _has_exceptions(selection: Selection, env: Environment) -> bool:
    """If nothing is changed, only a bare word that names nothing here needs a look: it may be a stem."""
    if selection.changes:
        return bool(selection.exclusions) or any(test.parts for test in selection.tests)
    names = (name for test in selection.exclusions for name in test.globs)
    return any(name.replace("-", "_").isidentifier() and not env.exists(name) for name in names)


def _may_hold_repository(selection: Selection, env: Environment) -> bool:
    roots = selection.roots or (".",)
    if any(env.exists(f"{root}/.git") for root in roots):
        return True
    if selection.max_depth == 1 or any(test.globs and _rules_out_git(test) for test in selection.tests):
        return False
    own = [root for root in roots if not is_system_folder(root, env)]
    entries, is_whole = survey(own, env, selection.max_depth) if own else ([], True)
    return not is_whole or any(entry.name == ".git" for entry in entries)


def _only_text(selection: Selection, pattern: Pattern, slots: Slots, env: Environment) -> Selection:
    """Keeps text tools, and tests of content, away from the binary files of a set."""
    template = ways.template_of(pattern.ways[-1], env) if pattern.ways else ""
    is_opened = _reads_text(template) and str(getattr(slots.get("unit"), "meaning", "")) != "-c"
    is_opened &= not isinstance(slots.get("stage"), Term)
    tests = (*selection.tests, *map(negated, selection.exclusions))
    searches = [test for test in tests if reads_content(test) and test != negated(BINARY)]
    if not (is_opened or searches):
        return selection
    kinds = [test.globs for test in selection.tests if test.globs and _rules_out_git(test)]
    binary_kinds = [[glob.lower().endswith(_BINARIES) for glob in globs] for globs in kinds]
    is_for_lack = any(test.kind == "not" for test in searches)
    if any(map(all, binary_kinds)) or (kinds and not is_for_lack and not any(map(any, binary_kinds))):
        return selection  # the request named the kind itself
    endings, has_others = _binaries_among(selection, env)
    guards = [negated(Test("iname", endings))] if endings else []
    skips_itself = "-exec grep -" in template and not any(flag in template for flag in (" -L", " -Hc"))
    if has_others and (searches or not skips_itself):
        guards.append(negated(BINARY))

    def guarded(test: Test) -> Test:
        return all_of((*guards, test)) if reads_content(test) else test

    if not is_opened and all(test.kind == "any" for test in searches):  # "empty or containing x"
        tests = tuple(any_of(map(guarded, t.parts)) if t in searches else t for t in selection.tests)
        return selection._replace(tests=tests)
    return selection._replace(tests=(*guards, *selection.tests), skips_binary=has_others and skips_itself)


def _reads_text(template: str) -> bool:
    return any(
        word in _TEXT_TOOLS for before, word in pairwise(template.split()) if before in ("-exec", "-0r", "-0")
    )


def _binaries_among(selection: Selection, env: Environment) -> tuple[tuple[str, ...], bool]:
    """The binary kinds that are there, as globs, and whether there may be binary files besides."""
    if any(is_system_folder(root, env) for root in selection.roots):
        return (), True
    entries, is_whole = survey(selection.roots, env, selection.max_depth)
    paths = [e.path for e in entries if e.is_file(follow_symlinks=False) and may_match(e.name, selection)]
    others = [path for path in paths if not path.lower().endswith(_BINARIES)]
    endings = {"*" + os.path.splitext(path)[1].lower() for path in paths if path.lower().endswith(_BINARIES)}
    if not is_whole or env.is_changed or len(others) > _MOST_OPENED:
        return tuple(sorted(endings | {"*.pdf"})), True  # grep takes some PDFs for text
    return tuple(sorted(endings)), any("\0" in env.text_of(path, 8192) for path in others)


def _to_change(selection: Selection, slots: Slots, env: Environment) -> Selection:
    if selection.skip and not (selection.tests or selection.deep):
        # "All files in logs but the 5 newest" doesn't rank those of its subfolders unasked.
        selection = selection._replace(max_depth=selection.max_depth or selection.min_depth or 1)
    if not selection.type and slots.get("mode") and locks_folders(commands.as_text(slots["mode"], env)):
        if selection.both:
            raise Declined(
                'That mode would lock the folders. Say "all files", or "all folders".', "locks-folders"
            )
        note = "the folders keep their mode, since this one would lock them"
        selection = selection._replace(type="file", notes=(*selection.notes, note))
    is_for_entry = any(slots.get(slot) for slot in ("mode", "user", "group")) and (
        selection.both
        or (all(test.kind in ("owner", "group") for test in selection.tests) and bool(selection.tests))
    )
    if not (selection.type or is_for_entry) and _has_conditions(selection, env):
        if "to" in slots and not selection.tests and any(map(env.has_subfolders, selection.roots or ".")):
            raise Declined('I can spare those only among files, and not inside subfolders. Say "the files".')
        selection = _regular(selection, env)  # a folder's age or name says nothing of what it holds
    if not (selection.type or selection.both or selection.deep) and slots.get("mode"):
        selection = _below_root(selection, env)  # "everything in docs" is not docs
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

    return all(
        test.arguments and all(is_at_top(test.kind, name) for name in test.arguments)
        for test in selection.exclusions
    )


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
    return all(fits(path.rpartition("/")[2], test.globs) for test in selection.tests if test.globs)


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
    is_searched = any(map(reads_content, selection.tests + selection.exclusions))
    endings = _BINARIES if is_searched else (*_DOCUMENTS, ".zip") if _reads_text(template) else ()
    kinds = ([glob.lower().endswith(endings) for glob in test.globs] for test in selection.tests)
    if any(2 * sum(are_binary) > len(are_binary) for are_binary in kinds):
        raise Declined("Those files aren't plain text. Name one, or convert them first.", "not-text")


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
        return test.kind == "size" or test == EMPTY
    return all(glob[-1] not in "*?]" and not ".git".endswith(glob.lstrip("*")) for glob in test.arguments)


def outside_git(selection: Selection) -> Selection:
    """Adds the exclusions that the request didn't have to spell out."""
    added = [test for test in selection.destination if test.kind == "at" or selection.max_depth != 1]
    texts = (*selection.roots, *(text for test in selection.tests for text in test.arguments))
    is_asked_for = any(".git" in text.split("/") for text in texts)
    if (selection.changes or selection.skips_git) and not is_asked_for:
        may_show = selection.type == "file" or selection.with_hidden or HIDDEN in selection.tests
        if not any(map(_rules_out_git, selection.tests)) and (selection.changes or not may_show):
            added.append(Test("name", (".git",)))
        if selection.max_depth != 1:
            added.append(Test("under", (".git",)))
    return selection._replace(exclusions=selection.exclusions + tuple(added))
