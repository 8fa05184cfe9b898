"""What a stage reads, besides another stage: quoted text, a file, or the text of several files."""

from collections.abc import Iterator

from ai_cli.translation.mapper.grammar.matcher import FILLER, VALUE_COST, Match, Matcher
from ai_cli.translation.mapper.meaning.patterns import Pattern
from ai_cli.translation.mapper.meaning.selection import Selection
from ai_cli.translation.mapper.meaning.values import Declined, PerFile, Reading, ShellText, Slots
from ai_cli.translation.mapper.slots.paths import looks_like_path

_SOURCE_COST = VALUE_COST  # a pattern that is made for a set of files goes first
_BEFORE_WORD = ("the", "this", "that", "containing", "contain", "contains", "with", "for", "of")
_NAMES = ("names", "filenames", "paths", "list", "ones", "duplicates", "entries", "items", "values")


def is_called_output(matcher: Matcher, at: int, end: int) -> bool:
    """After "find the logs", "the output" is their names, where "them" or no word could be their text."""
    is_found = matcher.earlier.output and isinstance(matcher.earlier.referent, Selection)
    return bool(is_found) and end > at and matcher.keys[end - 1] in ("output", "list", "result", "results")


def text_or_file(matcher: Matcher, at: int) -> Iterator[Match]:
    """Quoted text that names no file is the input itself, unless the request speaks of a file's parts."""
    if _follows_unsaid_word(matcher, at):
        return
    if _is_command(matcher, at):
        if _asks_for_output(matcher, at):
            command = ShellText(matcher.words[at].text)
            yield at + 1, 0, Reading(matcher.library.role("command-output"), {"plain": command})
        return
    is_text = _is_plain_text(matcher, at)
    for end, cost, text in matcher.read("quoted" if is_text else "prose", at):
        echo = Reading(matcher.library.role("echo"), {"text": text})
        yield end, 2 * VALUE_COST if is_text else cost, echo
    for end, cost, path in () if is_text else matcher.read("file", at):
        # After a stage, "it" is that stage's output and no longer the file.
        if not (matcher.keys[at] == "it" and matcher.earlier.output):
            yield end, cost, path


def _follows_unsaid_word(matcher: Matcher, at: int) -> bool:
    """ "Lines with the word in a.txt" doesn't say which word, and is no search for "in"."""
    before, noun, link = matcher.keys[at - 3 : at] if at > 2 else ("", "", "")
    return before in _BEFORE_WORD and noun in ("word", "string", "letter") and link in ("in", "of", "from")


def _is_command(matcher: Matcher, at: int) -> bool:
    """Whether quoted text reads as a command, and so is neither a file's name nor a text."""
    program, _, rest = matcher.words[at].text.partition(" ") if matcher.read("quoted", at) else ("", "", "")
    has_flag = rest[:1] == "-" and rest[1:2] != " "
    has_errors = matcher.keys[max(at - 2, 0) : at] in (["errors", "of"], ["warnings", "of"])
    is_run = has_flag or (has_errors and program.isalpha()) or (program == "seq" and rest[:1].isdecimal())
    may_run = rest and "." not in rest and _asks_for_output(matcher, at)
    return program.islower() and (is_run or (bool(may_run) and matcher.env.has_program(program)))


def _asks_for_output(matcher: Matcher, at: int) -> bool:
    """As in 'the first line of "ls -l"'."""
    return (
        at > 1 and matcher.keys[at - 2] in ("line", "lines") and matcher.keys[at - 1] in ("of", "in", "from")
    )


def _is_plain_text(matcher: Matcher, at: int) -> bool:
    if not matcher.read("quoted", at) or any(map(matcher.env.exists, _paths(matcher, at))):
        return False
    text = matcher.words[at].text
    if not set(text).isdisjoint("\\;:,=|<>!"):
        return not any(key in ("file", "files") for key in matcher.keys)
    of_files = matcher.library.keywords("words:text.of-a-file")
    of_texts = matcher.library.keywords("words:text.of-a-text")
    if looks_like_path(text.rstrip(".")) or any(key in of_files for key in matcher.keys):
        return False
    return " " in text.strip() or any(key in of_texts for key in matcher.keys)


