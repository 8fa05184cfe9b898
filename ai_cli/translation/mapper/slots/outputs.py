"""Slot types for what a stage reads: the output of another pattern, or a file."""

from collections.abc import Iterator

from ai_cli.translation.mapper.grammar.library import Form
from ai_cli.translation.mapper.grammar.matcher import Match, Matcher, SlotType
from ai_cli.translation.mapper.meaning.values import Path, Reading, all_slots
from ai_cli.translation.mapper.slots import sources

_ARCHIVES = (".zip", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")


def _output(matcher: Matcher, at: int) -> Iterator[Match]:
    """What another command prints: named by its noun, or left by the clause before."""
    yield from _earlier_output(matcher, at)
    yield from _named_output(matcher, at, matcher.nouns)


def _named_output(matcher: Matcher, at: int, nouns: list[Form]) -> Iterator[Match]:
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


def _earlier_output(matcher: Matcher, at: int) -> Iterator[Match]:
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


def _text_output(matcher: Matcher, at: int) -> Iterator[Match]:
    """Not a list of files, of which "copy" would mean the files themselves."""
    return (match for match in matcher.read("listed", at) if match[2].pattern.category == "text")


def _stage_input(matcher: Matcher, at: int) -> Iterator[Match]:
    """Not a file, which the words could as well ask to edit."""
    return (match for match in matcher.read("input", at) if isinstance(match[2], Reading))


def _subject(matcher: Matcher, at: int) -> Iterator[Match]:
    """Output that is about something other than files and their text."""
    for end, cost, reading in matcher.read("output", at):
        if reading.pattern.category not in ("files", "text") and reading is not matcher.earlier.output:
            yield end, cost, reading


def _file_list(matcher: Matcher, at: int) -> Iterator[Match]:
    """The names of some files, where the files themselves can't be meant."""
    if matcher.keys[at] in ("names", "paths", "filenames"):
        yield from (match for match in matcher.read("output", at) if match[2].pattern.finds)


def _name_list(matcher: Matcher, at: int) -> Iterator[Match]:
    return (match for match in matcher.read("listed", at) if match[2].pattern.names)


def _named_column(matcher: Matcher, at: int) -> Iterator[Match]:
    return (match for match in matcher.read("listed", at) if matcher.read("heading", at))


def _extreme_file(matcher: Matcher, at: int) -> Iterator[Match]:
    """ "The largest file", which goes before the same words as a set to be added up."""
    for end, cost, files in matcher.read("selection", at):
        if files.type == "file" and files.order and files.limit == 1:
            yield end, cost - 1, files


def _input(matcher: Matcher, at: int) -> Iterator[Match]:
    return _as_text(matcher, matcher.read("bytes", at))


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
        if earlier.pattern.lines or sources.is_called_output(matcher, at, end):
            yield end, cost, earlier
    yield from sources.text_or_file(matcher, at)
    yield from sources.several_files(matcher, at)


SLOT_TYPES: dict[str, SlotType] = {
    "extreme-file": _extreme_file,
    "earlier-output": _earlier_output,
    "unclear-output": _unclear_output,
    "named-column": _named_column,
    "name-list": _name_list,
    "file-list": _file_list,
    "subject": _subject,
    "stage-input": _stage_input,
    "text-output": _text_output,
    "listed": _listed,
    "input": _input,
    "bytes": _bytes,
    "headed": _headed,
    "output": _output,
}
