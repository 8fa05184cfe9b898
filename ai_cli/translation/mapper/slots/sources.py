"""Slot types for what a stage reads: another stage's output, quoted text, a file, or several files."""

from collections.abc import Iterator

from ai_cli.translation.mapper.grammar.library import Form
from ai_cli.translation.mapper.grammar.matcher import FILLER, VALUE_COST, Match, Matcher, SlotType
from ai_cli.translation.mapper.meaning.patterns import Pattern
from ai_cli.translation.mapper.meaning.selection import Selection
from ai_cli.translation.mapper.meaning.values import (
    Declined,
    Path,
    PerFile,
    Reading,
    ShellText,
    Slots,
    all_slots,
    listed,
    only,
)
from ai_cli.translation.mapper.slots.names import narrowed, where
from ai_cli.translation.mapper.slots.path_words import looks_like_path

_ARCHIVES = (".zip", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
_SOURCE_COST = VALUE_COST  # a pattern that is made for a set of files goes first
_BEFORE_WORD = ("the", "this", "that", "containing", "contain", "contains", "with", "for", "of")
_NAMES = ("names", "filenames", "paths", "list", "ones", "duplicates", "entries", "items", "values")


def _output(matcher: Matcher, at: int) -> Iterator[Match[Reading]]:
    """What another command prints: named by its noun, or left by the clause before."""
    yield from _earlier_output(matcher, at)
    yield from _named_output(matcher, at, matcher.nouns)


def _named_output(matcher: Matcher, at: int, nouns: list[Form]) -> Iterator[Match[Reading]]:
    # A noun may start with its own input, as in "a.txt without its header". That is then a plain one.
    plain = list(_plain_bytes(matcher, at))
    inputs = {"bytes": plain, "input": list(_as_text(matcher, plain))}
    before = {kind: matcher.assume(kind, at, matches) for kind, matches in inputs.items()}
    found = [
        (end, cost + 1, Reading(matcher.library.pattern(form.owner), slots))
        for form, end, cost, slots in matcher.match(nouns, at)
    ]
    for kind, matches in before.items():
        matcher.assume(kind, at, matches)
    # In "the first lines of a.txt in reverse", what is reversed is those lines, not the file.
    yield from ((end, cost + 2 * bool(value.pattern.comes_last), value) for end, cost, value in found)


def _earlier_output(matcher: Matcher, at: int) -> Iterator[Match[Reading]]:
    if earlier := matcher.earlier.output:
        yield at, 1, earlier
        # After a list, "the count" is yet to be worked out.
        is_list = (earlier.pattern.finds or earlier.pattern.lines) and not earlier.pattern.summarises
        for end, cost, _ in matcher.read("words:words.result", at):
            if earlier.pattern.finds and matcher.keys[end - 1] == "lines":
                continue  # those of the files, and not of their list
            if "sorted" in matcher.keys[at:end] and not _is_sorted(earlier):
                if is_list:
                    yield end, cost, Reading(matcher.library.role("sort"), {"in": earlier})
            elif not (is_list and matcher.keys[end - 1] in ("count", "total")):
                yield end, cost, earlier


def _unclear_output(matcher: Matcher, at: int) -> Iterator[Match]:
    """A pronoun that fits two texts: the removed lines and the rest, or the last two outputs."""
    if not (earlier := matcher.earlier.output):
        return
    is_plural = matcher.keys[at] in ("them", "those", "these")
    is_added = matcher.keys[at - 1 : at + 1] in (["put", "it"], ["append", "it"], ["add", "it"])
    is_removal = "removes" in earlier.pattern.traits and isinstance(earlier.slots.get("in"), Path)
    is_one_line = "as_lines" in (said := all_slots(earlier.slots)) and "count" not in said
    for end, cost, _ in matcher.read("earlier-output", at):
        if (is_removal and end > at and (is_plural or (is_added and is_one_line))) or (
            "follows_output" in earlier.slots and (is_plural or matcher.keys[at] in ("to", "in", "into"))
        ):
            yield end, cost - 1, earlier


def _is_sorted(stage: Reading) -> bool:
    if "sorts" in stage.pattern.traits or stage.pattern.summarises:
        return True
    values = stage.slots.values()
    return any(_is_sorted(v) if isinstance(v, Reading) else bool(getattr(v, "order", "")) for v in values)


def _listed(matcher: Matcher, at: int) -> Iterator[Match]:
    """Output that is fit to be read line by line."""
    yield from (match for match in _earlier_output(matcher, at) if match[2].pattern.lines)
    yield from _named_output(matcher, at, matcher.listings)
    matcher.assume("name-list", at, None)  # a listing that starts with one found none, as this wasn't done


def _subject(matcher: Matcher, at: int) -> Iterator[Match]:
    """Output that is about something other than files and their text."""
    for end, cost, reading in matcher.read_as(Reading, "output", at):
        if reading.pattern.category not in ("files", "text") and reading is not matcher.earlier.output:
            yield end, cost, reading


def _headed(matcher: Matcher, at: int) -> Iterator[Match]:
    """Input that still has its header, which a sorted or filtered stage may not."""
    for end, cost, value in matcher.read("input", at):
        if not isinstance(value, Reading) or value.pattern in map(matcher.library.role, ("cat", "gzip-text")):
            yield end, cost, value


def _as_text(matcher: Matcher, matches: list[Match]) -> Iterator[Match]:
    """The text of a .gz file or a PDF is what it holds. An archive of several files has none."""
    for end, cost, value in matches:
        if isinstance(value, str) and value.endswith(_ARCHIVES):
            continue
        if isinstance(value, str) and value.endswith(".gz"):
            value = Reading(matcher.library.role("gzip-text"), {"archive": value, "decodes": value})
        elif isinstance(value, str) and value.lower().endswith(".pdf"):
            value = Reading(matcher.library.role("pdf-text"), {"file": value, "decodes": value})
        yield end, cost, value


def _bytes(matcher: Matcher, at: int) -> Iterator[Match]:
    yield from (match for match in matcher.read("listed", at) if match[2] is not matcher.earlier.output)
    yield from _plain_bytes(matcher, at)


def _plain_bytes(matcher: Matcher, at: int) -> Iterator[Match]:
    for end, cost, earlier in _earlier_output(matcher, at):
        if earlier.pattern.lines or _is_called_output(matcher, at, end):
            yield end, cost, earlier
    yield from _text_or_file(matcher, at)
    yield from _several_files(matcher, at)


def _is_called_output(matcher: Matcher, at: int, end: int) -> bool:
    """After "find the logs", "the output" is their names, where "them" or no word could be their text."""
    is_found = matcher.earlier.output and isinstance(matcher.earlier.referent, Selection)
    return bool(is_found) and end > at and matcher.keys[end - 1] in ("output", "list", "result", "results")


def _text_or_file(matcher: Matcher, at: int) -> Iterator[Match]:
    """Quoted text that names no file is the input itself, unless the request speaks of a file's parts."""
    if _lacks_its_word(matcher, at):
        return
    if _is_command(matcher, at):
        if _asks_for_output(matcher, at):
            command = ShellText(matcher.words[at].text)
            yield at + 1, 0, Reading(matcher.library.role("command-output"), {"plain": command})
        return
    is_text = _is_plain_text(matcher, at)
    for end, cost, text in matcher.texts("quoted" if is_text else "prose", at):
        echo = Reading(matcher.library.role("echo"), {"text": text})
        yield end, 2 * VALUE_COST if is_text else cost, echo
    for end, cost, path in () if is_text else matcher.read("file", at):
        # After a stage, "it" is that stage's output and no longer the file.
        if not (matcher.keys[at] == "it" and matcher.earlier.output):
            yield end, cost, path


def _lacks_its_word(matcher: Matcher, at: int) -> bool:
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
    """As in 'the first line of "ls -l"' and 'grep root in "ps aux"'."""
    if at < 2 or matcher.keys[at - 1] not in ("of", "in", "from"):
        return False
    return matcher.keys[at - 2] in ("line", "lines") or bool(matcher.read("types:text.report", at))


def _is_plain_text(matcher: Matcher, at: int) -> bool:
    if not matcher.read("quoted", at) or matcher.read("existing-file", at):
        return False
    text = matcher.words[at].text
    if not set(text).isdisjoint("\\;:,=|<>!"):
        return not any(key in ("file", "files") for key in matcher.keys)
    of_files = matcher.library.keywords("words:text.of-a-file")
    of_texts = matcher.library.keywords("words:text.of-a-text")
    if looks_like_path(text.rstrip(".")) or any(key in of_files for key in matcher.keys):
        return False
    return " " in text.strip() or any(key in of_texts for key in matcher.keys)


def _several_files(matcher: Matcher, at: int) -> Iterator[Match]:
    """Only where it is their text that is meant: "the words in all .md files", but not "their names"."""
    before = [key for key in matcher.keys[:at] if key not in FILLER]
    parts = matcher.library.keywords("words:text.part")
    if len(before) < 2 or before[-1] not in ("in", "of", "from", "across") or before[-2] in _NAMES:
        return
    if not any(key in parts for key in before):
        return
    for end, cost, files in matcher.sets("several-files", at):
        if files.type == "file" and all(later != end for later, _, _ in matcher.read("file", at)):
            is_apart = "each" in matcher.keys[at:end]
            slots: Slots = {"files": files, "apart": is_apart}
            yield end, cost + _SOURCE_COST, Reading(matcher.library.role("cat-set"), slots)
    is_apart = matcher.keys[at : at + 2] == ["each", "of"]
    for end, cost, paths in matcher.read_past_filler("files", at + 2 * is_apart):
        if len(listed(paths)) > 1 and is_apart:
            slots = {"files": Selection(tuple(only(Path, paths)), "file", max_depth=0), "apart": True}
            yield end, cost + _SOURCE_COST, Reading(matcher.library.role("cat-set"), slots)
        elif len(listed(paths)) > 1:
            slots = {"file": paths, "apart": False}
            end += matcher.keys[end] in ("combined", "together")
            yield end, cost + _SOURCE_COST, Reading(matcher.library.role("cat"), slots)


def selections_in(reading: Reading, earlier: Reading | None = None) -> Iterator[Selection]:
    """Also those of its stages, short of the `earlier` one."""
    for value in reading.slots.values():
        if isinstance(value, Selection):
            yield value
        elif isinstance(value, Reading) and value is not earlier:
            yield from selections_in(value, earlier)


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
            stage = inner.slots.get("stage") if inner.pattern is each_file and name == "in" else None
            if isinstance(stage, PerFile) and inner.slots["apart"] and stage.reading.pattern.pools:
                # In "count the distinct words in each file", the counting is for each too.
                outer = PerFile(Reading(reading.pattern, slots | {name: stage.reading}))
                return Reading(each_file, inner.slots | {"stage": outer})
        elif value.slots["apart"] or not reading.pattern.pools:
            if "files" not in value.slots or name != "in" or is_unfit(reading.pattern, reading.slots):
                raise Declined("That could be for each of those files, or for all as one. Name one file.")
            return Reading(each_file, value.slots | {"stage": PerFile(reading)})
    is_same = all(slots[name] is value for name, value in reading.slots.items())
    return reading if is_same else Reading(reading.pattern, slots)


SLOT_TYPES: dict[str, SlotType] = {
    "output": _output,
    "earlier-output": _earlier_output,
    "unclear-output": _unclear_output,
    "subject": _subject,
    "listed": _listed,
    "name-list": narrowed(Reading, "listed", lambda _, stage: stage.pattern.names),
    # Not a list of files, of which "copy" would mean the files themselves.
    "text-output": narrowed(Reading, "listed", lambda _, stage: stage.pattern.category == "text"),
    # The names of some files, where the files themselves can't be meant.
    "file-list": where(
        "found-files", lambda matcher, at: matcher.keys[at] in ("names", "paths", "filenames")
    ),
    "found-files": narrowed(Reading, "output", lambda _, stage: stage.pattern.finds),
    "bytes": _bytes,
    "input": lambda matcher, at: _as_text(matcher, matcher.read("bytes", at)),
    "headed": _headed,
    # Not a file, which the words could as well ask to edit.
    "stage-input": lambda matcher, at: matcher.read_as(Reading, "input", at),
    # "The largest file" goes before the same words as a set to be added up.
    "extreme-file": narrowed(
        Selection, "selection", lambda _, it: it.type == "file" and it.order and it.limit == 1, -1
    ),
}