def _paths(matcher: Matcher, at: int) -> Iterator[str]:
    return (path for _, _, path in matcher.read("file", at))


def several_files(matcher: Matcher, at: int) -> Iterator[Match]:
    """Only where it is their text that is meant: "the words in all .md files", but not "their names"."""
    before = [key for key in matcher.keys[:at] if key not in FILLER]
    parts = matcher.library.keywords("words:text.part")
    if len(before) < 2 or before[-1] not in ("in", "of", "from", "across") or before[-2] in _NAMES:
        return
    if not any(key in parts for key in before):
        return
    for end, cost, files in matcher.read("several-files", at):
        if files.type == "file" and not _names_one(matcher, at, end):
            is_apart = "each" in matcher.keys[at:end]
            slots = {"files": files, "apart": is_apart}
            yield end, cost + _SOURCE_COST, Reading(matcher.library.role("cat-set"), slots)
    for end, cost, paths in matcher.read("files", at + (matcher.keys[at] == "files")):
        if len(paths) > 1:
            slots = {"file": paths, "apart": False}
            end += matcher.keys[end] in ("combined", "together")
            yield end, cost + _SOURCE_COST, Reading(matcher.library.role("cat"), slots)


def _names_one(matcher: Matcher, at: int, end: int) -> bool:
    return any(later == end for later, _, _ in matcher.read("file", at))


def selections_in(reading: Reading, earlier: Reading | None = None) -> Iterator[Selection]:
    """Also those of its stages, short of the `earlier` one."""
    for value in reading.slots.values():
        if isinstance(value, Selection):
            yield value
        elif isinstance(value, Reading) and value is not earlier:
            yield from selections_in(value, earlier)


def name_globs(files: Selection) -> list[str]:
    return [glob for test in files.tests if test.kind in ("name", "iname") for glob in test.arguments]


def reads_several(reading: Reading, earlier: Reading | None) -> bool:
    stages = (
        value for value in reading.slots.values() if isinstance(value, Reading) and value is not earlier
    )
    return any("apart" in stage.slots or reads_several(stage, earlier) for stage in stages)


def is_unfit(pattern: Pattern, slots: Slots) -> bool:
    """A stage that would edit one file doesn't merely print what it makes of several."""
    source = slots.get("in")
    if not (isinstance(source, Reading) and "apart" in source.slots):
        return False
    return pattern.does.action == "edit" or not (pattern.pools or "files" in source.slots)


def spread(reading: Reading, each_file: Pattern, earlier: Reading | None) -> Reading:
    """Has the stages that can't take several files as one text, or aren't to, run once for each file."""
    slots: Slots = dict(reading.slots)
    for name, value in reading.slots.items():
        if not isinstance(value, Reading) or value is earlier:
            continue
        if "apart" not in value.slots:
            slots[name] = inner = spread(value, each_file, earlier)
            stage = inner.slots.get("stage") if inner.pattern is each_file else None
            if stage and inner.slots["apart"] and stage.reading.pattern.pools and name == "in":
                # In "count the distinct words in each file", the counting is for each too.
                outer = PerFile(Reading(reading.pattern, slots | {name: stage.reading}))
                return Reading(each_file, inner.slots | {"stage": outer})
        elif value.slots["apart"] or not reading.pattern.pools:
            if "files" not in value.slots or name != "in" or is_unfit(reading.pattern, reading.slots):
                raise Declined("That could be for each of those files, or for all as one. Name one file.")
            return Reading(each_file, value.slots | {"stage": PerFile(reading)})
    is_same = all(slots[name] is value for name, value in reading.slots.items())
    return reading if is_same else Reading(reading.pattern, slots)
